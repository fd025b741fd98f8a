import csv
import shutil
import subprocess

import pytest

import priorcheck as pc
from priorcheck.empirical.engine.audits import Audit
from priorcheck.reports import folder

NASTY = r"=1+1 <a> & 5% x_y #1 \input{gone} $ ^ ~ | ‖Aᵀu‖ ≤ θ̌ₙ ρ₁ 中"


def write(place):
    claims = [
        pc.claim("a_b.1", title=NASTY)(lambda: pc.at_most(pc.Bracket(0.123456, 2.000001e-0), 3)),
        pc.claim("c", title="[x]", cases=[{"x": 1e-9}, {"x": 2e-9}])(
            lambda x: pc.at_most(x, float("inf"))
        ),
        pc.claim("d", cases=[{"x": 1.0}, {"x": 2.0}])(lambda x: pc.at_most(x, 3)),
    ]
    folder.write(Audit([pc.check(claim) for claim in claims], [], 0, "normal"), place)


def test_bounds_round_outwards_and_text_stays_text(tmp_path):
    write(tmp_path)
    assert "$[0.1234, 2.001]$" in (tmp_path / "table.tex").read_text()
    assert r"{a_b.1:upper}\endcsname{\ensuremath{2.001}}" in (tmp_path / "findings.tex").read_text()
    row = next(csv.DictReader((tmp_path / "findings.csv").read_text().splitlines()))
    assert (row["title"], row["lower"], row["upper"]) == ("'" + NASTY, "0.123456", "2.000001")


def test_figures_have_no_type_3_fonts_and_repeat_exactly(tmp_path):
    for name in "ab":
        write(tmp_path / name)
    for name in ("figures/d.pdf", "figures/d.svg", "table.tex", "findings.tex", "findings.csv"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    pdf = (tmp_path / "a/figures/d.pdf").read_bytes()
    assert b"/CIDFontType2" in pdf
    assert b"/Type3" not in pdf


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize(("name", "status"), [("upper", 0), ("missing", 1)])
def test_the_latex_compiles_unless_a_value_is_missing(tmp_path, name, status):
    write(tmp_path)
    body = rf"\input{{table}} \pcvalue{{a_b.1}}{{{name}}} $\pcvalue{{c}}{{measured}}$"
    preamble = r"\documentclass{article}\usepackage{booktabs}\input{findings}"
    (tmp_path / "p.tex").write_text(rf"{preamble}\begin{{document}}{body}\end{{document}}")
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "p"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == status, done.stdout.decode(errors="replace")
