"""Branch and bound for a supremum over a cube. It can stop at any time with a true bound."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from priorcheck.empirical.runtime import Array

FINEST = 2.0**-40  # a box this small is not split, so that every centre is exact
MOST_BOXES = 1 << 21  # open at once


class Boxes:
    """A function on [−1, 1]ⁿ, given by what it can say of a batch of boxes."""

    weights: Array  # of each axis: how fast the function changes along it, roughly
    batch: int

    def ceilings(self, centres: Array, halves: Array) -> tuple[Array, Array]:
        """A bound on each box, −∞ if it holds no point; and a guess at the value inside it."""
        raise NotImplementedError

    def attained(self, centre: Array) -> tuple[float, Any]:
        """The value at a point near this centre, and the point."""
        raise NotImplementedError

    def axes(self, centres: Array, halves: Array) -> Any:
        return (halves * self.weights).argmax(axis=1)

    @property
    def work(self) -> float:
        raise NotImplementedError


@dataclass(frozen=True)
class Branched:
    bound: float
    best: float
    point: Any
    boxes: int


def branch(problem: Boxes, known: float, work: float, gap: float, floor: float = 0) -> Branched:
    """Until the bound is within `gap` of the best value, relative to it or to `floor`.

    The boxes are taken in an order that depends on neither `work` nor `gap`, so more of either
    never gives a worse bound. It gives up if half the work has not bettered the `known` bound.
    """
    size = len(problem.weights)
    centres, halves, bounds = np.zeros((1, size)), np.ones((1, size)), np.array([known])
    best, point, count = -np.inf, None, 0
    while len(bounds) and problem.work < work and len(bounds) < MOST_BOXES:
        top = bounds.max()
        if top - best <= gap * max(abs(best), floor) < np.inf:
            break
        if top >= known and problem.work > work / 2:
            break
        chosen = _highest(bounds, max(problem.batch // 2, len(bounds) // 16))
        parents, sides = centres[chosen], halves[chosen]
        axes = problem.axes(parents, sides)[:, None] == np.arange(size)
        if sides[axes].min() < FINEST:
            break
        sides = np.where(axes, sides / 2, sides)
        new, sides = (
            np.vstack([parents - axes * sides, parents + axes * sides]),
            np.vstack([sides] * 2),
        )
        with np.errstate(all="ignore"):  # what overflows becomes NaN, which bounds nothing
            parts = range(0, len(new), problem.batch)
            found = [
                problem.ceilings(new[i : i + problem.batch], sides[i : i + problem.batch])
                for i in parts
            ]
            ceilings, guesses = np.hstack(found)
            value, where = problem.attained(new[np.nan_to_num(guesses, nan=-np.inf).argmax()])
        if value > best:
            best, point = value, where
        count, rest = count + len(new), np.ones(len(bounds), bool)
        rest[chosen] = False
        bounds = np.r_[bounds[rest], np.fmin(ceilings, np.tile(bounds[chosen], 2))]
        open_ = bounds > best
        centres, halves = (
            np.vstack([centres[rest], new])[open_],
            np.vstack([halves[rest], sides])[open_],
        )
        bounds = bounds[open_]
    return Branched(float(min(bounds.max(initial=best), known)), best, point, count)


def _highest(bounds: Array, count: int) -> Any:
    """Among equals the oldest, which are the largest boxes."""
    return np.argsort(-bounds, kind="stable")[:count]
