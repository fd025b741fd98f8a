"""`solve`: one entry to every method."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.priors.image_decoder import ImageDecoder
from priorcheck.empirical.runtime.devices import Device, in_threads, launch_size, library
from priorcheck.empirical.runtime.effort import Effort, by_effort, one_thread, stream
from priorcheck.empirical.solvers import classical, descent, printed
from priorcheck.empirical.solvers.onebit import solve_onebit
from priorcheck.empirical.solvers.outcome import Progress, conclude
from priorcheck.empirical.solvers.problem import Problem, problem_of, problems_of
from priorcheck.empirical.solvers.runs import AnyPrior, check_prior
from priorcheck.empirical.solvers.solution import Solution, replayable
from priorcheck.theory.domains import positive, real_array, whole

# The first method of each model is its default.
METHODS: dict[str, tuple[Any, ...]] = {
    "linear": ("net-pgd", "net-gd", "printed", "lasso", "tv"),
    "magnitude": ("net-pgd", "net-gd", "printed", "sparta"),
    "onebit": (None, "exact", "descent"),  # exact wherever it applies
}
RUN_ENTRIES = 200  # of one solve's own arrays, for each pixel
_CLASSICAL: dict[str, Any] = {
    "lasso": (classical.lasso, 2000),
    "tv": (classical.total_variation, 3000),
    "sparta": (classical.sparta, 400),
}


def choose_method(model: str, method: str | None) -> Any:
    if model not in METHODS:
        raise ValueError(f"model must be one of {tuple(METHODS)}, got {model!r}")
    if method is not None and method not in METHODS[model]:
        raise ValueError(
            f"method must be one of {tuple(filter(None, METHODS[model]))} for this model, got {method!r}"
        )
    return method or METHODS[model][0]


def _refuse(method: str, **options: Any) -> None:
    for name, value in options.items():
        if value is not None:
            raise ValueError(f"the method {method!r} takes no {name}")


def _shape(prior: AnyPrior | tuple[int, ...]) -> tuple[int, ...]:
    if isinstance(prior, tuple) and 1 <= len(prior) <= 3:
        return tuple(whole("each side", side) for side in prior)
    return prior.shape if isinstance(prior, ImageDecoder) else (check_prior(prior).output_dim,)


def _silent(stage: str, loss: float) -> None:
    pass


def _descents(
    problems: list[Problem],
    prior: AnyPrior,
    method: str,
    xp: Any,
    init: Any = None,
    step: float | None = None,
    restarts: int | None = None,
    effort: Effort = "normal",
    seed: int = 0,
    progress: Progress = _silent,
) -> list[Solution]:
    step, seed = None if step is None else positive("step", step), whole("seed", seed, 0)
    restarts = None if restarts is None else whole("restarts", restarts, 1, 10_000)
    if init is not None and restarts is not None:
        raise ValueError("give init or restarts, not both")
    if xp is not np and not isinstance(problems[0].matrix, np.ndarray):
        raise ValueError("the device cuda takes A as a dense matrix, not as an operator")
    flat = None if init is None else prior.flatten(init)
    with one_thread(), np.errstate(over="ignore", invalid="ignore"):  # the status reports those
        if method != "printed":
            return descent.descend(
                problems, prior, method, flat, step, restarts, effort, seed, progress, xp
            )
        _refuse(method, restarts=restarts)
        flat = prior.start(stream(seed, "weights")) if flat is None else flat
        step = step or 1 / problems[0].scale ** 2  # the paper's η = 1, for an A scaled as there
        return [
            printed.run_to_rest(
                problems[0], prior, flat, step, by_effort(effort, 50, 200, 800), progress
            )
        ]


def _library(method: str | None, device: Device | None) -> Any:
    if method in ("net-pgd", "net-gd"):
        return library(device)
    if device not in (None, "cpu"):
        raise ValueError(f"only net-pgd and net-gd take a device other than 'cpu', got {device!r}")
    return np


@replayable
def solve(
    A: Any,
    y: Any,
    prior: AnyPrior | tuple[int, ...],
    model: str = "linear",
    *,
    method: str | None = None,
    init: Any = None,
    step: float | None = None,
    restarts: int | None = None,
    effort: Effort = "normal",
    seed: int = 0,
    device: Device | None = None,
    progress: Progress = _silent,
    **onebit_options: Any,
) -> Solution:
    """Recover a signal of the prior from y = Ax ("linear"), y = |Ax| ("magnitude") or bits.

    A is a matrix, dense or sparse, or a SciPy `LinearOperator`, of any scale. `history` is the
    squared residual over ‖y‖². docs/solvers.md describes the methods.

    method: "net-pgd" (the default), "net-gd", "printed" for the paper's Algorithms 1 and 2, or
        "lasso", "tv" and "sparta", which use only the prior's shape and accept a tuple for it.
    init: a point of the prior to start from, in place of restarts.
    step: a fixed η, in place of one that follows A's gain; for "net-gd", Adam's rate.
    restarts: exactly this many, in place of as many as it takes for two to agree.
    device: "cuda" runs Net-PGD and Net-GD on a GPU, which pays only in `solve_many`.
    progress: called now and then with a stage's name and its loss.

    "onebit" takes a generator and `dither`=λ, or A = None and the result of `onebit` for y. Its
    methods and further options are in docs/onebit.md.
    """
    chosen = choose_method(model, method)
    xp = _library(chosen, device)
    if model == "onebit":
        _refuse("onebit", step=step)
        return solve_onebit(
            A,
            y,
            prior,
            method=chosen,
            init=init,
            restarts=restarts,
            effort=effort,
            seed=seed,
            **onebit_options,
        )
    _refuse(chosen, **onebit_options)
    if chosen in _CLASSICAL:
        _refuse(chosen, init=init, step=step, restarts=restarts)
        (run, iterations), shape = _CLASSICAL[chosen], _shape(prior)
        problem, length = problem_of(A, y, model, math.prod(shape)), by_effort(effort, 0.25, 1, 4)
        with one_thread(), np.errstate(over="ignore", invalid="ignore"):
            signal, losses, settled = run(problem, shape, round(length * iterations))
            return conclude(problem, signal, None, np.array(losses), settled, chosen, {})
    network = check_prior(prior)
    problems = [problem_of(A, y, model, network.output_dim)]
    return _descents(problems, network, chosen, xp, init, step, restarts, effort, seed, progress)[0]


@replayable
def solve_many(
    A: Any,
    ys: ArrayLike,
    prior: AnyPrior | tuple[int, ...],
    model: str = "linear",
    *,
    method: str | None = None,
    device: Device | None = None,
    jobs: int | None = None,
    **options: Any,
) -> list[Solution]:
    """`solve` for each row of `ys`, with one A for all, or a stack of them with one for each.

    The solves share `jobs` CPU threads, by default one per core, or with device="cuda" one GPU.
    """
    ys, stacked = real_array("ys", ys, 2), np.ndim(A) == 3
    if stacked and len(A) != len(ys):
        raise ValueError(f"there are {len(A):,} matrices for {len(ys):,} rows of measurements")
    chosen = choose_method(model, method)
    if (xp := _library(chosen, device)) is np:

        def one(i: int) -> Solution:
            return solve(A[i] if stacked else A, ys[i], prior, model, method=method, **options)

        return in_threads(one, range(len(ys)), jobs)
    network = check_prior(prior)
    size = launch_size(network.output_dim * max(ys.shape[1] * stacked, RUN_ENTRIES))
    parts = [slice(first, first + size) for first in range(0, len(ys), size)]
    batches = (
        problems_of(A[part] if stacked else A, ys[part], model, network.output_dim)
        for part in parts
    )
    return [
        found
        for problems in batches
        for found in _descents(problems, network, chosen, xp, **options)
    ]
