"""Looking for a counterexample to a for-all claim: Hypothesis, then a scan, then an optimiser."""

import contextlib
import math
from collections.abc import Callable
from typing import Any
from unittest import mock

import hypothesis
import numpy as np
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.spatial import KDTree
from scipy.stats import qmc

from priorcheck.empirical.engine import domains
from priorcheck.empirical.engine.claims import Claim, Instance
from priorcheck.empirical.engine.trials import Trial, run
from priorcheck.theory.arguments import Array

BASES = 3  # instances whose floats are polished, each with its other arguments fixed
SCAN_PER_DRAW = 12
HOPELESS = -1e300


class _Stop(BaseException):
    """Leaves Hypothesis or an optimiser at once; neither catches a BaseException."""


def _gap(trial: Trial) -> float:
    if not trial.comparisons or trial.status == "nan":
        return HOPELESS
    return min(max(trial.worst.excess, HOPELESS), -HOPELESS)


def _share(trial: Trial) -> float:
    return HOPELESS if _gap(trial) == HOPELESS else trial.worst.relative_excess


def _no_constant(*args: object, **kwargs: object) -> None:
    return None


def _generate(claim: Claim, draws: int, seed: int) -> list[Trial]:
    trials: list[Trial] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=draws,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.target],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(st.fixed_dictionaries(dict(claim.forall or {})))
    def attempt(instance: Instance) -> None:
        try:
            trials.append(run(claim, {name: instance[name] for name in claim.forall or {}}))
        except Exception as error:
            raise _Stop from error
        hypothesis.target(_share(trials[-1]))

    # Hypothesis mixes in literals from whichever modules are loaded, so that a seed would not fix
    # the result, and caches them in the working directory.
    mined = "hypothesis.internal.conjecture.providers.HypothesisProvider._maybe_draw_constant"
    try:
        with mock.patch(mined, _no_constant, create=True):
            attempt()
    except _Stop as stop:
        raise stop.__cause__ from None  # type: ignore[misc]
    return trials


def _floats(claim: Claim, instance: Instance) -> tuple[Array, Callable[[Array], Instance]]:
    """Rows (value, low, high) for the floats that may move, and the way back to an instance."""

    def remapped(move: Callable[[float, float, float], float]) -> Instance:
        strategies = claim.forall or {}
        return {
            name: domains.remap(strategies.get(name), instance[name], move) for name in instance
        }

    found: list[tuple[float, float, float]] = []

    def note(value: float, low: float, high: float) -> float:
        found.append((value, low, high))
        return value

    def rebuild(point: Array) -> Instance:
        values = iter(point.tolist())
        return remapped(lambda _, low, high: min(max(next(values), low), high))

    remapped(note)
    return np.array(found).reshape(-1, 3), rebuild


def _peaks(points: Array, scores: Array, count: int) -> list[Array]:
    """The best points among those that beat their neighbours, so that each tops its own hill."""
    neighbours = KDTree(points).query(points, min(2 * points.shape[1] + 3, len(points)))[1]
    peaks = np.flatnonzero((scores >= scores[neighbours].max(axis=1)) & (scores > HOPELESS))
    return list(points[peaks[np.argsort(-scores[peaks], kind="stable")[:count]]])


def _polish(claim: Claim, base: Trial, draws: int, rng: np.random.Generator) -> list[Trial]:
    floats, rebuild = _floats(claim, base.instance)
    if not len(floats):
        return []
    value, low, high = floats.T
    # An unbounded float is searched in a box around its value.
    bounded = (low > -1e100) & (high < 1e100)
    extent = np.minimum(2 * np.abs(value) + 10, 1e100)
    with np.errstate(over="ignore"):
        low = np.where(bounded, low, np.maximum(low, value - extent))
        width = np.where(bounded, high, np.minimum(high, value + extent)) - low
    trials: list[Trial] = []

    def visit(unit: Array) -> Trial:
        if not np.isfinite(unit).all():
            raise _Stop
        trials.append(run(claim, rebuild(low + width * unit)))
        return trials[-1]

    count = max(SCAN_PER_DRAW * draws // (BASES * math.ceil(len(floats) / 2)), 8)
    points = qmc.Halton(len(floats), rng=rng).random(count)
    scanned = [visit(point) for point in points]
    here = np.divide(value - low, width, out=np.zeros_like(low), where=width > 0).clip(0, 1)
    starts = [(here, _share)]
    for score in (_gap, _share):
        starts += [(peak, score) for peak in _peaks(points, np.array([*map(score, scanned)]), 2)]

    for start, score in starts:
        budget = len(trials) + max(draws // 3, 20) * math.ceil(math.sqrt(len(floats)) / 2)

        def loss(unit: Array, score: Any = score, budget: int = budget) -> float:
            if len(trials) >= budget:
                raise _Stop
            return float(np.arcsinh(-score(visit(unit))))

        options: dict[str, Any] = {"method": "L-BFGS-B", "tol": 1e-14}
        if len(start) <= 6:
            inward = np.diag(np.where(start < 0.5, 1, -1)) * count ** (-1 / len(start)) / 2
            simplex = np.vstack([start, start + inward])
            options = {
                "method": "Nelder-Mead",
                "tol": 1e-12,
                "options": {"initial_simplex": simplex},
            }
        with contextlib.suppress(_Stop):
            minimize(loss, start, bounds=[(0, 1)] * len(start), **options)
    return trials


def attack(claim: Claim, draws: int, rng: np.random.Generator) -> tuple[list[Trial], str]:
    """Every trial made, and how they were made, in words."""
    aimed = [run(claim, instance) for instance in claim.aimed(rng)] if claim.aimed else []
    for trial in aimed:
        if outside := domains.outside(claim.forall or {}, trial.instance):
            raise ValueError(f"an aimed instance has {outside[0]} outside the claim's domain")
    drawn = _generate(claim, draws, int(rng.integers(1 << 62))) if claim.forall else []
    ranked = sorted(aimed + drawn, key=_share, reverse=True)
    # The runners-up tend to be copies of the best, so the other bases come from further down.
    bases = [ranked[len(ranked) * i // (2 * BASES)] for i in range(BASES)] if ranked else []
    polished = [trial for base in bases for trial in _polish(claim, base, draws, rng)]
    parts = [
        (aimed, "constructed to break it"),
        (drawn, "from Hypothesis, steered towards violation"),
        (polished, "from a quasi-random scan and a local optimiser"),
    ]
    words = ", ".join(f"{len(trials):,} {how}" for trials, how in parts if trials)
    return aimed + drawn + polished, f"Attacked with instances: {words}."
