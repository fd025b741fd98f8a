"""Recovery with a trained generator: many starts in its latent space, thinned as they go.

docs/trained.md describes the stages. Nothing here sees the true signal.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from priorcheck.empirical.measurements.operators import squares
from priorcheck.empirical.priors import Generator, Prior
from priorcheck.empirical.runtime import Array, Job, positive
from priorcheck.empirical.runtime.devices import CPU
from priorcheck.empirical.solvers.projection import affords_jacobian, levenberg_marquardt
from priorcheck.empirical.solvers.race import Race
from priorcheck.empirical.solvers.runs import signals_at
from priorcheck.empirical.solvers.scaled import Batch, Scaled
from priorcheck.empirical.solvers.solution import Ending, Solution, judged


class Stage(NamedTuple):
    runs: int  # the best so far
    steps: int
    first: float  # Adam's rate
    last: float
    hold: float  # times the penalty: long steps would carry a run far from plausible latents


DENSE = (
    Stage(32, 10, 0.3, 0.3, 10),
    Stage(12, 20, 0.3, 0.3, 3),
    Stage(6, 70, 0.3, 0.05, 1),
    Stage(2, 70, 0.1, 0.01, 1),
)
CONVOLUTIONAL = (  # these have many more local minima
    Stage(40, 15, 0.6, 0.6, 30),
    Stage(12, 50, 0.6, 0.4, 30),
    Stage(6, 100, 0.5, 0.05, 15),
    Stage(2, 100, 0.12, 0.01, 3),
)
CHASE = (Stage(16, 40, 0.2, 0.05, 1), Stage(4, 80, 0.1, 0.003, 1))
EXACT, NEAR = 1e-20, 0.005  # of a random signal's misfit: between these, an exact fit is chased
RELEASE = 0.05  # a fit with no penalty is preferred if it leaves this share of the residual
SETTLED = 0.02  # the objective's fall over the last quarter of the last stage, as a share of ‖r‖²


@dataclass(frozen=True)
class Run:
    point: Array
    history: Array  # of ‖r‖²
    settled: bool
    rival: Array  # where the runner-up ended


def _speed(G: Generator) -> float:
    """Adam moves every entry alike, and with many of them long steps end in saturated outputs."""
    return float(np.clip((32 / G.latent_dim) ** 2, 0.15, 1))


def _thin(race: Race, starts: Array, stages: Sequence[Stage]) -> list[Run]:
    """From each problem's starts to its best run."""
    points, moments = starts, np.zeros((*starts.shape[:2], 2, starts.shape[2]))
    units = race.G.units(starts.reshape(len(starts), -1))[:, 0]
    trail, each = np.zeros((*starts.shape[:2], 2, 0)), np.arange(len(starts))[:, None]
    for runs, steps, first, last, hold in stages:
        points, moments, trail = (x[:, :runs].copy() for x in (points, moments, trail))
        rates = last + (first - last) * np.cos(np.linspace(0, np.pi / 2, steps)) ** 2
        new = race.advance(points, moments, trail.shape[-1], rates, units, hold)
        order = new[:, :, 1, -3:].mean(axis=-1).argsort(axis=1, kind="stable")
        trail = np.concatenate([trail, new], axis=-1)
        points, moments, trail = (x[each, order] for x in (points, moments, trail))
        losses = trail[:, 0, 0, -1] / race.batch.energy
        race.job.progress(
            f"{points.shape[1]} restarts", float(race.batch.model.reported(losses.max()))
        )
    return [
        Run(own[0], plain, bool(values[-steps // 4] - values[-1] < SETTLED), own[:2][-1])
        for own, (plain, values) in zip(race.inside(points), trail[:, 0], strict=True)
    ]


def _refined(G: Generator, problem: Scaled, run: Run, gain: float) -> Run:
    if not affords_jacobian(G, run.point):
        return run
    point, after = levenberg_marquardt(G, run.point, problem, 100, gain)
    return replace(run, point=point, history=np.r_[run.history, after], settled=len(after) < 100)


def _polish(race: Race, i: int, run: Run, typical: float) -> Run:
    """On the CPU, with no penalty: a near-perfect fit to more data than unknowns needs none."""
    G, spare = race.G, max(1 - race.G.latent_dim / race.batch.count, 0) ** 2
    if race.penalty and not spare:
        return run
    problem = race.given[i]
    free = _refined(G, problem, run, 0.1 if race.penalty else 1e-4)
    job = race.job if race.job.backend is CPU else Job(race.job.effort, race.job.seed)
    alone = Batch(problem.A, problem.y[None], problem.model, np.array([problem.scale]))
    # Around a signal of the range, the ReLUs' kinks make many shallow minima.
    for attempt in range(job.by_effort(2, 4, 12)):
        if not EXACT * typical < (least := free.history[-1]) < NEAR * spare * typical:
            break
        jolts = job.stream("jolts", attempt).normal(size=(CHASE[0].runs, G.latent_dim))
        starts = free.point + G.units(free.point) * np.linspace(0, 0.7, len(jolts))[:, None] * jolts
        (other,) = _thin(Race(alone, G, job, 0, race.radius), starts[None], CHASE)
        if (other := _refined(G, problem, other, 1e-2)).history[-1] < least:
            free = replace(other, history=np.r_[free.history, other.history])
        if abs(other.history[-1] - least) < 0.01 * least:  # the same minimum: the rest is noise
            break
    better = not race.penalty or free.history[-1] <= RELEASE * spare * max(run.history[-1], 0)
    inside = race.radius is None or squares(free.point) <= race.radius**2 * (1 + 1e-12)
    return free if better and inside else run


def search(
    race: Race,
    init: Any = None,
    step: float | None = None,
    restarts: int | None = None,
) -> tuple[list[Run], int]:
    """Each problem's best run, and the number of starts that each had."""
    plan = DENSE if race.G.is_dense else CONVOLUTIONAL
    (more, longer), (most, _, rate, *_) = race.job.by_effort((0.5, 0.5), (1, 1), (4, 3)), plan[0]
    if init is None:
        count = round(more * most) if restarts is None else restarts
        starts, speed = race.starts(count, "restarts"), _speed(race.G)
    elif restarts is None:  # a start worth giving is worth keeping
        starts = np.tile(race.G.flatten(init, "init"), (len(race.batch), 1, 1))
        count, speed = 1, 0.1 * _speed(race.G)
    else:
        raise ValueError("give init or restarts, not both")
    speed = speed if step is None else positive("step", step) / rate
    stages = [
        Stage(max(round(runs * count / most), 2), round(longer * steps), speed * a, speed * b, hold)
        for runs, steps, a, b, hold in plan
    ]
    pairs = enumerate(zip(_thin(race, starts, stages), race.typical, strict=True))
    return [_polish(race, i, *pair) for i, pair in pairs], count


def _spread(race: Race, run: Run, random: Array) -> float:
    """The squared distance to the runner-up's signal, over that to a random one."""
    best, *others = race.G.signal(np.vstack([run.point, run.rival, random]))
    rival, *rest = (squares(race.batch.model.aligned(other, best) - best) for other in others)
    return float(rival / (np.median(rest) or 1))


def recover(
    batch: Batch,
    prior: Prior,
    job: Job,
    *,
    init: Any = None,
    step: float | None = None,
    restarts: int | None = None,
    penalty: float | None = None,
    radius: float | None = None,
) -> list[Solution]:
    """Problems of one shape, in step. `step` is Adam's first rate."""
    if not isinstance(prior, Generator):
        raise ValueError(f"the method 'latent' searches a generator's latents, got {prior}")
    race = Race(batch, prior, job, penalty, radius)
    winners, count = search(race, init, step, restarts)
    points = np.array([found.point for found in winners])
    signals, shares = signals_at(prior, points, job.backend), race.unexplained(points)
    doubtful = batch.count < 2 * prior.latent_dim and count > 1  # then a good fit says little
    random, solutions = race.starts(8, "spread") if doubtful else None, []
    for i, loss in enumerate(batch.losses(signals, job.backend).tolist()):
        found, norm = winners[i], float(np.linalg.norm(points[i]))
        run = Ending(signals[i], points[i], found.history / batch.energy[i], found.settled)
        facts: dict[str, Any] = {"restarts": count, "unexplained": shares[i], "latent_norm": norm}
        if random is not None:
            facts["spread"] = _spread(race, found, random[i])
        solutions.append(judged(batch.model, loss, run, "latent", **facts))
    return solutions
