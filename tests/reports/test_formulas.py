import random
import shutil
import subprocess

import pytest

from priorcheck.empirical import catalogue
from priorcheck.reports import formulas
from priorcheck.reports.export import mathematics


def test_mathematics_is_typeset_and_the_rest_is_text():
    assert mathematics(r"If $θ_n \le \tfrac12$, 5% do.") == (
        r"{If $\theta _{n}\le \frac{1}{2}$, 5{\%} do.}"
    )


@pytest.mark.parametrize(
    "source",
    [
        r"\input{gone}",
        r"\csname input\endcsname",
        r"^^5cinput gone",
        r"\text{\input{gone}}",
        r"\def\x{1}",
        r"x} \input{gone} {",
        r"a & b \\ c",
        r"\mine{x}",
        r"\frac{1}",
        "{" * 300 + "}" * 300,
    ],
)
def test_anything_else_stays_text(source):
    assert formulas.rewritten(source) is None
    assert "$" not in mathematics(f"${source}$").replace(r"\$", "")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_whatever_is_accepted_compiles(tmp_path):
    rng = random.Random(0)
    words = sorted({*formulas.SYMBOLS, *formulas.FORMS, *formulas.SIZES, *formulas.DELIMITERS})
    marks = [*"{}^_'x1[]%&#θ≤", r"\left(", r"\right]", r"\sqrt", r"\text{a b}", r"\gone"] * 12
    sources = [f"{word} ( x" for word in words]
    sources += [" ".join(rng.choices(words + marks, k=rng.randint(1, 7))) for _ in range(3000)]
    texts = [f"${source}$" for source in sources] + [c.paragraphs[0] for c in catalogue.catalogue()]
    body = "\n\n".join(map(mathematics, texts))
    preamble = r"\documentclass{article}\usepackage{amssymb}\begin{document}"
    (tmp_path / "p.tex").write_text(preamble + body + r"\end{document}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "p"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-600:]
