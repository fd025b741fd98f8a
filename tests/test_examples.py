import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture
def run(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)

    def call(*command):
        done = subprocess.run(
            command, cwd=tmp_path, capture_output=True, text=True, errors="replace"
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return call


def test_my_lemma(run):
    assert "No growth was detected" in run(sys.executable, "my_lemma.py")


def test_my_network(run):
    assert "no biases: unmet" in run(sys.executable, "my_network.py")


def test_my_tests(run):
    assert "2 passed" in run(sys.executable, "-m", "pytest", "test_my_paper.py")


def test_my_paper(run):
    assert "1 supported" in run(sys.executable, "-m", "priorcheck", "check", "my_lemma.py")
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    assert "1 page" in run("pdflatex", "-interaction=nonstopmode", "-halt-on-error", "my_paper.tex")


def test_every_source_folder_is_packaged():
    listed = set(
        re.findall(r"^    priorcheck\.([\w.]+)$", (ROOT / "setup.cfg").read_text(), re.MULTILINE)
    )
    folders = [
        file.parent.relative_to(ROOT)
        for top in ("app", "reports", "empirical", "kernels", "theory")
        for file in (ROOT / top).rglob("__init__.py")
    ]
    assert {".".join(folder.parts).removeprefix("app.") for folder in folders} - {"app"} == listed
