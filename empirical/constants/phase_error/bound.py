"""An upper bound on the phase error, by branching on the rows that flip. See docs/phase-error.md.

In the coordinates c of a subspace that holds the prior, row i can flip only if nᵢ·c ≥ lᵢ. Any
nonnegative mix of those inequalities keeps c away from 0, so no solver's answer has to be trusted.
"""

import heapq
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

from priorcheck.empirical.geometry.span import Span
from priorcheck.empirical.runtime import Array
from priorcheck.kernels.exact import rounding_unit

Index = NDArray[np.intp]

MOST_ROWS = 1000  # that can flip; with more, branching gains nothing


@dataclass(frozen=True)
class _Node:
    """The sets that hold all of `taken` and some of `free`, with the least ‖c‖ that each needs."""

    taken: list[int]
    distance: float
    free: Index  # nearest first
    distances: Array


@dataclass(frozen=True)
class _Flips:
    normals: Array  # of length at most 1
    levels: Array  # positive and at most 1, the radius of the ball
    gram: Array  # of the rows' shares in the error
    gain: float  # the norm of a sum of shares is at most this times the norm of their `sizes`
    sizes: Array
    unit: float

    def take(self, node: _Node, position: int) -> _Node:
        """The node with one more row taken. The other rows then lie farther off."""
        taken = [*node.taken, int(node.free[position])]
        rest = np.arange(len(node.free)) != position
        free, normals, levels = node.free[rest], self.normals[taken], self.levels[taken]
        # Lawson and Hanson's reduction gives the multipliers of the nearest point.
        system = np.vstack([normals.T, levels / levels.max()])
        mix = nnls(system, np.r_[np.zeros(normals.shape[1]), 1], maxiter=100 * len(taken))[0]
        normal = mix @ normals
        length = np.linalg.norm(normal) * (1 + self.unit) + 1e-150
        normal, level = normal / length, min(mix @ (levels - self.unit) / length, 2)
        distance = max(level, node.distances[position])
        # That one half-space and a free row's have their nearest point in closed form.
        cos, own = self.normals[free] @ normal, self.levels[free]
        old, new = np.maximum(level - own * cos, 0), np.maximum(own - level * cos, 0)
        square = old**2 + 2 * old * new * cos + new**2 + self.unit * (old + new) ** 2
        distances = (old * level + new * own) / np.sqrt(square + 1e-300)
        distances = np.maximum(np.maximum(distances, distance), node.distances[rest])
        order = np.argsort(distances, kind="stable")[: np.count_nonzero(distances <= 1)]
        return _Node(taken, distance, free[order], distances[order])

    def ratio(self, node: _Node) -> float:
        """About the ratio when just the taken rows flip; 0 if that is outside the ball."""
        square = self.gram[node.taken][:, node.taken].sum()
        return float(np.sqrt(abs(square)) / node.distance) if node.distance <= 1 else 0.0

    def bound(self, node: _Node) -> tuple[float, int | None]:
        """A bound on the ratio, and the position of a row to branch on if that can lower it."""
        rows, held = np.r_[node.taken, node.free].astype(np.intp), len(node.taken)
        gram = self.gram[rows[:, None], rows]
        gains = 2 * gram[held:, :held].sum(axis=1) + np.diag(gram)[held:]
        gains += 2 * np.tril(np.maximum(gram[held:, held:], 0), -1).sum(axis=1)
        squares = np.cumsum(np.r_[gram[:held, :held].sum(), np.maximum(gains, 0)])
        spectral = self.gain**2 * np.cumsum(np.r_[0, self.sizes[rows] ** 2])[held:]
        squares = np.minimum(squares + self.unit * len(rows) * spectral, spectral)
        ratios = np.sqrt(squares) / np.r_[node.distance, node.distances]
        top = int(ratios.argmax())
        return float(ratios[top]), int(self.sizes[node.free[:top]].argmax()) if top else None


def _branch(flips: _Flips, steps: int) -> tuple[float, list[int]]:
    """A bound, and the best set met. Best first, so the node in hand covers every other."""
    order = np.argsort(flips.levels, kind="stable")
    root, serial = _Node([], np.inf, order, flips.levels[order]), count()
    bound, position = flips.bound(root)
    heap: list[tuple[float, int, int | None, _Node]] = []
    node = best = root
    for _ in range(steps):
        if position is None:
            break
        rest = np.arange(len(node.free)) != position
        without = _Node(node.taken, node.distance, node.free[rest], node.distances[rest])
        within = flips.take(node, position)
        best = max(best, within, key=flips.ratio)
        for child in (without, within) if within.distance <= 1 else (without,):
            value, row = flips.bound(child)
            heapq.heappush(heap, (-min(value, bound), -next(serial), row, child))
        negative, _, position, node = heapq.heappop(heap)
        bound = -negative
    return bound, best.taken


def upper_bound(
    matrix: Array, span: Span, target: Array, noise: Array, reach: float, adjoint: bool, steps: int
) -> tuple[float, float, str, Index]:
    """A bound, its margin, its method, and the rows whose flipping seems to come closest to it.

    A row flips only if |a·h| ≥ |a·x*|, and then |uᵢ| ≤ 2|a·x*|.
    """
    unit = 2 * span.tilt + rounding_unit(*matrix.shape)
    lengths, restricted = np.linalg.norm(matrix, axis=1), span.restrict(matrix)
    slopes = np.linalg.norm(restricted, axis=1) + unit * lengths + 1e-150
    measured = matrix @ target
    sizes = np.abs(measured)
    distances = np.maximum(sizes - noise, 0) / slopes
    rows = np.flatnonzero((distances <= reach * (1 + 1e-9)) & matrix.any(axis=1))
    method = "singular values of the rows that can flip"
    if not len(rows):
        return 0.0, 0.0, method, rows
    rows = rows[np.argsort(distances[rows])]
    _, gain, error = span.gains(matrix[rows])
    # Either ‖u‖ ≤ 2‖A_F·h‖, or ‖u‖ is at most that of all the rows that are within ‖h‖.
    with np.errstate(divide="ignore", over="ignore"):
        by_distance = np.sqrt(np.cumsum((sizes + noise)[rows] ** 2) + 1e-300) / distances[rows]
    lift = float(np.linalg.norm(matrix[rows], 2)) if adjoint else 1.0
    bound, margin = 2 * lift * min(gain + error, float(by_distance.max())), 0.0

    radius, suspects = reach * (1 + 1e-9), rows[:0]
    levels = (sizes - noise - unit * lengths * radius)[rows] / (slopes[rows] * radius)
    if len(rows) <= MOST_ROWS and levels.min() > 2 * unit and slopes[rows].min() > 1e-50:
        normals = -(np.sign(measured) / slopes)[rows, None] * restricted[rows]
        normals = np.asarray(np.linalg.qr(normals.T, mode="r")).T / (1 + unit)
        shares = 2 * measured[rows] / radius
        overlaps = matrix[rows] @ matrix[rows].T / lift**2 if adjoint else np.eye(len(rows))
        flips = _Flips(
            normals,
            np.minimum((levels - unit) / (1 + unit), 1),
            shares[:, None] * overlaps * shares,
            1 + unit,
            np.abs(shares),
            unit,
        )
        # The shares are right only to within the noise.
        blur = 2 * lift * float(np.linalg.norm(noise[rows]) / distances[rows[0]])
        ratio, taken = _branch(flips, int(steps / (1 + (len(rows) / 100) ** 2)))
        branched, suspects = lift * ratio + blur, rows[taken]
        if branched < bound:
            bound, margin, method = branched, blur, "branch and bound on the rows that flip"
    return bound * (1 + 4 * unit), margin + 4 * unit * bound, method, suspects
