"""The projection of Equation 6: the signal of a prior that is nearest to a given one."""

import math

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.effort import Effort, by_effort, one_thread, stream
from priorcheck.empirical.priors import Decoder
from priorcheck.empirical.priors.image_decoder import ImageDecoder
from priorcheck.empirical.solvers import projection
from priorcheck.empirical.solvers.runs import AnyPrior, Runs, check_prior, random_start
from priorcheck.empirical.solvers.solution import Solution, Status
from priorcheck.theory.arguments import Array, real_array, whole


def _target(prior: AnyPrior, image: ArrayLike) -> Array:
    target = real_array("the image", image)
    shape = prior.shape if isinstance(prior, ImageDecoder) else (prior.output_dim,)
    if target.size != prior.output_dim or (
        len(shape) > 1 and target.ndim > 1 and target.shape[:2] != shape[:2]
    ):
        raise ValueError(f"the prior makes signals of shape {shape}, got {target.shape}")
    # Noise may leave [0, 1], and denoising is a use of this; levels up to 255 are a mistake.
    if isinstance(prior, ImageDecoder) and np.sqrt(np.mean((target - 0.5) ** 2)) > 2:
        raise ValueError(
            f"the decoder's pixels lie in [0, 1], but the image's run from {target.min():g} to "
            f"{target.max():g}; rescale it"
        )
    return target.ravel()


def _adam(runs: Runs, target: Array, first: float, last: float, steps: int) -> Array:
    """Squared distances before each step, with the rate falling along a cosine."""
    rates = last + (first - last) * np.cos(np.linspace(0, np.pi / 2, steps)) ** 2
    return len(target) * runs.descend(np.tile(target, (len(runs.points), 1)), rates)


def fit(
    prior: AnyPrior,
    image: ArrayLike,
    steps: int | None = None,
    *,
    effort: Effort = "normal",
    seed: int = 0,
) -> Solution:
    """Minimise ‖image − G(w)‖. `history` is that distance squared, over ‖image‖².

    With `steps`, it takes exactly that many Adam steps from one random start. Otherwise it is exact
    where the range's faces can be listed, and else the best of several starts, refined.
    """
    target, rng = _target(check_prior(prior), image), stream(seed, "fit")
    is_image, energy = isinstance(prior, ImageDecoder), float(target @ target) or 1.0
    starts, length = by_effort(effort, (2, 500), (6, 1500), (16, 6000))
    rate, norm = 0.03 if is_image else 0.1, math.sqrt(target @ target)
    status: Status
    with one_thread():
        if steps is not None:
            run = Runs.at(prior, [random_start(prior, rng, norm)])
            history = _adam(run, target, rate, rate / 30, whole("steps", steps, 1, 10**8))[0]
            flat, status, method = run.points[0].astype(float), "budget", "adam"
        elif isinstance(prior, Decoder) and projection.has_exact_projection(prior):
            flat, history = projection.exact_projection(prior)(target), np.zeros(0)
            status, method = "certified", "exact"
        else:
            length //= 1 if is_image else 5
            runs = Runs.at(prior, [random_start(prior, rng, norm) for _ in range(starts)])
            early = _adam(runs, target, rate, rate / 5, length)
            run = runs.select([best := early[:, -1].argmin()])
            late = _adam(run, target, rate / 2, rate / 100, (6 if is_image else 1) * length)[0]
            flat, history, method = run.points[0].astype(float), np.r_[early[best], late], "adam"
            settled = late[-1] >= 0.95 * late[-len(late) // 10]
            if not is_image and projection.affords_jacobian(prior, flat):
                flat, squares = projection.levenberg_marquardt(prior, flat, target, 100)
                history, settled = np.r_[history, squares], len(squares) < 100
                method = "adam, then lm"
            status = "converged" if settled else "budget"
        signal = prior.linearise(flat)[0]
    loss = float(np.sum((signal - target) ** 2) / energy)
    history = history / energy if len(history) else np.array([loss])
    ending = {"certified": "no image is nearer", "converged": "a local minimum, or near one"}
    message = f"nMSE {loss:.3g}; {ending.get(status, 'more steps may lower it')}"
    return Solution(signal, prior.unflatten(flat), history, status, message, method, {"loss": loss})
