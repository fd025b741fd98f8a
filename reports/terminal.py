"""Results as terminal tables. Every cell is plain text, never markup."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_STYLES = {"proved": "bold green", "supported": "green", "refuted": "bold red"}


def show(*items: Table | Text | str) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:  # a file or a pipe has no width to fold to
        console.width = 200
    for item in items:
        console.print(item, soft_wrap=not isinstance(item, Table))


def table(headers: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> Table:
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
