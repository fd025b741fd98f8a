"""The inequalities that a claim returns, and the hypotheses that it assumes."""

import math
import sys
from contextvars import ContextVar
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Rational, Real
from typing import Any, Literal, NoReturn

import numpy as np
from flint import arb

from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.digits import interval
from priorcheck.theory.arguments import within

# Brackets can leave a comparison undecided: "open" if the values at their witnesses satisfy it,
# "doubtful" if those break it.
Status = Literal["holds", "open", "doubtful", "nan", "fails"]
SEVERITY: tuple[Status, ...] = ("holds", "open", "doubtful", "nan", "fails")

RTOL, ATOL = 1e-9, 1e-12


@dataclass(frozen=True)
class Side:
    """A value in [low, high], of which `best` is the best known. `proved` if no float decides it."""

    low: float
    high: float
    best: float
    proved: bool

    def __str__(self) -> str:
        narrow = self.high - self.low <= 1e-7 * abs(self.best)
        return f"{self.best:.6g}" if narrow else interval(self.low, self.high)


@dataclass(frozen=True)
class Comparison:
    """`measured` against `limit`. `excess` is how far their best values are past the relation."""

    measured: Side
    relation: Literal["≤", "≥", "≈"]
    limit: Side
    status: Status
    excess: float
    strictly: bool  # it surely holds, with no tolerance
    excluded: bool  # it surely does not, with no tolerance
    label: str

    @property
    def proved(self) -> bool:
        """A float limit is taken as given; a measured float may be off by any amount."""
        return self.strictly and self.measured.proved

    @property
    def relative_excess(self) -> float:
        scale = max(abs(self.measured.best), abs(self.limit.best)) + ATOL / RTOL
        return self.excess / scale if math.isfinite(scale) else -1.0

    @property
    def severity(self) -> tuple[int, float]:
        return SEVERITY.index(self.status), 0 if self.status == "nan" else self.relative_excess

    def record(self) -> dict[str, float]:
        """The measured side with its two ends, the limit, and the room between them."""
        measured = {
            "measured": self.measured.best,
            "lower": self.measured.low,
            "upper": self.measured.high,
        }
        return {**measured, "limit": self.limit.best, "slack": 0 - self.excess}

    def __str__(self) -> str:
        broken = {"≤": ">", "≥": "<", "≈": "≠"}[self.relation]
        text = f"{self.measured} {broken if self.status == 'fails' else self.relation} {self.limit}"
        if self.status == "holds" and self.excluded and self.relation != "≈":
            text += " only to within the tolerance"
        return f"{self.label} = {text}" if self.label else text

    def __bool__(self) -> NoReturn:
        raise TypeError("a comparison may be undecided: return it, or a list of them, or assume it")


def _clamped(value: Any) -> float:
    return float(min(max(value, -sys.float_info.max), sys.float_info.max))


def _side(value: Any) -> Side:
    if isinstance(value, Bracket):
        # The witness's value is rounded too.
        low, high = (0.0, value.margin) if value.infimum else (value.margin, 0.0)
        return Side(value.lower - low, value.upper + high, value.attained, True)
    if isinstance(value, arb):
        low, high = float(value.lower()), float(value.upper())
        return Side(
            math.nextafter(low, -math.inf), math.nextafter(high, math.inf), float(value), True
        )
    if not isinstance(value, Real):
        raise ValueError(f"can only compare real numbers and brackets, got {type(value).__name__}")
    if isinstance(value, Rational):
        return Side(_clamped(value), _clamped(value), _clamped(value), True)
    return Side(float(value), float(value), float(value), False)


def _ordered(small: Any, large: Any, rtol: float, atol: float, label: str) -> Comparison:
    left, right = _side(small), _side(large)
    if isinstance(small, Rational) and isinstance(large, Rational):
        excess = Fraction(int(small.numerator), int(small.denominator))
        excess -= Fraction(int(large.numerator), int(large.denominator))
        holds = excess <= 0
        outcome: Status = "holds" if holds else "fails"
        return Comparison(left, "≤", right, outcome, _clamped(excess), holds, not holds, label)

    def beyond(first: float, second: float) -> bool:
        sizes = [abs(value) for value in (first, second) if math.isfinite(value)]
        return first - second > rtol * max(sizes, default=0) + atol

    status: Status
    # An infinity on the losing side may be an overflow, so it decides nothing.
    if not (
        left.best < math.inf
        and right.best > -math.inf
        and left.low <= left.high
        and right.low <= right.high
    ):
        status = "nan"
    elif beyond(left.low, right.high):
        status = "fails"
    elif not beyond(left.high, right.low):
        status = "holds"
    else:
        status = "doubtful" if beyond(left.best, right.best) else "open"
    strictly, excluded = left.high <= right.low, left.low > right.high
    return Comparison(left, "≤", right, status, left.best - right.best, strictly, excluded, label)


def _joint(parts: list[Comparison]) -> Comparison:
    """All of them at once, shown by the worst."""
    return replace(
        max(parts, key=lambda part: part.severity),
        strictly=all(part.strictly for part in parts),
        excluded=any(part.excluded for part in parts),
    )


def _worst(small: Any, large: Any, rtol: float, atol: float, label: str) -> Comparison:
    pairs = np.broadcast(np.asarray(small, dtype=object), np.asarray(large, dtype=object))
    if not pairs.size:
        raise ValueError("cannot compare empty arrays")
    rtol, atol = within("rtol", rtol), within("atol", atol)
    return _joint([_ordered(a, b, rtol, atol, label) for a, b in pairs])


def at_most(
    measured: Any, limit: Any, label: str = "", *, rtol: float = RTOL, atol: float = ATOL
) -> Comparison:
    """measured ≤ limit, for numbers, brackets, Arb balls or arrays of them.

    It fails only by more than `rtol` of the larger side plus `atol`. Two integers or fractions
    are compared exactly.
    """
    return _worst(measured, limit, rtol, atol, label)


def at_least(
    measured: Any, limit: Any, label: str = "", *, rtol: float = RTOL, atol: float = ATOL
) -> Comparison:
    """measured ≥ limit; see `at_most`."""
    mirror = _worst(limit, measured, rtol, atol, label)
    return replace(mirror, measured=mirror.limit, relation="≥", limit=mirror.measured)


def close_to(
    measured: Any, limit: Any, label: str = "", *, rtol: float = RTOL, atol: float = ATOL
) -> Comparison:
    """measured = limit, up to the tolerance; see `at_most`."""
    both = [
        compare(measured, limit, label, rtol=rtol, atol=atol) for compare in (at_most, at_least)
    ]
    return replace(_joint(both), relation="≈")


class Unmet(Exception):
    """The instance does not meet the claim's hypotheses."""


class Vacuous(Exception):
    """No instance can. Carries the comparison that shows it."""


premises: ContextVar[list[Status]] = ContextVar("premises")


def assume(condition: Comparison | bool) -> None:
    """State a hypothesis. An instance that misses it is counted and set aside.

    A counterexample must surely meet it, so an inequality gets no tolerance, and an equality
    that holds only to within the tolerance is undecided.
    """
    status: Status = "holds"
    if isinstance(condition, Comparison):
        missed = condition.status == "fails" if condition.relation == "≈" else condition.excluded
        if condition.status == "nan":
            status = "nan"
        elif not condition.strictly:
            status = "fails" if missed else "open"
    elif not isinstance(condition, bool | np.bool_):
        raise ValueError(
            f"can only assume a comparison or a boolean, got {type(condition).__name__}"
        )
    elif not condition:
        status = "fails"
    premises.get([]).append(status)
    if status not in ("holds", "open"):
        raise Unmet


def vacuous_unless(condition: Comparison) -> None:
    """In a claim without arguments: what any instance of its hypotheses would need."""
    if condition.status == "fails":
        raise Vacuous(condition)
