"""What `measurements_needed` finds, with its table and its chart."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.exhibits import Chart, Exhibit, Series
from priorcheck.theory.binomial import FALSE_ALARM


@dataclass(frozen=True, eq=False, repr=False)
class MeasurementsNeeded:
    """`too_few` is 0 if no number was shown to be, and `estimate` is None if it is out of reach."""

    too_few: int
    estimate: int | None
    enough: int
    papers: int  # k·n·log d, with no constant
    alpha: float
    probability: float
    method: str  # by which `enough` is proved
    missed: int  # matrices with `too_few` rows that have a witness, among `draws`
    draws: int
    witness: Mapping[str, Any]
    curve: Array  # measurements; the estimate of α; the least and the most that a draw showed
    proved: Array  # measurements, and an α for which they are enough

    def rows(self) -> list[tuple[str, str, str]]:
        tested = (
            f"witnesses for {self.missed} of {self.draws} matrices; "
            f"a false alarm has a chance under {FALSE_ALARM:g}"
        )
        guess = "estimate, from searches; it errs low"
        return [
            (
                "too few",
                f"{self.too_few:,}",
                tested if self.too_few else "no number was shown to be",
            ),
            ("about", f"{self.estimate:,}", guess)
            if self.estimate
            else ("about", "?", f"not reached by {self.curve[0, -1]:,.0f} measurements"),
            ("enough", f"{self.enough:,}", f"certified bound: {self.method}"),
            ("k·n·log d", f"{self.papers:,}", "the papers' rate, with the constant 1"),
        ]

    @property
    def exhibit(self) -> Exhibit:
        rows, values, *spread = self.curve
        heights = self.proved[1].min(), max(spread[1].max(), 1)
        series = [
            Series("estimate, from witnesses", rows, values, "band", spread),
            Series("certified bound", *self.proved),
            Series(f"k·n·log d = {self.papers:,}", [self.papers] * 2, heights),
            Series(
                f"goal: α = {self.alpha:g}", [1, self.proved[0].max()], [self.alpha] * 2, "limit"
            ),
        ]
        ends = {"too few": self.too_few, "enough": self.enough}
        series += [Series(f"{x}: {n:,}", [n], [self.alpha], "points") for x, n in ends.items() if n]
        label = f"α, with probability {self.probability:g}"
        return Exhibit(charts=[Chart("Gaussian measurements", label, series, "xy")])

    def __repr__(self) -> str:
        found = ", ".join(f"{name} {number}" for name, number, _ in self.rows()[:3])
        return f"MeasurementsNeeded({found}; α = {self.alpha:g}, probability {self.probability:g})"
