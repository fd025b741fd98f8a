"""The sectors of the plane on which a bias-free network with two inputs is linear, exactly.

Each layer is scaled to integers, so no kink is missed, merged or put out of order.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from priorcheck.empirical.constants.integers import Integers, integers, signs
from priorcheck.theory.domains import Array

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Sector:
    """From `start` anticlockwise to `stop`, the output is a fixed multiple of `jacobian`·x."""

    start: Integers
    stop: Integers
    linear: Integers  # the Jacobian before the ReLU
    active: Mask  # strictly between the edges
    on_edges: tuple[Mask, Mask]

    @property
    def jacobian(self) -> Integers:
        return np.where(self.active[:, None], self.linear, 0)


def expected_work(weights: Sequence[Array]) -> tuple[int, int]:
    """About how many sectors these layers make, and how many multiplications finding them takes."""
    count, deep, work = 4, 0, 0
    for matrix in weights:
        # A kink of the last layer changes one row of the Jacobian, and a deeper one half of them.
        work += 8 * count * len(matrix) + deep * matrix.size
        count, deep = count + 2 * len(matrix), count
    return count, work + 2 * count * len(weights[-1])


def _split(start: Integers, stop: Integers, linear: Integers) -> list[Sector]:
    first, last = linear @ start, linear @ stop
    before, after = signs(first), signs(last)
    kinks = defaultdict(list)
    for unit in np.flatnonzero(before * after < 0):
        kinks[Fraction(abs(first[unit]), abs(last[unit]))].append(unit)
    edges, masks = [start], [(before > 0) | ((before == 0) & (after > 0))]
    for ratio in sorted(kinks):
        edge = ratio.denominator * start + ratio.numerator * stop
        edges.append(edge // math.gcd(*edge))
        masks.append(masks[-1].copy())
        masks[-1][kinks[ratio]] ^= True
    on_edges = [before > 0, *(left & right for left, right in pairwise(masks)), after > 0]
    parts = zip(pairwise([*edges, stop]), masks, pairwise(on_edges), strict=True)
    return [Sector(*ends, linear, mask, on) for ends, mask, on in parts]


def cut(sectors: Sequence[Sector], matrix: Array, relu: bool = True) -> Iterator[list[Sector]]:
    """The parts into which one more layer cuts each sector."""
    columns = integers(matrix.T)
    linear, previous = np.zeros((len(matrix), 2), object), np.zeros((len(columns), 2), object)
    for sector in sectors:
        jacobian = sector.jacobian
        changed = np.flatnonzero((jacobian != previous).any(axis=1))
        if len(changed):
            linear = linear + columns[changed].T @ (jacobian[changed] - previous[changed])
        previous = jacobian
        if relu:
            yield _split(sector.start, sector.stop, linear)
        else:
            every = np.ones(len(matrix), dtype=bool)
            yield [Sector(sector.start, sector.stop, linear, every, (every, every))]


def sectors_of(weights: Sequence[Array], output: str, most: int) -> list[Sector] | None:
    """In circular order; None if there are more than `most`. A single input gets an idle second."""
    axes = np.array([[1, 0], [0, 1], [-1, 0], [0, -1], [1, 0]], dtype=object)
    every = np.ones(weights[0].shape[1], dtype=bool)
    sectors = [Sector(*ends, axes[: len(every)], every, (every, every)) for ends in pairwise(axes)]
    for depth, matrix in enumerate(weights, 1):
        parents, sectors = sectors, []
        for parts in cut(parents, matrix, depth < len(weights) or output == "relu"):
            sectors += parts
            if len(sectors) > most:
                return None
    return sectors
