"""Adam on a generator's latents, for many runs of many problems at once.

It minimises n·log(‖r‖² + floor) + penalty·‖z‖², for the residual r of n measurements. That is the
usual ‖r‖² + λ‖z‖², with λ in proportion to what the prior leaves unexplained, so it suits any scale.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from priorcheck.empirical.measurements.operators import Operator, squares, times_each
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array, Job, positive
from priorcheck.empirical.runtime.devices import CPU, Backend, to_host
from priorcheck.empirical.runtime.threads import spread
from priorcheck.empirical.solvers.precision import LARGEST, single_precision
from priorcheck.empirical.solvers.pulse import Pulse
from priorcheck.empirical.solvers.scaled import Batch, Scaled
from priorcheck.empirical.solvers.stepper import Stepper
from priorcheck.kernels.reference.adam import adam

PENALTY = 0.05
FLOOR = 2.0  # times a random signal's misfit and (latent entries/measurements)²
BLOCK_ENTRIES = 1 << 23  # in the layers' outputs, for the runs that go through at once
WIDE, PART = (
    20_000,
    8,
)  # convolutions with that many outputs go through threads, this many runs each


class Unmeasured(Operator):
    """The identity, on any device: the A of a fit."""

    def on(self, backend: Backend, dtype: Any = float) -> Operator:
        return replace(self, backend=backend)

    def apply(self, signals: Array) -> Array:
        return signals

    def adjoint(self, residuals: Array) -> Array:
        return residuals


class Race:
    """Equally many runs for each problem of one shape, in step."""

    def __init__(
        self,
        batch: Batch,
        G: Generator,
        job: Job,
        penalty: float | None,
        radius: float | None,
    ) -> None:
        if penalty is None:  # the size of a cone's latent is only that of its signal
            penalty = PENALTY if radius is None and not G.is_cone else 0
        self.penalty = 0 if penalty == 0 else positive("penalty", penalty)
        self.radius = None if radius is None else positive("radius", radius)
        self.G, self.job, self.given = G, job, batch
        moderate = batch.energy.min() > LARGEST**-2 and batch.energy.max() < LARGEST**2
        single = single_precision(G, job.backend is CPU) if moderate else None
        self.working, dtype = single or G, "f" if single else float
        if job.backend is not CPU:
            self.working = self.working.converted(job.backend.put)
        levelled = batch.model.exact and not isinstance(batch.A, Unmeasured)
        stepper = Stepper(batch, 0, None if levelled else 1, job.backend, dtype)
        self.batch, self.levelling = stepper.batch, stepper.levelling
        width = G.output_dim + sum(len(getattr(layer, "bias", ())) for layer in G.layers)
        self.block = max(BLOCK_ENTRIES // width, 1)
        self.shared = job.backend is CPU and width > WIDE and not G.is_dense

    def put(self, values: Any) -> Array:
        return self.job.backend.put(values, self.batch.y.dtype)

    def inside(self, points: Array) -> Array:
        if self.radius is None:
            return points
        return points / np.maximum(np.sqrt(squares(points))[..., None] / self.radius, 1)

    def misfits(self, problem: Scaled, points: Array) -> tuple[Array, ...]:
        """Each run's ‖r‖²; the same with A's outsized directions levelled; and half its gradient."""
        if len(points) > self.block and len(self.batch) == 1:
            blocks = (points[i : i + self.block] for i in range(0, len(points), self.block))
            parts = [self.misfits(problem, block) for block in blocks]
            return tuple(map(np.concatenate, zip(*parts, strict=True)))
        signals, pull_back = self.working.linearise(points)
        plain, residuals = problem.model.misfit(problem.A.apply(signals), problem.y)
        if not problem.model.exact:  # its floor is an estimate, which a run may pass
            return plain, np.maximum(plain, 0), pull_back(self.put(problem.A.adjoint(residuals)))
        levelled = residuals
        if levelling := self.levelling:
            along = times_each(residuals, levelling[0])
            levelled = residuals - times_each(along, levelling[0].swapaxes(1, 2))
        gradients = pull_back(self.put(problem.A.adjoint(levelled)))
        return plain, (residuals * levelled).sum(axis=1), gradients

    def starts(self, count: int, name: str) -> Array:
        """Random latents, as problems × runs × entries."""
        rng, sizes = self.job.stream(name), np.sqrt(self.batch.energy)
        return self.inside(np.stack([self.G.start_near(rng, sizes) for _ in range(count)], axis=1))

    def _median_misfits(self, points: Array) -> Array:
        flat = self.put(points.reshape(-1, points.shape[-1]))
        found = to_host(self.misfits(self.batch.of_runs(points.shape[1]), flat)[1])
        if (inside := found < np.inf).any():  # of the loss's domain
            found = np.where(inside, found, found[inside].max())
        return np.median(found.reshape(len(points), -1).astype(float), axis=1)

    @cached_property
    def typical(self) -> Array:
        """How far a random signal of the prior is from fitting each problem."""
        return self._median_misfits(self.starts(16, "typical")) + 1e-300

    def unexplained(self, points: Array) -> list[float]:
        """The misfit at each problem's point, over the typical one, raised for what k unknowns absorb."""
        absorbed = 1 + self.G.latent_dim / self.batch.count
        return (absorbed * self._median_misfits(points[:, None]) / self.typical).tolist()

    def advance(
        self, points: Array, moments: Array, done: int, rates: Array, units: Array, hold: float
    ) -> Array:
        """Moves problems × runs in place. Returns, for each, ‖r‖² and the objective at every step.

        `hold` multiplies the part of λ that follows the residual.
        """
        runs, typical = points.shape[1], self.typical
        size = min(-(-runs // 2), PART) if self.shared else runs  # whatever the number of threads

        def some(first: int) -> Array:
            own = points[:, first : first + size], moments[:, first : first + size]
            pulse = Pulse(
                f"restarts {first + 1} to {min(first + size, runs)} of {runs}", "step", len(rates)
            )
            return self._advance(*own, done, rates, units, hold=hold, typical=typical, pulse=pulse)

        return np.concatenate(spread(some, range(0, runs, size), not self.batch.is_foreign), axis=1)

    def _advance(
        self,
        points: Array,
        moments: Array,
        done: int,
        rates: Array,
        units: Array,
        *,
        hold: float,
        typical: Array,
        pulse: Pulse,
    ) -> Array:
        (count, runs, entries), rows = points.shape, self.batch.count
        problem, weight = self.batch.of_runs(runs), hold * self.penalty / rows
        share = FLOOR / hold * (entries / rows) ** 2 * bool(self.penalty) + 1e-10
        floor, unit = (self.put(x.repeat(runs)) for x in (share * typical, units))
        moving, state = (self.put(x.reshape(count * runs, *x.shape[2:])) for x in (points, moments))
        unit, trail = unit[:, None], []

        def objective(z: Array) -> tuple[Array, Array]:
            if self.radius:
                z[:] = self.inside(z)
            plain, levelled, gradients = self.misfits(problem, z)
            trail.append(np.stack([plain, levelled + floor, squares(z)]))
            pulse.beat(
                len(trail), lambda: problem.reported(plain[:runs].min() / self.batch.energy[0])
            )
            if not problem.model.exact:  # a run that has left the loss's domain may come back
                levelled = np.where(levelled < np.inf, levelled, typical)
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
