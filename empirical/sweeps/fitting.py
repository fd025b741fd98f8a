"""The least value of an unnamed constant, and whether it keeps growing."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy import stats

from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.digits import interval, up
from priorcheck.empirical.engine.comparisons import Comparison
from priorcheck.empirical.exhibits import Chart, Exhibit, Row, Series
from priorcheck.empirical.runner import run_tasks
from priorcheck.empirical.sweeps.experiments import call, from_function
from priorcheck.empirical.sweeps.grids import Cell, axes_of, cells_of, trial_seed, varying
from priorcheck.empirical.sweeps.laws import CONFIDENCE, Exponent, fit_exponents
from priorcheck.theory.arguments import positive, whole

MISS = (1 - CONFIDENCE) / 2  # allowed to each end of an interval
LEAST_GROWTH = 0.05  # an exponent surely above this means that the form is wrong
LADDER = 2 ** (1 / 16)  # between the values of C that are tried
LOOKS = 4  # a search looks at about this many rungs near the truth; each gets a share of MISS
MOST_RUNGS = 16 * 10  # so C is sought between 2⁻¹⁰ and 2¹⁰


@dataclass(frozen=True)
class CellFit:
    size: Cell
    constant: float
    low: float
    high: float
    search_only: int


@dataclass(frozen=True, repr=False)
class ConstantFit:
    """The least `constant` that works on the whole grid: an estimate, in [low, high] at 95%.

    `growing` names the sizes with which it grows; if there are any, the claimed form is wrong.
    `search_only` counts the trials that rest on the witness of an open bracket.
    """

    constant: float
    low: float
    high: float
    failure_rate: float
    growing: Sequence[str]
    exponents: Sequence[Exponent]
    cells: Sequence[CellFit]
    search_only: int
    exhibit: Exhibit

    def __repr__(self) -> str:
        text = f"C ≈ {up(self.constant, 3)}, in {interval(self.low, self.high, 3)} at 95%, for failure rate {self.failure_rate:g}"
        if self.search_only:
            text += f" (search only in {self.search_only} trials)"
        for exponent in self.exponents:
            text += f"; exponent in {exponent.parameter} {exponent}"
        if self.growing:
            return f"{text}. C keeps growing with {' and '.join(self.growing)}: the form is wrong."
        return (
            f"{text}. No growth was detected."
            if self.exponents
            else f"{text}. Growth was not tested."
        )


def _result(trial: Callable[..., Any], cell: Cell, seed: int, number: int) -> Any:
    return call(trial, cell, trial_seed(seed, cell, number))


def _by_quantile(
    trial: Callable[..., Any],
    cell: Cell,
    form: float,
    rate: float,
    trials: int,
    miss: float,
    seed: int,
) -> CellFit:
    """Order statistics bound a quantile whatever the distribution."""
    results = [_result(trial, cell, seed, number) for number in range(trials)]
    ratios = (
        np.sort(
            [
                result.attained if isinstance(result, Bracket) else float(result)
                for result in results
            ]
        )
        / form
    )
    if not np.isfinite(ratios).all():
        raise ValueError(f"a trial at {cell} gave NaN or an infinity")
    below = stats.binom(trials, 1 - rate)
    low, high = int(below.ppf(miss)) - 1, int(below.ppf(1 - MISS))
    unsure = sum(isinstance(result, Bracket) and not result.exact for result in results)
    estimate = ratios[math.ceil(round(trials * (1 - rate), 9)) - 1]
    return CellFit(
        cell,
        float(estimate),
        float(ratios[low]) if low >= 0 else -math.inf,
        float(ratios[high]),
        unsure,
    )


def _first_rung(passes: Callable[[int], bool], start: int) -> int:
    """The least rung that passes, if passing is monotone: by doubling steps, then bisection."""
    low, high, step = start - 1, start, 2
    while not passes(high):
        if high >= MOST_RUNGS:
            return MOST_RUNGS + 1
        low, high, step = high, min(high + step, MOST_RUNGS), 2 * step
    while passes(low):
        if low <= -MOST_RUNGS:
            return -MOST_RUNGS
        low, high, step = max(low - step, -MOST_RUNGS), low, 2 * step
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if passes(middle) else (middle, high)
    return high


def _by_bisection(
    trial: Callable[..., Any],
    cell: Cell,
    form: float,
    rate: float,
    trials: int,
    miss: float,
    seed: int,
    least: str,
) -> CellFit:
    """Each value tried reuses the same seeds, so the failure count is as monotone as it can be."""

    @cache
    def count(amount: int) -> tuple[int, int]:
        failures = unsure = 0
        for number in range(trials):
            result = call(trial, {**cell, least: amount}, trial_seed(seed, cell, number))
            if not isinstance(result, Comparison | bool | np.bool_):
                raise ValueError(
                    f"with least=, a trial returns at_most(…) or a boolean, got {result!r:.50}"
                )
            status = (
                result.status if isinstance(result, Comparison) else "holds" if result else "fails"
            )
            if status == "nan":
                raise ValueError(f"a trial at {cell} gave NaN")
            failures, unsure = (
                failures + (status not in ("holds", "open")),
                unsure + (status == "open"),
            )
        return failures, unsure

    def first(allowed: float, start: int) -> int:
        return _first_rung(lambda rung: count(math.ceil(LADDER**rung * form))[0] <= allowed, start)

    failures = stats.binom(trials, rate)
    best = first(trials * rate, 0)
    if best > MOST_RUNGS:
        raise ValueError(f"at {cell}, no C up to {LADDER**MOST_RUNGS:.0f} works")
    low, high = (
        first(failures.isf(miss / LOOKS), best) - 1,
        first(failures.ppf(MISS / LOOKS) - 1, best),
    )
    return CellFit(
        cell,
        LADDER**best,
        LADDER**low if low >= -MOST_RUNGS else 0.0,
        LADDER**high if high <= MOST_RUNGS else math.inf,
        count(math.ceil(LADDER**best * form))[1],
    )


def _chart(along: str, fits: Sequence[CellFit]) -> Chart:
    sizes = sorted({float(fit.size[along]) for fit in fits})
    worst = [
        max((fit for fit in fits if fit.size[along] == size), key=lambda fit: fit.constant)
        for size in sizes
    ]
    band = [max(fit.low, 0) for fit in worst], [fit.high for fit in worst]
    series = Series(
        "worst over the other sizes", sizes, [fit.constant for fit in worst], "band", band
    )
    return Chart(along, "least C, with its 95% interval", [series], "x", from_zero=True)


def fit_constant(
    trial: Callable[..., Any],
    form: Callable[..., float],
    sizes: Mapping[str, Any],
    *,
    least: str | None = None,
    failure_rate: float = 0.05,
    trials: int = 200,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: Any = None,
) -> ConstantFit:
    """The least C for which a bound fails at most `failure_rate` of the time at every size.

    For a bound `value ≤ C·form(**size)`, `trial(rng, **size)` returns the value, or a bracket.
    For a requirement `m ≥ C·form(**size)`, give `least="m"`; then `trial(rng, m, **size)` returns
    whether the conclusion holds, as `at_most(…)` or a boolean, and more m must not hurt.
    """
    rate, trials = positive("failure_rate", failure_rate, 1), whole("trials", trials)
    needed = math.ceil(math.log(MISS / (LOOKS if least else 1)) / math.log1p(-rate))
    if trials < needed:
        raise ValueError(f"a failure rate of {rate:g} takes at least {needed} trials, got {trials}")
    from_function(trial).axes({**sizes, **({least: 1} if least else {})})
    axes = axes_of(sizes)
    cells, extra = cells_of(axes, trials), [least] if least else []
    # The largest of the cells' lower ends is a lower bound only if all of them hold at once.
    tasks = [
        (
            trial,
            cell,
            positive(f"the form at {cell}", form(**cell)),
            rate,
            trials,
            MISS / len(cells),
            whole("seed", seed, 0),
            *extra,
        )
        for cell in cells
    ]
    fits = list(run_tasks(_by_bisection if least else _by_quantile, tasks, jobs, scheduler))
    fits.sort(key=lambda fit: cells.index(fit.size))

    names, exponents = varying(axes), []
    if all(0 < fit.low <= fit.high < math.inf for fit in fits):
        logs = np.log([[fit.constant, fit.low, fit.high] for fit in fits]).T
        errors = (logs[2] - logs[1]) / (stats.norm.isf(MISS) + stats.norm.isf(MISS / len(cells)))
        exponents = fit_exponents("C", names, cells, logs[0], errors, trials - 1, {})
    # An accuracy below 1 gets harder as it falls; any other size as it rises.
    growing = [
        e.parameter
        for e in exponents
        if (-e.high if float(axes[e.parameter][-1]) <= 1 else e.low) > LEAST_GROWTH
    ]
    constant, low, high = np.max(
        [[fit.constant, fit.low, fit.high] for fit in fits], axis=0
    ).tolist()
    rows = [Row("C", "unnamed", f"{up(constant, 3)} {interval(low, high, 3)}", "estimate")]
    rows += [Row(f"its exponent in {e.parameter}", "0", str(e), "estimate") for e in exponents]
    exhibit = Exhibit(rows, [_chart(name, fits) for name in names])
    return ConstantFit(
        constant,
        low,
        high,
        rate,
        growing,
        exponents,
        fits,
        sum(fit.search_only for fit in fits),
        exhibit,
    )
