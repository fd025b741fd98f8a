"""A Hypothesis strategy as a tree of plain descriptions, which `internals.read` makes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from priorcheck.empirical.runtime import Array

EXACT = 2**53  # floats hold every integer up to here
FAR = 1e30  # how far the search follows an unbounded float: its tenth power does not overflow


class Rejected(ValueError):
    """The strategy gives no value for these choices."""


class End(NamedTuple):
    """An end of an interval of floats, as it was given: the very object, or None for no end."""

    given: Any
    open: bool = False


@dataclass(frozen=True)
class Numbers:
    """The integers, or the floats of some width, in [low, high]."""

    low: float
    high: float
    integer: bool = True
    bits: int = 64
    smallest: float = 0.0  # of the magnitudes other than 0
    nan: bool = False
    chance: float | None = None  # of a 1, for a coin that Hypothesis tosses
    ends: tuple[End, ...] = field(default=(), compare=False)  # of floats
    far: float = FAR

    @cached_property
    def origin(self) -> int:
        """The search holds all numbers as floats, so it counts huge integers from an end."""
        nearest = min(max(0, self.low), self.high)
        return int(nearest) if self.integer and abs(nearest) > EXACT // 2 else 0

    @cached_property
    def box(self) -> tuple[float, float]:
        """The finite interval that is searched."""
        low, high = self.low - self.origin, self.high - self.origin
        far = EXACT if self.integer else self.far
        largest = float(np.finfo(f"f{self.bits // 8}").max)
        limit = min(largest, 1e307)  # so that widths are finite
        if low <= -largest:
            low = -min(max(far, -2 * high), largest)
        if high >= largest:
            high = min(max(far, 2 * low), largest)
        return float(min(max(low, -limit), high)), float(max(min(high, limit), low))

    def fit(self, values: Array) -> Array:
        """The nearest members."""
        low, high = self.box
        if self.smallest > 5e-324 and low < self.smallest and high > -self.smallest:
            values = np.where(abs(values) < self.smallest, 0.0, values)
        values = np.fmin(np.fmax(values, low), high)
        if self.integer:
            return np.rint(values) + 0.0
        if self.bits < 64:
            values = values.astype(f"f{self.bits // 8}").astype(float)
        # Hypothesis tells −0 from 0.
        return values + 0.0 if math.copysign(1, high) > 0 else -abs(values)

    def exact(self, values: Array) -> Any:
        """Fitted values as the members that they stand for."""
        if not self.integer:
            return values
        low, high = self.box
        if not self.origin and max(-low, high) <= EXACT:
            return values.astype(np.int64)
        # Large floats are all even, so their last digits are made from their first.
        whole = [
            int(x) + (int(x) % 1021 if abs(x) > EXACT and low < x < high else 0)
            for x in values.flat
        ]
        members = [min(max(n + self.origin, self.low), self.high) for n in whole]
        return np.array(members, dtype=object).reshape(values.shape)

    def __contains__(self, value: Any) -> bool:
        if isinstance(value, bool) or not isinstance(value, int | float | np.integer | np.floating):
            return False
        value = value.item() if isinstance(value, np.generic) else value
        if self.integer:
            return isinstance(value, int) and self.low <= value <= self.high
        if value != value:
            return self.nan
        if not self.low <= value <= self.high or 0 < abs(value) < self.smallest:
            return False
        with np.errstate(over="ignore"):
            return self.bits == 64 or float(np.dtype(f"f{self.bits // 8}").type(value)) == value


@dataclass(frozen=True, eq=False)
class Listed:
    """One of the values given."""

    values: Sequence[Any]
    index: Numbers


@dataclass(frozen=True, eq=False)
class OneOf:
    branches: Sequence["Node"]
    index: Numbers


@dataclass(frozen=True, eq=False)
class Tuples:
    parts: Sequence["Node"]


@dataclass(frozen=True, eq=False)
class Lists:
    element: "Node"
    length: Numbers
    kind: type = list


@dataclass(frozen=True, eq=False)
class Opaque:
    """Only Hypothesis can draw it: a mapped, built or composite strategy, among others.

    A `function` makes its value. A map or `builds` draws the `arguments` and `options` for it; a
    `composite` passes them on as they are, after a function that draws.
    """

    strategy: Any
    function: Any = None
    arguments: tuple[Any, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)
    composite: bool = False
    given: tuple[tuple[End, End], ...] = ()  # the ends of the floats that a map draws


@dataclass(frozen=True, eq=False)
class Arrays:
    """`whole` draws the array if its entries are not simply independent draws of `element`."""

    element: "Node"
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    whole: Opaque | None


@dataclass(frozen=True, eq=False)
class Filtered:
    base: "Node"
    condition: Callable[[Any], Any]


@dataclass(frozen=True, eq=False)
class FlatMapped:
    base: "Node"
    expand: Callable[[Any], "Node"]


Node = Numbers | Listed | OneOf | Tuples | Lists | Opaque | Arrays | Filtered | FlatMapped
