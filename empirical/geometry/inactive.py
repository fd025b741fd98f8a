"""Where the active rows of a layer fail to span, decided in integers. See docs/injectivity.md."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from flint import fmpz_mat

from priorcheck.kernels.exact import Numbers, independent_columns, rank


class TooManyCells(Exception):
    """The enumeration would take more work than it was allowed."""


def null_vector(rows: Numbers) -> Numbers:
    """A nonzero integer vector orthogonal to all rows, which must not span."""
    count, size = rows.shape
    if 0 < count < size:  # one solve is far faster than a whole null space
        square, column = (
            fmpz_mat(part.tolist()) for part in np.hsplit(rows, [count, count + 1])[:2]
        )
        try:
            top, bottom = square.solve(column).numer_denom()
            return _vector([*top.entries(), -bottom, *[0] * (size - count - 1)])
        except ZeroDivisionError:
            pass
    used = min(size, count + 1)  # so many columns are dependent, and a kernel takes their square
    kernel = fmpz_mat([*rows[:, :used].tolist(), [0] * used]).nullspace()[0]
    return _vector([*(row[0] for row in kernel.tolist()), *[0] * (size - used)])


def _vector(entries: list[int]) -> Numbers:
    whole = [int(entry) for entry in entries]
    return np.array(whole, dtype=object) // (math.gcd(*whole) or 1)


def _edges(rows: Numbers, columns: list[int]) -> Iterator[Numbers]:
    """Both directions of each line on which rows of one less than the full rank vanish."""
    seen = set()
    for subset in combinations(rows[:, columns].tolist(), len(columns) - 1):
        kernel, nullity = fmpz_mat([*subset, [0] * len(columns)]).nullspace()
        edge = np.zeros(rows.shape[1], dtype=object)
        edge[columns] = _vector([row[0] for row in kernel.tolist()])
        if nullity == 1 and tuple(edge) not in seen:
            seen |= {tuple(edge), tuple(-edge)}
            yield from (edge, -edge)


@dataclass
class Enumeration:
    """Rows are (w, b) and points (x, t). A row with w = 0 is a wall, and must be negative."""

    inputs: int
    work: int  # what is left of it

    def spans(self, rows: Numbers) -> bool:
        return len(rows) >= self.inputs and rank(rows[:, : self.inputs]) == self.inputs

    def point(self, free: Numbers, active: Numbers) -> Numbers | None:
        """One at which `active` and the `free` rows that are not negative fail to span, if any."""
        if (active[:, : self.inputs] == 0).all(axis=1).any() or self.spans(active):
            return None
        if not len(free):
            return np.zeros(free.shape[1], dtype=object)
        columns = independent_columns(free)
        if len(columns) == len(free):  # independent rows can all be negative at once
            point = np.zeros(free.shape[1], dtype=object)
            *solution, last = null_vector(np.c_[free[:, columns], np.ones(len(free), object)])
            point[columns] = np.array(solution, dtype=object) * (1 if last > 0 else -1)
            return point
        self.work -= math.comb(len(free), len(columns) - 1) * (free.size + 200)
        if self.work < 0:
            raise TooManyCells
        for edge in _edges(free, columns):
            values = free @ edge
            nudge = self.point(free[values == 0], np.vstack([active, free[values > 0]]))
            if nudge is not None:  # the factor keeps the sign of every nonzero value
                return (1 + abs(free @ nudge).max()) * edge + nudge
        return None


def deficient_point(rows: Numbers, work: int) -> Numbers | None:
    """For integer rows (w, b): an (x, t) with t > 0 at which those with w·x + b·t ≥ 0 do not span.

    None means that there is no such point.
    """
    inputs = rows.shape[1] - 1
    distinct = dict.fromkeys(tuple(_vector(row)) for row in rows.tolist() if any(row[:-1]))
    lines = np.array(list(distinct), dtype=object).reshape(-1, inputs + 1)
    # One of two opposite rows is active everywhere, so their signs need no enumeration.
    paired = np.array([tuple(-row) in distinct for row in lines], dtype=bool)
    free, biased = lines[~paired], any(lines[~paired, -1])
    if math.comb(len(free), min(len(free), inputs) // 2) > work:
        if Enumeration(inputs, work).spans(lines[paired]):
            return None
        raise TooManyCells  # without an exact rank, which is slow for a large layer
    wall = np.array([[0] * inputs + [-1]] * biased, dtype=object).reshape(-1, inputs + 1)
    point = Enumeration(inputs, work).point(np.vstack([wall, free]), lines[paired])
    if point is not None and not biased:
        point[-1] = 1
    return point
