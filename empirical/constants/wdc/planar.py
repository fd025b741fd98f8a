"""The exact WDC error of a layer with two inputs. docs/wdc.md has the argument.

The rows active at both x and z are those in an open arc of length at most π, and Q is an integral
over the same arc. So the deviation is an increment along the circle. A symmetric 2 × 2 matrix is
held as a real part a and a complex part c, with eigenvalues a ± |c|.
"""

import cmath
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from priorcheck.empirical.runtime import Array, tape
from priorcheck.kernels.exact import circle_slots

Index = NDArray[np.intp]

NUDGE = 1e-12  # how far a witness keeps from a row's hyperplane, in radians
FEW_ARCS = 2048  # at most this many are simply evaluated


@dataclass(frozen=True)
class _Arcs:
    """Arcs from slot i to a slot j in [i + skip, stop[i]), worth a + |c| for tail[j] − head[i]."""

    head: tuple[Array, NDArray[np.complex128]]
    tail: tuple[Array, NDArray[np.complex128]]
    skip: int
    stop: Index

    def worth(self, i: Index, j: Index) -> Array:
        return self.tail[0][j] - self.head[0][i] + np.abs(self.tail[1][j] - self.head[1][i])


def _best_arc(arcs: _Arcs, tolerance: float, floor: float) -> tuple[float, tuple[int, int] | None]:
    """The best arc worth more than `floor`, to within `tolerance`, by branching on the phase of c.

    For phases within h of ω, |c| ≤ Re(c·e^{−iω})/cos h. That bound is linear in the two ends, so a
    sliding maximum finds which ends can still win, and only those go down the tree.
    """
    window_max = tape.kernels().window_max
    best, best_arc = floor, None
    everything = np.arange(len(arcs.stop)), np.arange(len(arcs.tail[0]))
    pending = [(math.pi / 2 * quarter, math.pi / 4, *everything) for quarter in range(4)]
    while pending:
        phase, half, i, j = pending.pop()
        first, last = np.searchsorted(j, i + arcs.skip), np.searchsorted(j, arcs.stop[i])
        if len(i) * len(j) <= FEW_ARCS:
            row, column = np.nonzero(
                (first[:, None] <= np.arange(len(j))) & (np.arange(len(j)) < last[:, None])
            )
            starts, ends = i[row], j[column]
        else:
            turn = cmath.rect(1 / math.cos(half), -phase)
            heads = arcs.head[0][i] + (arcs.head[1][i] * turn).real
            tails = arcs.tail[0][j] + (arcs.tail[1][j] * turn).real
            forward, where = window_max(tails, first, last)
            alive = forward - heads > best + tolerance
            starts, ends = i[alive], j[where[alive]]
        if not len(starts):
            continue
        worth = arcs.worth(starts, ends)
        if worth[top := worth.argmax()] > best:
            best, best_arc = float(worth[top]), (int(starts[top]), int(ends[top]))
        if len(i) * len(j) > FEW_ARCS:
            alive = forward - heads > best + tolerance
            i = i[alive]
            since = np.searchsorted(arcs.stop[i], j, "right")
            backward, _ = window_max(
                -heads[alive], since, np.searchsorted(i + arcs.skip, j, "right")
            )
            j = j[backward + tails > best + tolerance]
            pending += [(phase + side * half / 2, half / 2, i, j) for side in (-1, 1)]
    return best, best_arc


def _pair(start: float, stop: float) -> tuple[Array, Array]:
    """The x and z at which exactly the rows in the open arc (start, stop) are active."""
    return np.array([-math.sin(start), math.cos(start)]), np.array(
        [math.sin(stop), -math.cos(stop)]
    )


def solve(matrix: Array, tolerance: float) -> tuple[list[tuple[Array, Array]], float, str]:
    """Pairs among which the error is attained, the error to within `tolerance`, and the method."""
    rows = matrix[matrix.any(axis=1)]
    slots, directions = circle_slots(rows)
    lines = len(directions) // 2
    # An arc may start in the last slot and run on for half a turn.
    base = np.maximum.accumulate(np.arctan2(directions[:lines, 1], np.abs(directions[:lines, 0])))
    angle = np.maximum.accumulate(np.concatenate([base + half * math.pi for half in range(3)]))
    doubled = np.tile(np.exp(2j * base), 3)
    mass = np.resize(np.bincount(slots, (rows**2).sum(axis=1), 2 * lines), 3 * lines) / 2

    after = (
        np.cumsum(mass) - angle / (2 * math.pi),
        np.cumsum(mass * doubled) + doubled * 0.25j / math.pi,
    )
    before = after[0] - mass, after[1] - mass * doubled
    index = np.arange(2 * lines)

    # Too little mass: an open arc, which may end on the slot opposite its start.
    deficit = _Arcs((-after[0], after[1]), (-before[0], before[1]), 1, index + lines + 1)
    # Too much: a closed arc, which must be shorter than π, and by enough to hold a witness.
    holding = np.searchsorted(angle, angle[index] + math.pi - 4 * NUDGE)
    pairs, best = [], 0.0
    for arcs, outward in ((deficit, -NUDGE), (_Arcs(before, after, 0, holding), NUDGE)):
        best, arc = _best_arc(arcs, tolerance, best)
        if arc is not None:
            pairs.append(_pair(angle[arc[0]] - outward, angle[arc[1]] + outward))

    if (holding < index + lines).any():
        bound, arc = _best_arc(_Arcs(before, after, 0, index + lines), tolerance, best + tolerance)
        if arc is not None:
            return (
                pairs,
                bound,
                "all arcs; rows that are nearly but not exactly opposite keep it open",
            )
    return pairs, best, "all arcs of the circle"
