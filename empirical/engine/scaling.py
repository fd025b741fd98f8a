"""Verdicts on laws with an unnamed constant.

Some constant fits any finite grid, so what is tested is whether it grows with the size.
"""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np
import scipy

from priorcheck.empirical.engine.claims import Claim
from priorcheck.empirical.engine.estimates import drawing
from priorcheck.empirical.engine.findings import Finding
from priorcheck.empirical.engine.growth import (
    MOST_IF_SLOWING,
    MOST_POWER,
    Constant,
    Growth,
    directions,
    judge,
    middle,
    settled,
)
from priorcheck.empirical.engine.trials import Trial, run, tally
from priorcheck.empirical.runtime import Array, Effort, stream
from priorcheck.empirical.runtime.digits import up
from priorcheck.empirical.runtime.exhibits import Chart, Exhibit, Row, Series
from priorcheck.theory.binomial import CONFIDENCE

LOOKS = 5  # unless the claim fixes its draws, they are quadrupled until growth is decided
MOST_CHARTED = 200  # draws at each size


def _stages(first: int, looks: int) -> list[tuple[int, float]]:
    """The number of draws at each look, and its share of the error rate.

    The shares double. So an early look, which is too noisy to tell a logarithm from a
    constant, almost never passes one by luck.
    """
    return [(first * 4**look, 2**look / (2**looks - 1)) for look in range(looks)]


def _constant(trial: Trial) -> float:
    """The least C with measured ≤ C·form, or with measured ≥ form/C."""
    if len(trial.comparisons) != 1 or trial.worst.relation == "≈":
        raise ValueError("a scaling law returns one at_most(measured, form) or at_least")
    if (noise := trial.worst.noise) and not noise.error < noise.scale / 2:
        raise ValueError(f"an estimate is too rough to give a constant: {trial.worst}")
    measured, form = trial.worst.measured.best, trial.worst.limit.best
    top, bottom = (measured, form) if trial.worst.relation == "≤" else (form, measured)
    return top / bottom if top >= 0 and bottom > 0 and form > 0 else math.nan


def _mean(sample: Array, geometric: bool, miss: float, cells: int) -> Constant:
    """Student's bounds. The largest of several lower bounds holds only if all of them do."""
    values = np.log(sample) if geometric else sample
    mean = float(values.mean())
    error = (spread := float(values.std(ddof=1))) / math.sqrt(len(values))
    below, above = scipy.stats.t.isf([miss / cells, miss], len(values) - 1) * error
    with np.errstate(over="ignore"):
        if geometric:
            centre, low, high = np.exp([mean, mean - below, mean + above]).tolist()
            return Constant(centre, low, high, centre * spread)
        # Ratios are skewed to the right, so the upper bound is taken on the log scale.
        return Constant(
            mean, float(mean - below), mean and float(mean * np.exp(above / mean)), spread
        )


def _growths(
    names: list[str],
    constants: dict[tuple[float, ...], Array],
    lower: bool,
    miss: float,
    last_look: bool,
) -> list[Growth]:
    """For a `lower` bound the mean is geometric: form/measured often has no finite mean."""
    growths = []
    for axis, name in enumerate(names):
        lines = len(constants) // len({point[axis] for point in constants})
        cells = [
            (dict(zip(names, point, strict=True)), _mean(sample, lower, miss, lines))
            for point, sample in constants.items()
        ]
        growths.append(judge(name, cells, last_look))
    return growths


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
    draws = [
        (point[axis], value)
        for point, sample in constants.items()
        for value in sample[:MOST_CHARTED]
    ]
    series.append(Series("draws", [x for x, _ in draws], [y for _, y in draws], "points"))
    return Chart(names[axis], "measured / claimed form", series, "x", from_zero=True)


def _counts(trials: Sequence[Trial]) -> dict[str, int]:
    # The size of a violation means nothing here. What counts is whether the value is known.
    sides = [
        side for t in trials for c in t.comparisons if not c.noise for side in (c.measured, c.limit)
    ]
    unknown = sum(side.high - side.low > 1e-6 * abs(side.best) for side in sides)
    return tally(trials) | {"violations": 0, "uncertain_violations": 0, "search_only": unknown}


def _finding(
    claim: Claim,
    constants: dict[tuple[float, ...], Array],
    growths: Sequence[Growth],
    counts: dict[str, int],
    method: str,
) -> Finding:
    names = [growth.name for growth in growths]
    easy = []
    for axis in zip(*constants, strict=True):
        sizes = directions(axis)[0]
        easy.append(sizes[: sizes.index(middle(sizes)) + 1])
    fitted = max(constants[point].max() for point in product(*easy))
    overall = max(sample.max() for sample in constants.values())
    both = f"{fitted:.3g}, {overall:.3g}"
    rows = [Row("constant: largest on easy sizes, on all", "unnamed", both, "estimate")]
    rows += [growth.row for growth in growths]
    exhibit = Exhibit(rows, [_chart(names, i, constants) for i in range(len(names))])
    statistics = {
        **counts,
        "fitted_constant": fitted,
        "constant": overall,
        "growth_exponents": {g.name: (g.exponent.value, g.exponent.high) for g in growths},
        "log_powers": {g.name: tuple(g.power) for g in growths},
    }
    worst = max(growths, key=lambda growth: growth.severity)
    if worst.status == "levels off":
        summary = f"Constant {up(overall, 3)} covers all {counts['hypotheses_met']:,} draws"
        if counts["search_only"]:
            summary += f", search only in {counts['search_only']:,}"
        shown = [growth for growth in growths if growth is worst or growth.rising]
        summary += f". Any growth is within the drift allowed: {'; '.join(map(str, shown))}."
        return Finding(claim.id, "supported", summary, method, statistics, exhibit=exhibit)
    if worst.status == "growing":
        size = f"(1/{worst.name})" if worst.end < worst.start else worst.name
        summary = (
            f"The constant keeps growing, about like {size}^{worst.exponent.value:.2f}: {worst}. "
            "The form is wrong, or these sizes are too small."
        )
    else:
        summary = f"The constant may keep growing: {worst}. It takes more draws or wider sizes."
    return Finding(claim.id, "inconclusive", summary, method, statistics, exhibit=exhibit)


def check_scaling(claim: Claim, effort: Effort, seed: int) -> Finding:
    assert claim.sizes is not None
    assert claim.draw is not None
    names, axes = list(claim.sizes), [sorted(set(values)) for values in claim.sizes.values()]
    grid: dict[tuple[float, ...], list[Trial]] = {point: [] for point in product(*axes)}
    looks = _stages(claim.planned_draws(effort), 1 if claim.draws else LOOKS)
    plan = f", in stages of {', '.join(f'{n:,}' for n, _ in looks)} until decided" * (
        len(looks) > 1
    )
    for draws, share in looks:
        for point, here in grid.items():
            size = dict(zip(names, point, strict=True))
            for i in range(len(here), draws):
                instance = claim.draw(rng := stream(seed, claim.id, *point, i), **size)
                # There is no second look here, so each estimate gets all its draws, and its own.
                with drawing.planned(drawing.Plan(int(rng.integers(2**62)))):
                    here.append(run(claim, instance).light())
        constants = {
            point: np.array([_constant(trial) for trial in here if trial.comparisons], float)
            for point, here in grid.items()
        }
        trials = [trial for here in grid.values() for trial in here]
        counts = _counts(trials)
        method = (
            f"{draws:,} draws at each of {len(grid)} sizes{plan}. The mean constant, at its largest "
            "over the other sizes, is compared between the hardest size and one at least four "
            "times easier, as a power of log(size). Supporting takes a 95% upper bound on that "
            f"power under {MOST_POWER}, or under {MOST_IF_SLOWING} where it has halved since the "
            "step before."
        )
        if counts["nan"] or not all(np.isfinite(sample).all() for sample in constants.values()):
            summary = "A value was NaN, infinite or negative, or the claimed form was zero."
            return Finding(claim.id, "inconclusive", summary, method, counts)
        if min(map(len, constants.values())) < max(2, draws // 2):
            summary = "At some size, too few draws met the hypotheses."
            return Finding(claim.id, "inconclusive", summary, method, counts)
        lower = all(trial.worst.relation == "≥" for trial in trials if trial.comparisons)
        growths = _growths(names, constants, lower, share * (1 - CONFIDENCE), draws == looks[-1][0])
        if settled(growths):
            break
    return _finding(claim, constants, growths, counts, method)
