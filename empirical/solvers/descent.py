"""Net-PGD and Net-GD as they work best: restarted, annealed, and stepping by A's real gain.

docs/solvers.md describes the stages. Nothing here sees the true signal.
"""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from priorcheck.empirical.measurements.operators import squares
from priorcheck.empirical.priors import Generator, Prior
from priorcheck.empirical.runtime import Array, Job, positive
from priorcheck.empirical.runtime.devices import CPU, to_host
from priorcheck.empirical.runtime.threads import available, spread
from priorcheck.empirical.solvers.projection import affords_jacobian, levenberg_marquardt
from priorcheck.empirical.solvers.race import Race
from priorcheck.empirical.solvers.restarts import Pool, apart
from priorcheck.empirical.solvers.runs import THREAD_WORK, Runs, signals_at
from priorcheck.empirical.solvers.scaled import Batch
from priorcheck.empirical.solvers.solution import Ending, Solution, judged
from priorcheck.empirical.solvers.stepper import Stepper

# Squared relative movement over a stretch of the last stage: to stop early, and to count as settled.
STILL, SETTLED = 1e-5, 2e-4
STRETCH = 25  # rounds
AHEAD = 4  # batches of restarts at once, at most, while it is not known that they are needed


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


def tuning_for(batch: Batch, prior: Prior, method: str, job: Job) -> Tuning:
    if not prior.is_image:
        tuning = Tuning(8, 3, 40, 5, 1.0, 0.1, 8, 5, 1e-3)
    elif prior.output_dim > 2500:  # products with A are slow, and a high rate overfits
        tuning = Tuning(4, 1 if batch.model.convex else 3, 120, 30, 1.5, 0.003, 4, 80, 0.05)
    elif batch.model.convex:
        tuning = Tuning(4, 3, 250, 6, 1.8, 0.02, 24, 20, 0.002)
    else:  # the fewer the magnitudes, the longer the search for their signs
        rounds = round(np.interp(batch.y.shape[1] / prior.output_dim, [0.3, 0.6], [130, 70]))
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


def _restart(
    stepper: Stepper, prior: Prior, tuning: Tuning, job: Job, part: tuple[Array, str]
) -> tuple[Runs, Array, Array]:
    """Steps too long to be stable shake a run out of poor minima; then they shorten."""
    (starts, stage), times = part, np.linspace(0, 1, tuning.rounds)
    factors = np.interp(times, [0.55, 0.88], [tuning.overshoot, min(tuning.overshoot, 0.9)])
    rates = tuning.rate * np.interp(times, [0.5, 1], [1, 0.45])
    first = (runs := Runs.at(prior, starts, job.backend)).signals
    return runs, first, stepper.advance(runs, factors, rates, tuning.inner, stage)


def _search(
    stepper: Stepper, prior: Prior, tuning: Tuning, restarts: int | None, job: Job
) -> tuple[Pool, Array]:
    """All runs, and how far each problem's best is from its nearest runner-up.

    Threads share the runs of a large image. Otherwise they take whole batches, and one that turns
    out not to be needed is dropped. Either way the answer is that of one thread.
    """
    batch, most = stepper.batch, restarts or tuning.runs * tuning.batches
    pool, spreads = Pool(len(batch), most, job.backend), np.zeros(len(batch))
    rng, who = job.stream("restarts"), np.arange(len(batch))
    sizes = np.sqrt(squares(batch.y)).astype(float)
    large = prior.is_image and prior.output_dim * tuning.inner >= THREAD_WORK
    threads = 1 if large or job.backend is not CPU or batch.is_foreign else available()
    waiting = [range(i, min(i + tuning.runs, most)) for i in range(0, most, tuning.runs)]

    def part(numbers: range) -> tuple[Array, str]:
        starts = np.stack([prior.start_near(rng, sizes[who]) for _ in numbers], axis=1)
        stage = (
            f"restarts {numbers.start + 1} to {numbers.stop} of {'at most ' * (not restarts)}{most}"
        )
        return starts.reshape(-1, starts.shape[2]), stage

    while waiting and len(who):
        count = threads**2 if restarts else min(threads, AHEAD) if pool.parts else 1
        wave, waiting, live = waiting[:count], waiting[count:], stepper.select(who)
        done = spread(partial(_restart, live, prior, tuning, job), map(part, wave))
        for numbers, found in zip(wave, done, strict=True):
            pool.add(who, *found)
            job.progress(
                f"{numbers.stop} restarts",
                float(batch.model.reported(pool.losses.min(axis=1).max())),
            )
            if numbers.stop > 1 and (numbers.stop == most or not restarts):
                spreads[who] = pool.spreads(who, batch.model.signs)
                if not len(who := who[~(spreads[who] < tuning.agreement)]):
                    break
    return pool, spreads


def _agree(pool: Pool, convex: bool, tuning: Tuning, job: Job) -> tuple[Any, Runs]:
    """Each problem's leader, and its run after a fit to its consensus."""
    leaders, means, several = pool.consensus(convex)
    runs = pool.runs.select(leaders)
    if len(who := np.flatnonzero(several)):
        rates = min(1.5 * tuning.rate, 0.01) * np.geomspace(
            1, 0.2, max(30 * tuning.last_inner, 600)
        )
        moved = runs.select(who)
        moved.approach(means[job.backend.put(who)], rates, "fitting the restarts' mean")
        runs.update(who, moved)
    return leaders, runs


def _settle(
    stepper: Stepper, runs: Runs, tuning: Tuning, job: Job
) -> tuple[Array, list[Array], NDArray[np.bool_]]:
    """Shorten the steps of each problem's run until it stops moving. Returns best points, losses, and if it did."""
    best, who, put = runs.points.copy(), np.arange(len(runs.points)), job.backend.put
    least, movements = np.full((2, len(who)), np.inf)
    schedule = tuning.rate * np.geomspace(0.7, 0.04, STRETCH * tuning.stretches)
    histories, lengths = np.empty((len(who), tuning.stretches, STRETCH)), np.zeros(len(who), int)
    factors = np.full(STRETCH, min(tuning.overshoot, 1.4))
    for done, rates in enumerate(schedule.reshape(-1, STRETCH)):
        before, start = runs.signals, runs.points.copy()
        stage = f"refining, pass {done + 1} of at most {tuning.stretches}"
        losses = stepper.advance(runs, factors, rates, tuning.last_inner, stage)
        histories[who, done], lengths[who] = losses[1:].T, done + 1
        for loss, points in ((losses[0], start), (losses[-1], runs.points)):
            if len(better := np.flatnonzero(loss < least[who])):
                best[put(who[better])], least[who[better]] = points[put(better)], loss[better]
        job.progress("refining", float(stepper.batch.model.reported(least.max())))
        movements[who] = to_host(squares(runs.signals - before) / (squares(before) + 1e-30))
        if not len(moving := np.flatnonzero(movements[who] > STILL)):
            break
        runs, stepper, who = runs.select(moving), stepper.select(moving), who[moving]
    kept = [history[:length].ravel() for history, length in zip(histories, lengths, strict=True)]
    return to_host(best).astype(float), kept, movements <= SETTLED


def recover(
    method: str,
    batch: Batch,
    prior: Prior,
    job: Job,
    *,
    init: Any = None,
    step: float | None = None,
    restarts: int | None = None,
) -> list[Solution]:
    """Problems of one shape, in step. `step` is η for Net-PGD, and Adam's rate for Net-GD."""
    step = None if step is None else positive("step", step)
    if init is not None and restarts is not None:
        raise ValueError("give init or restarts, not both")
    tuning = tuning_for(batch, prior, method, job)
    if method == "net-gd" and step:
        tuning, step = replace(tuning, rate=step), None
    backend, everyone = job.backend, np.arange(len(batch))
    stepper = Stepper(batch, tuning.momentum, step, backend, "f" if prior.is_image else float)

    if init is None:
        pool, spreads = _search(stepper, prior, tuning, restarts, job)
    else:
        pool, spreads = Pool(len(batch), 1, backend), np.zeros(len(batch))
        runs = Runs.at(prior, np.tile(prior.flatten(init), (len(batch), 1)), backend)
        pool.add(everyone, runs, runs.signals, batch.losses(runs.signals, backend)[None])
        tuning = replace(tuning, rate=tuning.rate / 5)  # a start worth giving is worth keeping

    if prior.is_image and batch.y.shape[1] < pool.runs.points.shape[1]:  # more weights than data
        leaders, runs = _agree(pool, batch.model.convex, tuning, job)
    else:
        runs = pool.runs.select(leaders := pool.ranked(everyone)[0][:, 0])
    points, histories, settled = _settle(stepper, runs, tuning, job)

    if not prior.is_image and affords_jacobian(prior, points[0]):
        for i in range(len(batch)):
            points[i], residuals = levenberg_marquardt(prior, points[i], batch[i], 100)
            histories[i] = np.r_[histories[i], np.divide(residuals, batch.energy[i])]
            settled[i] = len(residuals) < 100
    signals = signals_at(prior, points, backend)
    firsts = to_host(pool.firsts[backend.put(leaders)])
    facts = {
        "restarts": pool.counts.tolist(),
        "spread": spreads.tolist() if pool.counts[0] > 1 else [None] * len(batch),
        "initial_distance": np.sqrt(apart(signals, firsts)).tolist(),
    }
    if isinstance(prior, Generator) and not prior.is_cone:
        facts["unexplained"] = Race(batch, prior, job, 0, None).unexplained(points)
    return [
        judged(
            batch.model,
            loss,
            Ending(
                signals[i],
                prior.unflatten(points[i]),
                np.concatenate([pool.histories[leaders[i]], histories[i]]),
                settled[i],
            ),
            method,
            **{name: values[i] for name, values in facts.items()},
        )
        for i, loss in enumerate(batch.losses(signals, backend).tolist())
    ]
