"""Confidence intervals for a mean, from draws that arrive in batches."""

import enum
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import special

from priorcheck.empirical.runtime import Array

FEW_HITS = 10
FEW_CARRIERS = 50  # draws that carry the variance: their number over their kurtosis

Ends = tuple[Array, Array, Array, Any]  # low, best, high, and a `Caveat` for each entry


class Caveat(enum.IntEnum):
    """Why draws may fail to resolve a mean. A sum has the worst caveat of its terms."""

    NONE = 0
    CONSTANT = 1
    RARE = 2
    HEAVY = 3

    @property
    def words(self) -> str:
        rare = "an event is too rare to resolve"
        return ("", "all draws are equal", rare, "the tail is too heavy for an interval")[self]


def of_events(batches: Iterable[Any], draws: int, miss: float) -> Ends:
    """Clopper and Pearson's exact interval. It misses any entry with a chance of `miss`."""
    hits = np.asarray(sum(batch.sum(axis=0) for batch in batches))
    tail, others = miss / 2 / hits.size, draws - hits
    low = np.where(hits, special.betaincinv(np.maximum(hits, 1), others + 1, tail), 0.0)
    high = np.where(others, special.betainccinv(hits + 1, np.maximum(others, 1), tail), 1.0)
    return low, hits / draws, high, Caveat.RARE * (np.minimum(hits, others) < FEW_HITS)


def of_numbers(batches: Iterable[Any], draws: int, miss: float) -> Ends:
    """The normal interval, widened for skew. It is the whole line where it cannot be trusted."""
    sums: Any = None
    for batch in batches:
        if sums is None:  # powers are taken about a rough mean and scale, or they would cancel
            first, centre = batch[0].copy(), batch.mean(axis=0)
            unit = np.abs(batch - centre).max(axis=0)
            unit, sums = np.where(unit > 0, unit, 1.0), np.zeros((6, *batch.shape[1:]))
        x = (batch - centre) / unit
        square = x * x
        varied = np.abs(batch - first) > 1e-13 * np.abs(first)
        sums += [
            t.sum(axis=0) for t in (x, square, square * x, square * square, varied, batch == 0)
        ]
    m1, m2, m3, m4, varied, zeros = sums / draws
    variance = np.maximum(m2 - m1**2, 0)
    carriers = draws * variance**2 / (m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4)
    sparse = np.where(zeros > 0.5, Caveat.RARE, Caveat.HEAVY)
    caveat = np.where(varied == 0, Caveat.CONSTANT, np.where(carriers >= FEW_CARRIERS, 0, sparse))
    z = -special.ndtri(miss / 2 / m1.size)
    # Cornish and Fisher's term for Student's statistic, with skewness² ≤ kurtosis.
    z = z + (2 * z**2 + 1) / 6 / np.sqrt(carriers)
    best = centre + unit * m1
    error = np.where(caveat, np.inf, z * unit * np.sqrt(variance / draws) + 1e-12 * np.abs(best))
    return best - error, best, best + error, caveat
