"""Twin of `reference.faces`."""

import math

import numpy as np

from priorcheck.kernels.jit.boxes import under
from priorcheck.kernels.jit.caching import njit
from priorcheck.kernels.reference.faces import Index
from priorcheck.theory.domains import Array


@njit(cache=True, nogil=True)
def _gather(tiles: Index, face: Index, across: int, rays: Index, links: Index) -> int:
    """Fill in the face's rays and their links. Returns their count, 0 on a repeat."""
    count = 0
    for tile in face:
        for side in range(tiles.shape[1]):
            ray = tiles[tile, side]
            if ray < 0:
                break
            for earlier in range(count):
                if rays[earlier] == ray:
                    return 0
            rays[count], links[count] = ray, 1 if side else across
            count += 1
    return count


@njit(cache=True, nogil=True)
def _whiten(gram: Array, rays: Index, count: int, factor: Array, change: Array) -> float:
    """Fill in Cholesky's factor and its inverse T. Returns ‖T‖², ∞ if G is not definite."""
    size = 0.0
    for j in range(count):
        for i in range(j + 1):
            entry = gram[rays[i], rays[j]]
            for p in range(i):
                entry -= factor[p, i] * factor[p, j]
            if i == j and not entry > 1e-30:
                return np.inf
            factor[i, j] = entry / factor[i, i] if i < j else math.sqrt(entry)
        for i in range(j, -1, -1):
            entry = 1.0 * (i == j)
            for p in range(i + 1, j + 1):
                entry -= factor[i, p] * change[p, j]
            change[i, j] = entry / factor[i, i]
            size += change[i, j] ** 2
    return size


@njit(cache=True, nogil=True)
def _compress(form: Array, rays: Index, count: int, change: Array, signed: Array) -> None:
    """Fill in −TᵀHT and TᵀHT."""
    for j in range(count):
        for i in range(count):
            signed[1, i, j] = 0.0
        for p in range(count):
            entry = 0.0
            for q in range(j + 1):
                entry += form[rays[p], rays[q]] * change[q, j]
            for i in range(p, count):
                signed[1, i, j] += change[p, i] * entry
        for i in range(count):
            signed[0, i, j] = -signed[1, i, j]


@njit(cache=True, nogil=True)
def _inside(change: Array, vectors: Array, links: Index, turn: float) -> int:
    inside, previous = 1, 0
    for i in range(len(vectors)):
        coefficient = size = 0.0
        for j in range(i, len(vectors)):
            coefficient += change[i, j] * vectors[j, -1]
            size += abs(change[i, j])
        sign = int(coefficient > turn * size) - int(coefficient < -turn * size)
        if i > 0 and links[i]:
            inside = min(inside, links[i] * sign * previous)
        previous = sign
    return inside


@njit(cache=True, nogil=True)
def screen_faces(
    products: tuple[Array, Array, Array],
    tiles: Index,
    faces: Index,
    rank: int,
    across: int,
    floors: Array,
) -> tuple[Array, Array]:
    gram, form, errors = products
    reach, sure = np.full((len(faces), 2), -np.inf), np.full((len(faces), 2), -np.inf)
    most = tiles.shape[1] * faces.shape[1]
    rays, links = np.empty(most, np.intp), np.empty(most, np.intp)
    change, rest, signed = np.empty((most, most)), np.empty((most, most)), np.empty((2, most, most))
    for f in range(len(faces)):
        count = _gather(tiles, faces[f], across, rays, links)
        if count == 0 or count > rank:
            continue
        worst = 0.0
        for i in range(count):
            worst = max(worst, errors[rays[i]])
        error = 4 * count * worst * _whiten(gram, rays, count, rest, change)
        if not error < 1:
            reach[f, 0] = reach[f, 1] = np.inf
            continue
        _compress(form, rays, count, change, signed)
        for end in range(2):
            if under(signed[end], count, floors[end] - 2 * error, rest):
                continue
            values, vectors = np.linalg.eigh(signed[end, :count, :count])
            gap = values[-1] - values[-2] - error if count > 1 else np.inf
            inside = _inside(change, vectors, links, 1.5 * error / gap if gap > error else 2.0)
            if inside >= 0:
                reach[f, end] = values[-1] + error
            if inside > 0:
                sure[f, end] = values[-1] - error
    return reach, sure
