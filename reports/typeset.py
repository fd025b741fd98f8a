"""Text with $…$ as HTML. Formulas become outlines, so the page needs no script and no font."""

import re
from functools import cache

from markupsafe import Markup, escape
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import MathTextParser
from matplotlib.path import Path
from matplotlib.textpath import TextPath

_FONT = FontProperties(size=100, math_fontfamily="stix")
_PARSER = MathTextParser("path")
_COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}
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
_FORMULA = re.compile(r"\$([^$]+)\$([.,;:)]?)")
_UNITS_PER_EM = 92


def _rewritten(tex: str) -> str:
    for pattern, replacement in _REWRITES:
        tex = re.sub(pattern, replacement, tex)
    return tex


@cache
def _formula(source: str) -> Markup:
    tex = _rewritten(f"${source}$")
    try:
        width = _PARSER.parse(tex, prop=_FONT).width
    except (ValueError, RecursionError):  # more TeX than Matplotlib knows, or no formula at all
        return escape(f"${source}$")
    outline = TextPath((0, 0), tex, prop=_FONT)
    if not len(points := outline.vertices[outline.codes != Path.CLOSEPOLY]):
        return escape(f"${source}$")
    bottom, top = points[:, 1].min() - 2, points[:, 1].max() + 2
    path = "".join(
        _COMMANDS[code] + " ".join(f"{value:.1f}" for value in vertices)
        if code in _COMMANDS
        else "Z"
        for vertices, code in outline.iter_segments(simplify=False)
    )
    return Markup(
        '<svg class="math" role="img" aria-label="{}" viewBox="0 {:.1f} {:.1f} {:.1f}" '
        'style="width:{:.2f}em;vertical-align:{:.3f}em"><path transform="scale(1 -1)" d="{}"/></svg>'
    ).format(source, -top, width, top - bottom, width / _UNITS_PER_EM, bottom / _UNITS_PER_EM, path)


def typeset(text: str) -> Markup:
    """Everything outside a formula is escaped; punctuation stays on its formula's line."""
    parts = _FORMULA.split(text)
    html = escape(parts[0])
    for source, mark, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        formula = _formula(source)
        kept = '<span class="formula">{}{}</span>{}' if formula.startswith("<svg") else "{}{}{}"
        html += Markup(kept).format(formula, mark, after)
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
