"""Saying how a run went, from the measurements alone."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from priorcheck.empirical.solvers.problem import Problem
from priorcheck.empirical.solvers.solution import Solution, Status
from priorcheck.theory.domains import Array

Progress = Callable[[str, float], None]  # a stage's name, and the loss that it has reached

POOR_FIT = 0.05  # of ‖y‖²
DISAGREEMENT = 0.15  # squared relative distance from the best run to the nearest runner-up


def _judge(loss: float, history: Array, settled: bool, spread: float | None) -> tuple[Status, str]:
    fit = f"the residual is {math.sqrt(loss):.2g} of ‖y‖"
    if not history[-1] <= max(2 * history[0], POOR_FIT):
        return "diverged", "the loss grew; take a smaller step, or leave it to the default"
    if not settled and loss > POOR_FIT and history[-1] < 0.9 * history[-len(history) // 4]:
        return "budget", f"{fit} and still falling; raise the effort"
    if loss > POOR_FIT:
        return "stalled", (
            f"{fit}: a poor local minimum, heavy noise, or a signal far from the prior's range "
            "(an image decoder's pixels lie in [0, 1]); check the scale of y, or raise the effort"
        )
    if spread is not None and spread > DISAGREEMENT and loss > 1e-20:
        return "stalled", (
            f"{fit}, but no other restart found this signal, so it may well be wrong; "
            "take more measurements, or raise the effort"
        )
    if settled:
        return "converged", fit
    return "budget", f"{fit} and the signal was still moving; more effort may refine it"


def conclude(
    problem: Problem,
    signal: Array,
    point: Any,
    history: Array,
    settled: bool,
    method: str,
    statistics: dict[str, Any],
) -> Solution:
    loss = float(problem.loss(problem.measure(signal)))
    status, message = _judge(loss, history, settled, statistics.get("spread"))
    return Solution(signal, point, history, status, message, method, {"loss": loss, **statistics})


def aligned(estimate: Array, truth: Array, model: str) -> Array:
    """The estimate, with the global sign that magnitudes cannot tell taken from the truth."""
    return -estimate if model == "magnitude" and np.vdot(estimate, truth) < 0 else estimate


def nmse(estimate: Array, truth: Array, model: str = "linear") -> float:
    """‖x̂ − x*‖²/‖x*‖², for magnitudes up to the global sign."""
    estimate, truth = np.ravel(estimate), np.ravel(truth)
    if not truth.any():
        raise ValueError("the true signal is zero, so a relative error has no meaning")
    return float(np.sum((aligned(estimate, truth, model) - truth) ** 2) / np.sum(truth**2))
