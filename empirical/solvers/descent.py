"""Net-PGD and Net-GD as they work best: restarted, annealed, and stepping by A's real gain.

docs/solvers.md describes the stages. Nothing here sees the true signal.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from priorcheck.empirical.effort import Effort, by_effort, stream
from priorcheck.empirical.priors.image_decoder import ImageDecoder
from priorcheck.empirical.solvers.outcome import Progress, conclude
from priorcheck.empirical.solvers.problem import Problem
from priorcheck.empirical.solvers.projection import affords_jacobian, levenberg_marquardt
from priorcheck.empirical.solvers.runs import AnyPrior, Runs, random_start
from priorcheck.empirical.solvers.solution import Solution
from priorcheck.empirical.solvers.stepper import Stepper
from priorcheck.theory.arguments import Array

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
    heat: float  # η at first, in units of the inverse gain along the last moves
    rate: float  # Adam's, at first
    stretches: int  # of the last stage, at most
    last_inner: int
    agreement: float  # squared relative distance at which a second run confirms the best
    momentum: float = 0.45


def tuning_for(problem: Problem, prior: AnyPrior, method: str, effort: Effort) -> Tuning:
    linear = problem.model == "linear"
    if not isinstance(prior, ImageDecoder):
        tuning = Tuning(8, 3, 40, 5, 1.0, 0.1, 8, 5, 1e-3)
    elif prior.output_dim > 2500:  # A is dear, and a network this large overfits at a high rate
        tuning = Tuning(4, 1 if linear else 3, 120, 30, 1.5, 0.003, 4, 80, 0.05)
    elif linear:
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
    more = by_effort(effort, 0.4, 1, 4)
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


def _apart(a: Array, b: Array, model: str) -> float:
    signs = (1, -1) if model == "magnitude" else (1,)
    return float(min(np.sum((a - sign * b) ** 2) for sign in signs) / (np.sum(a**2) + 1e-30))


def _restart(stepper: Stepper, runs: Runs, tuning: Tuning) -> list[Candidate]:
    """Steps too long to be stable shake a run out of poor minima; then it cools."""
    times, first = np.linspace(0, 1, tuning.rounds), runs.signals
    heats = np.interp(times, [0.55, 0.88], [tuning.heat, min(tuning.heat, 0.9)])
    rates = tuning.rate * np.interp(times, [0.5, 1], [1, 0.45])
    losses = stepper.advance(runs, heats, rates, tuning.inner)
    return [Candidate(runs.select([i]), first[i], losses[:, i]) for i in range(len(first))]


def _consensus(found: list[Candidate], problem: Problem, tuning: Tuning) -> Candidate:
    """Where many images fit, the mean of the runs that fit is nearer the truth than most are."""
    # A wrong image can fit magnitudes nearly as well as the right one, but is far from it.
    best, enough = found[0], max(2 * found[0].history[-1], 0.01)
    peers = [c for c in found if c.history[-1] <= enough]
    if problem.model == "magnitude":
        peers = [c for c in peers if _apart(best.signal, c.signal, "linear") < 0.1] or [best]
    mean = np.mean([peer.signal for peer in peers], axis=0)
    nearest = min(peers, key=lambda peer: float(np.sum((peer.signal - mean) ** 2)))
    if len(peers) > 1:
        rates = min(1.5 * tuning.rate, 0.01) * np.geomspace(
            1, 0.2, max(30 * tuning.last_inner, 600)
        )
        nearest.run.descend(mean[None], rates)
    return nearest


def _settle(
    stepper: Stepper, run: Runs, tuning: Tuning, progress: Progress
) -> tuple[Array, list[float], bool]:
    """Cool until the signal stops moving. Returns the best point, the losses, and if it did."""
    history, best, least = list[float](), run.points[0].copy(), math.inf
    schedule = tuning.rate * np.geomspace(0.7, 0.04, STRETCH * tuning.stretches)
    heats = np.full(STRETCH, min(tuning.heat, 1.4))
    for rates in schedule.reshape(-1, STRETCH):
        before, start = run.signals[0], run.points[0].copy()
        losses = stepper.advance(run, heats, rates, tuning.last_inner)[:, 0]
        history += losses[1:].tolist()
        for loss, point in ((losses[0], start), (losses[-1], run.points[0].copy())):
            if loss < least:
                best, least = point, loss
        progress("refining", least)
        if not (movement := _apart(before, run.signals[0], "linear")) > STILL:
            break
    return best, history, movement <= SETTLED


def descend(
    problem: Problem,
    prior: AnyPrior,
    method: str,
    init: Array | None,
    step: float | None,
    restarts: int | None,
    effort: Effort,
    seed: int,
    progress: Progress,
) -> Solution:
    """`step` is η for Net-PGD, and Adam's rate for Net-GD."""
    tuning, is_image = tuning_for(problem, prior, method, effort), isinstance(prior, ImageDecoder)
    if method == "net-gd" and step:
        tuning, step = replace(tuning, rate=step), None
    stepper = Stepper(problem.single() if is_image else problem, tuning.momentum, step)
    rng, norm = stream(seed, "restarts"), float(np.linalg.norm(problem.y))

    found, spread = list[Candidate](), None
    if init is not None:
        run = Runs.at(prior, [init])
        found = [Candidate(run, run.signals[0], problem.loss(problem.measure(run.signals)))]
        tuning = replace(tuning, rate=tuning.rate / 5)  # a start worth giving is worth keeping
    most = 1 if found else restarts or tuning.runs * tuning.batches
    while len(found) < most:
        starts = [
            random_start(prior, rng, norm) for _ in range(min(tuning.runs, most - len(found)))
        ]
        found += _restart(stepper, Runs.at(prior, starts), tuning)
        found.sort(key=lambda candidate: candidate.history[-1])
        progress(f"{len(found)} restarts", found[0].history[-1])
        if len(found) > 1:
            spread = min(_apart(found[0].signal, c.signal, problem.model) for c in found[1:4])
            if not restarts and spread < tuning.agreement:
                break

    loose = is_image and len(problem.y) < found[0].run.points.size  # more weights than measurements
    leader = _consensus(found, problem, tuning) if loose else found[0]
    point, losses, settled = _settle(stepper, leader.run, tuning, progress)
    point = point.astype(float)
    if not is_image and affords_jacobian(prior, point):
        point, squares = levenberg_marquardt(prior, point, problem, 100)
        losses, settled = [*losses, *np.divide(squares, problem.energy)], len(squares) < 100
    signal = prior.linearise(point)[0]
    statistics = {
        "restarts": len(found),
        "spread": spread,
        "initial_distance": math.sqrt(_apart(signal, leader.first, "linear")),
    }
    history = np.concatenate([leader.history, losses])
    return conclude(problem, signal, prior.unflatten(point), history, settled, method, statistics)
