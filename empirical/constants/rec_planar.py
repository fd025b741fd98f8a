"""Exact set-REC for narrow decoders with two latent channels. docs/brackets.md has the argument.

An extreme of the ratio lies inside some face with independent rays, where it is an extreme
eigenvector. A float64 screen with error bounds discards nearly every face; the rest are
orthonormalised in rational arithmetic.
"""

import numpy as np

from priorcheck.empirical.constants import tape
from priorcheck.empirical.constants.bracket import rounding_unit
from priorcheck.empirical.constants.cones import Cones, Index, cones_of
from priorcheck.empirical.priors import Decoder
from priorcheck.kernels.exact import EPS, rational, whiten
from priorcheck.kernels.reference.faces import SIGNS, face_rays, judge_face
from priorcheck.theory.arguments import Array

MAX_UPSAMPLER = 1 << 20  # entries, which are turned into rationals
MAX_EXACT_FACES = 5000  # per end; past this the screen's own bound stands

Survivors = list[tuple[Array, Index]]


def _width(decoder: Decoder, terms: int) -> int:
    """Differences are the range at twice the width; more neurons than dimensions add nothing."""
    return min(terms * decoder.widths[0], *decoder.upsamplers[0].shape)


def applies(decoder: Decoder, terms: int, most_faces: int) -> bool:
    return bool(
        len(decoder.widths) == 1
        and decoder.latent.shape[1] <= 2
        and decoder.latent.any()
        and max(decoder.upsamplers[0].size, len(decoder.latent) ** 2) <= MAX_UPSAMPLER
        and cones_of(decoder.latent).count(_width(decoder, terms)) <= most_faces
    )


def _screen(matrix: Array, upsampler: Array, cones: Cones, width: int) -> list[Survivors]:
    """For each end, chunks of the faces that may hold it, with their bounds. Needs ‖A‖ ≤ 1."""
    rays = upsampler @ cones.rays()
    size = np.abs(upsampler) @ (cones.active * (np.abs(cones.latent) @ np.abs(cones.edges.T)))
    norms = np.linalg.norm(rays, axis=0) + 1e-140
    rays /= norms
    errors = ((upsampler.shape[1] + 4) * EPS * np.linalg.norm(size, axis=0) + 1e-140) / norms
    errors += (sum(matrix.shape) + 16 * width) * EPS * (1 + np.linalg.norm(matrix))
    measured = matrix @ rays
    gram, form = rays.T @ rays, measured.T @ measured

    floors = np.full(2, -np.inf)
    survivors: list[Survivors] = [[], []]
    for faces in cones.faces(width):
        reach, sure = tape.kernels().screen_faces(
            gram, form, errors, cones.tiles, faces, min(upsampler.shape)
        )
        floors = np.maximum(floors, sure.max(axis=0))
        for end in range(2):
            keep = (reach[:, end] >= floors[end]) & (reach[:, end] > -np.inf)
            survivors[end].append((reach[keep, end], faces[keep]))
    return survivors


def _ranked(survivors: Survivors) -> list[tuple[float, Index]]:
    """The faces with the highest bounds first, one more than will be examined."""
    tops = [
        (float(reach[i]), faces[i])
        for reach, faces in survivors
        for i in np.argsort(-reach, kind="stable")[: MAX_EXACT_FACES + 1]
    ]
    return sorted(tops, key=lambda top: -top[0])[: MAX_EXACT_FACES + 1]


def solve(
    matrix: Array, decoder: Decoder, terms: int, known: list[float]
) -> tuple[list[float], list[list[list[Array]]]]:
    """Improve the `known` upper bounds on −γ and β, and give the points that attain them."""
    cones, width = cones_of(decoder.latent), _width(decoder, terms)
    error = rounding_unit(*matrix.shape)
    norm = float(np.linalg.norm(matrix, 2)) * (1 + error) or 1.0
    matrix = matrix / norm
    error *= 1 + float(np.linalg.norm(matrix))
    upsampler = rational(decoder.upsamplers[0])

    bounds, candidates = [], []
    for end, survivors in enumerate(_screen(matrix, decoder.upsamplers[0], cones, width)):
        ceiling, bound, found = known[end] / norm**2, -np.inf, []
        for examined, (reach, face) in enumerate(_ranked(survivors)):
            if reach <= bound:
                break
            if examined == MAX_EXACT_FACES or bound >= ceiling - 4 * error:
                bound = reach
                break
            rays, paired = face_rays(cones.tiles, face)
            if (whitened := whiten(upsampler * cones.exact_rays(rays))) is None:
                continue
            measured = matrix @ whitened[0]
            value, inside, mix = judge_face(measured.T @ measured, whitened[1], paired, error, end)
            if inside >= 0:
                bound = max(bound, value + error)
                found.append((value, face, mix))
        found.sort(key=lambda result: -result[0])
        bounds.append(min(bound * norm**2, known[end]))
        candidates.append([_points(decoder, cones, face, mix, terms) for _, face, mix in found[:4]])
    return bounds, candidates


def _points(decoder: Decoder, cones: Cones, face: Index, mix: Array, terms: int) -> list[Array]:
    first, second = cones.neurons(face, mix, terms * decoder.widths[0])
    first = first[: decoder.latent.shape[1]] / (np.abs(first).max() or 1)
    parts = zip(np.hsplit(first, terms), np.vsplit(second, terms), reversed(SIGNS), strict=False)
    return [decoder.flatten([hidden, sign * output]) for hidden, output, sign in parts]
