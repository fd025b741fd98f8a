"""One side against another: in floats while searching, and in real numbers for a verdict."""

import math
import re
import sys
from dataclasses import dataclass
from numbers import Integral, Rational, Real
from typing import Any, Literal, NoReturn

import numpy as np
from flint import arb, fmpq, fmpz

from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.engine.estimates.intervals import Caveat
from priorcheck.empirical.engine.reals import numbers
from priorcheck.empirical.engine.reals.foreign import original
from priorcheck.empirical.engine.reals.state import current
from priorcheck.empirical.runtime.digits import interval
from priorcheck.theory.precision import ARB_LOCK

# Balls around equal numbers leave a comparison "tied". A wide bracket leaves it "open" if the
# value at its witness satisfies it, and "doubtful" if that breaks it.
Status = Literal["holds", "tied", "open", "doubtful", "nan", "fails"]
SEVERITY: tuple[Status, ...] = ("holds", "tied", "open", "doubtful", "nan", "fails")

# What a side is, as far as proofs go. Only the first three can take part in one.
Kind = Literal["certified", "integer", "exact", "float", "unproved"]

ROUNDING = 1e-9  # floats, or a bracket's witness and a limit, that are this near may be equal


@dataclass(frozen=True, slots=True)
class Side:
    """A value in [low, high], of which `best` is the best known, and `ball` a finer version."""

    low: float
    high: float
    best: float
    kind: Kind
    ball: Any = None

    @property
    def is_zero(self) -> bool:
        return self.best == 0 if self.ball is None else self.ball.contains(0)

    def text(self, digits: int = 6) -> str:
        if self.high - self.low > 1e-7 * abs(self.best) and self.kind in ("certified", "unproved"):
            return interval(self.low, self.high, 4 if digits == 6 else min(digits, 17))
        if self.ball is None or not self.ball.is_finite():
            return f"{self.best:.{min(digits, 17)}g}"
        if self.is_zero:
            return "0"
        if digits <= 15 and sys.float_info.min < abs(self.best) < sys.float_info.max:
            return f"{self.best:.{digits}g}"
        padded = self.ball.mid().str(digits, radius=False)
        return re.sub(r"\.?0*(?=e|$)", "", padded, count=1) if "." in padded else padded

    def __str__(self) -> str:
        return self.text()


@dataclass(frozen=True, slots=True)
class Noise:
    """What the draws behind a comparison leave uncertain."""

    draws: int
    surprise: float  # the excess over the error that a violation must pass
    error: float  # the largest that any entry's interval could hide
    scale: float  # of the largest entry
    caveat: Caveat  # of the entries that are undecided


@dataclass(frozen=True, slots=True)
class Comparison:
    """`measured` against `limit`. `excess` is how far their best values are past the relation.

    It is what `at_most`, `at_least` and `close_to` return, and a claim returns it in turn.

    >>> pc.at_most(3, 2).status, pc.at_most(3, 2).excess
    ('fails', 1.0)
    """

    measured: Side
    relation: Literal["≤", "≥", "≈"]
    limit: Side
    status: Status
    excess: float
    relative_excess: float  # over the larger side
    strictly: bool  # it surely holds, with no tolerance
    excluded: bool  # it surely does not, with no tolerance
    delicate: bool  # rounding or an overflow may have decided it
    label: str
    gap: Any = None  # the excess as a ball
    noise: Noise | None = None  # if a side is an estimate

    @property
    def trivial(self) -> bool:
        """Whether it says 0 ≤ 0."""
        return self.measured.is_zero and self.limit.is_zero

    @property
    def severity(self) -> tuple[int, bool, float, float]:
        if self.status == "nan":
            return SEVERITY.index("nan"), True, 0, 0
        rank = SEVERITY.index("holds" if self.status == "tied" else self.status)
        return rank, not self.trivial, self.relative_excess, self.excess

    @property
    def distance(self) -> str:
        """How far the sides are apart."""
        return Side(0, 0, self.excess, "float", self.gap).text(3).lstrip("-")

    def record(self) -> dict[str, float]:
        """The measured side with its two ends, the limit, and the room between them."""
        measured = {
            "measured": self.measured.best,
            "lower": self.measured.low,
            "upper": self.measured.high,
        }
        return {**measured, "limit": self.limit.best, "slack": 0 - self.excess}

    def __str__(self) -> str:
        broken, sides = self.status == "fails", (self.measured, self.limit)
        apart = (n for n in range(6, 31) if sides[0].text(n) != sides[1].text(n))
        digits = next(apart, 6) if broken or self.strictly else 6
        sign = {"≤": ">", "≥": "<", "≈": "≠"}[self.relation] if broken else self.relation
        measured, limit = (side.text(digits) for side in sides)
        text = f"{measured} {sign} {limit}"
        if broken and measured == limit:
            text += f" by {self.distance}"
        if self.status == "holds" and self.excluded and self.relation != "≈":
            text += " only to within the tolerance"
        return f"{self.label} = {text}" if self.label else text

    def __bool__(self) -> NoReturn:
        raise TypeError("a comparison may be undecided: return it, or a list of them, or assume it")


def _nearest(value: Any) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def _bracket(value: Bracket) -> Side:
    # The witness's value is rounded too.
    low, high = (0.0, value.margin) if value.infimum else (value.margin, 0.0)
    kind: Kind = "certified" if value.certified else "unproved"
    return Side(value.lower - low, value.upper + high, value.attained, kind)


def _around(ball: Any, kind: Kind) -> Side:
    low, high = (
        math.nextafter(float(end), to)
        for end, to in ((ball.lower(), -math.inf), (ball.upper(), math.inf))
    )
    return Side(*((float(ball),) * 2 if ball.is_exact() else (low, high)), float(ball), kind, ball)


def _in_floats(value: Any) -> Side:
    if isinstance(value, float):
        return Side(value := float(value), value, value, "float")
    if isinstance(value, Bracket):
        return _bracket(value)
    if isinstance(value, arb | fmpq | fmpz):
        with ARB_LOCK:
            return _around(arb(value), "exact")
    if not isinstance(value, Real | np.bool_):
        raise ValueError(f"can only compare real numbers and brackets, got {type(value).__name__}")
    kind: Kind = (
        "integer"
        if isinstance(value, Integral | np.bool_)
        else "exact"
        if isinstance(value, Rational)
        else "float"
    )
    return Side(near := _nearest(value), near, near, kind)


def compare_floats(small: Any, large: Any, rtol: float, atol: float, label: str) -> Comparison:
    """small ≤ large, as far as floats can tell."""
    left, right = _in_floats(small), _in_floats(large)
    excess, scale = left.best - right.best, max(abs(left.best), abs(right.best))
    finite = math.isfinite(excess)
    allowed = max(rtol, ROUNDING) * scale + atol if finite else 0.0
    strictly, excluded = left.high <= right.low, left.low > right.high
    status: Status
    if isinstance(small, Rational) and isinstance(large, Rational) and not (rtol or atol):
        strictly = int(small.numerator) * int(large.denominator) <= int(large.numerator) * int(
            small.denominator
        )
        status, excluded = "holds" if strictly else "fails", not strictly
    elif not excess < math.inf:  # an infinity on the losing side may be an overflow
        status = "nan"
    elif left.low - right.high > allowed:
        status = "fails"
    elif not left.high - right.low > allowed:
        status = "holds"
    else:
        status = "doubtful" if excess > allowed else "open"
    relative = (excess / scale if scale else 0.0) if finite else 1.0 if status == "fails" else -1.0
    delicate = not finite or excess - rtol * scale - atol >= -ROUNDING * scale
    excess = excess if finite or status == "nan" else relative * sys.float_info.max
    return Comparison(
        left, "≤", right, status, excess, relative, strictly, excluded, delicate, label
    )


def _in_reals(value: Any) -> tuple[Side, list[Any]]:
    """The side, and its low, best and high values."""
    if isinstance(value := original(value), Bracket):
        side = _bracket(value)
        return side, [numbers.from_float(x, "exact") for x in (side.low, side.best, side.high)]
    exact = numbers.value_of(value)
    if not isinstance(exact, fmpq | arb):
        raise ValueError(f"can only compare real numbers and brackets, got {type(value).__name__}")
    # A count that is only handed in could be anything, a simulation's for one.
    given = isinstance(value, int) and any(value is x for x in current().outside)
    return _around(numbers.ball(exact), "unproved" if given else "exact"), [exact] * 3


def compare_reals(small: Any, large: Any, rtol: float, atol: float, label: str) -> Comparison:
    """small ≤ large in the real numbers, inside an evaluation in ball arithmetic."""
    (left, (low, best, high)), (right, (bottom, limit, top)) = _in_reals(small), _in_reals(large)
    bracketed = left.ball is None or right.ball is None
    gap, scale = numbers.ball(best - limit), abs(numbers.ball(best)).max(abs(numbers.ball(limit)))
    finite, rtol = gap.is_finite(), max(rtol, ROUNDING * bracketed)
    allowed = numbers.from_float(atol) + (rtol * scale if rtol and finite else 0)
    status: Status
    if not finite:
        status = "holds" if gap < 0 else "nan"
    elif low - top > allowed:
        status = "fails"
    elif high - bottom <= allowed:
        status = "holds"
    else:
        status = "tied" if not bracketed else "doubtful" if gap > allowed else "open"
    excess, relative = float(gap), float(gap.mid() / scale.mid()) if finite and gap != 0 else 0.0
    if not math.isfinite(excess):
        excess = math.copysign(sys.float_info.max, excess)
    if status == "tied" and gap.contains(0):
        excess = 0.0
    strictly, excluded = finite and high <= bottom, finite and low > top
    relative = relative if finite else -1.0
    return Comparison(
        left, "≤", right, status, excess, relative, strictly, excluded, False, label, gap
    )
