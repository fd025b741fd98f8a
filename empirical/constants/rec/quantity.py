"""Set-restricted eigenvalue constants: γ‖x‖² ≤ ‖Ax‖² ≤ β‖x‖² on a prior."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

import numpy as np
from scipy.linalg import norm

from priorcheck.empirical.constants.bracket import Bracket, certified
from priorcheck.empirical.constants.driver import Proof, Supremum, Witness, measuring
from priorcheck.empirical.constants.liveness import live_pairs, why_none
from priorcheck.empirical.constants.rec import faces, on_ball
from priorcheck.empirical.constants.rec.search import Ratio, search
from priorcheck.empirical.constants.rec.unions import union_of
from priorcheck.empirical.constants.secants import MOST_IN_BALLS
from priorcheck.empirical.geometry.span import Span, span_of
from priorcheck.empirical.measurements.operators import sensing_matrix
from priorcheck.empirical.measurements.pairs import paired_rows
from priorcheck.empirical.optimisers.crowd import step_cost
from priorcheck.empirical.priors import Generator, Prior
from priorcheck.empirical.runtime import Array, Device, Effort, Job, positive, tape
from priorcheck.kernels.exact import rounding_unit

UNSEEN = 2e-8  # a smaller error in a witness's gain stays in, so that exact brackets close


@dataclass(frozen=True, eq=False, repr=False)
class RecBracket(Bracket):
    """The bracket on α = max(1 − γ, β − 1), with those on γ and β themselves."""

    gamma: Bracket = field(kw_only=True)
    beta: Bracket = field(kw_only=True)

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}; γ in {self.gamma}, β in {self.beta})"


def _witness(prior: Prior, points: list[Array]) -> Witness:
    return dict(zip([prior.point_name, "other"], map(prior.unflatten, points), strict=False))


def _signal(prior: Prior, points: list[Array]) -> tuple[Array, float]:
    """The signal or difference, and how far off its direction can be."""
    error = sum(map(prior.rounding, points))
    if step_cost(prior) > MOST_IN_BALLS:
        signal = np.subtract.reduce([prior.signal(point) for point in points])
        if 1e-10 * (length := norm(signal, check_finite=False)) < error < 1e-6 * length:
            return signal, 2.001 * error / length
    signal = prior.accurate_signal(*points)
    return signal, float(np.fmin(error / max(float(np.abs(signal).max()), 1e-290), 1e-10))


@dataclass
class Gain(Supremum):
    """−γ or β. They share their `proofs`, since one gives both."""

    ratio: Ratio
    span: Span
    proofs: Callable[[Job], list[Proof]]
    scale: float  # of the ratios

    def __post_init__(self) -> None:
        self.infimum = self.ratio.sign < 0

    def no_witness(self) -> str:
        return why_none(self.ratio.prior, self.ratio.terms)

    def last_resort(self) -> list[Witness]:
        _, prior, terms, _, radius = self.ratio
        pairs = live_pairs(prior, radius)
        return [
            _witness(prior, [*x]) for pair in pairs for x in pair.reshape(2 // terms, terms, -1)
        ]

    def value(self, witness: Witness) -> float:
        matrix, prior, terms, sign, radius = self.ratio
        points = [prior.flatten(witness[name]) for name in [prior.point_name, "other"][:terms]]
        if radius is not None and max(map(np.linalg.norm, points)) > radius:
            raise ValueError(f"the stored latent lies outside the radius {radius:g}")
        signal, error = _signal(prior, points)
        if not (size := np.abs(signal).max()) > 1e-290:
            return -np.inf
        ratio = float(np.sum((matrix @ (signal / size)) ** 2) / np.sum((signal / size) ** 2))
        # The signal's error lies off the range too, where A can be far greater than on it.
        slip = float((error + rounding_unit(*matrix.shape)) * np.linalg.norm(matrix))
        if slip > UNSEEN * max(ratio**0.5, 1):
            ratio = max(ratio**0.5 - sign * slip, 0) ** 2
        return sign * ratio

    def prove(self, job: Job) -> Proof:
        return self.proofs(job)[self.ratio.sign > 0]

    def search(
        self, job: Job, rng: np.random.Generator, proof: Proof, best: float
    ) -> list[Witness]:
        if best >= (enough := proof.bound - 1e-9 * abs(proof.bound) - 2 * proof.margin):
            return []
        found = search(self.ratio, self.span, enough, job.by_effort(3, 12, 60), rng, job.backend)
        return [_witness(self.ratio.prior, points) for points in found]

    def tighten(self, job: Job, proof: Proof, best: Witness, replaying: bool) -> Proof:
        """A witness is evaluated to 1e-10 of its norm, so it may pass a tight bound by that."""
        passed = proof.bound < (value := self.value(best)) <= proof.bound + 1e-9 * self.scale
        return replace(proof, bound=value, witnesses=()) if passed else proof


def _gains(matrix: Array, prior: Prior, terms: int, radius: float | None) -> list[Gain]:
    span = span_of(prior.span())
    least, greatest, error = span.gains(matrix)
    known = [-(max(least - error, 0) ** 2), (greatest + error) ** 2]
    margin = error * (2 * greatest + error)

    @cache
    def proofs(job: Job) -> list[Proof]:
        bounds, method = known, "singular values on a subspace that holds the range"
        candidates: list[list[list[Array]]] = [[], []]
        if union := union_of(prior, terms, job.effort):
            looks = job.by_effort(5000, 20_000, 400_000)
            bounds, candidates = faces.solve(matrix, union, known, looks)
            method = "all faces of the range's cones"
        both = [
            Proof(bound, margin, method, [_witness(prior, points) for points in found])
            for bound, found in zip(bounds, candidates, strict=True)
        ]
        if radius and isinstance(prior, Generator):
            return on_ball.gains(both, matrix, prior, terms, radius, job)
        return both

    ratios = [Ratio(matrix, prior, terms, sign, radius) for sign in (-1.0, 1.0)]
    return [Gain(ratio, span, proofs, greatest**2) for ratio in ratios]


@tape.search
def rec(
    matrix: Any,
    prior: Prior,
    over: Literal["range", "differences"] = "range",
    *,
    radius: float | None = None,
    effort: Effort = "normal",
    seed: int = 0,
    device: Device | None = None,
) -> RecBracket:
    """Bracket α = sup |‖Ax‖²/‖x‖² − 1| over the prior's nonzero signals, or their differences.

    A is dense, sparse or a SciPy `LinearOperator`, real or complex. The witness holds "weights" for
    a decoder or "x" for a generator, and for differences "other" too. `radius` bounds the norm of
    the latents of a generator whose range is no cone. The bracket is exact for narrow two-layer
    decoders with few latent channels and for bias-free generators with at most two inputs, up to
    sizes that grow with `effort`. Otherwise the upper end comes from a subspace that holds the
    range.

    >>> found = pc.rec([[1, 0], [0, 0.5]], pc.Generator([[[1, 0], [0, 1]]]))
    >>> found.lower, found.gamma.upper, found.exact
    (0.75, 0.25, True)
    """
    matrix = paired_rows(sensing_matrix(matrix, prior))
    if over not in ("range", "differences"):
        raise ValueError(f"over must be 'range' or 'differences', got {over!r}")
    radius = None if radius is None else positive("radius", radius)
    if prior.is_cone:  # every ball of latents then gives the same ratios
        radius = None
    elif radius and not isinstance(prior, Generator):
        raise ValueError("radius bounds a generator's latents, and a decoder's weights have none")
    with measuring("rec", effort, seed, device) as driver:
        gains = _gains(matrix, prior, 1 + (over == "differences"), radius)
        gamma, beta = map(driver.bracket, gains, ("gamma", "beta"))
    worst = gamma if 1 - gamma.upper > beta.lower - 1 else beta
    lower, upper = max(1 - gamma.upper, beta.lower - 1), max(1 - gamma.lower, beta.upper - 1)
    ends = lower, float(np.nextafter(upper, np.inf))
    return certified(
        RecBracket(*ends, worst.witness, beta.method, beta.margin, gamma=gamma, beta=beta)
    )
