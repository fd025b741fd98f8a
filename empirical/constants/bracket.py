"""The result of measuring a worst-case constant."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from priorcheck.empirical.runtime.digits import down, up


@dataclass(frozen=True, eq=False, repr=False)
class Bracket:
    """lower ≤ constant ≤ upper.

    For a supremum, `lower` is the value at `witness` and `upper` is proved by `method`; for an
    `infimum` they swap. The proved end already includes `margin`, its allowance for rounding.
    Only a bracket that priorcheck computed is `certified`, and only such a one proves a claim.

    >>> print(pc.Bracket(0.12345, 0.6789))
    [0.1234, 0.6789]
    """

    lower: float
    upper: float
    witness: Mapping[str, Any] = field(default_factory=dict)
    method: str = ""
    margin: float = 0.0
    infimum: bool = False
    certified: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        if self.lower > self.upper:
            raise ValueError(f"the lower bound {self.lower!r} exceeds the upper {self.upper!r}")

    @property
    def exact(self) -> bool:
        """Whether the ends meet: to 1e-8 of their size, plus rounding of at most 1e-8."""
        width = self.upper - self.lower
        return bool(width <= 1e-8 * abs(self.lower) + min(4 * self.margin, 1e-8) < math.inf)

    @property
    def attained(self) -> float:
        """The value at the witness."""
        return self.upper if self.infimum else self.lower

    def __str__(self) -> str:
        digits = 8 if self.exact else 4
        return f"[{down(self.lower, digits)}, {up(self.upper, digits)}]"

    def __repr__(self) -> str:
        return f"Bracket({self}, {'exact' if self.exact else 'open'}: {self.method})"


Computed = TypeVar("Computed", bound=Bracket)


def certified(bracket: Computed) -> Computed:
    """For the code that proved it, and not public. A changed copy is not certified."""
    object.__setattr__(bracket, "certified", True)
    return bracket
