"""Coordinates around a point, for the local searches that take vectors."""

import numpy as np

from priorcheck.empirical.engine.attack import sampling
from priorcheck.empirical.engine.attack.points import Block, Point
from priorcheck.empirical.runtime import Array

RATE = 4  # e-folds in a unit step on the log scale


def _rows(block: Block) -> Array:
    """Each number's value, ends, nearest landmark and unit of length."""
    values, (low, high) = block.values.ravel(), block.numbers.box
    middle, width = sampling.centre(block.numbers), np.ptp(sampling.window(block.numbers))
    marks = np.array([middle, low, high])
    anchors = marks[abs(values - marks[:, None]).argmin(axis=0)]
    size = float(abs(values - middle).max())
    scale = min(max(width, size), 8 * size) or width
    return np.array(np.broadcast_arrays(values, low, high, anchors, scale))


def _matrix(block: Block) -> bool:
    shape, numbers = block.values.shape, block.numbers
    square = len(shape) == 2 and min(shape) > 1 and block.values.size <= 200
    return square and not numbers.integer and numbers.low < 0 < numbers.high


def has_matrix(point: Point) -> bool:
    return any(map(_matrix, point))


def orthogonal(point: Point) -> Point:
    """With each small matrix replaced by the nearest multiple of an orthogonal one.

    Inequalities in the spectral norm are tightest there, on a kink that other moves cannot follow.
    """
    point = list(point)
    for index, block in enumerate(point):
        if _matrix(block):
            left, _, right = np.linalg.svd(block.values, full_matrices=False)
            low, high = sampling.window(block.numbers)
            point[index] = block.moved(min(-low, high) * left @ right)
    return point


class Chart:
    """The finely divided numbers of a point as a vector, which is 0 at the point.

    The scale is linear, or logarithmic in the distance from 0 or from the nearer end. Entries of
    equal magnitude may share a coordinate: a symmetric or Toeplitz matrix then stays one, and a
    large one has few coordinates. With `hold`, one large number stays where it is. With `rigid`,
    matrices stay orthogonal.
    """

    def __init__(self, point: Point, rng: np.random.Generator, hold: bool, rigid: bool) -> None:
        self.point, self.rigid = point, rigid
        self.blocks = [(index, block) for index, block in enumerate(point) if block.fine]
        rows = np.hstack([np.empty((5, 0)), *(_rows(block) for _, block in self.blocks)])
        self.start, low, high, anchor, self.scale = rows
        inside = self.start != anchor
        self.logarithmic = not rigid and rng.random() < 0.35 and 2 * inside.sum() > len(inside)
        if self.logarithmic:
            self.scale = self.start - anchor
        free = self.scale != 0
        if hold and free.sum() > 1:
            free[np.argmax(abs(self.start) * free * rng.uniform(0.3, 1, len(free)))] = False
        self.free = np.flatnonzero(free)

        groups, self.group = np.unique(abs(self.start[free]), return_inverse=True)
        self.size = len(groups)
        if self.size < 3 or (len(self.free) <= 40 and rng.random() < 0.5):
            self.size, self.group = len(self.free), np.arange(len(self.free))
        elif not self.logarithmic:
            self.scale = np.copysign(self.scale, self.start)

        origin = anchor if self.logarithmic else self.start
        ends = np.sort((np.array([low, high]) - origin)[:, free] / self.scale[free], axis=0)
        ends = np.log(ends.clip(1e-30, 1e30)) / RATE if self.logarithmic else ends
        self.low, self.high = np.full(self.size, -np.inf), np.full(self.size, np.inf)
        np.maximum.at(self.low, self.group, ends[0])
        np.minimum.at(self.high, self.group, ends[1])

    def __call__(self, step: Array) -> Point:
        offsets = np.zeros(len(self.start))
        offsets[self.free] = (np.expm1(RATE * step) if self.logarithmic else step)[self.group]
        values, point, at = self.start + self.scale * offsets, list(self.point), 0
        for index, block in self.blocks:
            end = at + block.values.size
            point[index], at = block.moved(values[at:end].reshape(block.values.shape)), end
        return orthogonal(point) if self.rigid else point
