"""Measurements whose gains differ widely, so that the loss all but ignores the weak ones."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import diags_array
from scipy.sparse.linalg import aslinearoperator

from priorcheck.empirical.measurements.operators import Dense, Operator
from priorcheck.empirical.runtime import Array, stream
from priorcheck.empirical.solvers.problem import Problem
from priorcheck.empirical.solvers.solution import POOR_FIT, Solution

UNEVEN, FEW = 10, 0.02  # gains are evened out if over a few are this far below the largest
DEAD = 1e-12  # of the largest gain; such a row is rounding
PROBES, AT_ONCE = 32, 1 << 22  # random signals, and their entries in one product


def _evened(problem: Problem) -> tuple[Operator, Array] | None:
    """A with equal gains, and the factor for each row. None if they are about equal now."""
    A, width, rng = problem.A, problem.loss.width, stream(0, "gains")
    count, total = int(np.clip(AT_ONCE // A.shape[1], 1, PROBES)), np.zeros(A.shape[0])
    for _ in range(PROBES // count):
        total += (A.apply(rng.integers(2, size=(count, A.shape[1])) * 2.0 - 1) ** 2).sum(axis=0)
    gains = np.sqrt(total.reshape(-1, width).mean(axis=1)).repeat(width)
    live = gains > DEAD * gains.max()
    if not live.any() or gains.max() < UNEVEN * np.quantile(gains[live], FEW):
        return None
    factors = np.divide(np.sqrt(np.mean(gains[live] ** 2)), gains, np.ones_like(gains), where=live)
    if isinstance(A, Dense):
        return replace(A, matrix=factors[:, None] * A.matrix), factors
    return replace(A, matrix=aslinearoperator(diags_array(factors)) @ A.matrix), factors


def _loss(problem: Problem, found: Solution) -> float:
    return float(problem.misfit(problem.A.apply(found.signal)))


def solve_evenly(
    solver: Callable[[Sequence[Problem]], list[Solution]], problems: Sequence[Problem], fixed: bool
) -> list[Solution]:
    """Solve with the gains evened out, unless that only magnifies noise, or the step is `fixed`."""
    changes = {A: _evened(problem) for A, problem in {p.A: p for p in problems}.items()}
    if not any(changes.values()):
        return solver(problems)
    pairs = [changes[problem.A] or (problem.A, 1) for problem in problems]
    evened = [replace(p, A=A, y=by * p.y) for p, (A, by) in zip(problems, pairs, strict=True)]

    def chosen(given: Problem, even: Problem, found: Solution) -> Solution:
        if given.A is even.A:
            return found
        failed = found.status in ("stalled", "diverged")
        plain = found if fixed else solver([given])[0] if failed else None
        note = "A's rows differ widely in gain"
        if plain is None or _loss(even, found) < _loss(even, plain) / 2:
            found = replace(found, message=f"{found.message} ({note}, and were evened out)")
        elif _loss(even, found := plain) > max(POOR_FIT, 2 * _loss(given, plain)):
            advice = "leave the step to the default" if fixed else "they may hold only noise"
            message = (
                f"{note}, and the weak ones are not fitted; {advice}. Overall, {plain.message}"
            )
            status = plain.status if plain.status == "diverged" else "stalled"
            found = replace(plain, status=status, message=message)
        losses = {"loss": _loss(given, found), "evened_loss": _loss(even, found)}
        return replace(found, statistics={**found.statistics, **losses})

    return list(map(chosen, problems, evened, solver(problems if fixed else evened)))
