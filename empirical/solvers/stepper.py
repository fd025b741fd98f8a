"""Rounds of Net-PGD with momentum, and with steps that follow the operator's gain.

The same array code moves one problem's runs on the CPU, or many problems' at once on a GPU.
"""

import copy
from typing import Any

import numpy as np

from priorcheck.empirical.measurements.operators import Operator, squares, times_each
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.devices import Backend, to_host
from priorcheck.empirical.solvers.pulse import Pulse
from priorcheck.empirical.solvers.runs import Runs
from priorcheck.empirical.solvers.scaled import Batch, Scaled

TRAIL = 32  # rounds whose losses are computed together


def _levelling(A: Operator, dtype: Any) -> list[Array]:
    """Six directions of the residual to shrink, as columns, and their images under Aᵀ, as rows.

    A few outsized singular values, as from a matrix of zeros and ones, would force a tiny step on
    all directions. So each direction is scaled by the root of the share that levels it.
    Each array has a first axis for the matrices. With nothing to shrink there are none.
    """
    values, vectors = A.strongest(6, 1, dtype)
    least = values[:, :1]
    outsized = (values > 2 * least) & (least > 1e-6 * values[:, -1:])
    if not outsized.any():
        return []
    kept = np.divide(least, values, np.ones_like(values), where=outsized)
    vectors = vectors * np.sqrt(1 - kept)[..., None]
    images = A.adjoint(A.backend.put(vectors.reshape(-1, vectors.shape[2])))
    return [vectors.mT.copy(), images.reshape(*values.shape, -1)]


def _curvature(problem: Scaled, last: Array, measured: Array) -> Any:
    """Of the loss in Ax, along each run's move."""
    if problem.model.exact:
        return 1
    change = problem.residual(measured) - problem.residual(last)
    return np.sqrt(squares(change) / (squares(measured - last) + 1e-30))


class Stepper:
    """Moves equally many runs of each problem. A fixed `step` is η for the user's own A."""

    def __init__(
        self,
        batch: Batch,
        momentum: float,
        step: float | None,
        backend: Backend,
        dtype: Any = float,
    ) -> None:
        self.momentum, self.step, self.put = momentum, step, backend.put
        batch = batch.on(batch.A.backend, dtype)
        found = [] if step else _levelling(batch.A, dtype)
        self.levelling = [self.put(part, dtype) for part in found]
        self.batch = batch.on(backend, dtype)

    def select(self, who: Any) -> "Stepper":
        """For some of the problems, in their order. To leave any out copies the others' matrices."""
        if len(who) == len(self.batch):
            return self
        other = copy.copy(self)
        other.batch = self.batch.select(who)
        other.levelling = [x[self.put(who)] if len(x) > 1 else x for x in self.levelling]
        return other

    def advance(self, runs: Runs, overshoot: Array, rates: Array, inner: int, stage: str) -> Array:
        """A round for each rate. Returns the losses on the host, (rounds + 1) × runs.

        A round's η is its `overshoot` over A's gain along the last moves.
        """
        batch, levelling, each = self.batch, self.levelling, len(runs.points) // len(self.batch)
        problem, pulse = batch.of_runs(each), Pulse(stage, "round", len(rates))
        energy = self.put(batch.energy.repeat(each), runs.points.dtype)
        fixed = (
            self.put((self.step * batch.scale**2).repeat(each), energy.dtype) if self.step else None
        )

        def least(measured: Array) -> Any:
            return (problem.squared(measured) / energy).min()

        def gradient(signals: Array) -> tuple[Array, Array]:
            measured, gradients = problem.gradient(signals)
            if levelling:
                along = times_each(problem.residual(measured), levelling[0])
                gradients -= times_each(along, levelling[1])
            return measured, gradients

        measured, gradients = gradient(runs.signals)
        velocity, trail, losses, floor = np.zeros_like(runs.signals), [measured], [], 1e-20 * energy
        # Running means of ‖Δx‖² and ‖AΔx‖², starting from the gain along a gradient.
        moved = 1e-6 * energy
        seen = moved * (1 + runs.signals.shape[1] / measured.shape[1])
        schedules = np.outer(rates, np.ones(inner))
        for done, (factor, schedule) in enumerate(zip(overshoot.tolist(), schedules, strict=True)):
            pulse.beat(done + 1, least, measured)
            before, last = runs.signals, measured
            velocity += (1 - self.momentum) * (gradients - velocity)
            step = factor * moved / seen if fixed is None else fixed
            runs.approach(before - step[:, None] * velocity, schedule, pulse.text)
            measured, gradients = gradient(runs.signals)
            change, bend = measured - last, _curvature(problem, last, measured)
            moved = 0.7 * moved + squares(runs.signals - before) + floor
            seen = 0.7 * seen + bend * squares(change) + floor
            if levelling:
                seen -= bend * squares(times_each(change, levelling[0]))
            if len(trail) == TRAIL:
                losses.append(problem.squared(np.stack(trail)))
                trail = []
            trail.append(measured)
        losses.append(problem.squared(np.stack(trail)))
        return np.nan_to_num(to_host(np.concatenate(losses) / energy), nan=np.inf, posinf=np.inf)
