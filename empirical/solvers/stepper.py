"""Rounds of Net-PGD with momentum, and with steps that follow the operator's gain.

The same array code moves one problem's runs on the CPU, or many problems' at once on a GPU.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from priorcheck.empirical.runtime.devices import to_host
from priorcheck.empirical.solvers.problem import Problem
from priorcheck.empirical.solvers.runs import Runs, squares
from priorcheck.theory.domains import Array

TRAIL = 32  # rounds whose losses are computed together


def _times(rows: Array, matrices: Array) -> Array:
    """Equal groups of rows, each times its own matrix; all of them, if there is only one."""
    return (rows.reshape(len(matrices), -1, rows.shape[-1]) @ matrices).reshape(len(rows), -1)


@dataclass(frozen=True)
class _Stack(Problem):
    """Several problems: `matrix` has a leading axis for them, and `y` a row for each run."""

    def misfit(self, signals: Array) -> tuple[Array, Array]:
        measured = _times(signals, self.matrix.swapaxes(1, 2))
        return measured, _times(measured - self.signed(measured), self.matrix)


class _Levelling(NamedTuple):
    """A few outsized singular values, as from a matrix of zeros and ones, would force a tiny step
    on all directions. So the residual is weighted to level them with the next."""

    vectors: Array  # n × 6, each scaled by the root of the share of it that is taken out
    pulled: Array  # their images under Aᵀ, 6 × d


def _levelling(problem: Problem) -> _Levelling:
    values, vectors = problem.strongest(6, 1)
    outsized = (values > 2 * values[0]) & (values[0] > 1e-6 * values[-1])
    vectors = (
        vectors
        * np.sqrt(1 - np.divide(values[0], values, np.ones_like(values), where=outsized))[:, None]
    )
    return _Levelling(vectors.T, problem.adjoint(vectors))


class Stepper:
    """Moves runs of some problems of one shape. A fixed `step` is η for the user's own A."""

    def __init__(
        self, problems: Sequence[Problem], momentum: float, step: float | None, xp: Any
    ) -> None:
        self.problems, self.momentum, self.step, self.xp = problems, momentum, step, xp
        shared = all(problem.matrix is problems[0].matrix for problem in problems)
        distinct = problems[:1] if shared else problems
        found = [] if step else [_levelling(problem) for problem in distinct]
        needed = any(levelling.vectors.any() for levelling in found)
        self.levelling = (
            [xp.asarray(np.array(part), problems[0].y.dtype) for part in zip(*found, strict=True)]
            if needed
            else []
        )
        self.matrices: Any = (
            None if xp is np else xp.asarray(np.array([problem.matrix for problem in distinct]))
        )

    def _own(self, stacked: Array, who: Sequence[int]) -> Array:
        return stacked if len(stacked) in (1, len(who)) else stacked[self.xp.asarray(who)]

    def advance(
        self, runs: Runs, who: Sequence[int], heats: Array, rates: Array, inner: int
    ) -> Array:
        """A round for each heat and rate, on equally many runs of each of the problems `who`.

        Returns the losses on the host, (rounds + 1) × runs.
        """
        chosen, problem = [self.problems[i] for i in who], self.problems[who[0]]

        def per_run(values: list[Any]) -> Array:
            return self.xp.asarray(
                np.repeat(values, len(runs.points) // len(who), axis=0), runs.points.dtype
            )

        if self.xp is not np:
            problem = _Stack(
                self._own(self.matrices, who), per_run([p.y for p in chosen]), problem.model, 1
            )
        levelling = (
            _Levelling(*(self._own(part, who) for part in self.levelling))
            if self.levelling
            else None
        )
        energy = per_run([p.energy for p in chosen])
        fixed = per_run([self.step * p.scale**2 for p in chosen]) if self.step else None

        def gradient(signals: Array) -> tuple[Array, Array]:
            measured, gradients = problem.misfit(signals)
            if levelling:
                along = _times(measured - problem.signed(measured), levelling.vectors)
                gradients -= _times(along, levelling.pulled)
            return measured, gradients

        def losses_of(trail: list[Array]) -> Array:
            measured = np.stack(trail)
            return squares(measured - problem.signed(measured)) / energy

        measured, gradients = gradient(runs.signals)
        velocity, trail, losses, floor = np.zeros_like(runs.signals), [measured], [], 1e-20 * energy
        # The gain along recent moves, starting from that along a gradient.
        moved = 1e-6 * energy
        felt = moved * (1 + runs.signals.shape[1] / measured.shape[1])
        for heat, schedule in zip(heats.tolist(), np.outer(rates, np.ones(inner)), strict=True):
            before, change = runs.signals, measured
            velocity += (1 - self.momentum) * (gradients - velocity)
            step = heat * moved / felt if fixed is None else fixed
            runs.descend(before - step[:, None] * velocity, schedule)
            measured, gradients = gradient(runs.signals)
            change = measured - change
            moved = 0.7 * moved + squares(runs.signals - before) + floor
            felt = 0.7 * felt + squares(change) + floor
            if levelling:
                felt -= squares(_times(change, levelling.vectors))
            if len(trail) == TRAIL:
                losses.append(losses_of(trail))
                trail = []
            trail.append(measured)
        return np.nan_to_num(
            to_host(np.concatenate([*losses, losses_of(trail)])), nan=np.inf, posinf=np.inf
        )
