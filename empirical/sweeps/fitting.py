"""The least value of an unnamed constant, and whether it keeps growing."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import scipy

from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.engine.claims import MOST_DRAWS
from priorcheck.empirical.engine.comparisons import Comparison
from priorcheck.empirical.engine.growth import Constant, Growth, judge, settled
from priorcheck.empirical.runtime import positive, whole
from priorcheck.empirical.runtime.digits import interval, up
from priorcheck.empirical.runtime.exhibits import Chart, Exhibit, Row, Series
from priorcheck.empirical.runtime.progress import shown
from priorcheck.empirical.runtime.workers import run_in_order
from priorcheck.empirical.sweeps.experiments import call, from_function
from priorcheck.empirical.sweeps.grids import Cell, axes_of, cells_of, trial_seed, varying
from priorcheck.empirical.sweeps.laws import CONFIDENCE, Exponent, fit_exponents

MISS = (1 - CONFIDENCE) / 2  # allowed to each end of an interval
STAGES = (200, 800, 3200)  # the default numbers of trials, taken in turn until growth is decided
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
    `undecided` names those in which growth is neither shown nor excluded.
    `growths` holds the evidence for both, and `exponents` a power law fitted to the whole grid.
    `trials` is the number made at each size.
    `search_only` counts the trials that rest on the witness of an open bracket.
    """

    constant: float
    low: float
    high: float
    failure_rate: float
    growing: Sequence[str]
    undecided: Sequence[str]
    exponents: Sequence[Exponent]
    cells: Sequence[CellFit]
    search_only: int
    exhibit: Exhibit
    growths: Sequence[Growth]
    trials: int

    def __repr__(self) -> str:
        text = f"C ≈ {up(self.constant, 3)}, in {interval(self.low, self.high, 3)} at 95%, for failure rate {self.failure_rate:g}"
        if self.search_only:
            text += f" (search only in {self.search_only} trials)"
        for exponent in self.exponents:
            text += f"; exponent in {exponent.parameter} {exponent}"
        if not self.growths:
            return f"{text}. Growth was not tested."
        evidence = "; ".join(map(str, self.growths))
        if self.growing:
            return f"{text}. C keeps growing with {' and '.join(self.growing)}: {evidence}. So the form is wrong, or these sizes are too small."
        if self.undecided:
            return f"{text}. Growth with {' and '.join(self.undecided)} is undecided: {evidence}. Take more trials or wider sizes."
        return f"{text}. Any growth is within the drift allowed: {evidence}."


def _result(trial: Callable[..., Any], cell: Cell, seed: int, number: int) -> Any:
    return call(trial, cell, trial_seed(seed, cell, number))


def _by_quantile(
    trial: Callable[..., Any],
    cell: Cell,
    form: float,
    *,
    rate: float,
    trials: int,
    misses: tuple[float, float],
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
    below = scipy.stats.binom(trials, 1 - rate)
    low, high = int(below.ppf(misses[0])) - 1, int(below.ppf(1 - misses[1]))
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
    *,
    rate: float,
    trials: int,
    misses: tuple[float, float],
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
            failures = failures + (status not in ("holds", "open"))
            unsure = unsure + (status == "open")
        return failures, unsure

    def first(allowed: float, start: int) -> int:
        return _first_rung(lambda rung: count(math.ceil(LADDER**rung * form))[0] <= allowed, start)

    failures = scipy.stats.binom(trials, rate)
    best = first(trials * rate, 0)
    if best > MOST_RUNGS:
        raise ValueError(f"at {cell}, no C up to {LADDER**MOST_RUNGS:.0f} works")
    low = first(failures.isf(misses[0] / LOOKS), best) - 1
    high = first(failures.ppf(misses[1] / LOOKS) - 1, best)
    amounts = [math.ceil(LADDER**rung * form) for rung in (best, low, high)]
    return CellFit(
        cell,
        amounts[0] / form,
        amounts[1] / form if low >= -MOST_RUNGS else 0.0,
        amounts[2] / form if high <= MOST_RUNGS else math.inf,
        count(amounts[0])[1],
    )


def _envelope(along: str, fits: Sequence[CellFit]) -> list[CellFit]:
    """At each size, the fit that needs the largest C. Growth anywhere else costs nothing."""
    sizes = sorted({float(fit.size[along]) for fit in fits})
    return [
        max((fit for fit in fits if fit.size[along] == size), key=lambda fit: fit.constant)
        for size in sizes
    ]


def _exponent(along: str, worst: Sequence[CellFit], spread: float, trials: int) -> list[Exponent]:
    """`spread` is the width of a cell's interval in standard errors."""
    if not all(0 < fit.low <= fit.high < math.inf for fit in worst):
        return []
    logs = np.log([[fit.constant, fit.low, fit.high] for fit in worst]).T
    cells = [{along: fit.size[along]} for fit in worst]
    return fit_exponents("C", [along], cells, logs[0], (logs[2] - logs[1]) / spread, trials - 1)


def _chart(along: str, worst: Sequence[CellFit]) -> Chart:
    sizes = [fit.size[along] for fit in worst]
    band = [max(fit.low, 0) for fit in worst], [fit.high for fit in worst]
    series = Series(
        "worst over the other sizes", sizes, [fit.constant for fit in worst], "band", band
    )
    return Chart(along, "least C, with its 95% interval", [series], "x", from_zero=True)


@shown("Fitting the constant")
def fit_constant(
    trial: Callable[..., Any],
    form: Callable[..., float],
    sizes: Mapping[str, Any],
    *,
    least: str | None = None,
    failure_rate: float = 0.05,
    trials: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: Any = None,
) -> ConstantFit:
    """The least C for which a bound fails at most `failure_rate` of the time at every size.

    For a bound `value ≤ C·form(**size)`, `trial(rng, **size)` returns the value, or a bracket.
    For a requirement `m ≥ C·form(**size)`, give `least="m"`; then `trial(rng, m, **size)` returns
    whether the conclusion holds, as `at_most(…)` or a boolean, and more m must not hurt.

    Unless `trials` is given, there are 200 at each size, then 800 and 3,200 while growth is
    undecided. It is judged as for a claim with `sizes=`; see docs/growth.md.

    >>> def error(rng, n):
    ...     return abs(rng.normal(size=n).mean())
    >>> found = pc.fit_constant(error, lambda n: n**-0.5, {"n": [100]}, trials=400, jobs=1)
    >>> found.low < 1.96 < found.high
    True
    """
    rate = positive("failure_rate", failure_rate, 1)
    first = STAGES[0] if trials is None else whole("trials", trials, 1, MOST_DRAWS)

    def needed(share: float) -> int:
        return math.ceil(math.log(share * MISS / (LOOKS if least else 1)) / math.log1p(-rate))

    if first < needed(1):
        raise ValueError(
            f"a failure rate of {rate:g} takes at least {needed(1)} trials, got {first}"
        )
    from_function(trial).axes({**sizes, **({least: 1} if least else {})})
    axes = axes_of(sizes)
    names = varying(axes)
    looks = STAGES if trials is None and names else (first,)
    share = 1 / len(looks)  # of the error rate, for each look
    cells = cells_of(axes, first)
    forms = [positive(f"the form at {cell}", form(**cell)) for cell in cells]
    # The largest of the cells' lower ends is a lower bound only if all of them hold at once.
    misses = share * MISS / len(cells), share * MISS
    for count in looks:
        if count < needed(share):  # too few to bound the quantile at this look's error rate
            continue
        method = partial(_by_bisection, least=least) if least else _by_quantile
        fit_cell = partial(
            method, rate=rate, trials=count, misses=misses, seed=whole("seed", seed, 0)
        )
        tasks = [(trial, cell, value) for cell, value in zip(cells, forms, strict=True)]
        fits = run_in_order(fit_cell, tasks, jobs, scheduler)
        # An interval on a tail quantile is about eight deviations wide, over the root of its trials.
        estimates = [
            (
                fit.size,
                Constant(fit.constant, fit.low, fit.high, (fit.high - fit.low) * count**0.5 / 8),
            )
            for fit in fits
        ]
        growths = [judge(name, estimates, count == looks[-1]) for name in names]
        if settled(growths):
            break

    envelopes = {name: _envelope(name, fits) for name in names}
    spread = scipy.stats.norm.isf(misses).sum()
    exponents = [
        e for name, worst in envelopes.items() for e in _exponent(name, worst, spread, count)
    ]
    constant, low, high = np.max(
        [[fit.constant, fit.low, fit.high] for fit in fits], axis=0
    ).tolist()
    rows = [Row("C", "unnamed", f"{up(constant, 3)} {interval(low, high, 3)}", "estimate")]
    rows += [Row(f"its exponent in {e.parameter}", "0", str(e), "estimate") for e in exponents]
    rows += [growth.row for growth in growths]
    exhibit = Exhibit(rows, [_chart(name, worst) for name, worst in envelopes.items()])
    return ConstantFit(
        constant,
        low,
        high,
        rate,
        [growth.name for growth in growths if growth.status == "growing"],
        [growth.name for growth in growths if growth.status == "undecided"],
        exponents,
        fits,
        sum(fit.search_only for fit in fits),
        exhibit,
        growths,
        count,
    )
