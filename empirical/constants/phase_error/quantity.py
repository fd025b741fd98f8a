"""The error that wrong signs put into a phase-retrieval step."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.constants.bracket import Bracket, rounding_unit
from priorcheck.empirical.constants.phase_error import bound as phase_bound
from priorcheck.empirical.constants.phase_error import search as phase_search
from priorcheck.empirical.constants.signals import accurate_signal, sensing_matrix
from priorcheck.empirical.geometry.span import span_of
from priorcheck.empirical.priors import Prior
from priorcheck.empirical.runtime import tape
from priorcheck.empirical.runtime.effort import Effort, by_effort, one_thread, stream
from priorcheck.theory.domains import Array, positive


@tape.search
def phase_error(
    matrix: ArrayLike,
    prior: Prior,
    weights: Sequence[ArrayLike] | ArrayLike,
    radius: float = 0.1,
    *,
    adjoint: bool = True,
    effort: Effort = "normal",
    seed: int = 0,
) -> Bracket:
    """Bracket the supremum of ‖ε_p‖/‖x − x*‖ over the prior's x within radius·‖x*‖ of x*.

    x* is the prior at `weights` (a generator's latent). With u = Ax* ∘ (1 − sign(Ax*) ∘ sign(Ax)),
    the phase error is ε_p = Aᵀu; `adjoint=False` measures ‖u‖ instead. The witness holds the
    "weights" of x (a generator's "x").
    """
    matrix = sensing_matrix(matrix, prior)
    given: Any = weights
    centre = prior.flatten(given)
    target = accurate_signal(prior, [centre])
    if np.linalg.norm(target) < 1e-100:
        raise ValueError("x* is zero at these weights, so the ball around it is a single point")
    reach = positive("radius", radius) * float(np.linalg.norm(target))
    starts, steps = by_effort(effort, (8, 50), (48, 1000), (400, 150_000))
    rng, stored = stream(seed, "phase_error"), tape.recall("phase_error")
    measured = matrix @ target
    # How far rounding can move a measurement of x* or of a point in the ball.
    blur = min(prior.rounding(centre), 1e-10 * np.linalg.norm(target))
    blur += rounding_unit(len(target)) * (np.linalg.norm(target) + reach)
    noise = blur * np.linalg.norm(matrix, axis=1)

    def value(flat: Array) -> float:
        """The ratio at a point; −1 outside the ball, or where rounding decides a sign."""
        step = accurate_signal(prior, [flat, centre])
        distance, moved = float(np.linalg.norm(step)), measured + matrix @ step
        unsure = (np.abs(moved) <= noise) & (np.abs(measured) > noise)
        if distance > reach or unsure.any() or 0 < distance < 1e-6 * np.linalg.norm(target):
            return -1.0
        u = measured * (1 - np.sign(measured) * np.sign(moved))
        return float(np.linalg.norm(u @ matrix if adjoint else u)) / distance if distance else 0.0

    with one_thread():
        upper, margin, method, suspects = phase_bound.upper_bound(
            matrix, span_of(prior.span()), target, noise, reach, adjoint, steps
        )
        if stored:
            candidates = [prior.flatten(stored[prior.point_name])]
        else:
            flips = phase_search.Flips.of(matrix, measured, noise, reach, adjoint)
            candidates = [centre, *phase_search.search(flips, prior, centre, suspects, starts, rng)]
        lower, point = max(((value(flat), flat) for flat in candidates), key=lambda found: found[0])
    if lower < 0:
        raise ValueError("the stored point lies outside the ball, or on a measurement's hyperplane")
    witness = {prior.point_name: prior.unflatten(point)}
    tape.record("phase_error", witness)
    return Bracket(lower, upper, witness, method, margin).certify()
