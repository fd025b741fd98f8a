"""What `solve` adds to a solver function: restarts, a stopping rule, a history and a status."""

from collections import deque
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from priorcheck.empirical.priors import Generator, Prior
from priorcheck.empirical.runtime import Array, Job, positive, whole
from priorcheck.empirical.solvers import algorithms
from priorcheck.empirical.solvers.iterates import (
    BLOWN_UP,
    flat_init,
    name_of,
    projection_from,
    signals,
)
from priorcheck.empirical.solvers.problem import Method
from priorcheck.empirical.solvers.projectors import Kind, Projection
from priorcheck.empirical.solvers.race import Race
from priorcheck.empirical.solvers.restarts import apart
from priorcheck.empirical.solvers.scaled import Batch, Posed, Scaled
from priorcheck.empirical.solvers.solution import Ending, Solution, judged

# A run is at rest if for one of these it has, over so many steps, moved by less than that share of
# its signal, and its loss has fallen by less than the last share.
RESTS = (10, 1e-12, np.inf), (25, 1e-3, 1e-3)
LONGEST = max(steps for steps, *_ in RESTS)
OPTIONS = "init", "restarts", "steps", "projection"  # of `recover`


@dataclass(frozen=True)
class _Run:
    ending: Ending
    path: Array | None

    @property
    def share(self) -> float:
        return float(self.ending.history[-1])


def _rests(recent: deque[Array], shares: list[float]) -> bool:
    size = np.linalg.norm(recent[-1])
    return any(
        len(recent) > steps
        and not shares[-steps - 1] - shares[-1] > fall * abs(shares[-1])
        and all(np.linalg.norm(recent[-1] - recent[-i - 1]) <= move * size for i in (1, 2, steps))
        for steps, move, fall in RESTS
    )


def _run(
    method: Method,
    posed: Posed,
    scaled: Scaled,
    project: Projection,
    job: Job,
    *,
    number: int,
    steps: int,
) -> _Run:
    """Until the solver stops itself, rests, overflows, or has taken its steps."""
    recent, shares, path = deque[Array](maxlen=LONGEST + 1), list[float](), [project.flat]
    run, point, settled = signals(method, posed, project, job.stream("solver", number)), None, True
    for x in islice(run, steps + 2):  # one more, to see whether it had stopped itself
        if len(shares) > steps:
            settled = False
            break
        shares.append(share := scaled.share(x))
        if recent and not np.isfinite(x).all():
            break
        recent.append(x)
        point = project.point_of(x)
        if isinstance(posed.prior, Generator) and project.flat is not path[-1]:
            path.append(project.flat)
        job.progress(f"run {number + 1}, step {len(shares) - 1}", scaled.reported(share))
        if (shares[1:] and not share < BLOWN_UP) or _rests(recent, shares):
            break
    if not shares[1:]:
        raise ValueError(f"{name_of(method)} yielded no signal")
    return _Run(Ending(recent[-1], point, shares, settled), np.array(path) if path[1:] else None)


def _start(posed: Posed, scaled: Scaled, job: Job, number: int) -> Array:
    """A flat point whose signal is about as large as y asks for."""
    rng, size = job.stream("start", number), scaled.energy**0.5
    if isinstance(posed.prior, Generator) and number % 2:  # spurious minima lie opposite the truth
        return -_start(posed, scaled, job, number - 1)
    if isinstance(posed.prior, Prior):
        return posed.prior.start_near(rng, size)
    zero = np.zeros(pixels := posed.A.shape[1])
    if not number and len(scaled.model.signs) == 1 and scaled.share(zero) < np.inf:
        return zero
    draw = size / pixels**0.5 * rng.normal(size=pixels)
    return Projection(posed.prior, zero)(draw if scaled.share(draw) < np.inf else np.abs(draw))


def recover(
    method: Method,
    posed: Posed,
    batch: Batch,
    job: Job,
    *,
    init: Any = None,
    restarts: int | None = None,
    steps: int | None = None,
    projection: Kind | None = None,
) -> Solution:
    """The run that ends lowest. By default it restarts until a good fit is exact or found twice."""
    if init is not None and restarts is not None:
        raise ValueError("give init or restarts, not both")
    prior, scaled, runs, spread = posed.prior, batch[0], list[_Run](), None
    network = isinstance(prior, Prior)  # a function is cheap to apply, and has its own start
    usual = job.by_effort(100, 400, 1600) * (1 if network else 10)
    steps = usual if steps is None else whole("steps", steps)
    most = restarts or (job.by_effort(3, 8, 32) if network and init is None else 1)
    agreement = 0.05 if getattr(prior, "is_image", False) else 1e-3
    for number in range(most):
        flat = _start(posed, scaled, job, number) if init is None else flat_init(posed, init)
        project = projection_from(prior, flat, projection)
        runs.append(_run(method, posed, scaled, project, job, number=number, steps=steps))
        best, *others = runs = sorted(runs, key=lambda run: run.share)[:4]
        if others:
            rivals = np.array([run.ending.signal for run in others])
            spread = float(apart(best.ending.signal, rivals, scaled.model.signs).min())
        agreed = spread is not None and spread < agreement and best.share < scaled.model.poor_fit
        if not restarts and (agreed or scaled.model.fits(best.share)):
            break
    facts: dict[str, Any] = {"restarts": number + 1, "spread": spread}
    if isinstance(prior, Generator) and not prior.is_cone and best.ending.point is not None:
        facts["unexplained"] = Race(batch, prior, job, 0, None).unexplained(
            best.ending.point[None]
        )[0]
    found = judged(scaled.model, best.share, best.ending, name_of(method), **facts)
    return replace(found, path=best.path)


def run_printed(
    scaled: Scaled, prior: Prior, job: Job, *, init: Any = None, step: float | None = None
) -> Solution:
    """One run of the printed algorithm on the scaled problem, where by default η = 1."""
    flat = prior.start(job.stream("weights")) if init is None else prior.flatten(init)
    step = 1 if step is None else positive("step", step) * scaled.scale**2
    method = partial(algorithms.printed, step=step)
    posed, project = scaled.posed(prior), projection_from(prior, flat, None)
    run = _run(method, posed, scaled, project, job, number=0, steps=job.by_effort(50, 200, 800))
    return replace(judged(scaled.model, run.share, run.ending, "printed"), path=run.path)
