"""Confidence intervals for a mean, from draws that arrive in batches."""

import enum
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import special

from priorcheck.empirical.engine.estimates.tails import Tails
from priorcheck.empirical.runtime import Array

SLIGHT = 2e-3  # of a mean: what may be unseen without a caveat
MISSED = 3  # an event that was never drawn is likely to have had fewer expected hits than this
MET = 30  # and one with this many was drawn
FEW_HITS = 10
FEW_CARRIERS = 50  # draws that carry the variance: their number over their kurtosis

Ends = tuple[Array, Array, Array, Any]  # low, best, high, and a `Caveat` for each entry


class Caveat(enum.IntEnum):
    """Why draws may fail to resolve a mean. A sum has the worst caveat of its terms."""

    NONE = 0
    CONSTANT = 1
    RARE = 2
    UNVARIED = 3
    UNSEEN = 4
    HEAVY = 5

    @property
    def hides(self) -> bool:
        """Whether the interval is wide because of values that may occur, and were not drawn."""
        return self in (Caveat.UNVARIED, Caveat.UNSEEN)

    @property
    def words(self) -> str:
        return (
            "",
            "all draws are equal",
            "an event is too rare to resolve",
            "all draws are equal, though others are possible",
            "the tail is too heavy, or a large value too rare, for this many draws",
            "the tail is too heavy for an interval",
        )[self]


def of_events(batches: Iterable[Any], draws: int, miss: float) -> Ends:
    """Clopper and Pearson's exact interval. It misses any entry with a chance of `miss`."""
    hits = np.asarray(sum(batch.sum(axis=0) for batch in batches))
    tail, others = miss / 2 / hits.size, draws - hits
    low = np.where(hits, special.betaincinv(np.maximum(hits, 1), others + 1, tail), 0.0)
    high = np.where(others, special.betainccinv(hits + 1, np.maximum(others, 1), tail), 1.0)
    return low, hits / draws, high, Caveat.RARE * (np.minimum(hits, others) < FEW_HITS)


def _moments(batches: Iterable[Any], draws: int) -> tuple[Array, ...]:
    """The mean, the variance, how many draws carry it, the share of the commonest, and the ends."""
    sums: Any = None
    for batch in batches:
        if sums is None:  # powers are taken about a rough mean and scale, or they would cancel
            common, centre = np.median(batch[:99], axis=0), batch.mean(axis=0)
            least, most = batch[0], batch[0]
            unit = np.abs(batch - centre).max(axis=0)
            unit, sums = np.where(unit > 0, unit, 1.0), np.zeros((5, *batch.shape[1:]))
        x = (batch - centre) / unit
        square = x * x
        sums += [t.sum(axis=0) for t in (x, square, square * x, square * square, batch == common)]
        least, most = np.minimum(least, batch.min(axis=0)), np.maximum(most, batch.max(axis=0))
    m1, m2, m3, m4, equal = sums / draws
    variance = np.maximum(m2 - m1**2, 0)
    carriers = draws * variance**2 / (m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4)
    return centre + unit * m1, unit**2 * variance, carriers, equal, least, most


def of_numbers(
    batches: Iterable[Any],
    draws: int,
    miss: float,
    tails: Tails | None = None,
    ahead: int = 1,
    last: bool = True,
) -> Ends:
    """Maurer and Pontil's empirical Bernstein interval, for the draws cut off at their `tails`.

    The attack's few draws only point the way, so they get the range's term of `ahead` times as many.
    Unless they are the `last`, a range's term that outweighs the noise asks for more of them.
    """
    best, variance, carriers, equal, least, most = _moments(batches, draws)
    low, high, (down, up), enclosed, rarest = tails or Tails(least, most, (0, 0), False)  # type: ignore[arg-type]
    if rarest * draws * ahead < MET:
        low, high = np.full_like(low, -np.inf), np.full_like(high, np.inf)
    depth, width = np.log(4 * best.size / miss), np.fmax(high, most) - np.fmin(low, least)
    noise = np.sqrt(2 * variance * depth / draws) + 1e-12 * np.abs(best)
    unseen = 7 * width * depth / (3 * (draws * ahead - 1))
    # A draw with only one tail, such as a likelihood ratio, still has its other end.
    lower = np.fmax(best - noise - unseen, np.fmin(low, least)) - down
    upper = np.fmin(best + noise + unseen, np.fmax(high, most)) + up
    visible = np.maximum(noise / ahead**0.5, SLIGHT * np.abs(best))
    blurred = ~(MISSED * width / (draws * ahead) + down + up <= visible)
    # An event with few hits is as little resolved, though it shows in the noise.
    blurred |= ((carriers < FEW_CARRIERS) | (not last)) & (
        unseen > np.maximum(visible, 5 * SLIGHT * np.abs(best))
    )
    caveat = blurred * np.where(least == most, Caveat.UNVARIED, Caveat.UNSEEN)
    if not enclosed:  # then the draws' own tails must look light, too
        sparse = np.where(equal > 0.5, Caveat.RARE, Caveat.HEAVY)
        caveat = np.where((carriers >= FEW_CARRIERS) | (blurred & (equal > 0.5)), caveat, sparse)
        caveat = np.where(width <= 1e-13 * np.abs(best), Caveat.CONSTANT, caveat)
        unknown = np.isin(caveat, (Caveat.CONSTANT, Caveat.RARE, Caveat.HEAVY))
        lower, upper = np.where(unknown, -np.inf, lower), np.where(unknown, np.inf, upper)
    return np.minimum(lower, best), best, np.maximum(upper, best), caveat
