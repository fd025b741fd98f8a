"""Commands work whatever the locale, and with nowhere to keep a cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
AUDIT = ("audit", "onebit.remark21", "--jobs", "1")


def command(folder, arguments, environment):
    done = subprocess.run(
        [sys.executable, "-m", "priorcheck", *arguments],
        cwd=folder,
        env=environment,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("arguments", [["--help"], ["list"], AUDIT])
def test_a_narrow_encoding_loses_no_sign(tmp_path, arguments):
    narrow = {"PYTHONIOENCODING": "cp1252", "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0"}
    out = command(tmp_path, arguments, os.environ | narrow | {"PYTHONUTF8": "0"})
    assert not out.isascii()
    for page in tmp_path.rglob("index.html"):
        assert "ε" in page.read_text("utf-8")


def test_an_install_and_a_home_that_cannot_be_written(tmp_path):
    package = tmp_path / "priorcheck"
    for folder in ("app", "reports", "empirical", "kernels", "theory"):
        target = package / folder.removeprefix("app")
        shutil.copytree(ROOT / folder, target, ignore=shutil.ignore_patterns("__pycache__"))
    # Files where the folders should be: unlike permissions, they stop root too.
    for blocked in (
        package / "kernels/jit/__pycache__",
        tmp_path / "home",
        tmp_path / ".hypothesis",
    ):
        blocked.touch()
    environment = {"HOME": str(tmp_path / "home"), "PATH": os.environ["PATH"]}
    sweep = "sweep wdc --set d=10,20 --trials 1 --jobs 2 --out law"
    assert "2 of them new" in command(tmp_path, sweep.split(), environment)
    (tmp_path / "mine.py").write_text(
        "import priorcheck as pc\nfrom hypothesis import strategies as st\n"
        "@pc.claim('a', forall={'x': st.text()})\ndef a(x): return pc.at_least(len(x), 0)\n"
    )
    assert "supported" in command(tmp_path, ["check", "mine.py"], environment)
