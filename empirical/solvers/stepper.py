"""Rounds of Net-PGD with momentum, and with steps that follow the operator's gain."""

import numpy as np

from priorcheck.empirical.solvers.problem import Problem
from priorcheck.empirical.solvers.runs import Runs
from priorcheck.theory.arguments import Array


class Stepper:
    """Moves a batch of runs. A fixed `step` is η for the user's own A."""

    def __init__(self, problem: Problem, momentum: float, step: float | None) -> None:
        self.problem, self.momentum = problem, momentum
        self.step = step and step * problem.scale**2
        # A few outsized singular values, as from a matrix of zeros and ones, would force a tiny
        # step on all directions. So the residual is weighted to level them with the next.
        values, vectors = problem.strongest(6, 1)
        outsized = (values > 2 * values[0]) & (values[0] > 1e-6 * values[-1]) & (step is None)
        self.vectors, self.excess = vectors[outsized], 1 - values[0] / values[outsized]
        self.pulled = problem.adjoint(vectors)[outsized]

    def _gradient(self, signals: Array) -> tuple[Array, Array]:
        measured, gradients = self.problem.misfit(signals)
        if len(self.excess):
            residuals = measured - self.problem.signed(measured)
            gradients -= (residuals @ self.vectors.T * self.excess) @ self.pulled
        return measured, gradients

    def _square(self, change: Array) -> Array:
        square = np.vecdot(change, change)
        return square - (change @ self.vectors.T) ** 2 @ self.excess if len(self.excess) else square

    def advance(self, runs: Runs, heats: Array, rates: Array, inner: int) -> Array:
        """A round for each heat and rate. Returns the losses, (rounds + 1) × runs."""
        problem, velocity = self.problem, np.zeros_like(runs.signals)
        measured, gradients = self._gradient(runs.signals)
        trail, floor = [measured], 1e-20 * problem.energy
        # The gain along recent moves, starting from that along a gradient.
        moved = np.full(len(measured), 1e-6 * problem.energy, measured.dtype)
        felt = moved * (1 + runs.signals.shape[1] / len(problem.y))
        for heat, schedule in zip(heats.tolist(), np.outer(rates, np.ones(inner)), strict=True):
            before = runs.signals
            velocity += (1 - self.momentum) * (gradients - velocity)
            step = self.step or (heat * moved / felt)[:, None]
            runs.descend(before - step * velocity, schedule)
            measured, gradients = self._gradient(runs.signals)
            move = runs.signals - before
            moved = 0.7 * moved + np.vecdot(move, move) + floor
            felt = 0.7 * felt + self._square(measured - trail[-1]) + floor
            trail.append(measured)
        return np.nan_to_num(problem.loss(np.array(trail)), nan=np.inf, posinf=np.inf)
