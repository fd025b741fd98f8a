"""Projections on a prior's range that are good enough to test a theorem."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from priorcheck.empirical.geometry.cones import Cones, Index, cones_of
from priorcheck.empirical.priors import Decoder, Prior
from priorcheck.empirical.runtime import Array, stream
from priorcheck.empirical.runtime.arguments import LARGEST_ENTRY
from priorcheck.empirical.solvers.scaled import Scaled
from priorcheck.kernels.exact import rank, times, whole_multiple

MAX_FACE_ENTRIES = 1 << 22  # in the bases of all faces
MAX_JACOBIAN_WORK = 1 << 32  # products
LEAST_GAIN = 1e-9  # of a face's scaled rays; rounding moves its fit by about 1e-16 over its gain
TINY = 1e-150  # keeps quotients finite


def _width(decoder: Decoder) -> int:
    return min(decoder.widths[0], *decoder.upsamplers[0].shape)  # more neurons add nothing


@dataclass(frozen=True)
class _Faces:
    """The faces with independent rays, and the empty one. Index −1 is an absent tile or ray."""

    cones: Cones
    basis: Array  # orthonormal columns whose span holds the range of U
    sizes: Array  # by which each ray is divided
    tiles: Index
    members: Index  # rays, two for each tile
    spans: Array  # those rays in the basis, as rows
    solvers: Array  # their pseudo-inverses


def _all_dependent(cones: Cones, upsampler: Array | None, members: Index) -> bool:
    """Whether every face's rays are dependent in exact arithmetic. An injective U may be None."""
    rays = cones.exact_rays(list(range(len(cones.edges))))
    rows = whole_multiple(rays if upsampler is None else times(upsampler, rays)).T
    pending = np.zeros((len(members), len(rows) + 1), dtype=bool)
    np.put_along_axis(pending, members, True, axis=1)
    pending = pending[np.argsort((members >= 0).sum(axis=1), kind="stable"), :-1]
    while len(pending):
        face = np.flatnonzero(pending[0])
        if rank(rows[face]) == len(face):
            return False
        pending = pending[~pending[:, face].all(axis=1)]  # more rays are dependent too
    return True


@lru_cache(maxsize=1)
def _faces_of(decoder: Decoder) -> _Faces | None:
    """None if there are too many faces, or if rounding could hide or invent a nearer image.

    Rays that are nearly but not exactly dependent span images that take huge, cancelling weights.
    Float64 can neither fit nor evaluate those, and to skip them would not be exact.
    """
    latent, upsampler, width = decoder.latent, decoder.upsamplers[0], _width(decoder)
    if not latent.any() or len(latent) ** 2 > MAX_FACE_ENTRIES:
        return None
    cones = cones_of(latent)
    if cones.count(width) * 2 * width * len(latent) > MAX_FACE_ENTRIES:
        return None
    basis, triangle = np.linalg.qr(upsampler)
    columns = np.maximum(np.hypot.reduce(np.abs(triangle), axis=0), TINY)
    # A ray's rounding error goes with its size before any cancellation, not with its norm.
    sizes = np.maximum(np.append(columns @ np.abs(cones.latent) @ np.abs(cones.edges.T), 1), TINY)
    rays = np.pad(triangle @ cones.rays(), ((0, 0), (0, 1))) / sizes
    chunks = [np.zeros((1, 0), np.intp), *cones.faces(width)]
    tiles = np.vstack(
        [np.pad(c, ((0, 0), (0, width - c.shape[1])), constant_values=-1) for c in chunks]
    )
    members = np.vstack([cones.tiles, [-1, -1]])[tiles].reshape(len(tiles), -1)
    counts, ordered = (members >= 0).sum(axis=1), np.sort(members)
    repeats = ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)).any(axis=1)
    possible = ~repeats & (counts <= len(triangle))
    tiles, members, counts = tiles[possible], members[possible], counts[possible]

    spans = rays.T[members]
    left, values, right = np.linalg.svd(spans, full_matrices=False)
    clear = (values > LEAST_GAIN).sum(axis=1) == counts
    if not clear.all():
        gains = np.linalg.svd(triangle / columns, compute_uv=False)
        injective = (gains > LEAST_GAIN).sum() == len(latent)
        if not _all_dependent(cones, None if injective else upsampler, members[~clear]):
            return None
    inverses = (values > LEAST_GAIN) / np.maximum(values, LEAST_GAIN)
    solvers = (left * inverses[:, None]) @ right * (members >= 0)[..., None]
    return _Faces(cones, basis, sizes, tiles[clear], members[clear], spans[clear], solvers[clear])


def has_exact_projection(prior: Prior) -> bool:
    if not isinstance(prior, Decoder) or len(prior.widths) > 1 or prior.latent.shape[1] > 2:
        return False
    return _faces_of(prior) is not None


def exact_projection(decoder: Decoder) -> Callable[[Array], Array]:
    """The map from a signal to the flat weights of a nearest image, up to rounding.

    The nearest image lies inside some face of the range with independent rays, where it is the
    least-squares fit. So fit every face, and keep the best whose paired rays agree in sign.
    """
    faces = _faces_of(decoder)
    assert faces is not None, "ask has_exact_projection first"
    members, solvers = faces.members, faces.solvers.reshape(-1, faces.basis.shape[1])

    def project(signal: Array) -> Array:
        target = signal @ faces.basis
        scale = np.abs(target).max() or 1.0  # or the squares below could underflow
        target = target / scale
        mixes = (solvers @ target).reshape(members.shape)
        misses = np.einsum("fr,frd->fd", mixes, faces.spans) - target
        feasible = (mixes[:, ::2] * mixes[:, 1::2] >= 0).all(axis=1)
        best = np.where(feasible, np.vecdot(misses, misses), np.inf).argmin()
        rays, tiles = members[best], faces.tiles[best]
        mix = (scale * mixes[best] / faces.sizes[rays])[rays >= 0]
        first, second = faces.cones.neurons(tiles[tiles >= 0], mix, decoder.widths[0])
        return np.concatenate([first[: decoder.latent.shape[1]].ravel(), second.ravel()])

    return project


def affords_jacobian(prior: Prior, flat: Array) -> bool:
    return prior.output_dim * (len(flat) ** 2 + prior.backward_cost()) <= MAX_JACOBIAN_WORK


def levenberg_marquardt(
    prior: Prior, flat: Array, goal: Array | Scaled, steps: int, gain: float = 1e-9
) -> tuple[Array, list[float]]:
    """A local minimum of the distance to a signal, or of a problem's loss, from `flat`.

    Also returns the squared residual after each step, none of which raises it. It stops at a step
    that removes less than the share `gain`. SciPy's version refuses fewer residuals than unknowns,
    which is the usual case here.
    """

    def misfit(point: Array) -> tuple[Array, Array]:
        signal = prior.signal(point)
        if isinstance(goal, Scaled):
            return goal.model.misfit(goal.A.apply(signal), goal.y)
        return (residual := signal - goal) @ residual, residual

    (value, residual), damping, squares = misfit(flat), 1e-4, list[float]()
    for _ in range(steps):
        slopes, aim = prior.jacobian(prior.unflatten(flat)).T, residual
        if isinstance(goal, Scaled):
            measured = goal.A.apply(prior.signal(flat))
            slopes, aim = goal.model.linearised(measured, residual, goal.A.apply(slopes))
        sizes = np.linalg.norm(slopes, axis=1)
        sizes[sizes == 0] = math.inf  # a dead unit stays where it is
        slopes = slopes / sizes[:, None]
        normal, gradient, before = slopes @ slopes.T, slopes @ aim, value
        while damping < 1e4:
            trial = flat - np.linalg.solve(normal + damping * np.eye(len(flat)), gradient) / sizes
            # Where an output is saturated, a step can be longer than any point may be.
            if np.abs(trial).max() <= LARGEST_ENTRY and (new := misfit(trial))[0] < before:
                flat, (value, residual), damping = trial, new, max(damping / 10, 1e-12)
                break
            damping *= 8
        squares.append(float(value))
        if not before - value > gain * abs(before):
            break
    return flat, squares


def local_projection(prior: Prior, signal: Array, start: Array) -> Array:
    """Ten Levenberg–Marquardt steps, and if they get nowhere, more from jolted starts.

    A neuron whose kink is on the wrong side of a pixel sits in a shallow local minimum.
    """
    before = float(np.sum((prior.signal(start) - signal) ** 2))
    flat, squares = levenberg_marquardt(prior, start, signal, 10)
    if squares[-1] > 0.999 * before > 1e-26 * (signal @ signal):
        rng, size = stream(0, "jolts", squares[-1]), np.sqrt(np.mean(start**2))
        for jolt in (0.03, 0.1, 0.3):
            jolted = start + jolt * size * rng.normal(size=len(start))
            other, after = levenberg_marquardt(prior, jolted, signal, 15)
            if after[-1] < 0.999 * squares[-1]:
                flat, squares = other, after
    return flat
