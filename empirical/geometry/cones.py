"""The range of a two-layer decoder with two latent channels, as a finite union of cones.

The rows of Z cut the plane of one neuron's weights into sectors. On each, the neuron's output is a
nonnegative mix of its outputs on the two edges, its rays. So a neuron contributes a tile: one ray,
or two neighbours with the same sign. A face is a set of tiles, one for each neuron in use.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, combinations, islice

import numpy as np
from numpy.typing import NDArray

from priorcheck.empirical.runtime import Array
from priorcheck.kernels.exact import Numbers, circle_slots, rationals, scaled, times

Index = NDArray[np.intp]

CHUNK = 1 << 17


def count_faces(tiles: int, width: int) -> int:
    return sum(math.comb(tiles, size) for size in range(1, width + 1))


def list_faces(tiles: int, width: int) -> Iterator[Index]:
    """Every set of at most `width` tiles, in chunks, the small ones first."""
    for size in range(1, width + 1):
        flat = chain.from_iterable(combinations(range(tiles), size))
        while len(chunk := np.fromiter(islice(flat, CHUNK * size), np.intp)):
            yield chunk.reshape(-1, size)


@dataclass(frozen=True)
class Cones:
    latent: Array  # Z, with at least two columns
    edges: Array  # one weight vector per ray
    active: NDArray[np.bool_]  # rows × rays, exact
    tiles: Index  # rows of rays, padded with −1
    whole_edges: Numbers | None = None  # of which `edges` are rounded multiples, if not exact

    def count(self, width: int) -> int:
        return count_faces(len(self.tiles), width)

    def faces(self, width: int) -> Iterator[Index]:
        return list_faces(len(self.tiles), width)

    def rays(self) -> Array:
        return self.active * (self.latent @ self.edges.T)

    def exact_rays(self, rays: list[int]) -> Numbers:
        edges = (
            rationals(self.edges[rays])
            if self.whole_edges is None
            else scaled(self.whole_edges[rays])
        )
        return np.where(self.active[:, rays], times(self.latent, edges.T), 0)

    def neurons(self, face: Index, coefficients: Array, width: int) -> tuple[Array, Array]:
        """W1 (k1 × width) and W2 (width × 1) that mix the face's rays with these coefficients."""
        first, second = np.zeros((self.edges.shape[1], width)), np.zeros((width, 1))
        remaining = iter(coefficients)
        for neuron, tile in enumerate(self.tiles[face]):
            rays = tile[tile >= 0]
            mix = np.array([next(remaining) for _ in rays])
            second[neuron] = sign = np.sign(mix[np.abs(mix).argmax()])
            first[:, neuron] = np.maximum(sign * mix, 0) @ self.edges[rays]
        return first, second


def cones_of(latent: Array) -> Cones:
    """For Z with one or two columns."""
    latent = np.pad(latent, ((0, 0), (0, 2 - latent.shape[1])))
    live = latent.any(axis=1)
    rows = latent[live]
    slots, directions = circle_slots(rows)
    if len(directions) == 2:  # a half-plane is not the cone of its edges, so split it
        slots, directions = circle_slots(np.vstack([rows, rows[0, ::-1] * [-1, 1]]))
    count = len(directions)
    turn = (slots[: len(rows), None] - np.arange(count)) % count
    active = np.zeros((len(latent), count), dtype=bool)
    active[live] = (turn > 0) & (turn < count // 2)
    # Scaling up by a power of two is exact, and keeps the products of tiny rows in range.
    exponents = np.frexp(np.abs(directions).max(axis=1, keepdims=True))[1]
    edges = np.ldexp(directions[:, ::-1] * [-1, 1], np.maximum(-exponents, 0))
    rays = np.flatnonzero(active.any(axis=0)).tolist()
    tiles = [(ray, -1) for ray in rays]
    tiles += [(ray, (ray + 1) % count) for ray in rays if active[:, (ray + 1) % count].any()]
    return Cones(latent, edges, active, np.array(tiles, dtype=np.intp))
