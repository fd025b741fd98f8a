"""Measurements whose gains differ widely, so that the loss all but ignores the weak ones."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from priorcheck.empirical.measurements.model import Squares
from priorcheck.empirical.runtime import Array, stream
from priorcheck.empirical.runtime.devices import Backend, to_host
from priorcheck.empirical.solvers.scaled import Batch
from priorcheck.empirical.solvers.solution import Solution

UNEVEN, FEW = 10, 0.02  # gains are evened out if over a few are this far below the largest
DEAD = 1e-12  # of the largest gain; such a row is rounding
PROBES, AT_ONCE = 32, 1 << 22  # random signals, and their entries in one product
NOTE = "A's rows differ widely in gain"


def _factors(batch: Batch) -> Array:
    """For each matrix, what evens out its rows' gains; ones if they are about equal now."""
    A, width, rng = batch.A, batch.model.width, stream(0, "gains")
    rows, columns = A.shape[-2:]
    count, total = int(np.clip(AT_ONCE // columns, 1, PROBES)), np.zeros((A.count, rows))
    for _ in range(PROBES // count):
        probes = A.backend.put(rng.integers(2, size=(count, columns)) * 2.0 - 1)
        measured = A.apply(np.tile(probes, (A.count, 1)))
        total += to_host((measured**2).reshape(A.count, count, rows).sum(axis=1))
    gains = np.sqrt(total.reshape(A.count, -1, width).mean(axis=2)).repeat(width, axis=1)
    factors = np.ones_like(gains)
    for i in np.flatnonzero(gains.max(axis=1) >= UNEVEN * gains.min(axis=1)):
        own = gains[i]
        live = own > DEAD * own.max()
        if live.any() and own.max() >= UNEVEN * np.quantile(own[live], FEW):
            np.divide(np.sqrt(np.mean(own[live] ** 2)), own, factors[i], where=live)
    return factors


def _kept(plain: Solution, loss: float, evened_loss: float, fixed: bool) -> Solution:
    """A solution for the user's own A, which has stalled if it leaves the weak rows unfitted."""
    if not evened_loss > max(Squares.poor_fit, 2 * loss):
        return plain
    advice = "leave the step to the default" if fixed else "they may hold only noise"
    message = f"{NOTE}, and the weak ones are not fitted; {advice}. Overall, {plain.message}"
    return replace(
        plain, status="diverged" if plain.status == "diverged" else "stalled", message=message
    )


def solve_evenly(
    solver: Callable[[Batch], list[Solution]], batch: Batch, fixed: bool, backend: Backend
) -> list[Solution]:
    """Solve with the gains evened out, unless that only magnifies noise, or the step is `fixed`."""
    if not batch.model.exact:  # only a squared distance keeps its meaning when rows are scaled
        return solver(batch)
    factors = _factors(batch)
    uneven = np.flatnonzero(np.broadcast_to((factors != 1).any(axis=1), len(batch))).tolist()
    if not uneven:
        return solver(batch)
    evened = replace(batch, A=batch.A.scaled(factors), y=factors * batch.y)
    found = solver(batch if fixed else evened)
    again = [i for i in uneven if fixed or found[i].status in ("stalled", "diverged")]
    plain = list(found)
    if again and not fixed:
        for i, solution in zip(again, solver(batch.select(again)), strict=True):
            plain[i] = solution

    def losses(solutions: list[Solution]) -> list[tuple[float, float]]:
        signals = np.array([solution.signal for solution in solutions])
        return list(
            zip(*(x.losses(signals, backend).tolist() for x in (batch, evened)), strict=True)
        )

    ours, theirs = losses(found), losses(plain)
    for i in uneven:
        if i in again and not ours[i][1] < theirs[i][1] / 2:
            best, ours[i] = _kept(plain[i], *theirs[i], fixed), theirs[i]
        else:
            best = replace(found[i], message=f"{found[i].message} ({NOTE}, and were evened out)")
        facts = {"loss": ours[i][0], "evened_loss": ours[i][1]}
        found[i] = replace(best, statistics={**best.statistics, **facts})
    return found
