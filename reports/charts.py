"""Drawing a chart from its data."""

from collections.abc import Sequence
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from priorcheck.empirical.exhibits import Chart
from priorcheck.reports.style import COLOURS, INK, styled
from priorcheck.reports.typeset import safe_label


def draw(chart: Chart, ax: Axes) -> None:
    colours, markers = cycle(COLOURS), cycle("oDs^v")
    for series in chart.series:
        label, few = safe_label(series.label), len(series.x) <= 30
        if series.style == "limit":
            ax.plot(series.x, series.y, "--", color=INK, linewidth=1, label=label)
        elif series.style == "band":
            ax.fill_between(
                series.x, series.y, series.top, color=next(colours), alpha=0.25, lw=0, label=label
            )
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
        if axis.get_scale() == "log" and high > 8 * low:
            axis.set_minor_formatter(NullFormatter())
    ax.legend()


def figure(charts: Sequence[Chart]) -> Figure:
    """The charts two abreast, each about a column wide."""
    columns, rows = min(len(charts), 2), (len(charts) + 1) // 2
    with styled():
        result = Figure(figsize=(4.2 * columns, 2.9 * rows), layout="constrained")
        for number, chart in enumerate(charts, 1):
            draw(chart, result.add_subplot(rows, columns, number))
    return result
