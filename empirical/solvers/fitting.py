"""The projection of Equation 6: the signal of a prior that is nearest to a given one."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.measurements.builtin import Linear
from priorcheck.empirical.measurements.operators import squares
from priorcheck.empirical.priors import Decoder, Generator, Prior, check_prior
from priorcheck.empirical.runtime import Array, Device, Effort, Job, real_array, whole
from priorcheck.empirical.runtime.devices import to_host
from priorcheck.empirical.solvers import latent, projection
from priorcheck.empirical.solvers.frames import Frame
from priorcheck.empirical.solvers.race import Race, Unmeasured
from priorcheck.empirical.solvers.runs import Runs, signals_at
from priorcheck.empirical.solvers.scaled import Batch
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
    """Mean squared errors before each step, on the device, with the rate falling along a cosine."""
    rates = last + (first - last) * np.cos(np.linspace(0, np.pi / 2, steps)) ** 2
    targets = runs.backend.put(targets).repeat(len(runs.points) // len(targets), axis=0)
    return runs.approach(targets, rates, "fitting")


Fit = tuple[Array, Array, Status, str]  # a flat point, its squared distances, a status and a method


def _solutions(prior: Prior, targets: Array, fits: Sequence[Fit], job: Job) -> list[Solution]:
    points = np.array([fit[0] for fit in fits], float)
    signals, solutions = signals_at(prior, points, job.backend), []
    energies = np.where(energies := squares(targets), energies, 1)
    ending = {"certified": "no image is nearer", "converged": "a local minimum, or near one"}
    for i, loss in enumerate((((signals - targets) ** 2).sum(axis=1) / energies).tolist()):
        _, history, status, method = fits[i]
        history = history / energies[i] if len(history) else np.array([loss])
        message = f"nMSE {loss:.3g}; {ending.get(status, 'more steps may lower it')}"
        point = prior.unflatten(points[i])
        solutions.append(
            Solution(signals[i], point, history, status, message, method, {"loss": loss})
        )
    return solutions


def _latent_fits(G: Generator, targets: Array, job: Job, radius: float | None) -> list[Fit]:
    """With no penalty, since a fit says how near the range comes."""
    batch = Batch(Unmeasured(None), targets, Linear(), np.ones(len(targets)))
    winners, _ = latent.search(Race(batch, G, job, 0, radius))
    return [(x.point, x.history, "converged" if x.settled else "budget", "latent") for x in winners]


def _finished(prior: Prior, target: Array, flat: Array, history: Array, settled: bool) -> Fit:
    method = "adam"
    if not prior.is_image and projection.affords_jacobian(prior, flat):
        flat, after = projection.levenberg_marquardt(prior, flat, target, 100)
        history, settled, method = np.r_[history, after], len(after) < 100, "adam, then lm"
    return flat, history, "converged" if settled else "budget", method


def _fits(
    prior: Prior, targets: Array, steps: int | None, job: Job, radius: float | None
) -> list[Fit]:
    if steps is None and isinstance(prior, Generator) and (radius is not None or not prior.is_cone):
        return _latent_fits(prior, targets, job, radius)
    if radius is not None:
        raise ValueError("radius bounds a generator's latent, and does not go with steps")
    if steps is None and isinstance(prior, Decoder) and projection.has_exact_projection(prior):
        project = projection.exact_projection(prior)
        return [(project(target), np.zeros(0), "certified", "exact") for target in targets]
    starts, length = job.by_effort((2, 500), (6, 1500), (16, 6000))
    starts, rate = starts if steps is None else 1, 0.03 if prior.is_image else 0.1
    rng, sizes, pixels = job.stream("fit"), np.sqrt(squares(targets)), prior.output_dim
    points = np.stack([prior.start_near(rng, sizes) for _ in range(starts)], axis=1)
    runs = Runs.at(prior, points.reshape(-1, points.shape[2]), job.backend)
    if steps is not None:
        errors = _adam(runs, targets, rate, rate / 30, whole("steps", steps, 1, 10**7))
        pairs = zip(to_host(runs.points), to_host(pixels * errors), strict=True)
        return [(flat, history, "budget", "adam") for flat, history in pairs]

    length //= 1 if prior.is_image else 5
    early = _adam(runs, targets, rate, rate / 5, length)
    best = to_host(early[:, -1]).reshape(-1, starts).argmin(axis=1) + starts * np.arange(
        len(targets)
    )
    runs = runs.select(best)
    late = _adam(runs, targets, rate / 2, rate / 100, (6 if prior.is_image else 1) * length)
    histories = to_host(pixels * np.concatenate([early[job.backend.put(best)], late], axis=1))
    settled = histories[:, -1] >= 0.95 * histories[:, -late.shape[1] // 10]
    ends = zip(targets, to_host(runs.points), histories, settled, strict=True)
    return [_finished(prior, *end) for end in ends]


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
    return fit_many(prior, [image], steps, radius=radius, effort=effort, seed=seed, device=device)[
        0
    ]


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

    def some(part: slice) -> list[Solution]:
        return _solutions(
            prior, targets[part], _fits(prior, targets[part], steps, job, radius), job
        )

    return job.each(some, batches, jobs)
