"""The range restricted isometry constant of Hand and Voroninski. docs/rric.md has the argument."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import norm

from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.constants.driver import Proof, Supremum, Witness, measuring
from priorcheck.empirical.constants.liveness import live_pairs, why_none
from priorcheck.empirical.constants.rec import faces
from priorcheck.empirical.constants.rec.unions import union_of
from priorcheck.empirical.constants.secants import (
    ascend,
    lengths,
    linearised,
    random_pairs,
    secant,
)
from priorcheck.empirical.geometry.span import span_of
from priorcheck.empirical.measurements.operators import sensing_matrix
from priorcheck.empirical.measurements.pairs import paired_rows
from priorcheck.empirical.optimisers.crowd import step_cost
from priorcheck.empirical.priors import Prior
from priorcheck.empirical.runtime import Array, Effort, Job, tape, threads
from priorcheck.kernels.exact import rounding_unit

NAMES = "x1", "x2", "x3", "x4"
FACES = 5000, 20_000, 400_000  # by effort, that are looked at closely
ROUNDS = 1, 4, 20
MOST_PIXELS = 2048  # for which AᵀA − I is formed


@dataclass
class Rric(Supremum):
    matrix: Array
    prior: Prior
    nothing = 0.0

    def no_witness(self) -> str:
        return why_none(self.prior, 2)

    def last_resort(self) -> list[Witness]:
        return [self._witness([*pair, *pair]) for pair in live_pairs(self.prior, None)]

    def _witness(self, points: Any) -> Witness:
        return {name: self.prior.unflatten(x) for name, x in zip(NAMES, points, strict=True)}

    def _direction(self, first: Any, second: Any) -> tuple[Array, float]:
        """A secant at unit length, and how far it can be from the true one."""
        points = self.prior.flatten(first), self.prior.flatten(second)
        change, error = secant(self.prior, *points)
        if not error <= 1e-6 * norm(change):
            error = 1e-10 * norm(change := self.prior.accurate_signal(*points))
        size = np.float64(size if (size := norm(change)) > 1e-290 else np.nan)
        return change / size, 2 * error / size

    def value(self, witness: Witness) -> float:
        """Less what the rounding of its secants and of its products could add."""
        x1, x2, x3, x4 = (witness[name] for name in NAMES)
        (u, first), (v, second) = self._direction(x1, x2), self._direction(x3, x4)
        moved = [self.matrix.T @ (self.matrix @ x) - x for x in (u, v)]
        error = first * lengths(moved[1])[0] + second * lengths(moved[0])[0]
        error += first * second * (norm(self.matrix) ** 2 + 1)
        left, right = self.matrix @ u, self.matrix @ v
        slip = (unit := rounding_unit(*self.matrix.shape)) * norm(self.matrix)
        error += slip * (lengths(left)[0] + lengths(right)[0] + slip)
        found = abs(left @ right - u @ v) - error - unit
        return max(float(found), 0) if np.isfinite(found) else -np.inf

    def prove(self, job: Job) -> Proof:
        matrix, span = self.matrix, span_of(self.prior.span())
        least, greatest, error = span.gains(matrix)
        gains = [-(max(least - error, 0) ** 2), (greatest + error) ** 2]
        whole = max(1 + gains[0], gains[1] - 1)
        bounds, witnesses = {"singular values on a subspace that holds the range": whole}, []
        if union := union_of(self.prior, 2, job.effort):
            (_, beta), extremes = faces.solve(matrix, union, gains, job.by_effort(*FACES))
            witnesses = [self._witness([*pair, *pair]) for pairs in extremes for pair in pairs]
            bounds["1 + β, from all faces of the range's cones"] = 1 + beta
            if (pixels := matrix.shape[1]) <= MOST_PIXELS:
                defect = span.restrict(matrix.T @ matrix - np.eye(pixels)).T
                slip = (rounding_unit(*matrix.shape) + 2 * span.tilt) * pixels**0.5
                slip *= norm(matrix) ** 2 + 1
                known = [0.0, (norm(defect, 2) + slip) ** 2]
                if defect.any():
                    known = faces.solve(defect, union, known, job.by_effort(*FACES))[0]
                bounds["‖(AᵀA − I)u‖ on all faces of the range's cones"] = known[1] ** 0.5 + slip
        method, margin = min(bounds, key=bounds.__getitem__), rounding_unit() * (gains[1] + 1)
        return Proof(bounds[method] + margin, margin + 2 * error * greatest, method, witnesses)

    def search(
        self, job: Job, rng: np.random.Generator, proof: Proof, best: float
    ) -> Iterator[Witness]:
        def drawn(done: int) -> tuple[Array, int]:
            starts, steps = (16, 200) if done else (4, 50)
            pairs = [random_pairs(self.prior, rng, starts, None) for _ in range(2)]
            pairs[1][starts // 2 :] = pairs[0][starts // 2 :]  # u = v gives set-REC's α
            return np.stack(pairs, axis=1), steps

        rounds = map(drawn, range(job.by_effort(*ROUNDS)))
        cost = 32 * (2 * step_cost(self.prior) + self.matrix.size)
        for values, points in threads.ahead(lambda x: ascend(self._objective, *x), rounds, cost):
            if values.max() > -np.inf:
                yield self._witness(points[values.argmax()].reshape(4, -1))

    def _objective(self, points: Array) -> tuple[Array, Array]:
        changes, pull_back = linearised(self.prior, points)
        units = changes / (sizes := lengths(changes))
        rows = units.reshape(-1, units.shape[-1])
        moved = (rows @ self.matrix.T @ self.matrix - rows).reshape(units.shape)[:, ::-1]
        found = (units * moved).sum(axis=2, keepdims=True)
        return np.abs(found[:, 0, 0]), pull_back((moved / found - units) / sizes)


@tape.search
def rric(matrix: Any, prior: Prior, *, effort: Effort = "normal", seed: int = 0) -> Bracket:
    """Bracket sup |⟨Au, Av⟩ − ⟨u, v⟩|/(‖u‖·‖v‖), over differences u and v of the prior's signals.

    The witness holds the points "x1" to "x4", with u = G(x1) − G(x2) and v = G(x3) − G(x4).
    For a complex A, the inner product is its real part.

    >>> found = pc.rric([[1, 0], [0, 0.5]], pc.Generator([[[1, 0], [0, 1]]]))
    >>> round(found.lower, 6), found.exact
    (0.75, True)
    """
    quantity = Rric(paired_rows(sensing_matrix(matrix, prior)), prior)
    with measuring("rric", effort, seed, "cpu") as driver, np.errstate(all="ignore"):
        return driver.bracket(quantity)
