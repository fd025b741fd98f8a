"""The projection of Equation 6: the signal of a prior that is nearest to a given one."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.priors import Decoder
from priorcheck.empirical.priors.image_decoder import ImageDecoder
from priorcheck.empirical.runtime.devices import Device, in_threads, launch_size, library, to_host
from priorcheck.empirical.runtime.effort import Effort, by_effort, stream
from priorcheck.empirical.solvers import projection
from priorcheck.empirical.solvers.runs import AnyPrior, Runs, check_prior, random_start
from priorcheck.empirical.solvers.solution import Solution, Status, replayable
from priorcheck.theory.domains import Array, real_array, whole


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


def _adam(runs: Runs, targets: Array, first: float, last: float, steps: int) -> Array:
    """Squared distances before each step, with the rate falling along a cosine."""
    rates = last + (first - last) * np.cos(np.linspace(0, np.pi / 2, steps)) ** 2
    targets = runs.xp.asarray(targets.repeat(len(runs.points) // len(targets), axis=0))
    return targets.shape[1] * to_host(runs.descend(targets, rates))


def _solution(
    prior: AnyPrior, target: Array, flat: Array, history: Array, status: Status, method: str
) -> Solution:
    signal, energy = prior.linearise(flat)[0], float(target @ target) or 1.0
    loss = float(np.sum((signal - target) ** 2) / energy)
    history = history / energy if len(history) else np.array([loss])
    ending = {"certified": "no image is nearer", "converged": "a local minimum, or near one"}
    message = f"nMSE {loss:.3g}; {ending.get(status, 'more steps may lower it')}"
    return Solution(signal, prior.unflatten(flat), history, status, message, method, {"loss": loss})


def _fits(
    prior: AnyPrior, targets: Array, steps: int | None, effort: Effort, seed: int, xp: Any
) -> Iterator[Solution]:
    if steps is None and isinstance(prior, Decoder) and projection.has_exact_projection(prior):
        project = projection.exact_projection(prior)
        yield from (
            _solution(prior, t, project(t), np.zeros(0), "certified", "exact") for t in targets
        )
        return
    is_image = isinstance(prior, ImageDecoder)
    starts, length = by_effort(effort, (2, 500), (6, 1500), (16, 6000))
    starts, rate, points = starts if steps is None else 1, 0.03 if is_image else 0.1, []
    for target in targets:
        rng = stream(seed, "fit")
        points += [random_start(prior, rng, math.sqrt(target @ target)) for _ in range(starts)]
    runs = Runs.at(prior, points, xp)
    if steps is not None:
        histories = _adam(runs, targets, rate, rate / 30, whole("steps", steps, 1, 10**7))
        for target, flat, history in zip(targets, to_host(runs.points), histories, strict=True):
            yield _solution(prior, target, flat.astype(float), history, "budget", "adam")
        return

    length //= 1 if is_image else 5
    early = _adam(runs, targets, rate, rate / 5, length)
    best = early[:, -1].reshape(-1, starts).argmin(axis=1) + starts * np.arange(len(targets))
    runs = runs.select(best)
    lates = _adam(runs, targets, rate / 2, rate / 100, (6 if is_image else 1) * length)
    for target, point, first, late in zip(
        targets, to_host(runs.points), early[best], lates, strict=True
    ):
        flat, history, method = point.astype(float), np.r_[first, late], "adam"
        settled = late[-1] >= 0.95 * late[-len(late) // 10]
        if not is_image and projection.affords_jacobian(prior, flat):
            flat, squares = projection.levenberg_marquardt(prior, flat, target, 100)
            history, settled, method = np.r_[history, squares], len(squares) < 100, "adam, then lm"
        yield _solution(prior, target, flat, history, "converged" if settled else "budget", method)


def fit(
    prior: AnyPrior,
    image: ArrayLike,
    steps: int | None = None,
    *,
    effort: Effort = "normal",
    seed: int = 0,
    device: Device | None = None,
) -> Solution:
    """Minimise ‖image − G(w)‖. `history` is that distance squared, over ‖image‖².

    With `steps`, it takes exactly that many Adam steps from one random start. Otherwise it is exact
    where the range's faces can be listed, and else the best of several starts, refined.
    """
    return fit_many(prior, [image], steps, effort=effort, seed=seed, device=device, jobs=1)[0]


@replayable
def fit_many(
    prior: AnyPrior,
    images: Iterable[ArrayLike],
    steps: int | None = None,
    *,
    effort: Effort = "normal",
    seed: int = 0,
    device: Device | None = None,
    jobs: int | None = None,
) -> list[Solution]:
    """`fit` for each image, on `jobs` CPU threads, or with device="cuda" all at once on a GPU."""
    targets, xp = (
        np.array([_target(check_prior(prior), image) for image in images]),
        library(device),
    )
    size = 1 if xp is np else launch_size(100 * prior.output_dim + (steps or 0))

    def some(first: int) -> list[Solution]:
        return list(_fits(prior, targets[first : first + size], steps, effort, seed, xp))

    batches = in_threads(some, range(0, len(targets), size), jobs if xp is np else 1)
    return [solution for batch in batches for solution in batch]
