"""The error that wrong signs put into a phase-retrieval step."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from scipy.linalg import norm  # unlike NumPy's, it neither overflows nor underflows

from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.constants.driver import Proof, Supremum, Witness, measuring
from priorcheck.empirical.constants.liveness import vanishes
from priorcheck.empirical.constants.phase_error import on_cones, scattered, smoothed, turning
from priorcheck.empirical.constants.phase_error.bound import (
    Index,
    Region,
    Shares,
    branched,
    upper_bound,
)
from priorcheck.empirical.constants.phase_error.search import Flips, search
from priorcheck.empirical.geometry.span import Span, span_of
from priorcheck.empirical.measurements.operators import sensing_matrix
from priorcheck.empirical.measurements.pairs import paired_rows, polar
from priorcheck.empirical.priors import Decoder, Prior
from priorcheck.empirical.runtime import Array, Effort, Job, positive, tape
from priorcheck.empirical.runtime.memory import require_memory
from priorcheck.kernels.exact import rounding_unit

CLOSED = 1e-4  # a gap this small is the proof's allowance for rounding, which no search closes


class PhaseError(Supremum):
    def __init__(
        self, matrix: Array, prior: Prior, centre: Array, radius: float, adjoint: bool
    ) -> None:
        self.matrix, self.prior, self.centre, self.adjoint = matrix, prior, centre, adjoint
        if not isinstance(prior, Decoder):
            require_memory(4 * prior.output_dim * len(centre), f"the tangent space of {prior}")
        self.target = prior.accurate_signal(centre)
        if (size := float(np.linalg.norm(self.target))) < 1e-100:
            raise ValueError(
                "x* is zero or under 1e-100 at these weights, too small for a ball around it"
            )
        self.size, self.reach, self.measured = size, radius * size, matrix @ self.target
        # How far rounding can move a measurement of x* or of a point in the ball.
        self.blur = min(prior.rounding(centre), 1e-10 * size)
        self.blur += rounding_unit(len(self.target)) * (size + self.reach)
        self.noise = self.blur * np.linalg.norm(matrix, axis=1)
        self.suspects: dict[Effort, Index] = {}  # the rows that each effort's proof would flip

    def value(self, witness: Witness) -> float:
        """It is no witness outside the ball, or where rounding decides a sign."""
        point, measured = self.prior.flatten(witness[self.prior.point_name]), self.measured
        if self.reach >= self.size and vanishes(self.prior, point):  # every sign is then 0
            return float(norm(measured @ self.matrix if self.adjoint else measured)) / self.size
        step = self.prior.accurate_signal(point, self.centre)
        distance, moved = float(np.linalg.norm(step)), measured + self.matrix @ step
        unsure = (np.abs(moved) <= self.noise) & (np.abs(measured) > self.noise)
        if distance > self.reach or unsure.any() or 0 < distance < 1e-6 * self.size:
            return -np.inf
        u = measured * (1 - np.sign(measured) * np.sign(moved))
        return float(norm(u @ self.matrix if self.adjoint else u)) / (distance or 1)

    @cached_property
    def span(self) -> Span:
        return span_of(self.prior.span())

    @cached_property
    def _start(self) -> tuple[Proof, tuple[Shares, Region] | None]:
        return upper_bound(
            self.matrix, self.span, self.target, self.noise, self.reach, self.adjoint
        )

    @cached_property
    def _searched(self) -> tuple[Flips, Prior]:
        """A decoder is searched in the coordinates of its span, at a cost free of the pixels."""
        flips = Flips.of(self.matrix, self.measured, self.noise, self.reach, self.adjoint)
        if isinstance(self.prior, Decoder):
            return flips.in_basis(self.span.basis), self.prior.in_basis(self.span.basis)
        return flips.in_basis(None), self.prior

    def prove(self, job: Job) -> Proof:
        proof, tree = self._start
        if tree is None:
            return proof
        shares, steps = tree[0], job.by_effort(50, 1000, 150_000)
        proof, self.suspects[job.effort] = branched(proof, *tree, steps)
        if not isinstance(self.prior, Decoder):
            return proof
        rows = -np.sign(self.measured[shares.rows, None]) * self.matrix[shares.rows]
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
        ball = on_cones.Ball(rows, self.target / shares.radius, self.blur / shares.radius)
        return on_cones.tightened(proof, self.prior, ball, shares, job)

    def candidates(self, job: Job, starts: int, rng: np.random.Generator) -> Iterator[Array]:
        (flips, prior), suspects = self._searched, self.suspects.get(job.effort, np.zeros(0, int))
        found = [*search(flips, prior, self.centre, suspects, starts, rng)]
        yield from (
            found := [*found, *scattered.search(flips, prior, self.centre, job, rng.spawn(1)[0])]
        )
        yield from scattered.zeros(prior, self.centre, rng) if self.reach >= self.size else ()
        offsets = (prior.signal(point) - prior.signal(self.centre) for point in found)
        # At quick effort a crowd is worth its time only where the others have led nowhere.
        if job.effort != "quick" or max(map(flips.at, offsets), default=0) <= 0:
            yield from smoothed.search(flips, prior, self.centre, found, job, rng)

    def search(
        self, job: Job, rng: np.random.Generator, proof: Proof, best: float
    ) -> Iterator[Witness]:
        closed = max(best, 0) >= (1 - CLOSED) * proof.bound
        found = [] if closed else self.candidates(job, job.by_effort(8, 48, 400), rng)
        return (
            {self.prior.point_name: self.prior.unflatten(x)} for x in chain([self.centre], found)
        )


class ComplexPhaseError(PhaseError):
    """The same for paired rows."""

    nested = True

    @property
    def turns(self) -> turning.Turns:
        noise = polar(self.noise)[0]
        return turning.Turns(self.matrix, self.measured, noise, self.reach, self.adjoint)

    def value(self, witness: Witness) -> float:
        point = self.prior.flatten(witness[self.prior.point_name])
        step = self.prior.accurate_signal(point, self.centre)
        ratio = self.turns.at(step) if step.any() else 0.0
        return ratio if ratio >= 0 else -np.inf

    def prove(self, job: Job) -> Proof:
        return Proof(*self.turns.upper_bound(self.span))

    def candidates(self, job: Job, starts: int, rng: np.random.Generator) -> Iterator[Array]:
        return turning.search(self.turns, self.prior, self.centre, starts, rng)


@tape.search
def phase_error(
    matrix: Any,
    prior: Prior,
    weights: Any,
    radius: float = 0.1,
    *,
    adjoint: bool = True,
    effort: Effort = "normal",
    seed: int = 0,
) -> Bracket:
    """Bracket the supremum of ‖ε_p‖/‖x − x*‖ over the prior's x within radius·‖x*‖ of x*.

    x* is the prior at `weights` (a generator's latent). With u = Ax* ∘ (1 − sign(Ax*) ∘ sign(Ax)),
    the phase error is ε_p = Aᵀu; `adjoint=False` measures ‖u‖ instead. The witness holds the
    "weights" of x (a generator's "x"). For a complex A, u = Ax* − |Ax*| ∘ phase(Ax) and
    ε_p = Re(Aᴴu).

    >>> G = pc.Generator([[[1, 0], [0, 1]]], output="linear")
    >>> round(pc.phase_error([[0, 1]], G, [1, 0.05]).lower, 6)
    2.0
    """
    matrix = sensing_matrix(matrix, prior)
    # Rows that are complex in type only still flip, and get the tighter bound.
    turns = np.iscomplexobj(matrix) and matrix.imag.any()
    kind, rows = (ComplexPhaseError, paired_rows(matrix)) if turns else (PhaseError, matrix.real)
    quantity = kind(rows, prior, prior.flatten(weights), positive("radius", radius), adjoint)
    with measuring("phase_error", effort, seed, "cpu") as driver:
        return driver.bracket(quantity)
