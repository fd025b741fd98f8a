"""The rows and charts that any claim's trials give."""

from collections.abc import Sequence

import numpy as np

from priorcheck.empirical.engine.comparisons import Comparison
from priorcheck.empirical.engine.trials import Trial, tightest
from priorcheck.empirical.runtime.exhibits import Chart, Exhibit, Row, Series

POINTS = 600


def row(comparison: Comparison, place: str) -> Row:
    quantity = f"{comparison.label or 'measured side'}, {place}"
    exact = comparison.measured.high - comparison.measured.low <= 1e-7 * abs(
        comparison.measured.best
    )
    claimed = f"{comparison.relation} {comparison.limit}"
    return Row(quantity, claimed, str(comparison.measured), "witness" if exact else "bracket")


def exhibit(trials: Sequence[Trial]) -> Exhibit:
    """The tightest instance, and every instance's measured side against its limit."""
    if (extreme := tightest(trials)) is None:
        return Exhibit()
    worst = extreme.worst
    rows = [row(worst, "at the worst instance")]
    sides = np.array(
        [
            (comparison.limit.best, comparison.measured.best)
            for trial in trials
            for comparison in trial.comparisons
            if comparison.label == worst.label
        ]
    )
    sides = sides[(np.abs(sides) < 1e100).all(axis=1)]
    if len(sides) < 2:
        return Exhibit(rows)
    name = worst.label or "measured side"
    shown = np.unique(np.linspace(0, len(sides) - 1, POINTS).astype(int))
    if np.ptp(sides[:, 0]) == 0:
        share = (np.arange(len(sides)) + 1) / len(sides)
        series = [
            Series("measured", np.sort(sides[:, 1])[shown], share[shown]),
            Series("claimed limit", [sides[0, 0]] * 2, [0, 1], "limit"),
        ]
        return Exhibit(rows, [Chart(name, "share of instances at or below", series)])
    ends = [sides[:, 0].min(), sides[:, 0].max()]
    series = [
        Series("instances", sides[shown, 0], sides[shown, 1], "points"),
        Series("worst", [worst.limit.best], [worst.measured.best], "points"),
        Series("equality", ends, ends, "limit"),
    ]
    wide = 0 < 100 * sides.min() < sides.max() < 1e12 * sides.min()
    return Exhibit(rows, [Chart("claimed limit", name, series, "xy" if wide else "")])
