"""A matrix as delimited text, the way that people and spreadsheets save it."""

import csv
import re
from pathlib import Path

import numpy as np

from priorcheck.empirical.readers.limits import Refusal, check_size
from priorcheck.empirical.runtime import Array

MAX_TEXT_BYTES = 256 << 20

Rows = list[tuple[int, list[str]]]  # line numbers and cells

_NUMBER = re.compile(r"[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.IGNORECASE | re.ASCII)
# A line with such a cell is data, however damaged, and is never skipped as a heading.
_DATA = re.compile(
    r"""[-+(\['"$€£ ]*([.,]?\d|#[A-Z#]|(nan|na|n/a|inf|infinity|null|none|true|false)$)""",
    re.IGNORECASE,
)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})?")
_COMMENT = re.compile(r"\s*(#(?![A-Z]+[/!?]|#+[,;\t])|%|```)")


def _cells(path: Path) -> Rows:
    # Numbers are ASCII, so a heading in another encoding does no harm.
    text = path.read_text("utf-8-sig", errors="replace").replace("−", "-")
    if "\0" in text:
        raise Refusal(f"{path} is not UTF-8 text; save it as CSV UTF-8")
    if text.startswith("%%MatrixMarket") or text.count("# name:") > 1:
        raise Refusal(f"{path} is in Matrix Market's or Octave's own format; save one dense matrix")
    lines = ["" if _COMMENT.match(line) else line for line in text.split("\n")]
    # Headings may have punctuation of their own, so the lines of data decide.
    data = [line.strip() for line in lines if _DATA.match(line.lstrip("\t,;|"))]
    sample = "\n".join(data[:100] or text.strip().split("\n")[-1:])
    delimiter = next((mark for mark in ";\t|," if mark in sample), " ")
    if delimiter == "," and re.search(r"\d,\d+ +[+-]?\d", sample):  # 1,5 2,5
        delimiter = " "
    reader = csv.reader(
        map(str.strip, lines) if delimiter == " " else lines,
        delimiter=delimiter,
        skipinitialspace=True,
    )
    rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    return [(number, cells) for number, cells in rows if any(cells)]


def _counts_up(cells: list[str]) -> bool:
    return len(cells) > 1 and any(
        cells == [str(i + start) for i in range(len(cells))] for start in (0, 1)
    )


def _labels(cells: list[str], others: list[str]) -> bool:
    """Whether cells that count up stand out from the others, as they do not in 1 2 3, 4 5 6."""
    if not others or not _counts_up(cells):
        return False
    whole = all(cell.lstrip("+-").isdecimal() for cell in others)
    return not whole or (len(cells) > 2 and max(abs(int(cell)) for cell in others) < int(cells[-1]))


def _without_labels(path: Path, rows: Rows) -> Rows:
    """The data, without headings, empty outer columns or the row labels that pandas and R write."""
    start = next(
        (i for i, (_, cells) in enumerate(rows) if any(map(_DATA.match, cells))), len(rows)
    )
    if rows[start + 1 :] and not rows[start][1][0] and _counts_up(rows[start][1][1:]):
        start += 1
    header, rows = rows[start - 1][1] if start else [], rows[start:]
    if not rows:
        raise Refusal(f"{path} has no numbers")
    first = min(next(i for i, cell in enumerate(cells) if cell) for _, cells in rows)
    stop = max(max(i for i, cell in enumerate(cells) if cell) for _, cells in rows) + 1
    if any(header[stop:]) and len(header) == len(rows[0][1]):  # a named column with no values
        stop = max(i for i, cell in enumerate(header) if cell) + 1
    rows = [(number, (cells + [""] * stop)[first:stop]) for number, cells in rows]
    column = [cells[0] for _, cells in rows]
    if any(header) and header[first : first + 1] == [""]:
        return [(number, cells[1:]) for number, cells in rows]

    advice = "delete it, or if it is data write its numbers as 1.0"
    if not header and _labels(rows[0][1], [cell for _, cells in rows[1:] for cell in cells]):
        raise Refusal(f"line {rows[0][0]} of {path} counts up, like column numbers; {advice}")
    others = [cell for _, cells in rows for cell in cells[1:]]
    if _labels(column, others) or (header and others and _counts_up(column)):
        raise Refusal(f"the first column of {path} counts up, like row numbers; {advice}")
    return rows


def read_table(path: Path) -> Array:
    check_size(path, path.stat().st_size, MAX_TEXT_BYTES)
    rows = _without_labels(path, _cells(path))
    everything = [cell for _, cells in rows for cell in cells]
    if commas := [cell for cell in everything if "," in cell]:
        if any("." in cell for cell in everything) or all(map(_GROUPED.fullmatch, commas)):
            raise Refusal(
                f"the comma of {commas[0]!r} in {path} may mark decimals or thousands; use decimal points only"
            )
        rows = [(number, [cell.replace(",", ".") for cell in cells]) for number, cells in rows]
    for number, cells in rows:
        for column, cell in enumerate(cells, 1):
            if not _NUMBER.fullmatch(cell):
                found = f"{cell[:30]!r}, which is not a finite number" if cell else "no value"
                raise Refusal(f"line {number}, column {column} of {path} has {found}")
    return np.array([cells for _, cells in rows], dtype=float)
