"""The cones of `cones.py` for more than two latent channels. docs/rec.md has the argument.

The rows of Z cut the space of one neuron's weights into cells, whose edges are orthogonal to
k1 − 1 rows. A tile is a simplex of a triangulation of those cells that adds no edge.
"""

import math
from itertools import combinations

import numpy as np
from flint import fmpz_mat
from numpy.typing import NDArray

from priorcheck.empirical.geometry.cones import Cones
from priorcheck.empirical.runtime import Array
from priorcheck.kernels.exact import Numbers, floats, independent_columns, integers, signs


def expected_size(rows: int, channels: int) -> tuple[int, int]:
    """The most edges that Z can have, and about how many tiles."""
    edges = 2 * math.comb(rows, min(rows, channels) - 1)
    return edges, edges * 6 ** (channels - 2)


def _edges(latent: Array) -> tuple[Numbers, NDArray[np.int8]]:
    """Every edge, and the signs that the rows take on it. Dependent columns get no weight."""
    columns = independent_columns(latent)
    rows = integers(latent[:, columns])
    found: dict[tuple[int, ...], Numbers] = {}
    for subset in combinations(rows.tolist(), len(columns) - 1):
        kernel, nullity = fmpz_mat([*subset, [0] * len(columns)]).nullspace()
        if nullity == 1:
            edge = np.zeros(latent.shape[1], dtype=object)
            edge[columns] = [int(row[0]) for row in kernel.tolist()]
            pattern = signs(rows @ edge[columns])
            found |= {tuple(pattern): edge, tuple(-pattern): -edge}
    return np.array(list(found.values())), np.array(list(found), dtype=np.int8)


def _cones_over(tile: list[int], patterns: NDArray[np.int8]) -> list[list[int]]:
    """The tile with one more edge, which must be the first edge of the face that they span."""
    face = np.sign(patterns[tile].sum(axis=0))
    near = np.flatnonzero((patterns[: tile[0]] * face >= 0).all(axis=1))
    joined = np.sign(patterns[near] + face)
    within = ((patterns[near] == 0) | (patterns[near] == joined[:, None])).all(axis=2)
    return [[edge, *tile] for edge in near[~np.tril(within, -1).any(axis=1)].tolist()]


def arrangement_of(latent: Array) -> Cones:
    """For any Z but zero."""
    edges, patterns = _edges(latent)
    live = patterns.max(axis=1) > 0
    tiles, level = [], [[edge] for edge in np.flatnonzero(live).tolist()]
    for size in range(1, latent.shape[1] + 1):
        tiles += [tile + [-1] * (latent.shape[1] - size) for tile in level]
        if size < latent.shape[1]:
            level = [new for tile in level for new in _cones_over(tile, patterns) if live[new[0]]]
    rounded = np.array([floats(edge) for edge in edges])
    return Cones(latent, rounded, patterns.T > 0, np.array(tiles, dtype=np.intp), edges)
