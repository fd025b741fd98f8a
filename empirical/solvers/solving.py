"""`solve`: one entry to every method and every model."""

import inspect
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.measurements.model import FullModel, Model, Squares
from priorcheck.empirical.measurements.models import full_model
from priorcheck.empirical.priors import Generator, ImageDecoder, Prior, check_prior
from priorcheck.empirical.runtime import (
    Array,
    Device,
    Effort,
    Job,
    number_array,
    one_thread,
    positive,
    whole,
)
from priorcheck.empirical.runtime.jobs import Progress
from priorcheck.empirical.runtime.memory import require_memory
from priorcheck.empirical.runtime.progress import report
from priorcheck.empirical.solvers import algorithms, classical, descent, functions, latent, onebit
from priorcheck.empirical.solvers.calibration import Calibrated
from priorcheck.empirical.solvers.gains import solve_evenly
from priorcheck.empirical.solvers.iterates import name_of
from priorcheck.empirical.solvers.problem import Map, Method
from priorcheck.empirical.solvers.scaled import Batch, Posed, is_function, pose
from priorcheck.empirical.solvers.solution import Solution, replayable

RECALIBRATIONS = 3
RUN_ENTRIES = 200  # of one solve's own arrays, for each pixel

# Each takes a batch, a prior, a job and its own options by name. These move it in step.
BATCHED: dict[Any, Any] = {
    "latent": latent.recover,
    **{name: partial(descent.recover, name) for name in ("net-pgd", "net-gd")},
}
# These take one problem. Baselines use only the prior's shape.
SINGLE: dict[Any, Any] = {
    "printed": functions.run_printed,
    **{name: partial(onebit.recover, name) for name in (None, "exact", "descent")},
    **{name: partial(classical.recover, name) for name in classical.BASELINES},
}


def method_for(
    model: FullModel, method: str | Method | None, prior: Any, options: dict[str, Any]
) -> str | Method | None:
    """By default the model's first, but "latent" for a generator with biases or a squashed output.

    A `step` alone asks for Net-PGD, whose η it is.
    """
    given = {name for name, value in options.items() if value is not None}
    if callable(method):
        return method
    if is_function(prior):
        if method not in (None, "printed"):
            raise ValueError(f"the method {method!r} needs a network, but the prior is a function")
        return algorithms.printed if method or "step" in given else algorithms.backtracking
    if method is None and isinstance(prior, Generator) and "latent" in model.methods:
        trained = not (prior.is_cone or "step" in given)
        method = "latent" if trained or given & {"radius", "penalty"} else None
    return model.method(method)


def _check_memory(prior: Prior, runs: int) -> None:
    """Only the largest arrays are counted, so that what is refused would surely fail."""
    weights = sum(math.prod(shape) for layer in prior.layers for shape in layer.shapes)
    # A run keeps two signals, its weights and their moments, and all are copied once.
    floats = (1 if prior.is_image else 2) * runs * (2 * prior.output_dim + 3 * weights)
    if isinstance(prior, ImageDecoder):  # at the end, its widest layer is enlarged in float64
        pixels, channels = prior.layout[:, :2].prod(axis=1), prior.layout[:, 2]
        floats = max(floats, int((pixels[2:] * channels[1:-1]).max() + 2 * pixels @ channels))
    require_memory(floats, f"a solve of {prior}" + f" with {runs:,} restarts" * (runs > 1))


def _refuse_unknown(options: dict[str, Any], solver: Any, name: str) -> None:
    known = inspect.signature(solver).parameters
    if (unknown := options.keys() - known.keys()) and all(
        each.kind != each.VAR_KEYWORD for each in known.values()
    ):
        raise ValueError(f"the method {name!r} takes no {min(unknown)}")


@dataclass(frozen=True)
class _Plan:
    """All of a solve but A and y."""

    prior: Any
    model: FullModel
    method: Any
    job: Job
    options: dict[str, Any]

    @classmethod
    def of(
        cls, prior: Any, model: str | Model, method: Any, options: dict[str, Any], **work: Any
    ) -> "_Plan":
        """`work` is what a `Job` takes."""
        full, options = full_model(model), {k: v for k, v in options.items() if v is not None}
        method = method_for(full, method, prior, options)
        name = None if callable(method) else method
        if name not in BATCHED or not isinstance(full, Squares):
            if work["device"] not in (None, "cpu"):
                raise ValueError(
                    "only net-pgd, net-gd and latent, for linear or magnitude data, take a device "
                    f"other than 'cpu', got {work['device']!r}"
                )
            work["device"] = "cpu"
        job = Job(**work)
        if name in classical.BASELINES:
            shaped = isinstance(prior, tuple) and 1 <= len(prior) <= 3
            prior = tuple(
                whole("each side", x) for x in (prior if shaped else check_prior(prior).shape)
            )
        elif not is_function(prior):
            check_prior(prior)
        if (name in BATCHED or callable(method)) and "restarts" in options:
            options["restarts"] = whole("restarts", options["restarts"], 1, 10_000)
        if name in ("net-pgd", "net-gd"):
            _check_memory(prior, options.get("restarts", 1))
        return cls(prior, full, method, job, options)

    def solve(self, A: Any, ys: Sequence[Any]) -> list[Solution]:
        """With one A for all of `ys`, or, if they move in step, a stack with one for each."""
        report("Solving", "reading A")
        posed = pose(A, ys, self.prior, self.model, options := dict(self.options))
        with one_thread(), np.errstate(over="ignore", invalid="ignore"):  # the status reports those
            return (self._by_function if callable(self.method) else self._by_name)(posed, options)

    def _by_function(self, posed: Posed, options: dict[str, Any]) -> list[Solution]:
        """Any option that is not `solve`'s own goes to the function."""
        ours = {k: options.pop(k) for k in functions.OPTIONS if k in options}
        _refuse_unknown(options, self.method, name_of(self.method))
        if "step" in options:
            positive("step", options["step"])
        method = partial(self.method, **options)
        return [functions.recover(method, posed, posed.batch(), self.job, **ours)]

    def _by_name(self, posed: Posed, options: dict[str, Any]) -> list[Solution]:
        method, prior, job = self.method, self.prior, self.job
        solver = BATCHED.get(method) or SINGLE[method]
        _refuse_unknown(options, solver, method or self.model.name)

        def run(some: Batch) -> list[Solution]:
            if method in BATCHED:
                return solver(some, prior, job, **options)
            return [solver(some[0], prior, job, **options)]

        fixed = "step" in options and method in ("net-pgd", "printed")  # η is for the user's own A
        known: list[Array] = []
        for _ in range(RECALIBRATIONS + 1):  # searches rank their runs by the excess over a floor
            batch = posed.batch(job.backend, known)
            found, model = solve_evenly(run, batch, fixed, job.backend), batch.model
            if not (isinstance(model, Calibrated) and model.is_passed(found[0].statistics["loss"])):
                break
            known.append(found[0].signal)
        return found


@replayable
def solve(
    A: Any,
    y: Any,
    prior: Prior | Map | tuple[int, ...],
    model: str | Model = "linear",
    *,
    method: str | Method | None = None,
    init: Any = None,
    step: float | None = None,
    restarts: int | None = None,
    radius: float | None = None,
    penalty: float | None = None,
    effort: Effort = "normal",
    seed: int = 0,
    device: Device | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Solution:
    """Minimise a model's loss at Ax, for data y, over the signals x of a prior.

    A is a matrix, dense or sparse, or a SciPy `LinearOperator`, of any scale, real or complex.
    `history` is the squared residual over ‖y‖², or the loss of your own model. docs/solvers.md
    describes the methods, and docs/models.md how to bring your own.

    prior: a generator or decoder; or a function of a flat signal, such as a denoiser, that
        projected gradient descent uses as its projection.
    model: "linear" for ‖Ax − y‖², "magnitude" for ‖|Ax| − y‖², "onebit", "spiked", or a `Model`.
    method: "latent" (the default for a trained generator), "net-pgd" (for any other network),
        "net-gd", "printed" for the paper's Algorithms 1 and 2, or "lasso", "tv" and "sparta",
        which use only the prior's shape and accept a tuple for it. Or a function of a `Problem`
        that yields signals: then `steps` limits each run, `projection` is as in `iterate`, and
        `step` and any further options go to the function.
    init: a point of the prior to start from, in place of restarts.
    step: a fixed η, in place of one that follows A's gain; for "net-gd" and "latent", Adam's rate.
    restarts: exactly this many, in place of as many as it takes for two to agree.
    radius: a generator's latent stays in this ball, in place of the penalty on its norm.
    penalty: the weight of that penalty, which suits any scale; 0 for plain least squares.
    effort, seed: how much to search, and from which random numbers.
    device: "cuda" runs the first three methods on a GPU, which pays only in `solve_many`.
    progress: called now and then with a stage's name and its loss.

    "onebit" takes a generator and `dither`=λ, or A = None and the result of `onebit` for y. Its
    methods and further options are in docs/onebit.md.

    >>> G, A = pc.Generator.gaussian([2, 20, 50]), np.random.default_rng(0).normal(size=(10, 50))
    >>> pc.solve(A, A @ G([1, -2]), G).point.round(6)
    array([ 1., -2.])
    """
    options |= {"init": init, "step": step, "restarts": restarts}
    options |= {"radius": radius, "penalty": penalty}
    work = {"effort": effort, "seed": seed, "device": device, "progress": progress}
    return _Plan.of(prior, model, method, options, **work).solve(A, [y])[0]


@replayable
def solve_many(
    A: Any,
    ys: ArrayLike,
    prior: Prior | Map | tuple[int, ...],
    model: str | Model = "linear",
    *,
    method: str | Method | None = None,
    effort: Effort = "normal",
    seed: int = 0,
    device: Device | None = None,
    jobs: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> list[Solution]:
    """`solve` for each row of `ys`, with one A for all, or a stack of them with one for each.

    The solves share `jobs` CPU threads, by default one per core, or with device="cuda" one GPU.
    Your own model, method or projection gets one thread, unless `jobs` says that it bears more.

    >>> G = pc.Generator.gaussian([2, 20, 50])
    >>> [found.status for found in pc.solve_many(np.eye(50), G([[1, 0], [0, 1]]), G)]
    ['converged', 'converged']
    """
    A = A if hasattr(A, "shape") or np.ndim(A) != 3 else np.asarray(A)
    work = {"effort": effort, "seed": seed, "device": device, "progress": progress}
    plan = _Plan.of(prior, model, method, options, **work)
    squares = isinstance(plan.model, Squares)
    number_array("ys", ys, 2 if squares else None)  # any other model says what shape its data have
    rows, stacked, job = list(np.atleast_1d(ys)), np.ndim(A) == 3, plan.job
    if jobs is None and (callable(plan.method) or not squares):
        jobs = 1
    if stacked and len(A) != len(rows):
        raise ValueError(f"there are {len(A):,} matrices for {len(rows):,} rows of measurements")
    size = getattr(prior, "output_dim", 1) * max(rows[0].size * stacked, RUN_ENTRIES)
    batches = job.backend.batches(len(rows), size)

    def some(part: slice) -> list[Solution]:
        own = A if not stacked else A[part] if rows[part][1:] else A[part.start]
        return plan.solve(own, rows[part])

    return job.each(some, batches, jobs)
