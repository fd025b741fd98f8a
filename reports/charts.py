"""Drawing a chart from its data."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from priorcheck.empirical.runtime.exhibits import Chart
from priorcheck.reports.style import COLOURS, INK, styled
from priorcheck.reports.typeset import safe_label

_RATES = LinearSegmentedColormap.from_list("rates", ["white", COLOURS[5]])  # light enough for lines


def _edges(centres: Sequence[float], logarithmic: bool) -> np.ndarray:
    points = np.log(centres) if logarithmic else np.asarray(centres, dtype=float)
    padded = np.pad(points, 1, "reflect", reflect_type="odd")
    edges = (padded[1:] + padded[:-1]) / 2
    return np.exp(edges) if logarithmic else edges


def draw(chart: Chart, ax: Axes) -> None:
    colours, markers = cycle(COLOURS[bool(chart.shading) :]), cycle("oDs^v")
    hollow = cycle("ox^+s1")
    if shading := chart.shading:
        x, y = _edges(shading.x, "x" in chart.log), _edges(shading.y, "y" in chart.log)
        mesh = ax.pcolormesh(x, y, shading.rates, cmap=_RATES, vmin=0, vmax=1)
        ax.figure.colorbar(mesh, ax=ax, label=shading.label)
    for series in chart.series:
        label, few = safe_label(series.label), len(series.x) <= 30
        if series.style == "limit":
            ax.plot(series.x, series.y, "--", color=INK, linewidth=1, label=label)
        elif series.style == "band":
            colour = next(colours)
            ax.fill_between(series.x, *series.spread, color=colour, alpha=0.2, linewidth=0)
            (line,) = ax.plot(series.x, series.y, ".-", color=colour, linewidth=1.5, label=label)
            line.set(clip_on=not chart.from_zero, zorder=3)  # a rate of 0 lies on the axis
            if sum(other.style == "band" for other in chart.series) > 1:  # lines may coincide
                line.set(marker=next(hollow), markerfacecolor="none")
        elif series.style == "points":
            size, alpha = (4.5, 1.0) if few else (2.5, 0.45)
            ax.plot(
                series.x,
                series.y,
                next(markers),
                color=next(colours),
                ms=size,
                mew=0,
                alpha=alpha,
                label=label,
                zorder=3,
            )
        else:
            ax.plot(series.x, series.y, color=next(colours), linewidth=1.5, label=label)
    ax.set(xlabel=safe_label(chart.xlabel), ylabel=safe_label(chart.ylabel))
    ax.set(**{f"{name}scale": "log" for name in chart.log})
    for axis in (ax.xaxis, ax.yaxis):
        low, high = axis.get_view_interval()
        if axis.get_scale() == "log" and high < 300 * low and 1e-3 < low < 1e4:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high > 4 * low else "all"))
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter(NullFormatter())
    if shading:
        for axis, centres, values in (
            (ax.xaxis, shading.x, shading.x if shading.ticks is None else shading.ticks),
            (ax.yaxis, shading.y, shading.y),
        ):
            if len(centres) <= 10 or list(values) != list(centres):
                every = -(-len(centres) // 10)
                axis.set_ticks(centres[::every], [f"{value:g}" for value in values[::every]])
                axis.set_ticks([], minor=True)
    if chart.from_zero:
        ax.set_ylim(0, 1.05 * ax.get_ylim()[1])
    # Above the axes it can hide no data.
    fits = sum(len(series.label) + 7 for series in chart.series) < 64
    columns = len(chart.series) if fits else 2
    ax.legend(
        loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, columnspacing=1, borderaxespad=0.2
    )


def figure(charts: Sequence[Chart]) -> Figure:
    """The charts two abreast, each about a column wide."""
    columns, rows = min(len(charts), 2), (len(charts) + 1) // 2
    with styled():
        result = Figure(figsize=(4.4 * columns, 3.1 * rows), layout="constrained")
        for number, chart in enumerate(charts, 1):
            draw(chart, result.add_subplot(rows, columns, number))
    return result
