"""Signals that A stretches or shrinks most: multistart L-BFGS on the Rayleigh quotient."""

from collections.abc import Callable
from itertools import islice

import numpy as np
from scipy.optimize import minimize

from priorcheck.empirical.constants.span import Span
from priorcheck.empirical.priors import Decoder, Prior
from priorcheck.theory.arguments import Array

STEPS = 300
SCREENED = 8  # random points looked at for each start
MOST_DRAWS = 2000  # to find those, before the prior is taken for dead
# A difference this much smaller than its terms is mostly rounding, and stops being rewarded.
CANCELLATION = 1e-14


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


def _confine(point: Array, radius: float | None) -> tuple[Array, Callable[[Array], Array]]:
    """The nearest point of the ball, and the pull-back of that map."""
    norm = np.linalg.norm(point)
    if radius is None or norm <= (inside := radius * (1 - 1e-14)):
        return point, lambda gradient: gradient
    unit = point / norm
    return inside * unit, lambda gradient: inside / norm * (gradient - (gradient @ unit) * unit)


def search(
    matrix: Array,
    prior: Prior,
    span: Span,
    terms: int,
    sign: float,
    radius: float | None,
    enough: float,
    starts: int,
    rng: np.random.Generator,
) -> list[list[Array]]:
    """The best few points for sign·‖Ax‖²/‖x‖², each a list of `terms` flat points of the prior.

    Stops early once the value reaches `enough`.
    """
    matrix, prior, restore = _condition(matrix, prior, span)
    gain = float(np.sum(matrix**2)) / matrix.shape[1] or 1.0
    dead = matrix.shape[1] + 1.0  # the score of a zero signal, worse than any ratio

    def objective(stacked: Array) -> tuple[float, Array]:
        confined = [_confine(point, radius) for point in stacked.reshape(terms, -1)]
        parts = [prior.linearise(point) for point, _ in confined]
        signal = parts[0][0] - parts[1][0] if terms == 2 else parts[0][0]
        noise = CANCELLATION * (terms - 1) * (parts[0][0] @ parts[0][0])
        square = signal @ signal + noise
        if not 1e-250 < square < 1e250:
            return dead, np.zeros_like(stacked)
        measured = matrix @ signal
        ratio = (measured @ measured / gain + noise * (sign < 0)) / square
        cotangent = -2 * sign * (measured @ matrix / gain - ratio * signal) / square
        gradients = [
            unconfine(pull_back(side * cotangent))
            for side, (_, unconfine), (_, pull_back) in zip((1, -1), confined, parts, strict=False)
        ]
        return float(-sign * ratio), np.concatenate(gradients)

    def draw() -> Array:
        points = [prior.start(rng) for _ in range(terms)]
        if terms == 2 and rng.random() < 0.5:  # the extreme difference is often a derivative
            points[1] = points[0] + 0.05 * points[1]
        scale = 1.0 if prior.is_cone else (radius or 3.0) * rng.random() / np.sqrt(len(points[0]))
        return scale * np.concatenate(points)

    def scored(stacked: Array) -> tuple[float, Array]:
        return objective(stacked)[0], stacked

    found = []
    for _ in range(starts):
        live = (pair for _ in range(MOST_DRAWS) if (pair := scored(draw()))[0] < dead)
        if not (screened := list(islice(live, SCREENED))):
            break
        first = min(screened, key=lambda pair: pair[0])[1]
        options = {"maxiter": STEPS, "maxcor": 20, "ftol": 1e-13, "gtol": 1e-11}
        stacked = minimize(objective, first, jac=True, method="L-BFGS-B", options=options).x
        found.append(scored(stacked))
        if -gain * found[-1][0] >= enough:
            break
    found.sort(key=lambda result: result[0])
    return [
        [restore(_confine(point, radius)[0]) for point in stacked.reshape(terms, -1)]
        for _, stacked in found[:2]
    ]
