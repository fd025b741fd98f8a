"""Net-PGD and Net-GD as they work best: restarted, annealed, and stepping by A's real gain.

docs/solvers.md describes the stages. Nothing here sees the true signal.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from priorcheck.empirical.measurements.losses import Loss
from priorcheck.empirical.priors import Generator, Prior
from priorcheck.empirical.runtime import Array, Job, positive, whole
from priorcheck.empirical.runtime.devices import CPU, to_host
from priorcheck.empirical.solvers.problem import Problem, in_single_precision, squares
from priorcheck.empirical.solvers.projection import affords_jacobian, levenberg_marquardt
from priorcheck.empirical.solvers.race import Race
from priorcheck.empirical.solvers.runs import Runs
from priorcheck.empirical.solvers.solution import Solution, conclude
from priorcheck.empirical.solvers.stepper import Stepper

# Squared relative movement over a stretch of the last stage: to stop early, and to count as settled.
STILL, SETTLED = 1e-5, 2e-4
STRETCH = 25  # rounds


@dataclass(frozen=True)
class Tuning:
    """A round is one gradient step on the signal and `inner` Adam steps towards its result."""

    runs: int  # in a batch of restarts
    batches: int  # at most
    rounds: int  # of each restart
    inner: int
    overshoot: float  # η at first, in units of the inverse gain along the last moves
    rate: float  # Adam's, at first
    stretches: int  # of the last stage, at most
    last_inner: int
    agreement: float  # squared relative distance at which a second run confirms the best
    momentum: float = 0.45


def tuning_for(problem: Problem, prior: Prior, method: str, job: Job) -> Tuning:
    if not prior.is_image:
        tuning = Tuning(8, 3, 40, 5, 1.0, 0.1, 8, 5, 1e-3)
    elif prior.output_dim > 2500:  # products with A are slow, and a high rate overfits
        tuning = Tuning(4, 1 if problem.loss.convex else 3, 120, 30, 1.5, 0.003, 4, 80, 0.05)
    elif problem.loss.convex:
        tuning = Tuning(4, 3, 250, 6, 1.8, 0.02, 24, 20, 0.002)
    else:  # the fewer the magnitudes, the longer the search for their signs
        rounds = round(np.interp(len(problem.y) / prior.output_dim, [0.3, 0.6], [130, 70]))
        tuning = Tuning(3, 6, rounds, 9, 5.0, 0.016, 9, 40, 0.06, momentum=0.55)
    if method == "net-gd":  # one Adam step from x towards x − ηAᵀr is one step on the loss itself
        tuning = replace(
            tuning,
            rounds=4 * tuning.rounds,
            stretches=6 * tuning.stretches,
            inner=1,
            last_inner=1,
            momentum=0.0,
            rate=max(2 * tuning.rate, 0.02),
        )
    more = job.by_effort(0.4, 1, 4)
    return replace(
        tuning,
        batches=math.ceil(more * tuning.batches),
        rounds=math.ceil(math.sqrt(more) * tuning.rounds),
        stretches=math.ceil(more * tuning.stretches),
    )


@dataclass(frozen=True)
class Candidate:
    run: Runs  # a batch of one
    first: Array  # its first signal
    history: Array

    @property
    def signal(self) -> Array:
        return self.run.signals[0]


def _apart(a: Array, b: Array, signs: Sequence[int] = (1,)) -> float:
    return float(min(np.sum((a - sign * b) ** 2) for sign in signs) / (np.sum(a**2) + 1e-30))


def _restart(stepper: Stepper, who: list[int], runs: Runs, tuning: Tuning) -> list[Candidate]:
    """Steps too long to be stable shake a run out of poor minima; then they shorten."""
    times, first = np.linspace(0, 1, tuning.rounds), to_host(runs.signals)
    factors = np.interp(times, [0.55, 0.88], [tuning.overshoot, min(tuning.overshoot, 0.9)])
    rates = tuning.rate * np.interp(times, [0.5, 1], [1, 0.45])
    losses = stepper.advance(runs, who, factors, rates, tuning.inner)
    runs = runs.to(CPU)
    return [Candidate(runs.select([i]), first[i], losses[:, i]) for i in range(len(first))]


def _search(
    stepper: Stepper, prior: Prior, tuning: Tuning, restarts: int | None, job: Job
) -> tuple[list[list[Candidate]], list[float | None]]:
    """Each problem's runs, best first, and how far the best is from the nearest runner-up."""
    problems, most = stepper.problems, restarts or tuning.runs * tuning.batches
    found: list[list[Candidate]] = [[] for _ in problems]
    spreads: list[float | None] = [None] * len(problems)
    rngs, who = [job.stream("restarts") for _ in problems], list(range(len(problems)))
    for tried in range(0, most, tuning.runs):
        count = min(tuning.runs, most - tried)
        sizes = {i: float(np.linalg.norm(problems[i].y)) for i in who}
        starts = [prior.start_near(rngs[i], sizes[i]) for i in who for _ in range(count)]
        new = iter(_restart(stepper, who, Runs.at(prior, starts, job.backend), tuning))
        for i in who:
            found[i] = best, *others = sorted(
                [*found[i], *islice(new, count)], key=lambda c: c.history[-1]
            )
            signs = problems[i].loss.signs
            spreads[i] = min(
                (_apart(best.signal, c.signal, signs) for c in others[:3]), default=None
            )
        job.progress(f"{tried + count} restarts", max(runs[0].history[-1] for runs in found))
        who = [i for i in who if restarts or not (spreads[i] or 0) < tuning.agreement]
        if not who:
            break
    return found, spreads


def _consensus(found: list[Candidate], loss: Loss) -> tuple[Candidate, Array | None]:
    """Where many images fit, the mean of the runs that fit is nearer the truth than most are.

    Returns the run nearest to that mean, and the mean if it is of several.
    """
    # A wrong image can fit magnitudes nearly as well as the right one, but is far from it.
    best, enough = found[0], max(2 * found[0].history[-1], 0.01)
    peers = [c for c in found if c.history[-1] <= enough]
    if not loss.convex:
        peers = [c for c in peers if _apart(best.signal, c.signal) < 0.1] or [best]
    mean = np.mean([peer.signal for peer in peers], axis=0)
    nearest = min(peers, key=lambda peer: float(np.sum((peer.signal - mean) ** 2)))
    return nearest, mean if len(peers) > 1 else None


def _agree(found: list[list[Candidate]], loss: Loss, tuning: Tuning, job: Job) -> list[Candidate]:
    """Each problem's leader, fitted to its consensus."""
    leaders, means = map(list, zip(*(_consensus(runs, loss) for runs in found), strict=True))
    if who := [i for i, mean in enumerate(means) if mean is not None]:
        runs = Runs.joined([leaders[i].run for i in who]).to(job.backend)
        decay = np.geomspace(1, 0.2, max(30 * tuning.last_inner, 600))
        targets = job.backend.put(np.array([means[i] for i in who]))
        runs.approach(targets, min(1.5 * tuning.rate, 0.01) * decay)
        runs = runs.to(CPU)
        for row, i in enumerate(who):
            leaders[i] = replace(leaders[i], run=runs.select([row]))
    return leaders


def _settle(
    stepper: Stepper, runs: Runs, tuning: Tuning, job: Job
) -> tuple[Array, list[list[Array]], NDArray[np.bool_]]:
    """Shorten the steps of each problem's run until it stops moving. Returns best points, losses, and if it did."""
    best, who = to_host(runs.points).copy(), np.arange(len(runs.points))
    least, movements = np.full((2, len(who)), np.inf)
    histories: list[list[Array]] = [[] for _ in who]
    schedule = tuning.rate * np.geomspace(0.7, 0.04, STRETCH * tuning.stretches)
    factors = np.full(STRETCH, min(tuning.overshoot, 1.4))
    for rates in schedule.reshape(-1, STRETCH):
        before, start = runs.signals, to_host(runs.points).copy()
        losses = stepper.advance(runs, who.tolist(), factors, rates, tuning.last_inner)
        for i, column in zip(who, losses[1:].T, strict=True):
            histories[i].append(column)
        for loss, points in ((losses[0], start), (losses[-1], to_host(runs.points))):
            better = loss < least[who]
            best[who[better]], least[who[better]] = points[better], loss[better]
        job.progress("refining", float(least.max()))
        movements[who] = to_host(squares(runs.signals - before) / (squares(before) + 1e-30))
        if not len(moving := np.flatnonzero(movements[who] > STILL)):
            break
        runs, who = runs.select(moving), who[moving]
    return best, histories, movements <= SETTLED


def recover(
    method: str,
    problems: Sequence[Problem],
    prior: Prior,
    job: Job,
    *,
    init: Any = None,
    step: float | None = None,
    restarts: int | None = None,
) -> list[Solution]:
    """Problems of one shape, in step. `step` is η for Net-PGD, and Adam's rate for Net-GD."""
    step = None if step is None else positive("step", step)
    restarts = None if restarts is None else whole("restarts", restarts, 1, 10_000)
    if init is not None and restarts is not None:
        raise ValueError("give init or restarts, not both")
    tuning = tuning_for(problems[0], prior, method, job)
    if method == "net-gd" and step:
        tuning, step = replace(tuning, rate=step), None
    working = in_single_precision(problems) if prior.is_image else problems
    stepper = Stepper(working, tuning.momentum, step, job.backend)

    if init is None:
        found, spreads = _search(stepper, prior, tuning, restarts, job)
    else:
        run = Runs.at(prior, [prior.flatten(init)], job.backend).to(CPU)
        found = [
            [Candidate(run, run.signals[0], p.misfit(p.A.apply(run.signals)))] for p in problems
        ]
        spreads = [None] * len(problems)
        tuning = replace(tuning, rate=tuning.rate / 5)  # a start worth giving is worth keeping

    leaders = [runs[0] for runs in found]
    if prior.is_image and len(problems[0].y) < leaders[0].run.points.size:  # more weights than data
        leaders = _agree(found, problems[0].loss, tuning, job)
    runs = Runs.joined([leader.run for leader in leaders]).to(job.backend)
    points, histories, settled = _settle(stepper, runs, tuning, job)

    def finish(i: int) -> Solution:
        """Whatever the device, the answer and its loss are computed again here, in float64."""
        point, history = points[i].astype(float), [leaders[i].history, *histories[i]]
        if not prior.is_image and affords_jacobian(prior, point):
            point, residuals = levenberg_marquardt(prior, point, problems[i], 100)
            history.append(np.divide(residuals, problems[i].energy))
            settled[i] = len(residuals) < 100
        signal, losses = prior.signal(point), np.concatenate(history)
        distance = math.sqrt(_apart(signal, leaders[i].first))
        facts = {"restarts": len(found[i]), "spread": spreads[i], "initial_distance": distance}
        if isinstance(prior, Generator) and not prior.is_cone:
            race = Race([problems[i]], prior, Job(job.effort, job.seed), 0, None)
            (facts["unexplained"],) = race.unexplained([point])
        return conclude(
            problems[i], signal, prior.unflatten(point), losses, settled[i], method, **facts
        )

    return [finish(i) for i in range(len(problems))]
