"""One true and one false claim of each kind in benchmarks/generated_claims."""

import runpy
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[3] / "benchmarks/generated_claims"
with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(FOLDER)
    SCORE = runpy.run_path(str(FOLDER / "score.py"))


@pytest.mark.parametrize("seed", range(2 * len(SCORE["MAKERS"])))
def test_no_verdict_is_wrong(seed, tmp_path):
    *_, result, report = SCORE["outcome"](seed, tmp_path)
    assert result != "wrong", report
