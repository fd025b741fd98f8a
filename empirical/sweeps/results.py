"""The answer that a sweep ends in: exponents, quantile bands and a phase diagram."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from priorcheck.empirical.exhibits import Chart, Exhibit, Row, Series, Shading
from priorcheck.empirical.sweeps.experiments import Experiment, Threshold
from priorcheck.empirical.sweeps.grids import Cell, Value, varying
from priorcheck.empirical.sweeps.laws import Exponent, fit_exponents, half_way
from priorcheck.empirical.sweeps.store import Outcome, value_names
from priorcheck.theory.arguments import Array

MOST_LINES = 4  # in one chart

Axes = Mapping[str, list[Value]]
Samples = dict[tuple[Value, ...], Array]


@dataclass(frozen=True, eq=False, repr=False)
class Sweep:
    """The trials of the grid that was asked for; `computed` of them were new.

    `sweep["lower"]` is a column, in the order of `outcomes`.
    """

    name: str
    axes: Axes
    outcomes: Sequence[Outcome]
    computed: int
    seed: int
    exponents: Sequence[Exponent]
    exhibit: Exhibit
    notes: Sequence[str]

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.error]

    def __getitem__(self, column: str) -> np.ndarray:
        if column in self.axes:
            index = list(self.axes).index(column)
            return np.array([outcome.point[index] for outcome in self.outcomes])
        if column in ("trial", "seed", "error"):
            return np.array([getattr(outcome, column) for outcome in self.outcomes])
        if not any(column in outcome.values for outcome in self.outcomes):
            raise KeyError(column)
        return np.array([outcome.values.get(column, np.nan) for outcome in self.outcomes])

    def __repr__(self) -> str:
        laws = "".join(f"; {e.value} ∝ {e.parameter}^{e.estimate:.2f}" for e in self.exponents)
        return f"Sweep({self.name}: {len(self.outcomes)} trials, {len(self.failures)} failed{laws})"


def _samples(outcomes: Sequence[Outcome], value: str) -> Samples:
    found = defaultdict(list)
    for outcome in outcomes:
        if value in outcome.values:
            found[outcome.point].append(outcome.values[value])
    return {point: np.array(sample) for point, sample in found.items()}


def _lines(axes: Axes, samples: Samples, along: str) -> list[tuple[Cell, list[Any], list[Array]]]:
    """For each setting of the other parameters: that setting, the sizes, and their samples."""
    lines: dict[tuple[Any, ...], tuple[Cell, list[Any], list[Array]]] = {}
    for point, sample in samples.items():
        cell = dict(zip(axes, point, strict=True))
        size = cell.pop(along)
        _, sizes, found = lines.setdefault(tuple(cell.values()), (cell, [], []))
        sizes.append(size)
        found.append(sample)
    return list(lines.values())


def _label(axes: Axes, cell: Cell) -> str:
    return ", ".join(f"{name} = {value}" for name, value in cell.items() if len(axes[name]) > 1)


def _bands(axes: Axes, samples: Samples, value: str, along: str, slope: float | None) -> Chart:
    lines = _lines(axes, samples, along)
    lines = [
        lines[i] for i in np.unique(np.linspace(0, len(lines) - 1, MOST_LINES).round().astype(int))
    ]
    series = []
    for cell, sizes, found in lines:
        low, middle, high = np.transpose([np.quantile(sample, [0.1, 0.5, 0.9]) for sample in found])
        series.append(Series(_label(axes, cell) or "median", sizes, middle, "band", (low, high)))
    if slope is not None:
        x = np.array(series[0].x, dtype=float)
        series.append(
            Series(f"slope {slope:g}", x, series[0].y[-1] * (x / x[-1]) ** slope, "limit")
        )
    positive = all((sample > 0).all() for sample in samples.values())
    return Chart(along, f"{value}: median, 10% to 90%", series, "xy" if positive else "x")


def _phase_diagrams(axes: Axes, samples: Samples, threshold: Threshold) -> list[Chart]:
    """Success over the effort and one other size, with any further parameter at its first value."""
    effort, charts = threshold.effort, []
    lines = [
        (cell, sizes, np.array([*map(np.mean, found)]))
        for cell, sizes, found in _lines(axes, samples, effort)
    ]
    for across in (name for name in varying(axes) if name != effort):
        fixed = {name: axes[name][0] for name in axes if name not in (effort, across)}
        shown = [
            line for line in lines if fixed.items() <= line[0].items() and line[1] == axes[effort]
        ]
        if not shown:
            continue
        sizes = [cell[across] for cell, _, _ in shown]
        series = [
            Series("50% succeed", sizes, [half_way(efforts, rates) for _, efforts, rates in shown]),
            Series(
                threshold.label, sizes, [threshold.predict(cell) for cell, _, _ in shown], "limit"
            ),
        ]
        shading = Shading(
            "success rate", sizes, axes[effort], np.transpose([rates for _, _, rates in shown])
        )
        place = _label(axes, fixed)
        charts.append(
            Chart(
                f"{across} (at {place})" if place else across, effort, series, "xy", shading=shading
            )
        )
    if not charts:
        series = [
            Series(_label(axes, cell) or "measured", sizes, rates)
            for cell, sizes, rates in lines[:MOST_LINES]
        ]
        series.append(
            Series(threshold.label, [threshold.predict(lines[0][0])] * 2, [0, 1], "limit")
        )
        charts.append(Chart(effort, "success rate", series, "x"))
    return charts


def summarise(
    experiment: Experiment, axes: Axes, outcomes: list[Outcome], computed: int, seed: int
) -> Sweep:
    names, threshold = varying(axes), experiment.threshold
    exponents, charts, notes = [], [], []
    for value in value_names(outcomes):
        samples = _samples(outcomes, value)
        everything = np.concatenate(list(samples.values()))
        if threshold and value == threshold.success:
            charts += _phase_diagrams(axes, samples, threshold) if threshold.effort in names else []
            continue
        if not np.isfinite(everything).all():
            notes.append(f"No law is fitted to {value}: it is NaN or infinite in some trials.")
            continue
        if value.endswith("upper"):
            lower = np.concatenate(
                list(_samples(outcomes, value[:-5] + "lower").values()) or [np.zeros(0)]
            )
            if lower.shape == everything.shape and np.allclose(
                lower, everything, rtol=1e-6, atol=0
            ):
                notes.append(f"Every bracket is closed, so {value} follows the same law.")
                continue
        predicted = experiment.predicted.get(value, {})
        charts += [_bands(axes, samples, value, name, predicted.get(name)) for name in names]
        if min(map(len, samples.values())) < 2 or not (everything > 0).all():
            notes.append(
                f"No law is fitted to {value}: that takes positive values and two trials a cell."
            )
            continue
        logs = [np.log(sample) for sample in samples.values()]
        cells = [dict(zip(axes, point, strict=True)) for point in samples]
        means, errors = np.array([*map(np.mean, logs)]), np.array([*map(stats.sem, logs)])
        exponents += fit_exponents(
            value, names, cells, means, errors, min(map(len, logs)) - 1, predicted
        )
    if not names:
        notes.append("No law is fitted: no parameter has two or more positive values.")
    rows = [
        Row(
            f"exponent of {e.value} in {e.parameter}",
            "" if e.predicted is None else f"{e.predicted:+g}",
            str(e),
            "estimate",
        )
        for e in exponents
    ]
    return Sweep(
        experiment.name, axes, outcomes, computed, seed, exponents, Exhibit(rows, charts), notes
    )
