"""Text with $…$, as HTML with MathML, which needs no script, or as a label for Matplotlib."""

import re

from markupsafe import Markup, escape
from math_core import LatexError, LatexToMathML
from matplotlib.mathtext import MathTextParser

# It escapes text and knows no command that makes a link or raw HTML. The macros are common in papers.
_CONVERTER = LatexToMathML(
    macros={"mbox": r"\text{#1}", "mathbbm": r"\mathbb{#1}", "mathds": r"\mathbb{#1}"},
    allow_unreliable_rendering=True,  # \widetilde, which some browsers do not stretch
)
FORMULA = re.compile(r"(?<!\\)(\$\$?)((?:\\.|[^$\\])+)\1([.,;:)]?)", re.DOTALL)
_PARSER = MathTextParser("path")
# TeX that Matplotlib lacks or sets badly, and what it sets well instead.
_REWRITES = [
    (r"\\(le|ge)(?![a-z])", r"\\\1q"),
    (r"\\tfrac", r"\\frac"),
    (r"\\[lr]Vert", r"\\|"),
    (r"\\check", r"\\breve"),
    (r"\^(\\top|\{\\top\})", r"^{\\mathsf{T}}"),
    (r"\^\*", r"^{\\!*\\!}"),
    (r"(?<=[\w}])\s*(\\(log|sin|cos)(?![a-z]))", r"\\,\1"),
]


def _rewritten(tex: str) -> str:
    for pattern, replacement in _REWRITES:
        tex = re.sub(pattern, replacement, tex)
    return tex


def _formula(fence: str, source: str, mark: str) -> Markup:
    # As a comment, a bare % would hide the rest of the formula.
    tex = re.sub(r"(?<!\\)%", r"\\%", source)
    try:
        mathml = _CONVERTER.convert_with_local_state(tex, displaystyle=False)
    except LatexError:  # an author's own macro, or no formula at all
        return escape(fence + source + fence + mark)
    return Markup('<span class="formula">{}{}</span>').format(Markup(mathml), mark)


def typeset(text: str) -> Markup:
    """Everything outside a formula is escaped; punctuation stays on its formula's line."""
    parts = FORMULA.split(text)
    html = escape(parts[0])
    for i in range(1, len(parts), 4):
        html += _formula(*parts[i : i + 3]) + parts[i + 3]
    return html


def safe_label(text: str) -> str:
    """The text for Matplotlib, with its dollar signs literal if they enclose no valid formula."""
    if "$" not in text:
        return text
    try:
        _PARSER.parse(_rewritten(text))
    except ValueError:
        return text.replace("$", r"\$")
    return _rewritten(text)
