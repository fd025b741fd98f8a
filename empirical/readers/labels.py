"""Whether a table's first row and column are labels. Where they may be either, the user is asked."""

import re
from dataclasses import dataclass

from priorcheck.empirical.readers.limits import Refusal


@dataclass(frozen=True)
class Layout:
    """The user's answers. `prefix` starts the names of the command's options, as in --y-header."""

    header: bool | None = None
    index: bool | None = None
    decimal: str | None = None
    prefix: str = ""

    def option(self, name: str, value: bool | str) -> str:
        if isinstance(value, str):
            return f"--{self.prefix}{name} {value!r} ({name}={value!r})"
        return f"--{'' if value else 'no-'}{self.prefix}{name} ({name}={value})"

    def question(self, name: str, subject: str, labels: str) -> Refusal:
        return Refusal(
            f"{subject} may be {labels} or data; give {self.option(name, True)} to drop it, "
            f"or {self.option(name, False)} to keep it"
        )


def counts_up(cells: list[str], start: int) -> bool:
    return bool(cells) and all(cell.strip('"') == str(i) for i, cell in enumerate(cells, start))


def may_be_labels(cells: list[str], others: list[str]) -> bool:
    """Whether a row or column is what pandas or R would write beside the other cells."""
    if not others or not all(cell.strip('"').isdecimal() for cell in cells):
        return False
    if counts_up(cells, 0) or (cells[0][0] == '"' and not others[-1].endswith('"')):
        return True
    whole = [abs(int(cell)) for cell in others if re.fullmatch(r"[+-]?\d+", cell)]
    if len(cells) > 1 and counts_up(cells, 1):  # but 1 2 3 above 4 5 6 does not stand out
        return len(whole) < len(others) or len(cells) > max(2, *whole)
    # What is left of the labels once a frame has been filtered or shuffled.
    return len(set(cells)) == len(cells) and all(re.search(r"[.,a-z]", cell) for cell in others)


def label_columns(names: list[str], rows: list[list[str]], layout: Layout, path: object) -> int:
    """How many columns on the left are labels, from the header's cells and the first rows."""
    unnamed = next((i for i, name in enumerate(names) if name.strip('"')), 0)
    if layout.index is not None:
        return max(unnamed, 1) if layout.index else 0
    column, others = [row[0] for row in rows], [cell for row in rows for cell in row[1:]]
    if unnamed and not any(re.fullmatch(r'"?-?\d*[.,]\d[-+e\d]*"?', cell) for cell in column):
        return unnamed
    quoted = all(cell.startswith('"') for cell in names + column)
    if quoted and len(rows[0]) - 1 == len(names) > 0 and not others[-1].endswith('"'):
        return 1  # R's write.table leaves out the corner
    numbered = names and others and len(column) > 1 and counts_up(column, 1)
    if unnamed or numbered or may_be_labels(column, others):
        raise layout.question("index", f"the first column of {path}", "row numbers")
    return 0
