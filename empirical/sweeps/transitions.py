"""Where recovery starts to succeed: the 50% curve, and the phase diagram behind it."""

import math
from dataclasses import dataclass

import numpy as np

from priorcheck.empirical.runtime.digits import interval
from priorcheck.empirical.runtime.exhibits import Chart, Series, Shading
from priorcheck.empirical.sweeps.experiments import Threshold
from priorcheck.empirical.sweeps.grids import Cell, cells_of, numeric, varying
from priorcheck.empirical.sweeps.intervals import crossing
from priorcheck.empirical.sweeps.samples import Axes, Samples, label, lines_along


@dataclass(frozen=True, kw_only=True)
class Transition:
    """Success `rates` along the `efforts`, with the other parameters as in `cell`.

    Half of the trials succeed at about `estimate`, which is NaN if that is off the grid, and
    between `low` and `high` with 95% confidence.
    """

    cell: Cell
    efforts: list[float]
    rates: list[float]
    estimate: float
    low: float
    high: float
    predicted: float | None

    def __str__(self) -> str:
        under = np.mean(self.rates) >= 0.5
        beyond = f"under {self.efforts[0]}" if under else f"over {self.efforts[-1]}"
        best = beyond if math.isnan(self.estimate) else f"{self.estimate:.4g}"
        return f"{best} {interval(self.low, self.high, 7)}"


def find_transitions(axes: Axes, samples: Samples, threshold: Threshold) -> list[Transition]:
    return [
        Transition(
            cell=cell,
            efforts=efforts,
            rates=[float(np.mean(sample)) for sample in successes],
            predicted=threshold.predict(cell) if threshold.predict else None,
            **crossing(efforts, successes)._asdict(),
        )
        for cell, efforts, successes in lines_along(axes, samples, threshold.effort)
    ]


def _diagram(axes: Axes, shown: list[Transition], across: str, threshold: Threshold) -> Chart:
    effort, sizes = threshold.effort, [t.cell[across] for t in shown]
    logarithmic = across in varying(axes)  # otherwise evenly spaced, as noise of 0, 0.01 and 1
    x = sizes if logarithmic else range(len(sizes))
    fixed = {name: value for name, value in shown[0].cell.items() if name != across}
    name = ": ".join(filter(None, [label(axes, fixed), "50% succeed"]))
    points = [t.estimate for t in shown]  # a band of their intervals would tint the shading
    series = [Series(name, x, points, "band", (points, points))]
    if threshold.predict:
        series.append(Series(threshold.label, x, [t.predicted for t in shown], "limit"))
    rates = np.transpose([t.rates for t in shown])
    shading = Shading("success rate", x, axes[effort], rates, sizes)
    return Chart(across, effort, series, "xy" if logarithmic else "y", shading=shading)


def phase_diagrams(axes: Axes, transitions: list[Transition], threshold: Threshold) -> list[Chart]:
    """Success over the effort and one other number, for each method or other choice.

    Any further number is at its first value.
    """
    effort, numbers, charts = threshold.effort, numeric(axes), []
    for across in (name for name in numbers if name != effort):
        others = {
            name: values[:1] if name in numbers else values
            for name, values in axes.items()
            if name not in (effort, across)
        }
        for fixed in cells_of(others, 1):
            shown = [
                t
                for t in transitions
                if fixed.items() <= t.cell.items() and t.efforts == axes[effort]
            ]
            if len(shown) > 1:
                charts.append(_diagram(axes, shown, across, threshold))
    return charts
