"""Findings for a paper: LaTeX macros, a booktabs table, and CSV. Bounds round outwards."""

import math
import unicodedata
from collections.abc import Callable, Sequence

from pylatexenc.latexencode import UnicodeToLatexEncoder

from priorcheck.empirical.engine.findings import Finding
from priorcheck.empirical.runtime.digits import down, up
from priorcheck.empirical.runtime.files import to_csv
from priorcheck.reports import formulas
from priorcheck.reports.typeset import FORMULA

DIGITS = 4


def _nearest(value: float, digits: int) -> str:
    return f"{value:.{digits}g}"


# The statistics that are exported, and the way that each may be rounded.
_ROUNDING: dict[str, Callable[[float, int], str]] = {
    "measured": _nearest,
    "lower": down,
    "upper": up,
    "limit": _nearest,
    "constant": up,
    "failure_rate_at_most": up,
    "factor": down,
    "trials": lambda count, _: str(count),
    "hypotheses_met": lambda count, _: str(count),
    "search_only": lambda count, _: str(count),
}
_COLUMNS = ["id", "verdict", "qualifier", *_ROUNDING, "title", "summary"]
_STAMP = "% Written by priorcheck."

_MACRO = r"""\providecommand{\pcvalue}[2]{%
  \ifcsname pc:\detokenize{#1:#2}\endcsname\csname pc:\detokenize{#1:#2}\endcsname
  \else\PackageError{priorcheck}{No value \detokenize{#2 for #1}}{}\fi}
"""


def _unknown(character: str) -> str:
    """What pdfLaTeX has no glyph for: a raised letter is raised, an accent is left off."""
    if unicodedata.decomposition(character).startswith("<super>"):
        return rf"\textsuperscript{{{escape(unicodedata.normalize('NFKC', character))}}}"
    return "" if unicodedata.combining(character) else f"U+{ord(character):04X}"


_ENCODER = UnicodeToLatexEncoder(
    unknown_char_policy=_unknown,
    unknown_char_warning=False,
    replacement_latex_protection="braces-all",
)


def _encoded(text: str) -> str:
    return _ENCODER.unicode_to_latex(text).replace("|", r"\textbar{}")


def escape(text: str) -> str:
    """Braces keep a leading [ or * from being read as an option of the row before."""
    return "{" + _encoded(" ".join(text.split())) + "}"


def mathematics(text: str) -> str:
    """Each $…$ that `formulas` accepts is typeset. All else is text."""
    parts = FORMULA.split(" ".join(text.split()))
    tex, words = "", parts[0]
    for fence, source, mark, after in zip(*(parts[i::4] for i in range(1, 5)), strict=True):
        if formula := formulas.rewritten(source):
            tex, words = f"{tex}{_encoded(words)}${formula}$", mark + after
        else:
            words += fence + source + fence + mark + after
    return "{" + tex + _encoded(words) + "}"


def _numbers(finding: Finding) -> dict[str, str]:
    values, digits = finding.statistics, DIGITS
    if finding.verdict == "refuted" and "limit" in values:  # the violation must show
        while digits < 15 and abs(values["slack"]) < 10.0 ** (1 - digits) * abs(values["limit"]):
            digits += 1
    return {
        name: rounded(values[name], digits)
        for name, rounded in _ROUNDING.items()
        if name in values and not math.isnan(values[name])
    }


def _math(number: str) -> str:
    mantissa, _, exponent = number.partition("e")
    return (
        rf"{mantissa}\times10^{{{int(exponent)}}}" if exponent else number.replace("inf", r"\infty")
    )


def _macros(findings: Sequence[Finding], outdated: Sequence[str]) -> str:
    lines = [rf"{_STAMP} Use \pcvalue{{id}}{{name}}.", _MACRO]
    for name in outdated:
        lines.append(
            rf"\PackageWarning{{priorcheck}}{{\detokenize{{{name}}} has changed since it was checked}}"
        )
    for finding in findings:
        values = {
            name: rf"\ensuremath{{{_math(text)}}}" for name, text in _numbers(finding).items()
        }
        for name, value in {"verdict": finding.verdict, **values}.items():
            lines.append(
                rf"\expandafter\def\csname pc:\detokenize{{{finding.id}:{name}}}\endcsname{{{value}}}"
            )
    return "\n".join(lines) + "\n"


def table(findings: Sequence[Finding], title: Callable[[str], str] = mathematics) -> str:
    lines = [
        rf"{_STAMP} Needs \usepackage{{amssymb,booktabs}}.",
        r"\begin{tabular}{@{}p{0.32\linewidth}p{0.17\linewidth}ll@{}}",
        r"\toprule",
        r"Claim & Verdict & Measured & Limit \\",
        r"\midrule",
    ]
    for finding in findings:
        numbers = {name: _math(text) for name, text in _numbers(finding).items()}
        measured = limit = ""
        if "constant" in numbers:
            measured = rf"$C \approx {numbers['constant']}$"
        elif {"lower", "upper", "limit"} <= numbers.keys():
            single = finding.statistics["lower"] == finding.statistics["upper"]
            measured = (
                f"${numbers['measured']}$"
                if single
                else f"$[{numbers['lower']}, {numbers['upper']}]$"
            )
            limit = f"${numbers['limit']}$"
        verdict = (
            f"{finding.verdict} ({finding.qualifier})" if finding.qualifier else finding.verdict
        )
        lines.append(
            rf"\raggedright{title(finding.title or finding.id)} & \raggedright {verdict} & {measured} & {limit} \\"
        )
        if finding.statement:
            cell = r"\multicolumn{4}{@{\quad}p{0.9\linewidth}@{}}"
            lines.append(rf"{cell}{{\small{mathematics(finding.statement)}}} \\ \addlinespace")
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _csv(findings: Sequence[Finding]) -> str:
    def row(finding: Finding) -> list[object]:
        # In full, so that no bound is rounded at all.
        numbers = [finding.statistics.get(name, "") for name in _ROUNDING]
        return [
            finding.id,
            finding.verdict,
            finding.qualifier,
            *numbers,
            finding.title,
            finding.summary,
        ]

    return to_csv(_COLUMNS, map(row, findings))


def files(findings: Sequence[Finding], outdated: Sequence[str] = ()) -> dict[str, str]:
    return {
        "findings.tex": _macros(findings, outdated),
        "table.tex": table(findings),
        "findings.csv": _csv(findings),
    }
