"""Verdicts on laws with an unnamed constant.

Some constant fits any finite grid, so what is tested is whether it grows with the size.
"""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy import stats

from priorcheck.empirical.digits import up
from priorcheck.empirical.effort import Effort, stream
from priorcheck.empirical.engine.binomial import CONFIDENCE
from priorcheck.empirical.engine.claims import Claim
from priorcheck.empirical.engine.findings import Finding
from priorcheck.empirical.engine.trials import Trial, run, tally
from priorcheck.empirical.exhibits import Chart, Exhibit, Row, Series
from priorcheck.theory.arguments import Array

# Lower-order terms make even a true constant drift, so growth up to size^0.1 passes.
MOST_GROWTH = 0.1


def _constant(trial: Trial) -> float:
    """The least C with measured ≤ C·form, or with measured ≥ form/C."""
    if len(trial.comparisons) != 1 or trial.worst.relation == "≈":
        raise ValueError("a scaling law returns one at_most(measured, form) or at_least")
    sides = [trial.worst.measured.best, trial.worst.limit.best]
    top, bottom = sides if trial.worst.relation == "≤" else sides[::-1]
    return top / bottom if top >= 0 and bottom > 0 else math.nan


def _largest_small(values: Sequence[float]) -> float:
    """The last size at which the constant is fitted: not past the middle, a quarter of the top."""
    return max(v for v in values if v <= min(max(values) / 4, math.sqrt(values[0] * values[-1])))


def _growth(small: Array, large: Array, factor: float) -> tuple[float, float]:
    """The exponent at which the mean constant grows, and its upper confidence bound."""
    if not large.any() or not small.any():
        return (math.inf, math.inf) if large.any() else (0.0, 0.0)
    error = math.hypot(*(stats.sem(sample) / sample.mean() for sample in (small, large)))
    reach = stats.t.ppf(CONFIDENCE, min(len(small), len(large)) - 1) * error
    rise = math.log(large.mean() / small.mean())
    return rise / math.log(factor), (rise + reach) / math.log(factor)


def _chart(names: list[str], axis: int, constants: dict[tuple[float, ...], Array]) -> Chart:
    lines: dict[str, list[tuple[float, float]]] = {}
    for point, sample in constants.items():
        others = [
            f"{name} = {size:g}"
            for name, size in zip(names, point, strict=True)
            if name != names[axis]
        ]
        lines.setdefault(", ".join(others) or "mean", []).append(
            (point[axis], float(sample.mean()))
        )
    series = [Series(label, *np.transpose(line)) for label, line in lines.items()]
    draws = [(point[axis], value) for point, sample in constants.items() for value in sample]
    series.append(Series("draws", [x for x, _ in draws], [y for _, y in draws], "points"))
    return Chart(names[axis], "measured / claimed form", series, "x", from_zero=True)


def check_scaling(claim: Claim, effort: Effort, seed: int) -> Finding:
    assert claim.sizes is not None
    assert claim.draw is not None
    names, axes = list(claim.sizes), [sorted(set(values)) for values in claim.sizes.values()]
    draws = claim.planned_draws(effort)
    trials, constants = [], {}
    for point in product(*axes):
        size = dict(zip(names, point, strict=True))
        here = [
            run(claim, claim.draw(stream(seed, claim.id, *point, i), **size)).light()
            for i in range(draws)
        ]
        trials += here
        constants[point] = np.array([_constant(trial) for trial in here if trial.comparisons])

    counts = tally(trials)
    # The size of a violation means nothing here. What counts is whether the value is known.
    sides = [side for t in trials for c in t.comparisons for side in (c.measured, c.limit)]
    counts |= {"violations": 0, "uncertain_violations": 0}
    counts["search_only"] = sum(side.high - side.low > 1e-6 * abs(side.best) for side in sides)
    method = (
        f"{draws} draws at each of {len(constants)} sizes. The constant is fitted on the small sizes "
        "and measured again on sizes at least four times larger. Supporting takes a 95% upper bound "
        f"under {MOST_GROWTH} on its growth exponent, along every line of the grid."
    )
    if counts["nan"] or not all(np.isfinite(sample).all() for sample in constants.values()):
        summary = "A value was NaN, infinite or negative, or the claimed form was zero."
        return Finding(claim.id, "inconclusive", summary, method, counts)
    if min(map(len, constants.values())) < max(2, draws // 2):
        summary = "At some size, too few draws met the hypotheses."
        return Finding(claim.id, "inconclusive", summary, method, counts)

    cuts = [_largest_small(values) for values in axes]
    exponents = {
        name: max(
            (
                _growth(
                    sample,
                    constants[(*point[:i], axes[i][-1], *point[i + 1 :])],
                    axes[i][-1] / cuts[i],
                )
                for point, sample in constants.items()
                if point[i] == cuts[i]
            ),
            key=lambda growth: growth[1],
        )
        for i, name in enumerate(names)
    }
    fitted = max(
        sample.max() for point, sample in constants.items() if np.all(np.less_equal(point, cuts))
    )
    overall = max(sample.max() for sample in constants.values())
    rows = [
        Row(
            "constant: largest on small sizes, on all",
            "unnamed",
            f"{fitted:.3g}, {overall:.3g}",
            "estimate",
        )
    ]
    rows += [
        Row(
            f"its growth exponent in {name}",
            "≤ 0",
            f"{value:+.2f}; ≤ {up(bound, 2)} at 95%",
            "estimate",
        )
        for name, (value, bound) in exponents.items()
    ]
    exhibit = Exhibit(rows, [_chart(names, i, constants) for i in range(len(names))])
    statistics = {
        **counts,
        "fitted_constant": fitted,
        "constant": overall,
        "growth_exponents": exponents,
    }
    name, (value, bound) = max(exponents.items(), key=lambda item: item[1][1])
    if bound >= MOST_GROWTH:
        summary = (
            f"The constant may keep growing: like {name}^{value:.2f}, or ^{up(bound, 2)} at 95%."
        )
        return Finding(claim.id, "inconclusive", summary, method, statistics, exhibit=exhibit)
    summary = f"Constant {up(overall, 3)} covers all {counts['hypotheses_met']:,} draws"
    if counts["search_only"]:
        summary += f", search only in {counts['search_only']:,}"
    summary += f"; its growth exponent is at most {up(bound, 2)}."
    return Finding(claim.id, "supported", summary, method, statistics, exhibit=exhibit)
