"""The S-REC of Bora et al.: ‖A(x − x′)‖ ≥ γ‖x − x′‖ − δ on a generator's range."""

from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import norm  # unlike NumPy's, it neither underflows nor overflows
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform

from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.constants.driver import Proof, Supremum, Witness, measuring
from priorcheck.empirical.constants.rec.on_ball import MOST_AXES, OnBall, tightened
from priorcheck.empirical.geometry import balls
from priorcheck.empirical.geometry.span import span_of
from priorcheck.empirical.measurements.operators import sensing_matrix
from priorcheck.empirical.measurements.pairs import paired_rows
from priorcheck.empirical.priors import Generator, check_prior
from priorcheck.empirical.runtime import Array, Effort, Job, positive, progress, tape
from priorcheck.empirical.runtime.memory import require_memory
from priorcheck.kernels.exact import rounding_unit
from priorcheck.kernels.reference.adam import adam
from priorcheck.kernels.zonotopes import SLACK, Enclosing, Zonotope, box, difference, dot

GAPS = 0.1, 0.01, 1e-4
MOST_KEPT = 1 << 25  # numbers, in the enclosures of single boxes
SAMPLED, STARTS, RATES = 512, 16, np.geomspace(0.4, 0.01, 60)


def _shortfall(matrix: Array, gamma: float, x: Array) -> float:
    return float(gamma * norm(x, check_finite=False) - norm(matrix @ x, check_finite=False))


class _Pairs(OnBall):
    """Two latents, end to end. Many pairs share a box, so its enclosure is kept."""

    def __init__(self, matrix: Array, generator: Generator, radius: float, gamma: float) -> None:
        super().__init__(matrix, generator, radius)
        self.gamma, self.weights = gamma, np.tile(self.weights, 2)
        self.kept: dict[bytes, Array] = {}
        self.stored = 0

    def misses(self, centres: Array, halves: Array) -> Array:
        (first, second), (wide, other) = np.hsplit(centres, 2), np.hsplit(halves, 2)
        mirrored = first[:, 0] + wide[:, 0] <= second[:, 0] - other[:, 0]
        return mirrored | balls.outside(first, wide) | balls.outside(second, other)

    def _side(self, centres: Array, halves: Array) -> Zonotope:
        keys = [row.tobytes() for row in np.c_[centres, halves]]
        if self.stored > MOST_KEPT:
            self.kept, self.stored = {}, 0
        if new := list({key: i for i, key in enumerate(keys) if key not in self.kept}.values()):
            z = self.signals(centres[new], halves[new])
            rows = np.concatenate([z.radius[:, None], z.centre[:, None], z.symbols], axis=1)
            self.kept.update(zip((keys[i] for i in new), rows, strict=True))
            self.stored += rows.size
        parts = [self.kept[key] for key in keys]
        rows = np.zeros((len(keys), max(map(len, parts)), parts[0].shape[1]))
        for row, part in zip(rows, parts, strict=True):
            row[: len(part)] = part
        return Zonotope(rows[:, 1], rows[:, 2:], rows[:, 0])

    def bounds(self, centres: Array, halves: Array) -> tuple[Array, Array]:
        first, second = map(self._side, np.hsplit(centres, 2), np.hsplit(halves, 2))
        return self.measured.shortfall(difference(first, second, 0), self.gamma)

    def attained(self, centre: Array) -> tuple[float, Any]:
        x, other = balls.confine(self.radius * centre.reshape(2, -1), self.radius)[0]
        signal = self.generator.signal(x) - self.generator.signal(other)
        return max(_shortfall(self.matrix, self.gamma, signal), 0), {"x": x, "other": other}


class Slack(Supremum):
    def __init__(self, matrix: Array, generator: Generator, gamma: float, radius: float) -> None:
        self.matrix, self.generator, self.gamma, self.radius = matrix, generator, gamma, radius

    def value(self, witness: Witness) -> float:
        points = [self.generator.flatten(witness[name]) for name in ("x", "other")]
        if max(map(norm, points)) > self.radius:
            raise ValueError(f"the stored latent lies outside the radius {self.radius:g}")
        if np.array_equal(points[0], points[1]):
            return 0.0
        x = self.generator.accurate_signal(*points)
        blur = 2e-10 * (self.gamma + norm(self.matrix.ravel())) * norm(x) + 1e-300
        return max(_shortfall(self.matrix, self.gamma, x) - float(blur), 0.0)

    def _by_diameter(self) -> Proof:
        """δ ≤ (γ − the least gain of A)·‖x − x′‖."""
        G, size = self.generator, self.generator.latent_dim
        least, _, error = span_of(G.span()).gains(self.matrix)
        with np.errstate(all="ignore"):
            whole = Enclosing(G.layers).signals(
                box(np.zeros((1, size)), np.full((1, size), self.radius))
            )
            widest = np.ptp(G.limits) + 1e-14 * np.abs(G.limits).max()  # a shift rounds the limits
            sides = np.fmin(2 * whole.spread()[0], widest)
        short = max(self.gamma - max(least - error, 0), 0) * (1 + rounding_unit(G.output_dim))
        bound = float(short and short * np.hypot.reduce(sides) * SLACK)
        return Proof(bound, 1e-9 * bound, "the range's diameter, and the least singular value")

    def prove(self, job: Job) -> Proof:
        proof = self._by_diameter()
        if not proof.bound or 2 * self.generator.latent_dim > MOST_AXES:
            return proof
        problem = _Pairs(self.matrix, self.generator, self.radius, self.gamma)
        return tightened(proof, problem, job, job.by_effort(*GAPS), proof.bound / 100)

    def _loss(self, flat: Array, power: float) -> tuple[Array, Array]:
        """Minus the shortfall over ‖x − x′‖ to that power, and its gradient. Points are scaled to the ball."""
        points, confined = balls.confine(flat.reshape(-1, 2, self.generator.latent_dim), 1)
        signals, pull_back = self.generator.linearise(self.radius * points)
        x = signals[:, 0] - signals[:, 1]
        measured = x @ self.matrix.T
        length, seen = (np.sqrt(dot(v, v) + 1e-200)[:, None] for v in (x, measured))
        value = seen - self.gamma * length
        back = measured / seen @ self.matrix - (self.gamma + power * value / length) * x / length
        gradient = confined(self.radius * pull_back(np.stack([back, -back], axis=1)))
        return (value / length**power)[:, 0], gradient.reshape(len(x), -1) / length**power

    def _best_pairs(self, rng: np.random.Generator) -> Array:
        """Among all pairs of many random latents, each with its own best partner."""
        size = self.generator.latent_dim
        points = balls.confine(rng.normal(size=(SAMPLED, size)) / np.sqrt(size), 1)[0]
        signals = np.vstack([self.generator.signal(self.radius * x) for x in np.split(points, 16)])
        values = squareform(self.gamma * pdist(signals) - pdist(signals @ self.matrix.T))
        firsts = np.argsort(-values.max(axis=1))[:STARTS]
        return np.c_[points[firsts], points[values.argmax(axis=1)[firsts]]]

    def _climb(self, points: Array, power: float, scale: float) -> Array:
        moments, rates = np.zeros((len(points), 2, points.shape[1])), scale * RATES
        adam(partial(self._loss, power=power), points, moments, 0, rates, points.shape[1] ** -0.5)
        return points

    def search(
        self, job: Job, rng: np.random.Generator, proof: Proof, best: float
    ) -> list[Witness]:
        """From most pairs the shortfall only leads to x = x′, so half first find where A shrinks."""
        size, found = self.generator.latent_dim, []
        for done in range(rounds := job.by_effort(1, 2, 16)):
            progress.step(f"searching, round {done + 1} of {rounds}")
            shrunk = self._climb(rng.normal(size=(STARTS, 2 * size)) / np.sqrt(size), 1, 1)
            points = self._climb(np.vstack([shrunk, self._best_pairs(rng)]), 0, 0.3)
            first = points[np.argmin(self._loss(points, 0)[0])]
            polished = minimize(
                lambda x: [v[0] for v in self._loss(x, 0)], first, jac=True, method="L-BFGS-B"
            )
            ends = np.nan_to_num(polished.x, posinf=0, neginf=0)  # the search can overflow
            found.append(self.radius * balls.confine(ends.reshape(2, size), 1)[0])
        return [{"x": x, "other": other} for x, other in found]


@tape.search
def rec_slack(
    matrix: Any,
    generator: Generator,
    gamma: float = 0.5,
    radius: float = 3,
    *,
    effort: Effort = "normal",
    seed: int = 0,
) -> Bracket:
    """Bracket the least δ with ‖A(x − x′)‖ ≥ γ‖x − x′‖ − δ, for signals of latents within `radius`.

    The norms are not squared. The witness holds the latents "x" and "other". For up to three
    inputs the upper end comes from branch and bound.

    >>> G = pc.Generator([[[1, 0], [0, 1]]], output="linear")
    >>> round(pc.rec_slack([[1, 0]], G, gamma=0.5, radius=3).lower, 3)
    3.0
    """
    if not isinstance(check_prior(generator), Generator):
        raise ValueError("rec_slack takes a Generator: a decoder's weights have no radius")
    matrix = paired_rows(sensing_matrix(matrix, generator))
    require_memory(
        4 * generator.latent_dim * generator.width, f"enclosing the range of {generator}"
    )
    quantity = Slack(matrix, generator, positive("gamma", gamma), positive("radius", radius))
    with measuring("rec_slack", effort, seed, "cpu") as driver, np.errstate(all="ignore"):
        return driver.bracket(quantity)
