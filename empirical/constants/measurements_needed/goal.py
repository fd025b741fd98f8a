"""What the measurements must achieve."""

import math
from dataclasses import dataclass

from priorcheck.empirical.priors import Generator


@dataclass(frozen=True)
class Goal:
    """√(1 − α)·‖v‖ − slack ≤ ‖Av‖ ≤ √(1 + α)·‖v‖ + slack, for every difference v of two signals."""

    generator: Generator
    alpha: float
    probability: float
    radius: float | None
    slack: float

    @property
    def failure(self) -> float:
        return 1 - self.probability

    def gain(self, sign: float) -> float:
        """The least or the greatest ‖Av‖/‖v‖ allowed."""
        return math.sqrt(1 + sign * self.alpha)
