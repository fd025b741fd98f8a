"""Rounds of Net-PGD with momentum, and with steps that follow the operator's gain.

The same array code moves one problem's runs on the CPU, or many problems' at once on a GPU.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from priorcheck.empirical.measurements.operators import Dense, times_each
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.devices import Backend, to_host
from priorcheck.empirical.solvers.problem import Problem, squares
from priorcheck.empirical.solvers.runs import Runs

TRAIL = 32  # rounds whose losses are computed together


def _levelling(problem: Problem) -> tuple[Array, Array]:
    """Six directions of the residual to shrink, as columns, and their images under Aᵀ, as rows.

    A few outsized singular values, as from a matrix of zeros and ones, would force a tiny step on
    all directions. So each direction is scaled by the root of the share that levels it.
    """
    values, vectors = problem.A.strongest(6, 1, problem.y.dtype)
    outsized = (values > 2 * values[0]) & (values[0] > 1e-6 * values[-1])
    kept = np.divide(values[0], values, np.ones_like(values), where=outsized)
    vectors = vectors * np.sqrt(1 - kept)[:, None]
    return vectors.T, problem.A.adjoint(vectors)


class Stepper:
    """Moves runs of some problems of one shape. A fixed `step` is η for the user's own A."""

    def __init__(
        self, problems: Sequence[Problem], momentum: float, step: float | None, backend: Backend
    ) -> None:
        self.problems, self.momentum, self.step, self.put = problems, momentum, step, backend.put
        distinct = list({problem.A: problem for problem in problems}.values())
        found = [] if step else [_levelling(problem) for problem in distinct]
        parts = zip(*found, strict=True) if any(vectors.any() for vectors, _ in found) else ()
        self.levelling = [self.put(np.array(part), problems[0].y.dtype) for part in parts]
        self.A = distinct[0].A
        if isinstance(self.A, Dense):
            matrices = [problem.A.matrix for problem in distinct]
            self.A = Dense(self.put(np.array(matrices) if matrices[1:] else matrices[0]))
        elif backend.name != "cpu":
            raise ValueError("the device cuda takes A as a dense matrix, not as an operator")

    def _own(self, stacked: Array, who: Sequence[int]) -> Array:
        return stacked if len(stacked) in (1, len(who)) else stacked[self.put(who)]

    def advance(
        self, runs: Runs, who: Sequence[int], overshoot: Array, rates: Array, inner: int
    ) -> Array:
        """A round for each rate, on equally many runs of each of the problems `who`.

        A round's η is its `overshoot` over A's gain along the last moves. Returns the losses on the
        host, (rounds + 1) × runs.
        """
        chosen = [self.problems[i] for i in who]

        def per_run(values: list[Any]) -> Array:
            repeated = np.repeat(values, len(runs.points) // len(who), axis=0)
            return self.put(repeated, runs.points.dtype)

        A = Dense(self._own(self.A.matrix, who)) if len(self.A.shape) == 3 else self.A
        y = per_run([p.y for p in chosen]) if chosen[1:] else self.put(chosen[0].y)
        problem, energy = replace(chosen[0], A=A, y=y), per_run([p.energy for p in chosen])
        levelling = [self._own(part, who) for part in self.levelling]
        fixed = per_run([self.step * p.scale**2 for p in chosen]) if self.step else None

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
        for factor, schedule in zip(
            overshoot.tolist(), np.outer(rates, np.ones(inner)), strict=True
        ):
            before, change = runs.signals, measured
            velocity += (1 - self.momentum) * (gradients - velocity)
            step = factor * moved / seen if fixed is None else fixed
            runs.approach(before - step[:, None] * velocity, schedule)
            measured, gradients = gradient(runs.signals)
            change = measured - change
            moved = 0.7 * moved + squares(runs.signals - before) + floor
            seen = 0.7 * seen + squares(change) + floor
            if levelling:
                seen -= squares(times_each(change, levelling[0]))
            if len(trail) == TRAIL:
                losses.append(squares(problem.residual(np.stack(trail))))
                trail = []
            trail.append(measured)
        losses.append(squares(problem.residual(np.stack(trail))))
        return np.nan_to_num(to_host(np.concatenate(losses) / energy), nan=np.inf, posinf=np.inf)
