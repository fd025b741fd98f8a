"""Adam on a generator's latents, for many runs of many problems at once.

It minimises n·log(‖r‖² + floor) + penalty·‖z‖², for the residual r of n measurements. That is the
usual ‖r‖² + λ‖z‖², with λ in proportion to what the prior leaves unexplained, so it suits any scale.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from priorcheck.empirical.measurements.operators import Operator, times_each
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array, Job, positive
from priorcheck.empirical.runtime.devices import CPU, to_host
from priorcheck.empirical.solvers.precision import LARGEST, single_precision
from priorcheck.empirical.solvers.problem import Problem, in_single_precision, squares
from priorcheck.empirical.solvers.stepper import Stepper
from priorcheck.kernels.reference.adam import adam

PENALTY = 0.05
FLOOR = 2.0  # times a random signal's misfit and (latent entries/measurements)²
BLOCK_ENTRIES = 1 << 23  # in the layers' outputs, for the runs that go through at once


class Unmeasured(Operator):
    """The identity, on any device: the A of a fit."""

    def apply(self, signals: Array) -> Array:
        return signals

    def adjoint(self, residuals: Array) -> Array:
        return residuals


class Race:
    """Equally many runs for each problem of one shape, in step."""

    def __init__(
        self,
        problems: Sequence[Problem],
        G: Generator,
        job: Job,
        penalty: float | None,
        radius: float | None,
    ) -> None:
        if penalty is None:  # the size of a cone's latent is only that of its signal
            penalty = PENALTY if radius is None and not G.is_cone else 0
        self.penalty = 0 if penalty == 0 else positive("penalty", penalty)
        self.radius = None if radius is None else positive("radius", radius)
        moderate = all(1 / LARGEST < math.sqrt(p.energy) < LARGEST for p in problems)
        single = single_precision(G, job.backend is CPU) if moderate else None
        self.problems = in_single_precision(problems) if single else problems
        self.G, self.job = G, job
        self.working = single or G
        if job.backend is not CPU:
            self.working = self.working.converted(job.backend.put)
        self.A, self.levelling = problems[0].A, list[Array]()
        if not isinstance(self.A, Unmeasured):
            stepper = Stepper(self.problems, 0, None, job.backend)
            self.A, self.levelling = stepper.A, stepper.levelling
        width = G.output_dim + sum(len(getattr(layer, "bias", ())) for layer in G.layers)
        self.block = max(BLOCK_ENTRIES // width, 1)

    def put(self, values: Any) -> Array:
        return self.job.backend.put(values, self.problems[0].y.dtype)

    def inside(self, points: Array) -> Array:
        if self.radius is None:
            return points
        return points / np.maximum(np.sqrt(squares(points))[..., None] / self.radius, 1)

    def misfits(self, problem: Problem, points: Array) -> tuple[Array, ...]:
        """Each run's ‖r‖²; the same with A's outsized directions levelled; and half its gradient."""
        if len(points) > self.block and not self.problems[1:]:
            blocks = (points[i : i + self.block] for i in range(0, len(points), self.block))
            parts = [self.misfits(problem, block) for block in blocks]
            return tuple(map(np.concatenate, zip(*parts, strict=True)))
        signals, pull_back = self.working.linearise(points)
        residuals = levelled = problem.residual(problem.A.apply(signals))
        if levelling := self.levelling:
            along = times_each(residuals, levelling[0])
            levelled = residuals - times_each(along, levelling[0].swapaxes(1, 2))
        gradients = pull_back(self.put(problem.A.adjoint(levelled)))
        return squares(residuals), (residuals * levelled).sum(axis=1), gradients

    def _stacked(self, runs: int) -> Problem:
        ys = np.repeat([p.y for p in self.problems], runs if self.problems[1:] else 1, axis=0)
        return replace(self.problems[0], A=self.A, y=self.put(ys))

    def starts(self, count: int, name: str) -> Array:
        """Random latents, as problems × runs × entries."""
        pairs = [(self.job.stream(name), math.sqrt(p.energy)) for p in self.problems]
        drawn = [[self.G.start_near(*pair) for _ in range(count)] for pair in pairs]
        return self.inside(np.array(drawn))

    def _median_misfits(self, points: Array) -> Array:
        flat = self.put(points.reshape(-1, points.shape[-1]))
        found = to_host(self.misfits(self._stacked(points.shape[1]), flat)[1])
        return np.median(found.reshape(len(points), -1).astype(float), axis=1)

    @cached_property
    def typical(self) -> Array:
        """How far a random signal of the prior is from fitting each problem."""
        return self._median_misfits(self.starts(16, "typical")) + 1e-300

    def unexplained(self, points: Sequence[Array]) -> list[float]:
        """The misfit at each problem's point, over the typical one, raised for what k unknowns absorb."""
        absorbed = 1 + self.G.latent_dim / self.problems[0].count
        return (absorbed * self._median_misfits(np.array(points)[:, None]) / self.typical).tolist()

    def advance(
        self, points: Array, moments: Array, done: int, rates: Array, units: Array, hold: float
    ) -> Array:
        """Moves problems × runs in place. Returns, for each, ‖r‖² and the objective at every step.

        `hold` multiplies the part of λ that follows the residual.
        """
        (count, runs, entries), rows = points.shape, self.problems[0].count
        problem, weight = self._stacked(runs), hold * self.penalty / rows
        share = FLOOR / hold * (entries / rows) ** 2 * bool(self.penalty) + 1e-10
        floor, unit = (self.put(x.repeat(runs)) for x in (share * self.typical, units))
        moving, state = (self.put(x.reshape(count * runs, *x.shape[2:])) for x in (points, moments))
        unit, trail = unit[:, None], []

        def objective(z: Array) -> tuple[Array, Array]:
            if self.radius:
                z[:] = self.inside(z)
            plain, levelled, gradients = self.misfits(problem, z)
            trail.append(np.stack([plain, levelled + floor, squares(z)]))
            gradients = gradients / (levelled + floor)[:, None] + weight * z
            if self.radius:  # Adam would bend a push against the wall into a drift
                outward = np.minimum((gradients * z).sum(axis=1), 0) / self.radius**2
                gradients -= ((squares(z) > 0.999 * self.radius**2) * outward)[:, None] * z
            return plain, unit * gradients

        adam(objective, moving, state, done, rates, unit)
        points[:] = to_host(self.inside(moving)).reshape(points.shape)
        moments[:] = to_host(state).reshape(moments.shape)
        plain, raised, sizes = to_host(np.stack(trail, axis=1)).astype(float)
        values = np.stack([plain, np.log(raised) + weight * sizes])
        return np.nan_to_num(values, nan=np.inf).reshape(2, -1, count, runs).transpose(2, 3, 0, 1)
