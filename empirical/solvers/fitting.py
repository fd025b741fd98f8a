"""The projection of Equation 6: the signal of a prior that is nearest to a given one."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.measurements.losses import LOSSES
from priorcheck.empirical.priors import Decoder, Generator, Prior, check_prior
from priorcheck.empirical.runtime import Array, Device, Effort, Job, real_array, whole
from priorcheck.empirical.runtime.devices import to_host
from priorcheck.empirical.solvers import latent, projection
from priorcheck.empirical.solvers.frames import Frame
from priorcheck.empirical.solvers.problem import Problem
from priorcheck.empirical.solvers.race import Race, Unmeasured
from priorcheck.empirical.solvers.runs import Runs
from priorcheck.empirical.solvers.solution import Solution, Status, replayable


def _target(prior: Prior, image: ArrayLike) -> Array:
    target, shape = real_array("the image", image), prior.shape
    if target.size != prior.output_dim or (
        prior.is_image and target.ndim > 1 and target.shape[:2] != shape[:2]
    ):
        raise ValueError(f"the prior makes signals of shape {shape}, got {target.shape}")
    if target.ndim == 3 and target.shape != shape and Frame.of(prior).colours_first:
        raise ValueError(f"the prior has its colours first, in {shape}, but got {target.shape}")
    # Noise may leave [0, 1], and denoising is a use of this; levels up to 255 are a mistake.
    if prior.is_image and np.sqrt(np.mean((target - 0.5) ** 2)) > 2:
        raise ValueError(
            f"the decoder's pixels lie in [0, 1], but the image's run from {target.min():g} to "
            f"{target.max():g}; rescale it"
        )
    return target.ravel()


def _adam(runs: Runs, targets: Array, first: float, last: float, steps: int) -> Array:
    """Squared distances before each step, with the rate falling along a cosine."""
    rates = last + (first - last) * np.cos(np.linspace(0, np.pi / 2, steps)) ** 2
    targets = runs.backend.put(targets.repeat(len(runs.points) // len(targets), axis=0))
    return targets.shape[1] * to_host(runs.approach(targets, rates))


def _solution(
    prior: Prior, target: Array, flat: Array, history: Array, status: Status, method: str
) -> Solution:
    signal, energy = prior.signal(flat), float(target @ target) or 1.0
    loss = float(np.sum((signal - target) ** 2) / energy)
    history = history / energy if len(history) else np.array([loss])
    ending = {"certified": "no image is nearer", "converged": "a local minimum, or near one"}
    message = f"nMSE {loss:.3g}; {ending.get(status, 'more steps may lower it')}"
    return Solution(signal, prior.unflatten(flat), history, status, message, method, {"loss": loss})


def _latent_fits(
    G: Generator, targets: Array, job: Job, radius: float | None
) -> Iterator[Solution]:
    """With no penalty, since a fit says how near the range comes."""
    problems = [Problem(Unmeasured(None), target, LOSSES["linear"], 1.0) for target in targets]
    winners, _ = latent.search(Race(problems, G, job, 0, radius), problems)
    for target, found in zip(targets, winners, strict=True):
        status: Status = "converged" if found.settled else "budget"
        yield _solution(G, target, found.point, found.history, status, "latent")


def _fits(
    prior: Prior, targets: Array, steps: int | None, job: Job, radius: float | None
) -> Iterator[Solution]:
    if steps is None and isinstance(prior, Generator) and (radius is not None or not prior.is_cone):
        yield from _latent_fits(prior, targets, job, radius)
        return
    if radius is not None:
        raise ValueError("radius bounds a generator's latent, and does not go with steps")
    if steps is None and isinstance(prior, Decoder) and projection.has_exact_projection(prior):
        project = projection.exact_projection(prior)
        yield from (
            _solution(prior, t, project(t), np.zeros(0), "certified", "exact") for t in targets
        )
        return
    starts, length = job.by_effort((2, 500), (6, 1500), (16, 6000))
    starts, rate, points = starts if steps is None else 1, 0.03 if prior.is_image else 0.1, []
    for target in targets:
        rng = job.stream("fit")
        points += [prior.start_near(rng, math.sqrt(target @ target)) for _ in range(starts)]
    runs = Runs.at(prior, points, job.backend)
    if steps is not None:
        histories = _adam(runs, targets, rate, rate / 30, whole("steps", steps, 1, 10**7))
        for target, flat, history in zip(targets, to_host(runs.points), histories, strict=True):
            yield _solution(prior, target, flat.astype(float), history, "budget", "adam")
        return

    length //= 1 if prior.is_image else 5
    early = _adam(runs, targets, rate, rate / 5, length)
    best = early[:, -1].reshape(-1, starts).argmin(axis=1) + starts * np.arange(len(targets))
    runs = runs.select(best)
    lates = _adam(runs, targets, rate / 2, rate / 100, (6 if prior.is_image else 1) * length)
    for target, point, first, late in zip(
        targets, to_host(runs.points), early[best], lates, strict=True
    ):
        flat, history, method = point.astype(float), np.r_[first, late], "adam"
        settled = late[-1] >= 0.95 * late[-len(late) // 10]
        if not prior.is_image and projection.affords_jacobian(prior, flat):
            flat, squares = projection.levenberg_marquardt(prior, flat, target, 100)
            history, settled, method = np.r_[history, squares], len(squares) < 100, "adam, then lm"
        yield _solution(prior, target, flat, history, "converged" if settled else "budget", method)


def fit(
    prior: Prior,
    image: ArrayLike,
    steps: int | None = None,
    *,
    radius: float | None = None,
    effort: Effort = "normal",
    seed: int = 0,
    device: Device | None = None,
) -> Solution:
    """Minimise ‖image − G(w)‖. `history` is that distance squared, over ‖image‖².

    With `steps`, it takes exactly that many Adam steps from one random start. Otherwise it is exact
    where the range's faces can be listed, and else the best of several starts, refined. A
    generator's latent stays within `radius`.

    >>> G = pc.Generator([[[1, 0], [0, 1]]])
    >>> pc.fit(G, [2, -1]).signal.round(6)
    array([2., 0.])
    """
    return fit_many(
        prior, [image], steps, radius=radius, effort=effort, seed=seed, device=device, jobs=1
    )[0]


@replayable
def fit_many(
    prior: Prior,
    images: Iterable[ArrayLike],
    steps: int | None = None,
    *,
    radius: float | None = None,
    effort: Effort = "normal",
    seed: int = 0,
    device: Device | None = None,
    jobs: int | None = None,
) -> list[Solution]:
    """`fit` for each image, on `jobs` CPU threads, or with device="cuda" all at once on a GPU.

    >>> G = pc.Generator([[[1], [1]]])
    >>> [found.signal.round(6) for found in pc.fit_many(G, [[1, 3], [4, 4]])]
    [array([2., 2.]), array([4., 4.])]
    """
    targets = np.array([_target(check_prior(prior), image) for image in images])
    job = Job(effort, seed, device)
    batches = job.backend.batches(len(targets), 100 * prior.output_dim + (steps or 0))
    return job.each(
        lambda part: list(_fits(prior, targets[part], steps, job, radius)), batches, jobs
    )
