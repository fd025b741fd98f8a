"""Results as terminal tables. Every cell is plain text, never markup."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_STYLES = {"proved": "bold green", "supported": "green", "refuted": "bold red"}
ROWS_SHOWN = 20  # of a landscape's stationary points


def show(*items: Table | Text | str) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:  # a file or a pipe has no width to fold to
        console.width = 200
    for item in items:
        console.print(item, soft_wrap=not isinstance(item, Table))


def table(headers: Sequence[str], rows: Iterable[Iterable[str | Text]]) -> Table:
    result = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for number, header in enumerate(headers):
        result.add_column(header, overflow="fold", no_wrap=number == 0)
    for row in rows:
        result.add_row(*row)
    return result


def verdict(name: str, qualifier: str = "") -> Text:
    return Text.assemble(
        (name, _STYLES.get(name, "yellow")), f" ({qualifier})" if qualifier else ""
    )


def show_brackets(subject: str, brackets: Mapping[str, Any]) -> None:
    from priorcheck.empirical.runtime.digits import down, up

    rows, first = [], next(iter(brackets.values()))
    for label, found in brackets.items():
        ends = "certified bound, witness" if found.infimum else "witness, certified bound"
        digits, ends = (9, "exact") if found.exact else (5, ends)
        rows.append((label, down(found.lower, digits), up(found.upper, digits), ends))
    method = f"Upper bound: {first.method}, plus {first.margin:.1g} for rounding."
    show(subject, table(["", "at least", "at most", "which is"], rows), method)


def show_inspection(result: Any) -> None:
    for part in result.parts():
        is_text = isinstance(part, str)
        show(part if is_text else table(list(part), zip(*part.values(), strict=True)), "")


def show_landscape(title: str, land: Any) -> None:
    import numpy as np

    text = partial(np.array2string, precision=5, separator=", ", threshold=6, suppress_small=True)
    rows = [
        (
            "flat " * p.flat + p.kind + ", on the rim" * p.on_rim,
            text(p.x),
            f"{p.value:.9g}",
            "yes" * p.on_kink,
        )
        for p in land.stationary[:ROWS_SHOWN]
    ]
    subject = f"{title}: " * bool(title) + f"{land.generator}"
    subject += f", {land.model} loss"
    subject += "" if land.x0 is None else f", x0 = {text(land.x0)}"
    show(subject, table(["stationary point", "x", "L", "on a kink"], rows))
    if more := len(land.stationary) - len(rows):
        show(f"… and {more:,} more, which --json lists.")
    lowest = "Global minimum" if land.certified else "Lowest found"
    show(f"{lowest}: L = {land.minimum:.9g} at {text(land.minimiser)}.", land.note)
    if part := land.slice:
        show(
            f"{part.note} Its least L is {part.minimum:.9g}, and it has {len(part.minima)} listed minima."
        )
