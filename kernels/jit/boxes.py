"""Twin of `reference.boxes`: depth first, with one slot of each buffer per level."""

import math

import numpy as np

from priorcheck.kernels.jit.caching import njit
from priorcheck.kernels.reference.boxes import FINEST, NODE_WORK, SIGN_NOISE, Index
from priorcheck.theory.domains import Array

LEVELS = 50  # per axis; FINEST is reached sooner
SLICE = 1 << 21  # work between two returns to Python, which alone can see a Ctrl-C


@njit(cache=True, nogil=True, inline="always")
def _decide(
    units: Array, products: Array, order: Index, count: int, box: Array, sums: Array
) -> int:
    """Add the rows that are now on to sums[0], and take those now off from sums[1].

    The rest move to the front of order[:count], which stays the parent's set. Returns their number.
    """
    kept = 0
    for position in range(count):
        row = order[position]
        x = z = 0.0
        spread_x = spread_z = SIGN_NOISE
        for j in range(units.shape[1]):
            entry = units[row, j]
            x += entry * box[0, 0, j]
            z += entry * box[0, 1, j]
            spread_x += abs(entry) * box[1, 0, j]
            spread_z += abs(entry) * box[1, 1, j]
        on, off = (x > spread_x) & (z > spread_z), (x < -spread_x) | (z < -spread_z)
        if on | off:
            for j in range(products.shape[1]):
                sums[int(off), j] += (1 - 2 * off) * products[row, j]
        else:
            order[position], order[kept] = order[kept], row
            kept += 1
    return kept


@njit(cache=True, nogil=True, inline="always", error_model="numpy")
def _deviations(box: Array, sums: Array, pair: Array, out: Array) -> tuple[float, int]:
    """Fill in the greatest deficit and excess at the centre. Returns Q's drift and the larger box."""
    k = box.shape[2]
    square_x = square_z = reach_x = reach_z = along = across = 0.0
    for j in range(k):
        square_x += box[0, 0, j] ** 2
        square_z += box[0, 1, j] ** 2
        reach_x += box[1, 0, j] ** 2
        reach_z += box[1, 1, j] ** 2
    scale_x, scale_z = 1 / math.sqrt(square_x), 1 / math.sqrt(square_z)
    for j in range(k):
        x, z = box[0, 0, j] * scale_x, box[0, 1, j] * scale_z
        pair[0, j], pair[1, j] = x + z, x - z
        along += (x + z) ** 2
        across += (x - z) ** 2
    along, across = math.sqrt(along) + 1e-100, math.sqrt(across) + 1e-100
    diagonal = math.atan2(along, across) / math.pi
    plus, minus = across / (4 * math.pi * along), along / (4 * math.pi * across)
    for i in range(k):
        for j in range(i + 1):
            q = plus * pair[0, i] * pair[0, j] - minus * pair[1, i] * pair[1, j]
            q += diagonal * (i == j)
            out[0, i, j], out[1, i, j] = q - sums[0, i * k + j], sums[1, i * k + j] - q
    reach_x, reach_z = reach_x / square_x, reach_z / square_z
    angles = math.asin(math.sqrt(min(reach_x, 1.0))) + math.asin(math.sqrt(min(reach_z, 1.0)))
    return angles / math.pi, int(reach_z > reach_x)


@njit(cache=True, nogil=True, error_model="numpy")
def under(matrix: Array, size: int, limit: float, rest: Array) -> bool:
    """Whether the leading block's eigenvalues are all under `limit`. Reads the lower triangle."""
    for i in range(size):
        for j in range(i + 1):
            entry = limit * (i == j) - matrix[i, j]
            for p in range(j):
                entry -= rest[i, p] * rest[p, j]
            rest[i, j] = entry
            if j < i:
                rest[j, i] = entry / rest[j, j]
        if not rest[i, i] > 1e-100:
            return False
    return True


@njit(cache=True, nogil=True, inline="always")
def _mirrored(box: Array) -> bool:
    axis = int(box[1, 0, 0] == 0)
    if box[0, 0, axis] - box[1, 0, axis] >= box[0, 1, axis] + box[1, 1, axis]:
        for j in range(box.shape[2]):
            if box[1, 0, j] == 0:
                return bool(box[0, 0, j] == box[0, 1, j])
    return False


@njit(cache=True, nogil=True, inline="always")
def _copy(source: Array, target: Array) -> None:
    for j in range(source.size):
        target.flat[j] = source.flat[j]


@njit(cache=True, nogil=True)
def _prune(
    layer: tuple[Array, Array],
    stack: tuple[Array, Array, Index, Index],
    top: int,
    worst: Array,
    levels: tuple[float, float],
    budget: int,
) -> tuple[int, float, int]:
    """Go on until the stack is empty or the work passes `budget`. Returns the top, bound and work."""
    (units, products), (bound, resolution) = layer, levels
    boxes, sums, counts, order = stack
    k, work = units.shape[1], 0
    pair, deviations, rest = np.zeros((2, k)), np.zeros((2, k, k)), np.zeros((k, k))
    while top >= 0:
        box = boxes[top]
        if _mirrored(box):
            top -= 1
            continue
        work += counts[top] + NODE_WORK
        if work > budget:
            break
        counts[top] = _decide(units, products, order, counts[top], box, sums[top])
        drift, side = _deviations(box, sums[top], pair, deviations)
        limit = bound - drift
        if under(deviations[1], k, limit, rest) and (
            bound >= 0.5 or under(deviations[0], k, limit, rest)
        ):
            top -= 1
        elif drift < max(resolution, FINEST):
            for end in range(2):
                value = np.linalg.eigvalsh(deviations[end])[-1] + drift
                value = value if end else min(value, 0.5)
                if value > bound:
                    bound = value
                    _copy(box, worst)
            top -= 1
        else:
            axis = 0
            for j in range(k):
                axis = j if box[1, side, j] > box[1, side, axis] else axis
            box[1, side, axis] /= 2
            _copy(box, boxes[top + 1])
            _copy(sums[top], sums[top + 1])
            box[0, side, axis] += box[1, side, axis]
            boxes[top + 1, 0, side, axis] -= box[1, side, axis]
            counts[top + 1] = counts[top]
            top += 1
    return top, bound, work


def prune_boxes(
    units: Array, products: Array, pending: Array, bound: float, resolution: float, budget: int
) -> tuple[float, int, Array]:
    rows, k = units.shape
    levels = 2 * k * LEVELS
    boxes, sums = np.zeros((levels, 2, 2, k)), np.zeros((levels, 2, k * k))
    counts = np.empty(levels, np.intp)
    stack = boxes, sums, counts, np.arange(rows)
    whole, worst, work = products.sum(axis=0), np.zeros((2, 2, k)), 0
    for root in pending:
        boxes[0], sums[0, 0], sums[0, 1], counts[0], top = root, 0, whole, rows, 0
        while top >= 0:
            allowed = min(budget - work, SLICE + rows + NODE_WORK)
            top, bound, done = _prune(
                (units, products), stack, top, worst, (bound, resolution), allowed
            )
            work += done
            if work > budget:
                return np.inf, work, worst
            if top >= 0:  # the node that it stopped at is counted by the next slice
                work -= int(counts[top]) + NODE_WORK
    return bound, work, worst
