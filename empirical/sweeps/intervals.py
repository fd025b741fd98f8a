"""95% intervals from a cell's trials. None assumes a distribution; docs/compare.md has the reasons."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from priorcheck.empirical.engine.estimates.intervals import of_events
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.digits import interval
from priorcheck.empirical.sweeps.laws import CONFIDENCE, half_way

MISS = 1 - CONFIDENCE
POOLS = {1: 1 / 2, 2: 1 / 4, 4: 1 / 4}  # neighbouring sizes tested together, and each test's share


class Interval(NamedTuple):
    """An estimate, and the ends of its 95% confidence interval."""

    estimate: float
    low: float
    high: float

    def __str__(self) -> str:
        ends = "" if self.low == self.high else f" {interval(self.low, self.high, 3)}"
        return f"{self.estimate:.3g}{ends}"


def rate(successes: np.ndarray) -> Interval:
    """Clopper and Pearson's."""
    low, best, high, _ = of_events([successes], len(successes), MISS)
    return Interval(float(best), float(low), float(high))


def rate_difference(first: Array, second: Array) -> Interval:
    """Of two success rates on the same instances, which is the rate of wins less that of losses.

    The exact intervals of those two rates are joined as Zou and Donner's MOVER does.
    """
    wins, losses = rate(first > second), rate(first < second)
    p, q = wins.estimate, losses.estimate
    # Minus their correlation. Without one more win and one more loss, a clean sweep would hide it.
    more = (np.array([p, q]) * len(first) + 1) / (len(first) + 2)
    opposed = math.sqrt(np.prod(more / (1 - more)))

    def reach(a: float, b: float) -> float:
        return math.sqrt(a * a + b * b + 2 * opposed * a * b)

    low, high = reach(p - wins.low, losses.high - q), reach(wins.high - p, q - losses.low)
    return Interval(p - q, max(p - q - low, -1), min(p - q + high, 1))


def median(sample: Array, least: float = -math.inf) -> Interval:
    """Between order statistics. With fewer than six trials it runs from the `least` value to ∞."""
    count = len(sample)
    ordered = [least, *np.sort(sample).tolist(), math.inf]
    rank = int(np.sum(special.bdtr(np.arange(count), count, 0.5) <= MISS / 2))
    middle = (ordered[(count + 1) // 2] + ordered[count // 2 + 1]) / 2
    return Interval(middle, ordered[rank], ordered[-1 - rank])


def _mostly(events: Sequence[Array]) -> bool:
    """Whether the first sample, or the first few together, show a rate above ½."""
    pools = ((np.concatenate(events[:size]), share) for size, share in POOLS.items() if events)
    return any(
        special.bdtr(len(pool) - pool.sum(), len(pool), 0.5) <= share * MISS / 2
        for pool, share in pools
    )


def crossing(sizes: Sequence[float], successes: Sequence[Array]) -> Interval:
    """The size at which the success rate passes ½, if it passes it once, from below.

    The crossing is not in a gap between sizes if those before the gap mostly succeed, or those
    after it mostly fail. The interval spans the gaps that are left, so its ends are sizes, 0 or ∞.
    """
    failures, ends = [1 - sample for sample in successes], [0, *sizes, math.inf]
    left = [
        gap
        for gap in range(len(sizes) + 1)
        if not (_mostly(successes[:gap][::-1]) or _mostly(failures[gap:]))
    ] or [0, len(sizes)]
    best = half_way(sizes, np.array([sample.mean() for sample in successes]))
    low, high = np.fmin(ends[left[0]], best), np.fmax(ends[left[-1] + 1], best)
    return Interval(best, float(low), float(high))
