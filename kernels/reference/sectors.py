"""The sectors of the plane on which a bias-free ReLU network is linear.

The same code runs on float64 arrays, and exactly on object arrays of rationals.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from flint import fmpq_mat
from numpy.typing import NDArray

from priorcheck.kernels.exact import rational
from priorcheck.theory.domains import Array

Numbers = NDArray[Any]

# Four rays to start from, turned so that they miss the axes and diagonals where users put x0.
FRAME = np.array([[0.7183, 0.2817], [-0.2817, 0.7183], [-0.7183, -0.2817], [0.2817, -0.7183]])
BLOCK = 1 << 18  # units × sectors in memory at once


def rationals(array: Array) -> Numbers:
    entries = rational(array.reshape(1, -1)).entries()
    return np.array(entries, dtype=object).reshape(array.shape)


def times(left: Numbers, right: Numbers) -> Numbers:
    """The product of two matrices, by BLAS or by FLINT."""
    if left.dtype != object:
        return left @ right
    product = fmpq_mat(left.tolist()) * fmpq_mat(right.tolist())
    return np.array(product.entries(), dtype=object).reshape(len(left), -1)


def cross(first: Numbers, second: Numbers) -> Numbers:
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


def _along(normals: Numbers, rays: Numbers) -> Numbers:
    return normals[:, 0] * rays[:, :1] + normals[:, 1] * rays[:, 1:]


def _cut(
    normals: Numbers, starts: Numbers, stops: Numbers, resolution: float
) -> tuple[Numbers, Numbers, Numbers, int]:
    """Cut each sector where a unit changes sign.

    Returns the pieces' first rays in order, their parents, which rays are new, and how many cuts
    were dropped for lying within `resolution` of another ray.
    """
    first, last = _along(normals, starts), _along(normals, stops)
    sector, unit = np.nonzero(((first > 0) & (last < 0)) | ((first < 0) & (last > 0)))
    first, last = first[sector, unit], last[sector, unit]
    cuts = normals[sector, ::-1, unit] * np.where(first[:, None] > 0, [-1, 1], [1, -1])
    rays = np.vstack([starts, cuts / np.abs(cuts).sum(axis=1, keepdims=True)])
    parents = np.r_[np.arange(len(starts)), sector]
    places = np.r_[0 * starts[:, 0], first / (first - last)]

    order = np.argsort(places, kind="stable")
    order = order[np.argsort(parents[order], kind="stable")]
    parents, places, new = parents[order], places[order], order >= len(starts)
    room = np.minimum(places - np.roll(places, 1), 1 - places) * cross(starts, stops)[parents]
    kept = ~new | (room > resolution)
    return rays[order[kept]], parents[kept], new[kept], int((~kept).sum())


def split_plane(
    weights: Sequence[Numbers], rectified: bool, b: Numbers, resolution: float
) -> tuple[Numbers, Numbers, Numbers, Numbers, int]:
    """The sectors, anticlockwise, each narrower than a half-plane. On each, G(x) = J·x.

    Returns each one's first ray, the layer that has a kink there (0 for none), JᵀJ and Jᵀb, and the
    number of cuts merged. A last layer that is not `rectified` cuts too, so that G vanishes only
    on rays and whole sectors.
    """
    merged = 0

    def refine(
        layer: int, starts: Numbers, stops: Numbers, marks: Numbers, columns: Numbers
    ) -> Iterator[tuple[Numbers, ...]]:
        nonlocal merged
        if layer == len(weights):
            yield starts, marks, columns @ columns.swapaxes(1, 2), columns @ b
            return
        bends = rectified or layer + 1 < len(weights)
        normals = times(columns.reshape(2 * len(starts), -1), weights[layer].T)
        normals = normals.reshape(len(starts), 2, -1)
        rays, parents, new, dropped = _cut(normals, starts, stops, resolution)
        merged += dropped
        ends = np.vstack([rays[1:], stops[-1:]])
        marks = np.where(new, (layer + 1) * bends, marks[parents])
        step = max(BLOCK // max(map(len, weights[layer : layer + 2])), 1)
        for block in (slice(i, i + step) for i in range(0, len(rays), step)):
            pieces = normals[parents[block]]
            if bends:
                pieces *= (_along(pieces, rays[block] + ends[block]) > 0)[:, None].astype(np.int8)
            yield from refine(layer + 1, rays[block], ends[block], marks[block], pieces)

    convert = rationals if b.dtype == object else np.asarray
    frame, identities = convert(FRAME), convert(np.tile(np.eye(2), (4, 1, 1)))
    blocks = refine(0, frame, np.roll(frame, -1, axis=0), np.zeros(4, int), identities)
    rays, marks, grams, pulls = map(np.concatenate, zip(*blocks, strict=True))
    return rays, marks, grams, pulls, merged
