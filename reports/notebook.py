"""Any result as HTML for a notebook. All text is escaped."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.engine.estimates.estimate import Estimate
from priorcheck.empirical.engine.findings import Finding
from priorcheck.empirical.engine.witnesses import describe
from priorcheck.empirical.runtime.digits import down, up
from priorcheck.empirical.runtime.exhibits import Exhibit
from priorcheck.reports.typeset import typeset

Part = str | Mapping[str, Sequence[str]]  # a line, or a table by its columns

MOST_ROWS, LONGEST = 20, 300
_CELL = Markup('<{0} style="text-align: left">{1}</{0}>')


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray) or (isinstance(value, list | tuple) and len(value) > 6):
        return describe({"": value}).removeprefix(" = ")
    if isinstance(value, Mapping):
        text = ", ".join(f"{name} = {_brief(item)}" for name, item in value.items())
    elif isinstance(value, list | tuple):
        text = "; ".join(map(_brief, value))
    else:  # floats in full, since a rounded bound may be none
        text = str(value)
    return text if len(text) <= LONGEST else text[:LONGEST] + "…"


def _records(items: Sequence[Any]) -> Iterator[Part]:
    if items:
        names = [field.name for field in dataclasses.fields(items[0])]
        yield {name: [_brief(getattr(x, name, "")) for x in items[:MOST_ROWS]] for name in names}
    if more := len(items[MOST_ROWS:]):
        yield f"… and {more:,} more."


def _finding(finding: Finding) -> Iterator[Part]:
    verdict = finding.verdict + f" ({finding.qualifier})" * bool(finding.qualifier)
    yield Markup("<b>{}: {}</b>").format(typeset(finding.title or finding.id), verdict)
    yield from map(typeset, [finding.statement, *finding.remarks])
    yield finding.summary
    yield from _records(finding.exhibit.rows)
    yield finding.method * (finding.method != finding.summary)


def _bracket(found: Bracket) -> Iterator[Part]:
    other = "certified bound" if found.certified else "not proved"
    yield {
        "end": ["at least", "at most"],
        "value": [down(found.lower, 9), up(found.upper, 9)],
        "which is": ["witness", other][:: -1 if found.infimum else 1],
    }
    yield f"Witness: {describe(dict(found.witness))}." * bool(found.witness)
    yield found.method


def _fields(result: Any) -> Iterator[Part]:
    """A list of records gets a table of its own."""
    if not type(result).__dataclass_params__.repr:  # it has a summary of its own
        yield _brief(result)
    plain, tables = dict[str, str](), list[Part]()
    for name in (field.name for field in dataclasses.fields(result) if field.name[0] != "_"):
        value = getattr(result, name)
        value = value.rows if isinstance(value, Exhibit) else value
        if isinstance(value, list | tuple) and all(map(dataclasses.is_dataclass, value)):
            tables += [name, *_records(value)] if value else []
        elif value is not None:
            plain[name] = _brief(value)
    yield {"field": list(plain), "value": list(plain.values())}
    yield from tables


def _parts(result: Any) -> Iterator[Part]:
    if callable(getattr(result, "parts", None)):
        return result.parts()
    if isinstance(result, Finding):
        return _finding(result)
    if isinstance(result, Bracket):
        return _bracket(result)
    return iter([repr(result)]) if isinstance(result, Estimate) else _fields(result)


def _table(columns: Mapping[str, Sequence[str]]) -> Markup:
    def row(tag: str, cells: Any) -> Markup:
        return Markup("<tr>{}</tr>").format(Markup().join(_CELL.format(tag, x) for x in cells))

    rows = (row("td", cells) for cells in zip(*columns.values(), strict=True))
    return Markup("<table>{}{}</table>").format(row("th", columns), Markup().join(rows))


def html(result: Any) -> str:
    """From its `parts()` if it has that method, and otherwise from its fields."""
    parts = (
        Markup("<p>{}</p>").format(part) if isinstance(part, str) else _table(part)
        for part in _parts(result)
        if part
    )
    return str(Markup("<div>{}</div>").format(Markup("\n").join(parts)))
