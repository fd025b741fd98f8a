"""Projections on a prior's range that are good enough to test a theorem."""

import math
from collections.abc import Callable

import numpy as np

from priorcheck.empirical.constants.cones import cones_of
from priorcheck.empirical.effort import stream
from priorcheck.empirical.priors import Decoder
from priorcheck.empirical.priors.image_decoder import ImageDecoder
from priorcheck.empirical.solvers.problem import Problem
from priorcheck.empirical.solvers.runs import AnyPrior
from priorcheck.theory.arguments import Array

MAX_FACE_ENTRIES = 1 << 22  # in the bases of all faces
MAX_JACOBIAN_WORK = 1 << 32  # products


def _width(decoder: Decoder) -> int:
    return min(decoder.widths[0], *decoder.upsamplers[0].shape)  # more neurons add nothing


def has_exact_projection(prior: AnyPrior) -> bool:
    if not isinstance(prior, Decoder) or len(prior.widths) > 1 or prior.latent.shape[1] > 2:
        return False
    rows, width = len(prior.latent), _width(prior)
    if not prior.latent.any() or rows**2 > MAX_FACE_ENTRIES:
        return False
    return cones_of(prior.latent).count(width) * 2 * width * rows <= MAX_FACE_ENTRIES


def exact_projection(decoder: Decoder) -> Callable[[Array], Array]:
    """The map from a signal to the flat weights of a nearest image, up to rounding.

    The nearest image lies inside some face of the range with independent rays, where it is the
    least-squares fit. So fit every face, and keep the best whose paired rays agree in sign.
    """
    cones, width = cones_of(decoder.latent), _width(decoder)
    basis, triangle = np.linalg.qr(decoder.upsamplers[0])
    rays = triangle @ cones.rays()
    norms = np.append(np.linalg.norm(rays, axis=0), 1)
    norms[norms == 0] = 1
    # Index −1 is an absent tile, and an absent ray.
    rays, tiles = np.pad(rays, ((0, 0), (0, 1))) / norms, np.vstack([cones.tiles, [-1, -1]])
    chunks = cones.faces(width)
    faces = np.vstack(
        [np.pad(c, ((0, 0), (0, width - c.shape[1])), constant_values=-1) for c in chunks]
    )
    members = tiles[faces].reshape(len(faces), -1)
    spans = rays.T[members]
    solvers = np.linalg.pinv(spans.mT, rtol=1e-13) * (members >= 0)[..., None]

    def project(signal: Array) -> Array:
        target = signal @ basis
        mixes = (solvers.reshape(-1, len(target)) @ target).reshape(members.shape)
        misses = np.einsum("fr,frd->fd", mixes, spans) - target
        feasible = (np.sign(mixes[:, ::2]) * np.sign(mixes[:, 1::2]) >= 0).all(axis=1)
        best = np.where(feasible, np.vecdot(misses, misses), np.inf).argmin()
        mix = (mixes[best] / norms[members[best]])[members[best] >= 0]
        first, second = cones.neurons(faces[best][faces[best] >= 0], mix, decoder.widths[0])
        return np.concatenate([first[: decoder.latent.shape[1]].ravel(), second.ravel()])

    return project


def affords_jacobian(prior: AnyPrior, flat: Array) -> bool:
    """A decoder's Jacobian takes one backward pass per pixel."""
    per_pixel = len(flat) ** 2
    if isinstance(prior, Decoder):
        per_pixel += sum(matrix.size for matrix in prior.upsamplers) * max(prior.widths)
    elif isinstance(prior, ImageDecoder):
        per_pixel += 1000 * prior.output_dim
    return prior.output_dim * per_pixel <= MAX_JACOBIAN_WORK


def levenberg_marquardt(
    prior: AnyPrior, flat: Array, goal: Array | Problem, steps: int
) -> tuple[Array, list[float]]:
    """A local minimum of the distance to a signal, or of a problem's loss, from `flat`.

    Also returns the squared residual after each step, none of which raises it. SciPy's version
    refuses fewer residuals than unknowns, which is the usual case here.
    """

    def misfit(point: Array) -> Array:
        signal = prior.linearise(point)[0]
        if not isinstance(goal, Problem):
            return signal - goal
        measured = goal.measure(signal)
        return measured - goal.signed(measured)

    residual, damping, squares = misfit(flat), 1e-4, list[float]()
    for _ in range(steps):
        slopes = prior.jacobian(prior.unflatten(flat)).T  # type: ignore[arg-type]
        slopes = goal.measure(slopes) if isinstance(goal, Problem) else slopes
        sizes = np.linalg.norm(slopes, axis=1)
        sizes[sizes == 0] = math.inf  # a dead unit stays where it is
        slopes = slopes / sizes[:, None]
        normal, gradient, before = slopes @ slopes.T, slopes @ residual, residual @ residual
        while damping < 1e4:
            trial = flat - np.linalg.solve(normal + damping * np.eye(len(flat)), gradient) / sizes
            if (new := misfit(trial)) @ new < before:
                flat, residual, damping = trial, new, max(damping / 10, 1e-12)
                break
            damping *= 8
        squares.append(float(residual @ residual))
        if squares[-1] >= (1 - 1e-9) * before:
            break
    return flat, squares


def local_projection(prior: AnyPrior, signal: Array, start: Array) -> Array:
    """Ten Levenberg–Marquardt steps, and if they get nowhere, more from jolted starts.

    A neuron whose kink is on the wrong side of a pixel sits in a shallow local minimum.
    """
    before = float(np.sum((prior.linearise(start)[0] - signal) ** 2))
    flat, squares = levenberg_marquardt(prior, start, signal, 10)
    if squares[-1] > 0.999 * before > 1e-26 * (signal @ signal):
        rng, size = stream(0, "jolts", squares[-1]), np.sqrt(np.mean(start**2))
        for jolt in (0.03, 0.1, 0.3):
            jolted = start + jolt * size * rng.normal(size=len(start))
            other, after = levenberg_marquardt(prior, jolted, signal, 15)
            if after[-1] < 0.999 * squares[-1]:
                flat, squares = other, after
    return flat
