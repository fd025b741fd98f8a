"""Power laws and thresholds fitted to a sweep's trials. Everything here is an estimate."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import scipy
from scipy.optimize import isotonic_regression

from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.digits import interval
from priorcheck.empirical.sweeps.grids import Cell

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Exponent:
    """value ∝ parameter^estimate, with a 95% confidence interval.

    `cell` holds the values of the parameters, such as a method, that split the sweep's laws.
    """

    value: str
    parameter: str
    estimate: float
    low: float
    high: float
    predicted: float | None = None
    cell: Cell = field(default_factory=dict, kw_only=True, hash=False)

    def __str__(self) -> str:
        return f"{self.estimate:+.3f} {interval(self.low, self.high, 3)}"


def fit_exponents(
    value: str,
    names: Sequence[str],
    cells: Sequence[Cell],
    logs: Array,
    errors: Array,
    freedom: float,
) -> list[Exponent]:
    """Least squares of the cells' `logs`, whose standard `errors` are known, on the log sizes.

    Where the cells stray from a power law by more than their errors, the intervals widen to match.
    """
    design = np.array(
        [*([np.log(cell[name]) for cell in cells] for name in names), np.ones(len(cells))]
    ).T
    if not names or np.linalg.matrix_rank(design) < design.shape[1]:
        return []
    solver = np.linalg.pinv(design)
    slopes, spare = solver @ logs, len(cells) - design.shape[1]
    reach = scipy.stats.t.ppf((1 + CONFIDENCE) / 2, freedom) * np.sqrt(solver**2 @ errors**2)
    if spare:
        scatter = np.sum((logs - design @ slopes) ** 2) / spare
        if spare * scatter > scipy.stats.chi2.ppf(CONFIDENCE, spare) * np.mean(errors**2):
            reach = np.maximum(
                reach,
                scipy.stats.t.ppf((1 + CONFIDENCE) / 2, spare)
                * np.sqrt(scatter * np.sum(solver**2, axis=1)),
            )
    return [
        Exponent(value, name, float(slope), float(slope - half), float(slope + half))
        for name, slope, half in zip(names, slopes, reach, strict=False)
    ]


def half_way(efforts: Sequence[float], rates: Array) -> float:
    """The effort at which a rising success rate passes ½, or NaN if that is off the grid."""
    rising = isotonic_regression(rates).x
    if not rising[0] < 0.5 <= rising[-1]:
        return float("nan")
    after = int(np.argmax(rising >= 0.5))
    span = slice(after - 1, after + 1)
    return float(np.exp(np.interp(0.5, rising[span], np.log(efforts[span]))))
