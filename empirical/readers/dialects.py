"""The ways that programs and people spell a table, brought to the one that NumPy parses."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from priorcheck.empirical.readers.labels import Layout
from priorcheck.empirical.readers.limits import Refusal, check_size

MAX_TEXT_BYTES = 256 << 20

# A line with such a cell is data, however damaged, and is never skipped as a heading.
_DATA = re.compile(
    r"""[-+(\['"$€£ ]*([.,]?\d|#[A-Z#]|(nan|na|n/a|inf|infinity|null|none|true|false)\b(?![ .]\w))""",
    re.IGNORECASE,
)
# Comments, but not a spreadsheet's #N/A or ####, and rows of empty cells.
_SKIPPED = re.compile(
    r'\n(?![-\d])(?:[ \t]*(?:#(?![A-Z]+[/!?]|##+[,;\t\n])|%|```).*|(?:"")?[ \t,;|][ \t,;|"]*(?=\n))'
)
_QUOTED = re.compile(r'"[^"]*"')


def read_lines(path: Path) -> tuple[list[str], list[str]]:
    """The lines as written, and with comments and empty rows blanked."""
    check_size(path, path.stat().st_size, MAX_TEXT_BYTES)
    # Numbers are ASCII, so a heading in another encoding does no harm.
    text = path.read_text("utf-8-sig", errors="replace").replace("−", "-")
    if "\0" in text:
        raise Refusal(f"{path} is not UTF-8 text; save it as CSV UTF-8")
    kinds = re.findall(r"# (?:type|ndims): (.*)", text) if "#" in text else []
    one_matrix = kinds in ([], ["matrix"], ["bool matrix"], ["scalar"])
    if text.startswith("%%MatrixMarket") or not one_matrix:
        raise Refusal(f"{path} is in Matrix Market's or Octave's own format; save one dense matrix")
    written = text.split("\n")
    if not any(mark in text for mark in "#%`;|,\t "):
        return written, written
    blanked, count = _SKIPPED.subn("\n", f"\n{text}\n")
    return written, blanked.split("\n")[1:-1] if count else written


@dataclass
class Dialect:
    path: Path
    layout: Layout
    mark: str | None  # between cells; None for spaces
    width: int = 0  # with the empty cells on the right

    @classmethod
    def of(cls, path: Path, lines: list[str], layout: Layout) -> "Dialect":
        # Headings may have punctuation of their own, so the last lines decide.
        last = [line[:2000] for line in islice(filter(None, reversed(lines)), 100)]
        data = [line for line in last if _DATA.match(line.lstrip("\t,;|"))] or last[:1]
        sample = "\n".join(_QUOTED.sub("0", line.strip()) for line in data)
        mark = next((mark for mark in ";\t|," if mark in sample), None)
        quoted = any("," in cell for line in data for cell in _QUOTED.findall(line))
        if (
            mark == ","
            and not quoted
            and (layout.decimal == "," or re.search(r"\d,\d+ +[+-]?\d", sample))
        ):
            mark = None
        return cls(path, layout, mark)

    def cells(self, line: str) -> list[str]:
        line = _QUOTED.sub(lambda cell: re.sub(r"[\s;|]", "_", cell[0]).replace(",", "."), line)
        return [cell.strip() for cell in line.split(self.mark)] if line else []

    def sample(self, lines: Iterable[str]) -> list[list[str]]:
        """The first cells of each line."""
        return [self.cells(line[:2000])[:40] for line in lines]

    def is_data(self, line: str) -> bool:
        return line == '""' or any(map(_DATA.match, self.cells(line)))

    def without_margins(self, lines: list[str]) -> list[str]:
        """Without the empty columns that a spreadsheet leaves on either side."""
        last = next(filter(None, reversed(lines)), "")
        if mark := self.mark:
            if left := last[: len(last) - len(last.lstrip(mark))]:
                data = (line for line in lines if not line.startswith(left))
                if not any(map(self.is_data, data)):
                    lines = [line.removeprefix(left) for line in lines]
            if last.rstrip(" ").endswith(mark):
                self.width = len(self.cells(last))
                lines = [line.rstrip(mark + " ") for line in lines]
        return lines

    def check_one_column(self, names: list[str], lines: list[str]) -> None:
        """1,5 is two cells or one number, unless a header or the user tells."""
        if self.mark == "," and not (self.layout.decimal or self.layout.index or len(names) == 2):
            number = re.compile(r"\s*[+-]?\d+(,\d+([eE][+-]?\d+)?)?\s*")
            if all(map(number.fullmatch, filter(None, lines))):
                raise Refusal(
                    f"{self.path} may be two columns or one of decimal commas; give "
                    f"{self.layout.option('decimal', '.')} for two, or {self.layout.option('decimal', ',')} for one"
                )

    def plain(self, lines: list[str], labels: int, named: int) -> list[str]:
        """The lines without their labels, with decimal points, and with 1 and 0 for true and false."""
        if labels:
            mark = self.mark or " "
            cell = f' *(?:"[^"]*")*[^{mark}]*[{mark}]? *'
            skip = re.compile(f"^(?:{cell}){{{labels}}}")
            lines = [line and (skip.sub("", line, count=1) or '""') for line in lines]
        first = next(filter(None, lines))
        if len(self.cells(first)) + labels < named <= self.width:  # a named column with no values
            lines = [line and f"{line}{self.mark}" for line in lines]
        if zeros := next(filter(re.compile(r"0\d").match, self.cells(first[:2000])), ""):
            raise Refusal(
                f"{self.path} has the cell {zeros!r}, like part of a number split at its thousands"
            )
        text = original = "\n".join(lines)
        if any(letter in text for letter in "uUlL"):
            text = re.sub(r"(?i)\bfalse\b", "0", re.sub(r"(?i)\btrue\b", "1", text))
        if self.layout.decimal != "." and "," in text:
            text = self._decimal_points(text)
        return lines if text is original else text.split("\n")

    def _decimal_points(self, text: str) -> str:
        parts = text.split('"') if self.mark == "," else ["", text]
        if "," not in (numbers := " ".join(parts[1::2])):
            return text
        commas = (cell[0] for cell in re.finditer(r"\d*,[\d,]*", numbers))
        grouped = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
        if "." in text or (not self.layout.decimal and all(map(grouped.fullmatch, commas))):
            raise Refusal(
                f"the commas in the numbers of {self.path} may mark decimals or thousands; save it with "
                f"no mark for thousands, and give {self.layout.option('decimal', ',')} if they are decimals"
            )
        parts[1::2] = [part.replace(",", ".") for part in parts[1::2]]
        return '"'.join(parts) if self.mark == "," else parts[1]
