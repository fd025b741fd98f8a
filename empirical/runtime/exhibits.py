"""What a result hands to a report: numbers and the data of a chart, never a figure."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Kind = Literal["exact", "certified bound", "bracket", "witness", "estimate"]


@dataclass(frozen=True)
class Row:
    """A printed constant beside the measured one.

    quantity: what the constant is.
    printed, measured: the paper's value and yours, as text.
    kind: what yours is: "exact", "certified bound", "bracket", "witness" or "estimate".
    sharp: whether it is the best constant that could be printed, to be shown at the report's head.

    >>> pc.exhibits.Row("the constant", "4", f"{np.pi:.4f}", "exact").measured
    '3.1416'
    """

    quantity: str
    printed: str
    measured: str
    kind: Kind
    sharp: bool = False


@dataclass(frozen=True)
class Series:
    """One curve of a chart.

    label: its name in the legend.
    x, y: its coordinates.
    style: "line", "points", "limit" for a dashed line at what is claimed, or "band".
    spread: for a band, its lower and its upper edge.

    >>> pc.exhibits.Series("claimed", [0, 1], [2, 2], "limit").style
    'limit'
    """

    label: str
    x: Any
    y: Any
    style: Literal["line", "points", "limit", "band"] = "line"
    spread: Any = None


@dataclass(frozen=True)
class Shading:
    """Rates between 0 and 1 behind a chart.

    label: their name on the colour bar.
    x, y: the grid.
    rates: a row for each y, and a column for each x.
    ticks: the values to print on the x axis, if they are not x.

    >>> pc.exhibits.Shading("success", [1, 2], [1], [[0.1, 0.9]]).label
    'success'
    """

    label: str
    x: Any
    y: Any
    rates: Any
    ticks: Any = None


@dataclass(frozen=True)
class Chart:
    """The data of one panel in a finding's figure.

    xlabel, ylabel: the names of the axes, which may hold $…$.
    series: its curves.
    log: which axes are logarithmic: "", "x", "y" or "xy".
    from_zero: start the y axis at 0, as for a ratio whose flatness is the point.
    shading: rates to draw behind the curves.

    >>> pc.exhibits.Chart("n", "error", [pc.exhibits.Series("mean", [1, 4], [2, 1])], "xy").log
    'xy'
    """

    xlabel: str
    ylabel: str
    series: Sequence[Series]
    log: Literal["", "x", "y", "xy"] = ""
    from_zero: bool = False
    shading: Shading | None = None


@dataclass(frozen=True)
class Exhibit:
    """What a finding shows besides its verdict: `rows` of a table, and `charts`.

    >>> pc.exhibits.Exhibit(charts=[pc.exhibits.Chart("n", "error", [])]).rows
    ()
    """

    rows: Sequence[Row] = field(default_factory=tuple)
    charts: Sequence[Chart] = field(default_factory=tuple)
