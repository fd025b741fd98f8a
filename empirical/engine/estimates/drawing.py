"""`expectation` and `probability`: which draws an estimate takes, and at what error rate."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from priorcheck.empirical.engine.estimates import intervals
from priorcheck.empirical.engine.estimates.estimate import Estimate, ends_of
from priorcheck.empirical.engine.estimates.tails import Sampler, tails
from priorcheck.empirical.engine.reals import Undecided, Unsupported, lift, takes_reals
from priorcheck.empirical.engine.reals.state import current, evaluating
from priorcheck.empirical.runtime import progress, stream, tape, whole
from priorcheck.empirical.runtime.memory import require_memory
from priorcheck.theory.binomial import FALSE_ALARM

NAME = "estimate"  # on a claim's tape
ESTIMATING = "it makes an estimate"
DRAWS, MOST_DRAWS = 2**20, 2**30
COPIES = 500  # of one draw, which an estimate holds at once
SEARCH, MOST = -8, 4  # the least and the largest `Plan.doublings`
BATCH, BATCH_ENTRIES = 2**13, 2**20
PROBE = 13  # draws that are repeated in ball arithmetic; no array is likely to be this long


@dataclass(frozen=True)
class Plan:
    """`look` 0 is the attack's, whose instances share their draws. Each later one has its own."""

    seed: int = 0
    look: int = 0
    doublings: int = 0  # of the number of draws that the call names


plan: ContextVar[Plan] = ContextVar("plan", default=Plan())  # noqa: B039  it is frozen


@contextmanager
def planned(chosen: Plan) -> Iterator[None]:
    token = plan.set(chosen)
    try:
        yield
    finally:
        plan.reset(token)


def _batch(sample: Sampler, rng: np.random.Generator, size: int, events: bool) -> Any:
    batch = np.asarray(sample(rng, size))
    if batch.shape[:1] != (size,) or not batch.size:
        raise ValueError(
            f"the function must return its {size} draws along the first axis, got shape {batch.shape}"
        )
    if batch.dtype.kind not in ("b" if events else "biuf"):
        wanted = "booleans" if events else "real numbers"
        raise ValueError(f"the function must return {wanted}, got dtype {batch.dtype}")
    return batch if batch.dtype == bool else batch.astype(float, copy=False)


def _require_room(sample: Sampler) -> None:
    try:
        entries = np.size(sample(stream(0, NAME, "size"), 2)) // 2
    except MemoryError:
        raise ValueError("two draws of the function do not fit in memory") from None
    require_memory(COPIES * entries, f"estimating a mean with {entries:,} entries")


def _with_rounding(sample: Sampler, estimate: Estimate, probe: Any, seed: int) -> Estimate:
    """Widened by what rounding does to a few draws, which no number of them would average out."""
    current().sampled = True
    try:
        exact = sample(lift(stream(seed, NAME, "probe")), lift(PROBE))
    except Undecided:
        raise Unsupported("balls cannot decide a branch in its draws") from None
    error = 4 * np.abs(ends_of(exact)[1] - probe).mean(axis=0)
    low, best, high, caveat = estimate.ends
    error = np.where(np.isnan(error), np.inf, error)
    return Estimate((low - error, best, high + error, caveat), estimate.draws)


@progress.shown("Estimating")
def _estimate(sample: Sampler, draws: int, seed: int, events: bool) -> Estimate:
    if not callable(sample):
        raise ValueError(f"expected a function of (rng, size), got {sample!r:.60}")
    number, kept = tape.turn(_estimate)
    if evaluating():
        if not kept:
            raise Unsupported(ESTIMATING)
        return _with_rounding(sample, *kept)
    if kept:
        return kept[0]
    draws, seed, chosen = (
        whole("draws", draws, 1000, MOST_DRAWS),
        whole("seed", seed, 0),
        plan.get(),
    )
    if stored := tape.recall(NAME):
        doublings = whole("doublings", stored["doublings"], SEARCH, MOST)
        chosen = Plan(stored["seed"], whole("look", stored["look"]), doublings)
    most, draws = draws * 2**MOST, max(int(draws * 2.0**chosen.doublings), 1000)
    # The shares 1/(k(k + 1)) add up to 1, over the looks and over the estimates of each.
    miss = FALSE_ALARM / (chosen.look * (chosen.look + 1) or 1)
    miss /= number * (number + 1) if tape.active() else 1
    rng = stream(seed, NAME, chosen.seed, chosen.look, number)

    def batches(size: int) -> Iterator[Any]:
        for done in range(0, draws, size):
            if done:
                progress.report("Estimating", f"{done:,} of {draws:,} draws")
            yield _batch(sample, rng, min(size, draws - done), events)

    with tape.paused(), np.errstate(all="ignore"):
        _require_room(sample)
        probe = _batch(sample, stream(seed, NAME, "probe"), PROBE, events)
        size, assumed = min(BATCH, max(BATCH_ENTRIES // probe[0].size, PROBE)), False
        if probe.dtype == bool:
            ends = intervals.of_events(batches(size), draws, miss)
        else:
            far, ahead = tails(sample), most // draws if chosen.doublings == SEARCH else 1
            last = not chosen.look or chosen.doublings == MOST
            ends = intervals.of_numbers(batches(size), draws, miss, far, ahead, last)
            assumed = not (far and far.enclosed)
    estimate = Estimate(ends, draws)
    tape.record(NAME, asdict(chosen) | ({"assumed": True} if assumed else {}))
    tape.keep(_estimate, (estimate, probe, seed))
    return estimate


@takes_reals
def expectation(sample: Sampler, *, draws: int = DRAWS, seed: int = 0) -> Estimate:
    """The mean of `sample(rng, size)`, which returns `size` independent numbers or arrays.

    It goes into `at_most`, `at_least` and `close_to`. A claim searches with a 256th of the
    `draws`, and confirms on fresh ones. An estimate never proves; see docs/estimates.md.

    sample: takes a NumPy generator and a count, and returns that many draws along its first axis.
    draws: how many to average, up to 2³⁰.
    seed: fixes the draws.

    >>> mean = pc.expectation(lambda rng, size: np.maximum(rng.normal(size=size), 0))
    >>> bool(mean.lower < (2 * np.pi) ** -0.5 < mean.upper)
    True
    """
    return _estimate(sample, draws, seed, events=False)


@takes_reals
def probability(event: Sampler, *, draws: int = DRAWS, seed: int = 0) -> Estimate:
    """The chance of `event(rng, size)`, which returns `size` booleans; see `expectation`.

    >>> @pc.claim("tail")
    ... def tail():
    ...     return pc.at_most(pc.probability(lambda rng, size: rng.normal(size=size) > 2), 0.02)
    >>> pc.check(tail).verdict
    'refuted'
    """
    return _estimate(event, draws, seed, events=True)
