"""How near a trial comes to breaking its claim. Larger is nearer, and positive is past it."""

import math
from typing import NamedTuple

from priorcheck.empirical.engine.trials import Trial

NOTHING = -math.inf
TIE = 1e-12
APART = 1500.0  # more than the logarithm of any float, or of any ratio of two


class Score(NamedTuple):
    """Two views of one comparison: the first is blind to scale, the second does not saturate."""

    ratio: float
    gap: float


def _score(excess: float, measured: float, limit: float, holds: bool) -> Score:
    small, large = sorted((abs(measured), abs(limit)))
    if not (0 < large < math.inf and math.isfinite(excess)):
        return Score(NOTHING, NOTHING)
    # No ratio beats that of an equality case, which would therefore draw every search to itself.
    if abs(excess) <= TIE * large or (holds and excess > 0):
        return Score(NOTHING, 0.0)
    if small and (measured > 0) == (limit > 0):
        near = abs(excess) < large / 2
        distance = -math.log1p(-abs(excess) / large) if near else math.log(large) - math.log(small)
    else:
        distance = 2 * APART + math.log(abs(excess))
    return Score(math.copysign(distance, excess), excess)


def scores(trial: Trial) -> list[Score]:
    """One for each comparison."""
    holds = trial.status == "holds"
    return [
        _score(each.excess, each.measured.best, each.limit.best, holds)
        for each in (() if trial.status == "nan" else trial.comparisons)
    ]


class Goal(NamedTuple):
    """What one local search raises: a view of one comparison, or of whichever is the worst."""

    view: int = 0
    comparison: int | None = None

    def __call__(self, found: list[Score]) -> float:
        if self.comparison is not None:
            found = found[self.comparison : self.comparison + 1]
        return max([score[self.view] for score in found], default=NOTHING)

    def scale_free(self, found: list[Score]) -> bool:
        """Whether it is a true ratio here: with a side of 0, that view falls back on the gap."""
        return self.view == 0 and abs(self(found)) < APART
