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
    assert "for failure rate 0.05; exponent in d" in run(sys.executable, "my_lemma.py")


def test_my_network(run):
    assert "no biases: unmet" in run(sys.executable, "my_network.py")


def test_my_module(run, tmp_path):
    pytest.importorskip("torch")
    error, table = run(sys.executable, "my_module.py").split("\n", 1)
    assert float(error.split()[-1]) < 1e-6
    assert "cannot apply" in table
    assert {"recovered.png", "landscape.png"} <= {path.name for path in tmp_path.iterdir()}


def test_my_model(run, tmp_path):
    *solves, note = run(sys.executable, "my_model.py").splitlines()
    assert [line.split(",")[0] for line in solves] == ["net-pgd: converged", "pgd: converged"]
    assert all(float(line.split()[-1]) < 0.01 for line in solves)
    assert "Nothing is certified" in note
    assert (tmp_path / "poisson.png").exists()


def test_the_page_on_models(run):
    blocks = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / "models.md").read_text(), re.DOTALL
    )
    check = "print(pc.nmse(found.signal, sparse) < 1e-12, land.minimiser.round(6))"
    assert run(sys.executable, "-c", "\n".join([*blocks, check])) == "True [1.  0.6]\n"


def test_my_tests(run):
    assert "2 passed" in run(sys.executable, "-m", "pytest", "test_my_paper.py")


def test_my_paper(run):
    assert "1 supported" in run(sys.executable, "-m", "priorcheck", "check", "my_lemma.py")
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    assert "1 page" in run("pdflatex", "-interaction=nonstopmode", "-halt-on-error", "my_paper.tex")


def test_the_tutorial(run, tmp_path):
    text = (page := ROOT / "docs" / "tutorial.md").read_text()
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL))
    assert blocks["python"] in (tmp_path / "my_draft.py").read_text()
    run(sys.executable, "-m", "doctest", page)
    assert "1 proved" in run(sys.executable, "-m", *blocks["sh"].split())
    assert (
        r"\frac{{\theta ^{2}}}{{3\pi }}" in (tmp_path / "priorcheck-report/table.tex").read_text()
    )
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    (tmp_path / "paper.tex").write_text(blocks["latex"])
    assert "1 page" in run("pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex")
