"""Exact set-REC on a finite union of cones. docs/rec.md has the argument.

An extreme of the ratio lies inside some face with independent rays, where it is an extreme
eigenvector. Two float64 screens with error bounds discard nearly every face; the rest are
orthonormalised in rational arithmetic.
"""

from functools import cache

import numpy as np

from priorcheck.empirical.constants.rec.unions import Union
from priorcheck.empirical.geometry.cones import Index, list_faces
from priorcheck.empirical.runtime import Array, progress, tape
from priorcheck.kernels.exact import EPS, rank, rounding_unit, whiten, whole_multiple
from priorcheck.kernels.reference.faces import face_rays, judge_faces

MAX_EXACT_FACES = 5000  # per end; past this the screens' own bound stands
LOOK_PIXELS = 20  # an exact face costs about a look for every this many pixels

Survivors = list[tuple[Array, Index]]


def _screen(
    matrix: Array, union: Union, rays: Array, errors: Array
) -> tuple[list[Survivors], Array]:
    """For each end, chunks of the faces that may hold it with their bounds, and a value it has."""
    measured = matrix @ rays
    gram, form = rays.T @ rays, measured.T @ measured
    floors = np.full(2, -2.0)
    survivors: list[Survivors] = [[], []]
    done = 0
    for faces in list_faces(len(union.tiles), union.width):
        progress.step(f"screening {(done := done + len(faces)):,} faces")
        reach, sure = tape.kernels().screen_faces(
            (gram, form, errors), union.tiles, faces, union.rank, union.across, floors
        )
        floors = np.maximum(floors, sure.max(axis=0))
        for end in range(2):
            keep = reach[:, end] >= floors[end]
            survivors[end].append((reach[keep, end], faces[keep]))
    return survivors, floors


def _ranked(survivors: Survivors, count: int) -> list[tuple[float, Index]]:
    """The faces with the highest bounds, those first."""
    tops = [
        (float(reach[i]), faces[i])
        for reach, faces in survivors
        for i in np.argsort(-reach, kind="stable")[:count]
    ]
    return sorted(tops, key=lambda top: -top[0])[:count]


def _second_look(matrix: Array, rays: Array, errors: Array, links: Index, end: int) -> float:
    """A face's bound from its rays, which loses half as many digits as their Gram matrix does."""
    basis, triangle = np.linalg.qr(rays)
    if np.abs(np.diag(triangle)).min() < 1e-13:
        return np.inf
    change, measured = np.linalg.inv(triangle), matrix @ basis
    error = errors.max() + rounding_unit(*rays.shape)
    error *= 8 * np.sqrt(len(links)) * np.hypot.reduce(change.ravel())
    if not error < 1:
        return np.inf
    value, inside, _ = judge_faces(measured.T @ measured, change, links, error, end)
    return float(value + error) if inside >= 0 else -np.inf


def solve(
    matrix: Array, union: Union, known: list[float], most_looks: int
) -> tuple[list[float], list[list[list[Array]]]]:
    """Improve the `known` upper bounds on −γ and β, and give the points that attain them."""
    error = rounding_unit(*matrix.shape)
    norm = float(np.linalg.norm(matrix, 2)) * (1 + error) or 1.0
    matrix = matrix / norm
    size = 1 + float(np.linalg.norm(matrix))
    error *= size
    lengths = np.hypot.reduce(np.abs(union.rays)) + 1e-140  # their squares can overflow
    rays, errors = union.rays / lengths, union.errors / lengths
    errors += (sum(matrix.shape) + 8 * union.width * union.tiles.shape[1]) * EPS * size
    exact_ray = cache(lambda ray: whole_multiple(union.hidden([ray]))[:, 0])
    # An exact test that is much cheaper than orthonormalising.
    dependent = cache(lambda chosen: rank(np.array([*map(exact_ray, chosen)])) < len(chosen))
    most_exact = min(max(most_looks * LOOK_PIXELS // len(rays), 16), MAX_EXACT_FACES)

    bounds, candidates = [], []
    survivors, floors = _screen(matrix, union, rays, errors)
    for end in range(2):
        ceiling, bound, found, whitened_faces = known[end] / norm**2, -np.inf, [], 0
        for looks, (reach, face) in enumerate(_ranked(survivors[end], most_looks + 1)):
            if reach <= bound:
                break
            if looks == most_looks or whitened_faces == most_exact or bound >= ceiling - 4 * error:
                bound = reach
                break
            progress.step(f"looking closely at face {looks + 1:,}")
            chosen, links = face_rays(union.tiles, face, union.across)
            if reach == np.inf and dependent(tuple(chosen)):
                continue
            reach = _second_look(matrix, rays[:, chosen], errors[chosen], links, end)
            if reach < max(bound, floors[end]):
                continue
            whitened_faces += 1
            if (whitened := whiten(union.lift(union.hidden(chosen)))) is None:
                continue
            measured = matrix @ whitened[0]
            value, inside, mix = judge_faces(measured.T @ measured, whitened[1], links, error, end)
            if inside >= 0:
                bound = max(bound, float(value) + error)
                found.append((value, face, mix))
        found.sort(key=lambda result: -result[0])
        bounds.append(min(bound * norm**2, known[end]))
        candidates.append([union.points(face, mix) for _, face, mix in found[:4]])
    return bounds, candidates
