"""A matrix as delimited text. NumPy parses it, once the labels and the delimiter are known."""

import operator
import re
from itertools import dropwhile, islice
from pathlib import Path

import numpy as np

from priorcheck.empirical.readers.dialects import Dialect, read_lines
from priorcheck.empirical.readers.labels import Layout, counts_up, label_columns, may_be_labels
from priorcheck.empirical.readers.limits import Refusal
from priorcheck.empirical.runtime import Array


def _header(lines: list[str], dialect: Dialect, layout: Layout) -> tuple[list[str], int]:
    """The columns' names, if any, and the number of lines above the data."""
    filled = (i for i, line in enumerate(lines) if line)
    if (start := next((i for i in filled if dialect.is_data(lines[i])), None)) is None:
        raise Refusal(f"{dialect.path} has no numbers")
    above = dialect.cells(next((line for line in lines[:start][::-1] if line), ""))
    first, rest = dialect.cells(lines[start]), dialect.sample(lines[i] for i in islice(filled, 50))
    if layout.header is False or not rest:
        if layout.header and not above:
            raise Refusal(f"{dialect.path} has no numbers below its header")
        return above, start
    named = list(dropwhile(lambda cell: not cell.strip('"'), first))
    if named != first and (counts_up(named, 0) or (named[1:] and counts_up(named, 1))):
        return first, start + 1
    if len(above) == len(first) or (above and above[0].startswith('"')):
        return above, start
    line = f"line {start + 1} of {dialect.path}"
    if may_be_labels(first, [cell for row in rest for cell in row]):
        if layout.header is None:
            raise layout.question("header", line, "column numbers")
    elif layout.header and start:
        raise Refusal(
            f"the header may be {line} or the text above it; delete that text, "
            f"or give {layout.option('header', False)} to keep the line"
        )
    return (first, start + 1) if layout.header else (above, start)


def read_table(path: Path, layout: Layout) -> Array:
    written, lines = read_lines(path)
    dialect = Dialect.of(path, lines, layout)
    lines = dialect.without_margins(lines)
    names, start = _header(lines, dialect, layout)
    dialect.check_one_column(names, body := lines[start:])
    if not (rows := dialect.sample(islice(filter(None, body), 100))):
        raise Refusal(f"{path} has no numbers")
    labels = label_columns(names, rows, layout, path)
    unread = iter(dialect.plain(body, labels, len(names)))
    try:
        table = np.loadtxt(unread, delimiter=dialect.mark, comments=None, quotechar='"', ndmin=2)
    except ValueError as error:
        line = len(lines) - operator.length_hint(unread)
        if cell := re.search(r"string (.*) to .* column (\d+)", str(error)):
            column, found = int(cell[2]), f"{cell[1][:30]}, which is not a number"
            found = found if cell[1].strip("' ") else "no value"
        elif widths := re.search(r"from (\d+) to (\d+)", str(error)):
            before, now = map(int, widths.groups())
            column, found = min(before, now) + 1, "no value" if now < before else "an extra cell"
        else:
            raise
        message = f"line {line}, column {column + labels} of {path} has {found}"
        if (line == start + 1 or not cell) and (not names or column == 1):
            message += f"; {layout.option('header', True)} drops a row of labels"
            message += f", and {layout.option('index', True)} a column"
        raise Refusal(message) from error
    if table.shape[1] == 1 and not labels:
        # In a single column, an empty line cannot be told from an empty cell.
        top = next((i for i in reversed(range(start)) if lines[i]), start)
        stop = next(i for i in reversed(range(len(lines))) if lines[i])
        if len(table) < stop - top + (top == start):
            for i in (i for i in range(top, stop) if not written[i].strip(' \t,;|"')):
                raise Refusal(f"line {i + 1} of {path} has no value; fill it in, or delete it")
    return table
