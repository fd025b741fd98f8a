"""Signals that A stretches or shrinks most: multistart L-BFGS on the Rayleigh quotient."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from priorcheck.empirical.geometry.span import Span
from priorcheck.empirical.priors import Decoder, Generator, Prior
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.devices import Backend, to_host
from priorcheck.kernels.reference.adam import Objective, adam

STEPS = 300
CROWD_STEPS = 150
SCREENED = 8  # random points looked at for each start
MOST_DRAWS = 2000  # to find those, before the prior is taken for dead
# A difference this much smaller than its terms is mostly rounding, and stops being rewarded.
CANCELLATION = 1e-14


class Ratio(NamedTuple):
    """sign·‖Ax‖²/‖x‖², for x the signal at one point of the ball, or the difference at two."""

    matrix: Array
    prior: Prior
    terms: int
    sign: float
    radius: float | None


def _condition(
    matrix: Array, prior: Prior, span: Span
) -> tuple[Array, Prior, Callable[[Array], Array]]:
    """The same problem with Z whitened and the span's coordinates for pixels, and the way back."""
    if not isinstance(prior, Decoder) or not prior.latent.any():
        return matrix, prior, lambda flat: flat
    _, values, axes = np.linalg.svd(prior.latent, full_matrices=False)
    keep = values > 1e-10 * values[0]
    whitening = axes[keep].T * (values[0] / values[keep])
    upsamplers = (*prior.upsamplers[:-1], span.restrict(prior.upsamplers[-1].T).T)
    upsamplers = tuple(upsampler / (np.abs(upsampler).max() or 1) for upsampler in upsamplers)
    easier = Decoder(prior.latent @ whitening / values[0], prior.widths, upsamplers)

    def restore(flat: Array) -> Array:
        first, *rest = easier.unflatten(flat)
        return prior.flatten([whitening @ first, *rest])

    return np.asarray(np.linalg.qr(span.restrict(matrix), mode="r")), easier, restore


def _dot(first: Array, second: Array) -> Array:
    return (first * second).sum(axis=-1, keepdims=True)


def _confine(point: Array, radius: float | None) -> tuple[Array, Callable[[Array], Array]]:
    """The nearest point of the ball, and the pull-back of that map."""
    if radius is None:
        return point, lambda gradient: gradient
    norm = np.sqrt(_dot(point, point)) + 1e-300
    shrink = np.minimum(norm, radius * (1 - 1e-14)) / norm
    normal = (shrink < 1) * point / norm
    return shrink * point, lambda gradient: shrink * (gradient - _dot(gradient, normal) * normal)


def _objective(problem: Ratio, stacked: Array) -> tuple[Array, Array]:
    """−sign·‖Ax‖²/‖x‖² and its gradient, for ‖A‖²_F ≤ d, at one point or a batch of them.

    A zero signal scores d + 1, worse than any ratio.
    """
    matrix, prior, terms, sign, radius = problem
    size = stacked.shape[-1] // terms
    confined = [_confine(stacked[..., i * size : (i + 1) * size], radius) for i in range(terms)]
    parts = [prior.linearise(point) for point, _ in confined]
    signal = parts[0][0] - parts[1][0] if terms == 2 else parts[0][0]
    noise = CANCELLATION * _dot(parts[0][0], parts[0][0]) if terms == 2 else 0.0
    square = _dot(signal, signal) + noise
    live = (square > 1e-250) & (square < 1e250)
    square, measured = np.where(live, square, np.inf), signal @ matrix.T
    ratio = (_dot(measured, measured) + noise * (sign < 0)) / square
    cotangent = -2 * sign * (measured @ matrix - ratio * signal) / square
    gradients = [
        unconfine(pull_back(side * cotangent))
        for side, (_, unconfine), (_, pull_back) in zip((1, -1), confined, parts, strict=False)
    ]
    values = np.where(live, -sign * ratio, matrix.shape[1] + 1)[..., 0]
    return values, np.concatenate(gradients, axis=-1)


def _climb_together(objective: Objective, points: Array) -> list[Array]:
    """Adam on a crowd of points at once. Returns them on the host, best first."""
    moments = np.stack([np.zeros_like(points)] * 2, axis=-2)
    size = np.sqrt(_dot(points, points) / points.shape[-1])
    rates = np.geomspace(0.2, 0.005, CROWD_STEPS)
    adam(lambda x: (size, size * objective(x)[1]), points, moments, 0, rates, size)
    return list(to_host(points)[np.argsort(to_host(objective(points)[0]))])


def _screened(objective: Objective, draw: Callable[[], Array], dead: float) -> Iterator[Array]:
    """Over and over, the best of a few random points whose signals are not zero."""
    while True:
        scored = ((objective(point := draw())[0], point) for _ in range(MOST_DRAWS))
        if not (live := list(islice((pair for pair in scored if pair[0] < dead), SCREENED))):
            return
        yield min(live, key=lambda pair: float(pair[0]))[1]


def search(
    problem: Ratio,
    span: Span,
    enough: float,
    starts: int,
    rng: np.random.Generator,
    backend: Backend,
) -> list[list[Array]]:
    """The best few points for sign·‖Ax‖²/‖x‖², each a list of `terms` flat points of the prior.

    Stops early once the value reaches `enough`. A GPU only chooses where L-BFGS starts.
    """
    matrix, prior, restore = _condition(problem.matrix, problem.prior, span)
    gain = float(np.sum(matrix**2)) / matrix.shape[1] or 1.0
    matrix, prior, terms, _, radius = problem = problem._replace(
        matrix=matrix / np.sqrt(gain), prior=prior
    )
    objective = partial(_objective, problem)

    def draw() -> Array:
        points = [prior.start(rng) for _ in range(terms)]
        if terms == 2 and rng.random() < 0.5:  # the extreme difference is often a derivative
            points[1] = points[0] + 0.05 * points[1]
        if prior.is_cone or not isinstance(prior, Generator):
            return np.concatenate(points)
        return (radius or 3.0) * rng.random() / np.sqrt(len(points[0])) * np.concatenate(points)

    firsts: Iterable[Array] = _screened(objective, draw, matrix.shape[1] + 1)
    if backend.crowding > 1:
        crowd = [
            draw() for _ in range(backend.crowd(starts, prior.output_dim * max(prior.channels)))
        ]
        there = problem._replace(matrix=backend.put(matrix), prior=prior.converted(backend.put))
        firsts = _climb_together(partial(_objective, there), backend.put(np.array(crowd)))

    found = []
    for first in islice(firsts, starts):
        options = {"maxiter": STEPS, "maxcor": 20, "ftol": 1e-13, "gtol": 1e-11}
        stacked = minimize(objective, first, jac=True, method="L-BFGS-B", options=options).x
        found.append((float(objective(stacked)[0]), stacked))
        if -gain * found[-1][0] >= enough:
            break
    found.sort(key=lambda result: result[0])
    return [
        [restore(_confine(point, radius)[0]) for point in stacked.reshape(terms, -1)]
        for _, stacked in found[:2]
    ]
