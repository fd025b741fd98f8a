"""Every public name explains itself, with an example that runs."""

import doctest
import inspect
import pydoc
import re

import numpy as np
import pytest

import priorcheck as pc

PUBLIC = [
    getattr(module, name)
    for module in (pc, pc.theory, pc.testing, pc.sets, pc.exhibits)
    for name in module.__all__
    if callable(getattr(module, name))
]


class SixDigits(doctest.OutputChecker):
    def check_output(self, want, got, flags):
        def rounded(text):
            return re.sub(r"\d+\.?\d*(e-?\d+)?", lambda number: f"{float(number[0]):.6g}", text)

        return super().check_output(rounded(want), rounded(got), flags)


@pytest.mark.parametrize("item", [*PUBLIC, pc.Decoder.for_image], ids=lambda item: item.__name__)
def test_the_example_runs(item, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names, text = {"pc": pc, "np": np}, inspect.getdoc(item)
    test = doctest.DocTestParser().get_doctest(text, names, item.__name__, None, 0)
    result = doctest.DocTestRunner(SixDigits()).run(test)
    assert result.attempted
    assert not result.failed


@pytest.mark.parametrize("item", PUBLIC, ids=lambda item: item.__name__)
def test_help_fits_100_columns(item):
    assert max(map(len, pydoc.plaintext.document(item).splitlines())) <= 100
