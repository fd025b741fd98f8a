"""Charts of a value along one parameter, with a line for each method or other choice."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.exhibits import Chart, Series
from priorcheck.empirical.sweeps.grids import varying
from priorcheck.empirical.sweeps.intervals import rate
from priorcheck.empirical.sweeps.samples import Axes, Samples, groups_of, label, lines_along

MOST_LINES = 6  # in one chart, which has as many colours
MOST_SIZES = 4  # lines for one choice, at different values of the other sizes

Band = Callable[[Array], Any]  # from a sample to its line's value, and the band's two edges


def quantiles(sample: Array) -> Array:
    return np.quantile(sample, [0.5, 0.1, 0.9])


def band_charts(
    axes: Axes, samples: Samples, along: str, ylabel: str, band: Band = quantiles
) -> list[Chart]:
    """No choice is left out, but of many sizes a few are drawn."""
    groups, series = groups_of(axes, samples, [along, *varying(axes)]), []
    for _, part in groups:
        lines = lines_along(axes, part, along)
        count = np.clip(MOST_LINES // len(groups), 1, MOST_SIZES)
        for i in np.unique(np.linspace(0, len(lines) - 1, count).round().astype(int)):
            cell, sizes, found = lines[i]
            middle, *edges = np.transpose([band(sample) for sample in found])
            series.append(Series(label(axes, cell) or "measured", sizes, middle, "band", edges))
    positive = band is quantiles and all((sample > 0).all() for sample in samples.values())
    log: Any = "x" * (along in varying(axes)) + "y" * positive
    firsts = range(0, len(series), MOST_LINES)
    return [Chart(along, ylabel, series[first : first + MOST_LINES], log) for first in firsts]


def with_limit(chart: Chart, name: str, x: object, y: object) -> Chart:
    return replace(chart, series=[*chart.series, Series(name, x, y, "limit")])


def rate_charts(axes: Axes, samples: Samples, along: str, value: str) -> list[Chart]:
    charts = band_charts(axes, samples, along, f"{value} rate, with its 95% interval", rate)
    return [replace(chart, from_zero=True) for chart in charts]
