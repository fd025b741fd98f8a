"""The answer that a comparison of methods ends in. Every number in it is an estimate."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from priorcheck.empirical.runtime.exhibits import Chart, Exhibit
from priorcheck.empirical.sweeps.bands import band_charts, rate_charts, with_limit
from priorcheck.empirical.sweeps.experiments import Threshold
from priorcheck.empirical.sweeps.grids import Cell, cells_of, numeric
from priorcheck.empirical.sweeps.intervals import Interval, median, rate_difference
from priorcheck.empirical.sweeps.results import Sweep, rates_of
from priorcheck.empirical.sweeps.samples import Axes, Samples, label, samples_of
from priorcheck.empirical.sweeps.transitions import find_transitions, phase_diagrams

SUCCESS = Threshold("success", "rows")
DRAWN = 1e-10, 1e3  # the range of nMSE in a chart, since rounding and divergence would fill it


@dataclass(frozen=True)
class Score:
    """One method's median `nmse` and median `seconds` in a `cell`."""

    cell: Cell
    nmse: Interval
    seconds: Interval


@dataclass(frozen=True)
class Difference:
    """`method` less `baseline` on the same instances: in `success` rate, and the median in `nmse`."""

    method: str
    baseline: str
    cell: Cell
    success: Interval
    nmse: Interval


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MethodComparison(Sweep):
    """A sweep with the columns `nmse`, `success` and `seconds`, and what they say of each method.

    `rates` are of success, `transitions` are the 50% points, and `scores` hold errors and times.
    `differences` has every pair of methods in every cell, the earlier one as the baseline.
    """

    tolerance: float
    scores: Sequence[Score]
    differences: Sequence[Difference]

    def _table(
        self, cells: Sequence[Cell], columns: Mapping[str, Sequence[object]]
    ) -> dict[str, list[str]]:
        names = [x for x in cells[0] if self.axes[x][1:] or x in ("method", "rows")]
        places = {name: [cell[name] for cell in cells] for name in names}
        return {name: [*map(str, column)] for name, column in {**places, **columns}.items()}

    def parts(self) -> Iterator[str | dict[str, list[str]]]:
        yield (
            f"{len(self.outcomes) // len(self.scores):,} trials of each method in each cell. A success "
            f"is a relative error of at most {self.tolerance:g}. Every number is an estimate, and "
            "each has its own 95% confidence interval."
        )
        yield self._table(
            [score.cell for score in self.scores],
            {
                "success rate": self.rates,
                "median nMSE": [score.nmse for score in self.scores],
                "median seconds": [score.seconds for score in self.scores],
            },
        )
        if self.transitions:
            yield self._table(
                [t.cell for t in self.transitions], {"rows at 50% success": self.transitions}
            )
        if shown := [x for x in self.differences if x.baseline == self.axes["method"][0]]:
            yield f"Each method less {shown[0].baseline}, on the same instances:"
            yield self._table(
                [{"method": x.method, **x.cell} for x in shown],
                {
                    "difference in success rate": [x.success for x in shown],
                    "median difference in nMSE": [x.nmse for x in shown],
                },
            )
        yield from self.notes

    def __repr__(self) -> str:
        found = [
            " at ".join(filter(None, [str(t), label(self.axes, t.cell)])) for t in self.transitions
        ]
        points = f"; rows at 50% success: {'; '.join(found)}" * bool(found)
        return f"MethodComparison({len(self.outcomes)} trials, {len(self.failures)} failed{points})"


def _differences(axes: Axes, errors: Samples, successes: Samples) -> Iterator[Difference]:
    others = {name: values for name, values in axes.items() if name != "method"}
    for baseline, method in combinations(map(str, axes["method"]), 2):
        for cell in cells_of(others, 1):
            own, base = (method, *cell.values()), (baseline, *cell.values())
            gaps = np.zeros(len(errors[own]))  # two infinite errors are a tie
            np.subtract(errors[own], errors[base], gaps, where=errors[own] != errors[base])
            success = rate_difference(successes[own], successes[base])
            yield Difference(method, baseline, cell, success, median(gaps))


def _paired_charts(axes: Axes, successes: Samples, along: str) -> list[Chart]:
    """The baseline is the line at 0, so that each method keeps its colour."""
    baseline = axes["method"][0]
    pairs = {
        point: np.array([x, successes[(baseline, *point[1:])]] if point[0] != baseline else [])
        for point, x in successes.items()
    }
    ylabel = f"success rate less {baseline}'s,\nwith its 95% interval"
    charts = band_charts(
        axes, pairs, along, ylabel, lambda x: rate_difference(*x) if len(x) else [0] * 3
    )
    return charts if axes["method"][1:] else []


def _charts(axes: Axes, values: Mapping[str, Samples], tolerance: float) -> Iterator[Chart]:
    """Along the rows. Of a second axis of numbers, its two ends are drawn."""
    along = next(iter(numeric(axes)), "rows")
    ends = {
        name: [found[0], found[-1]] if name in numeric(axes) else found
        for name, found in axes.items()
        if name not in ("method", along)
    }
    for place in (places := cells_of(ends, 1)):
        here = {**axes, **{name: [value] for name, value in place.items()}}
        inside = {tuple(cell.values()) for cell in cells_of(here, 1)}
        errors, successes, seconds = (
            {point: x for point, x in values[name].items() if point in inside}
            for name in ("nmse", "success", "seconds")
        )
        drawn = {point: np.clip(x, *DRAWN) for point, x in errors.items()}
        clipped = any((drawn[point] != x).any() for point, x in errors.items())
        cut = ", clipped to [{:g}, {:g}]".format(*DRAWN) * clipped
        sizes = [axes[along][0], axes[along][-1]]
        charts = [
            with_limit(chart, "tolerance²", sizes, [tolerance**2] * 2)
            for chart in band_charts(here, drawn, along, f"nMSE{cut}:\nmedian, 10% to 90%")
        ] + rate_charts(here, successes, along, "success")
        if len(places) == 1:
            charts += _paired_charts(here, successes, along)
            charts += band_charts(here, seconds, along, "seconds: median, 10% to 90%")
        where = f" (at {label(axes, place)})" * (len(places) > 1)
        yield from (replace(chart, xlabel=along + where) for chart in charts)


def _by_label(chart: Chart) -> Chart:
    series = [replace(x, label=x.label.removeprefix("method = ")) for x in chart.series]
    return replace(chart, series=series)


def conclude(trials: Sweep, tolerance: float) -> MethodComparison:
    """A trial that raised counts as an infinite error. Leaving it out would favour its method."""
    axes, outcomes = trials.axes, []
    for outcome in sorted(trials.outcomes, key=lambda o: axes["method"].index(o.point[0])):
        own = {"nmse": math.inf, **outcome.values}
        outcomes.append(outcome._replace(values={**own, "success": own["nmse"] <= tolerance**2}))
    values = {name: samples_of(outcomes, name) for name in ("nmse", "success", "seconds")}
    errors, successes, seconds = values.values()
    untimed = Interval(math.nan, -math.inf, math.inf)
    scores = [
        Score(
            dict(zip(axes, point, strict=True)),
            median(x, 0),
            median(seconds[point], 0) if point in seconds else untimed,
        )
        for point, x in errors.items()
    ]
    transitions = find_transitions(axes, successes, SUCCESS) if axes["rows"][1:] else []
    charts = [*_charts(axes, values, tolerance), *phase_diagrams(axes, transitions, SUCCESS)]
    notes = [
        f"{len(failed):,} trials of {method} raised, and count as failures with an infinite "
        f"error. The first: {failed[0].error}"
        for method in axes["method"]
        if (failed := [outcome for outcome in trials.failures if outcome.point[0] == method])
    ]
    answer = replace(
        trials,
        outcomes=outcomes,
        rates=rates_of(axes, successes, "success"),
        transitions=transitions,
        exhibit=Exhibit(charts=[*map(_by_label, charts)]),
        notes=notes,
    )
    differences = list(_differences(axes, errors, successes))
    return MethodComparison(
        **vars(answer), tolerance=tolerance, scores=scores, differences=differences
    )
