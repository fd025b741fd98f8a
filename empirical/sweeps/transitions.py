"""Where recovery starts to succeed: the 50% curve, and the phase diagram behind it."""

from dataclasses import dataclass

import numpy as np

from priorcheck.empirical.runtime.exhibits import Chart, Series, Shading
from priorcheck.empirical.sweeps.experiments import Threshold
from priorcheck.empirical.sweeps.grids import Cell, varying
from priorcheck.empirical.sweeps.laws import half_way
from priorcheck.empirical.sweeps.samples import MOST_LINES, Axes, Samples, label, lines_along


@dataclass(frozen=True)
class Transition:
    """Success `rates` along the `efforts`, with the other parameters as in `cell`.

    Half of the trials succeed at about `estimate`, which is NaN if that is off the grid.
    """

    cell: Cell
    efforts: list[float]
    rates: list[float]
    estimate: float
    predicted: float

    def __str__(self) -> str:
        if not np.isnan(self.estimate):
            return f"{self.estimate:.3g}"
        return (
            f"under {self.efforts[0]}" if np.mean(self.rates) >= 0.5 else f"over {self.efforts[-1]}"
        )


def find_transitions(axes: Axes, samples: Samples, threshold: Threshold) -> list[Transition]:
    found = []
    for cell, efforts, successes in lines_along(axes, samples, threshold.effort):
        rates = [float(np.mean(sample)) for sample in successes]
        estimate = half_way(efforts, np.array(rates))
        found.append(Transition(cell, efforts, rates, estimate, threshold.predict(cell)))
    return found


def phase_diagrams(axes: Axes, transitions: list[Transition], threshold: Threshold) -> list[Chart]:
    """Success over the effort and one other size, with any further parameter at its first value."""
    effort, charts = threshold.effort, []
    for across in (name for name in varying(axes) if name != effort):
        fixed = {name: axes[name][0] for name in axes if name not in (effort, across)}
        shown = [
            t for t in transitions if fixed.items() <= t.cell.items() and t.efforts == axes[effort]
        ]
        if len(shown) < 2:
            continue
        sizes, place = [t.cell[across] for t in shown], label(axes, fixed)
        series = [
            Series("50% succeed", sizes, [t.estimate for t in shown]),
            Series(threshold.label, sizes, [t.predicted for t in shown], "limit"),
        ]
        rates = np.transpose([t.rates for t in shown])
        shading = Shading("success rate", sizes, axes[effort], rates)
        xlabel = f"{across} (at {place})" if place else across
        charts.append(Chart(xlabel, effort, series, "xy", shading=shading))
    if charts:
        return charts
    series = [
        Series(label(axes, t.cell) or "measured", t.efforts, t.rates)
        for t in transitions[:MOST_LINES]
    ]
    series.append(Series(threshold.label, [transitions[0].predicted] * 2, [0, 1], "limit"))
    return [Chart(effort, "success rate", series, "x")]
