"""One side against another, where either is an estimate."""

from typing import Any

import numpy as np

from priorcheck.empirical.engine.estimates.estimate import Estimate, ends_of
from priorcheck.empirical.engine.estimates.intervals import Caveat
from priorcheck.empirical.engine.sides import ROUNDING, SEVERITY, Comparison, Noise, Side

HOLDS, OPEN, DOUBTFUL, NAN, FAILS = map(
    SEVERITY.index, ("holds", "open", "doubtful", "nan", "fails")
)


@np.errstate(all="ignore")
def compare_estimates(small: Any, large: Any, rtol: float, atol: float, label: str) -> Comparison:
    """small ≤ large in every entry, shown by the worst. It fails only if the intervals are apart."""
    ends = np.broadcast_arrays(*ends_of(small), *ends_of(large))
    low, best, high, one, bottom, limit, top, other = (end.ravel() for end in ends)
    if not best.size:
        raise ValueError("cannot compare empty arrays")
    excess, scale = best - limit, np.maximum(abs(best), abs(limit))
    allowed = np.where(np.isfinite(scale), max(rtol, ROUNDING) * scale + atol, 0)
    caveat, reach = np.maximum(one, other), (best - low) + (top - limit)
    constant = caveat == Caveat.CONSTANT
    rank = np.where(high - bottom <= allowed, HOLDS, OPEN)
    rank[constant & (excess > allowed) & (best != 0) & (limit != 0)] = DOUBTFUL
    rank[low - top > allowed] = FAILS
    rank[~(excess < np.inf) | np.isinf(best) & isinstance(small, Estimate)] = NAN
    # Entries that are constant and as claimed, such as the squares of signs, need no interval.
    agreed = constant & (abs(excess) <= allowed) & (rank == OPEN)
    caveat = np.where((rank == OPEN) & ~agreed, caveat, 0)
    surprise = np.nan_to_num((excess - allowed) / reach, nan=0.0)
    i = np.lexsort((surprise, ~agreed, rank))[-1]
    noise = Noise(
        min(side.draws for side in (small, large) if isinstance(side, Estimate)),
        float(surprise[i]),
        float(np.where(agreed, 0, np.maximum(reach, high - best + limit - bottom)).max()),
        float(scale.max()),
        Caveat(caveat.max()),
    )
    left, right = (
        Side(
            float(a[i]),
            float(c[i]),
            float(b[i]),
            "unproved" if isinstance(x, Estimate) else "float",
        )
        for x, a, b, c in ((small, low, best, high), (large, bottom, limit, top))
    )
    relative = float(np.nan_to_num(excess[i] / scale[i]))
    gap = float(np.nan_to_num(excess[i], nan=np.nan))
    strictly, excluded = bool((high <= bottom).all()), bool((low > top).any())
    status = SEVERITY[rank[i]]
    return Comparison(
        left, "≤", right, status, gap, relative, strictly, excluded, False, label, noise=noise
    )
