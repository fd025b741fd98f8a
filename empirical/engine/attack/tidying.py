"""Turning a counterexample into one that a person would print: few digits, of ordinary size."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from priorcheck.empirical.engine.attack import sampling
from priorcheck.empirical.engine.attack.points import Block, Follower, Point
from priorcheck.empirical.engine.attempts import BUDGET, Attempts
from priorcheck.empirical.engine.claims import Instance
from priorcheck.empirical.engine.rechecking import run_in_floats
from priorcheck.empirical.engine.strategies.nodes import Numbers, Rejected
from priorcheck.empirical.engine.trials import Trial
from priorcheck.empirical.runtime import Array, stream

ROUND = 1, 0.5, 2, 0.1, 10, 0.01, 100, 1e-3, 1e3, 1e-4, 1e4, 1e-6, 1e6, 1e-9, 1e9
CLEAR = 1e-3  # a violation by this share of the larger side shows in six digits
MOST, MOST_IF_SLOW = 150, 8  # trials


def _rounded(values: Array, digits: int) -> Array:
    """To so many digits of the largest entry."""
    places = digits - 1 - int(np.floor(np.log10(np.abs(values).max())))
    return np.reshape([round(x, places) for x in values.ravel().tolist()], values.shape)


def _simpler(block: Block) -> Iterator[Array]:
    """Values to try in place of the block's, the simplest first."""
    values, size = block.values, np.abs(block.values).max()
    if block.numbers.integer:
        ladder = (1, 2, 3, 5, 10, 20, 50, *(10.0**k for k in range(2, 16)))
        yield from (np.sign(values) * n for n in ladder if n < size and block.lone)
        return
    ordinary = 0.1 <= size <= 10
    for target in ROUND if values.size == 1 or not ordinary else ():
        if abs(np.log10(target)) <= abs(np.log10(size)) + 1:
            yield _rounded(values / size * target, 1)
    yield from (_rounded(values, digits) for digits in (1, 2, 3, 5))


def tidied(attempts: Attempts, worst: Trial) -> Trial:
    """The simplest counterexample near a confirmed one, which is confirmed too."""
    claim, rng = attempts.claim, stream(0, "tidy")
    strategies, margin = claim.forall or {}, min(CLEAR, worst.worst.relative_excess / 2)
    left = MOST_IF_SLOW if worst.slow else min(MOST, claim.planned_draws("normal"))
    work = attempts.recheck.work + BUDGET

    def drawn(point: Point) -> tuple[Follower, Instance]:
        follower = Follower(point, sampling.generic, rng, far=True)
        return follower, follower.instance(strategies)

    def confirmed(point: Point) -> tuple[Point, Trial] | None:
        try:
            follower, instance = drawn(point)
            trial = run_in_floats(claim, instance)
            trial.choices = follower.record(strategies)
            if trial.status != "fails" or trial.worst.relative_excess < margin:
                return None
            trial = attempts.recheck(trial)
        except (ArithmeticError, ValueError):  # the counterexample in hand still stands
            return None
        return (follower.point, trial) if trial.status == "fails" else None

    point: Point = [
        Block(name, Numbers(0, 0), np.array(values, float))  # drawing finds each one's interval
        for name, arrays in worst.choices.items()
        for values in arrays
    ]
    with suppress(Rejected):
        point, i = drawn(point)[0].point, -1
        while (i := i + 1) < len(point):
            block = point[i]
            for values in _simpler(block) if block.free and block.values.any() else ():
                if left <= 0 or attempts.recheck.work > work:
                    return worst
                if block.numbers.low <= values.min() and values.max() <= block.numbers.high:
                    left -= 1
                    if found := confirmed([*point[:i], block.moved(values), *point[i + 1 :]]):
                        point, worst = found
                        break
    return worst
