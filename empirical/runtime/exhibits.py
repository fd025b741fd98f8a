"""What a result hands to a report: numbers and the data of a chart, never a figure."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Kind = Literal["exact", "certified bound", "bracket", "witness", "estimate"]


@dataclass(frozen=True)
class Row:
    """A printed constant beside the measured one. `kind` says what the measured one is.

    A `sharp` row gives the best constant that could be printed, and is shown at a report's head.
    """

    quantity: str
    printed: str
    measured: str
    kind: Kind
    sharp: bool = False


@dataclass(frozen=True)
class Series:
    """A "limit" is a dashed line for what is claimed; a "band" is a line inside its `spread`."""

    label: str
    x: Any
    y: Any
    style: Literal["line", "points", "limit", "band"] = "line"
    spread: Any = None  # the lower and the upper edge


@dataclass(frozen=True)
class Shading:
    """Rates between 0 and 1 behind a chart, a row for each y. The x stand for the `ticks`."""

    label: str
    x: Any
    y: Any
    rates: Any
    ticks: Any = None


@dataclass(frozen=True)
class Chart:
    xlabel: str
    ylabel: str
    series: Sequence[Series]
    log: Literal["", "x", "y", "xy"] = ""
    from_zero: bool = False  # for a ratio whose flatness is the point
    shading: Shading | None = None


@dataclass(frozen=True)
class Exhibit:
    rows: Sequence[Row] = field(default_factory=tuple)
    charts: Sequence[Chart] = field(default_factory=tuple)
