"""The answer that a sweep ends in: exponents, rates, quantile bands and a phase diagram."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import scipy

from priorcheck.empirical.runtime.exhibits import Chart, Exhibit, Row
from priorcheck.empirical.sweeps.bands import band_charts, rate_charts, with_limit
from priorcheck.empirical.sweeps.experiments import Experiment, Threshold
from priorcheck.empirical.sweeps.grids import Cell, numeric, varying
from priorcheck.empirical.sweeps.intervals import Interval, rate
from priorcheck.empirical.sweeps.laws import Exponent, fit_exponents
from priorcheck.empirical.sweeps.samples import Axes, Samples, groups_of, label, samples_of
from priorcheck.empirical.sweeps.store import Outcome, failure_column, value_names
from priorcheck.empirical.sweeps.transitions import Transition, find_transitions, phase_diagrams


@dataclass(frozen=True)
class Rate:
    """How often a boolean `value` is true in a `cell`, with an exact 95% confidence interval."""

    value: str
    cell: Cell
    estimate: float
    low: float
    high: float

    def __str__(self) -> str:
        return str(Interval(self.estimate, self.low, self.high))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sweep:
    """The trials of the grid that was asked for; `computed` of them were new.

    `sweep["lower"]` is a column, in the order of `outcomes`.
    """

    name: str
    axes: Axes
    outcomes: Sequence[Outcome]
    computed: int
    seed: int
    exponents: Sequence[Exponent] = ()
    rates: Sequence[Rate] = ()
    transitions: Sequence[Transition] = ()
    exhibit: Exhibit = field(default_factory=Exhibit)
    notes: Sequence[str] = ()

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.error]

    def __getitem__(self, column: str) -> np.ndarray:
        if column in self.axes:
            index = list(self.axes).index(column)
            return np.array([outcome.point[index] for outcome in self.outcomes])
        if column in (values := value_names(self.outcomes)):
            return np.array(
                [outcome.values.get(column, np.nan) for outcome in self.outcomes], float
            )
        name = {"trial": "trial", "seed": "seed", failure_column([*self.axes, *values]): "error"}
        return np.array([getattr(outcome, name[column]) for outcome in self.outcomes])

    def __repr__(self) -> str:
        laws = "".join(
            f"; {_at(self.axes, f'{e.value} ∝ {e.parameter}^{e.estimate:.2f}', e.cell)}"
            for e in self.exponents
        )
        return f"Sweep({self.name}: {len(self.outcomes)} trials, {len(self.failures)} failed{laws})"


def _at(axes: Axes, text: str, cell: Mapping[str, object]) -> str:
    return ", ".join(filter(None, [text, label(axes, cell)]))


def rates_of(axes: Axes, samples: Samples, value: str) -> list[Rate]:
    return [Rate(value, dict(zip(axes, p, strict=True)), *rate(x)) for p, x in samples.items()]


def _is_boolean(outcomes: Sequence[Outcome], value: str) -> bool:
    """Folders of formats 1 and 2 hold booleans as 0 and 1."""
    found = [outcome.values[value] for outcome in outcomes if value in outcome.values]
    return set(found) <= {0, 1} and (len(set(found)) == 2 or bool in map(type, found))


class _Answer:
    """It grows by one value of the trials at a time."""

    def __init__(self, trials: Sweep) -> None:
        self.axes, self.outcomes, self.notes = trials.axes, trials.outcomes, list(trials.notes)
        self.sizes = varying(self.axes)
        self.along = self.sizes or numeric(self.axes)
        self.exponents, self.rates, self.transitions = (
            list[Exponent](),
            list[Rate](),
            list[Transition](),
        )
        self.rows, self.charts = list[Row](), list[Chart]()

    def add_row(self, quantity: str, cell: Cell, predicted: str, found: object) -> None:
        self.rows.append(Row(_at(self.axes, quantity, cell), predicted, str(found), "estimate"))

    def add_rates(self, value: str, samples: Samples) -> None:
        for found in rates_of(self.axes, samples, value):
            self.rates.append(found)
            self.add_row(f"{value} rate", found.cell, "", found)
        self.charts += [
            x for name in self.along for x in rate_charts(self.axes, samples, name, value)
        ]

    def add_transitions(self, samples: Samples, threshold: Threshold) -> None:
        axes, effort = self.axes, threshold.effort
        self.rates += rates_of(axes, samples, threshold.success)
        self.transitions = find_transitions(axes, samples, threshold)
        for found in self.transitions:
            self.add_row(f"{effort} at 50% success", found.cell, f"{found.predicted:.3g}", found)
        self.charts[:0] = phase_diagrams(axes, self.transitions, threshold) or [
            with_limit(chart, threshold.label, [self.transitions[0].predicted] * 2, [0, 1])
            for chart in rate_charts(axes, samples, effort, "success")
        ]
        self.notes.append(
            f"The predicted {effort} is {threshold.label}, with its unnamed constant taken as 1."
        )

    def add_laws(self, value: str, samples: Samples, predicted: Mapping[str, float]) -> None:
        """One for each method or other choice, since nothing says that they share a law."""
        finite = Samples()
        for choice, part in groups_of(self.axes, samples, self.sizes):
            everything, subject = np.concatenate([*part.values()]), _at(self.axes, value, choice)
            if not np.isfinite(everything).all():
                self.notes.append(
                    f"No law is fitted to {subject}: it is NaN or infinite in some trials."
                )
                continue
            finite |= part
            if self.sizes and (min(map(len, part.values())) < 2 or everything.min() <= 0):
                self.notes.append(
                    f"No law is fitted to {subject}: that takes positive values and two trials a cell."
                )
            elif self.sizes:
                self._fit(value, choice, part, predicted)
        for name in self.along:
            for chart in band_charts(self.axes, finite, name, f"{value}: median, 10% to 90%"):
                if (slope := predicted.get(name)) is not None:
                    x, last = np.array(chart.series[0].x, dtype=float), chart.series[0].y[-1]
                    chart = with_limit(chart, f"slope {slope:g}", x, last * (x / x[-1]) ** slope)
                self.charts.append(chart)

    def _fit(self, value: str, choice: Cell, part: Samples, predicted: Mapping[str, float]) -> None:
        logs = [np.log(sample) for sample in part.values()]
        cells = [dict(zip(self.axes, point, strict=True)) for point in part]
        means, errors = np.array([*map(np.mean, logs)]), np.array([*map(scipy.stats.sem, logs)])
        for found in fit_exponents(
            value, self.sizes, cells, means, errors, min(map(len, logs)) - 1
        ):
            expected = predicted.get(found.parameter)
            self.exponents.append(replace(found, predicted=expected, cell=choice))
            printed = "" if expected is None else f"{expected:+g}"
            self.add_row(f"exponent of {value} in {found.parameter}", choice, printed, found)

    def is_closed(self, value: str) -> bool:
        """Whether it is the upper end of brackets that all have the same lower end."""
        if not value.endswith("upper"):
            return False
        names = value.removesuffix("upper") + "lower", value
        lower, upper = (
            [o.values.get(x, np.nan) for o in self.outcomes if not o.error] for x in names
        )
        return np.allclose(lower, upper, rtol=1e-6, atol=0)


def summarise(experiment: Experiment, trials: Sweep) -> Sweep:
    answer, threshold = _Answer(trials), experiment.threshold
    for value in value_names(trials.outcomes):
        samples = samples_of(trials.outcomes, value)
        if threshold and value == threshold.success:
            if threshold.effort in answer.sizes:
                answer.add_transitions(samples, threshold)
            else:
                answer.add_rates(value, samples)
                answer.notes.append(f"A phase diagram takes several values of {threshold.effort}.")
        elif threshold and value not in experiment.predicted:
            continue  # an error that drops to zero at the transition follows no power law
        elif _is_boolean(trials.outcomes, value):
            answer.add_rates(value, samples)
        elif answer.is_closed(value):
            answer.notes.append(f"Every bracket is closed, so {value} follows the same law.")
        else:
            answer.add_laws(value, samples, experiment.predicted.get(value, {}))
    if not answer.sizes:
        answer.notes.append("No law is fitted: no parameter has two or more positive values.")
    if trials.failures:
        answer.notes.append(f"The {len(trials.failures):,} trials that raised are left out.")
    return replace(
        trials,
        exponents=answer.exponents,
        rates=answer.rates,
        transitions=answer.transitions,
        exhibit=Exhibit(answer.rows, answer.charts),
        notes=answer.notes,
    )
