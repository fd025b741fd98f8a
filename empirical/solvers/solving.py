"""`solve`: one entry to every method."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.effort import Effort, by_effort, one_thread, stream
from priorcheck.empirical.priors.image_decoder import ImageDecoder
from priorcheck.empirical.solvers import classical, descent, printed
from priorcheck.empirical.solvers.outcome import Progress, conclude
from priorcheck.empirical.solvers.problem import problem_of
from priorcheck.empirical.solvers.runs import AnyPrior, check_prior
from priorcheck.empirical.solvers.solution import Solution
from priorcheck.theory.arguments import positive, whole

# The first method of each model is its default.
METHODS = {
    "linear": ("net-pgd", "net-gd", "printed", "lasso", "tv"),
    "magnitude": ("net-pgd", "net-gd", "printed", "sparta"),
}
_CLASSICAL: dict[str, Any] = {
    "lasso": (classical.lasso, 2000),
    "tv": (classical.total_variation, 3000),
    "sparta": (classical.sparta, 400),
}


def choose_method(model: str, method: str | None) -> str:
    if model not in METHODS:
        raise ValueError(f"model must be one of {tuple(METHODS)}, got {model!r}")
    if method is not None and method not in METHODS[model]:
        raise ValueError(f"method must be one of {METHODS[model]} for this model, got {method!r}")
    return method or METHODS[model][0]


def _refuse(method: str, **options: Any) -> None:
    for name, value in options.items():
        if value is not None:
            raise ValueError(f"the method {method!r} takes no {name}")


def _shape(prior: AnyPrior | tuple[int, ...]) -> tuple[int, ...]:
    if isinstance(prior, tuple) and 1 <= len(prior) <= 3:
        return tuple(whole("each side", side) for side in prior)
    return prior.shape if isinstance(prior, ImageDecoder) else (check_prior(prior).output_dim,)


def solve(
    A: Any,
    y: ArrayLike,
    prior: AnyPrior | tuple[int, ...],
    model: str = "linear",
    *,
    method: str | None = None,
    init: Any = None,
    step: float | None = None,
    restarts: int | None = None,
    effort: Effort = "normal",
    seed: int = 0,
    progress: Progress = lambda stage, loss: None,
) -> Solution:
    """Recover a signal of the prior from y = Ax ("linear") or y = |Ax| ("magnitude").

    A is a matrix, dense or sparse, or a SciPy `LinearOperator`, of any scale. `history` is the
    squared residual over ‖y‖². docs/solvers.md describes the methods.

    method: "net-pgd" (the default), "net-gd", "printed" for the paper's Algorithms 1 and 2, or
        "lasso", "tv" and "sparta", which use only the prior's shape and accept a tuple for it.
    init: a point of the prior to start from, in place of restarts.
    step: a fixed η, in place of one that follows A's gain; for "net-gd", Adam's rate.
    restarts: exactly this many, in place of as many as it takes for two to agree.
    progress: called now and then with a stage's name and its loss.
    """
    method, length = choose_method(model, method), by_effort(effort, 0.25, 1, 4)
    step, seed = None if step is None else positive("step", step), whole("seed", seed, 0)
    restarts = None if restarts is None else whole("restarts", restarts, 1, 10_000)
    if init is not None and restarts is not None:
        raise ValueError("give init or restarts, not both")

    with one_thread(), np.errstate(over="ignore", invalid="ignore"):  # the status reports those
        if method in _CLASSICAL:
            _refuse(method, init=init, step=step, restarts=restarts)
            (run, iterations), shape = _CLASSICAL[method], _shape(prior)
            problem = problem_of(A, y, model, math.prod(shape))
            signal, losses, settled = run(problem, shape, round(length * iterations))
            return conclude(problem, signal, None, np.array(losses), settled, method, {})

        network = check_prior(prior)
        flat = None if init is None else network.flatten(init)
        problem = problem_of(A, y, model, network.output_dim)
        if method == "printed":
            _refuse(method, restarts=restarts)
            flat = network.start(stream(seed, "weights")) if flat is None else flat
            step = step or 1 / problem.scale**2  # the paper's η = 1, for an A scaled as there
            return printed.run_to_rest(problem, network, flat, step, round(length * 200), progress)
        return descent.descend(
            problem, network, method, flat, step, restarts, effort, seed, progress
        )
