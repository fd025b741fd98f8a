"""A solver function's signals, one at a time and with nothing added."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.measurements.model import Model
from priorcheck.empirical.measurements.models import full_model
from priorcheck.empirical.priors import Prior
from priorcheck.empirical.runtime import Array, positive, real_array, stream, whole
from priorcheck.empirical.solvers.algorithms import printed
from priorcheck.empirical.solvers.problem import Map, Method, Problem
from priorcheck.empirical.solvers.projectors import Kind, Projection, checked_signal, projector
from priorcheck.empirical.solvers.scaled import Posed, Scaled, pose

BLOWN_UP = 1e40  # times ‖y‖²


@dataclass(frozen=True, eq=False, repr=False)
class Iterate:
    """x^t = G(`point`), the projection of `target` (v^(t−1); for t = 0, x⁰ itself).

    `loss` is ‖y − Ax‖²/‖y‖², or ‖y − |Ax|‖²/‖y‖², or the loss of your own model. `point` is None
    if the signal is not one that a network's projection has just given.
    """

    number: int
    signal: Array
    point: Any
    target: Array
    loss: float

    def __repr__(self) -> str:
        return f"Iterate({self.number}, loss {self.loss:.3g})"


def name_of(method: Method) -> str:
    method = getattr(method, "func", method)
    return getattr(method, "__name__", type(method).__name__)


def projection_from(prior: Prior | Map, flat: Array, kind: Kind | None) -> Projection:
    if isinstance(prior, Prior):
        return Projection(prior, flat, projector(prior, flat, kind))
    if kind is not None:
        raise ValueError("projection= chooses among a network's, but the prior is a function")
    return Projection(prior, flat)


def flat_init(posed: Posed, init: Any) -> Array:
    """A network's point, or a signal if the prior is a function."""
    if isinstance(posed.prior, Prior):
        return posed.prior.flatten(init)
    return checked_signal("init", real_array("init", init), posed.A.shape[1])


def signals(
    method: Method, posed: Posed, project: Projection, rng: np.random.Generator
) -> Iterator[Array]:
    """The start, and then a copy of each signal that the method yields."""
    (y,), start, name = posed.ys, project.signal, name_of(method)
    found = method(Problem(posed.A, y, posed.prior, posed.model.given, start.copy(), project, rng))
    if isinstance(found, np.ndarray) or not isinstance(found, Iterable):
        raise ValueError(f"{name} must yield its signals, but it returned {type(found).__name__}")
    return chain([start], (checked_signal(f"what {name} yields", x, len(start)) for x in found))


def iterates(run: Iterable[Array], project: Projection, scaled: Scaled) -> Iterator[Iterate]:
    """It ends before an overflow."""
    for number, x in enumerate(run):
        share = scaled.share(x)
        yield Iterate(number, x, project.point_of(x), project.target, scaled.reported(share))
        if number and not share < BLOWN_UP:
            return


def iterate(
    A: Any,
    y: ArrayLike,
    prior: Prior | Map,
    model: str | Model = "linear",
    *,
    method: Method | None = None,
    init: Any = None,
    step: float | None = None,
    steps: int = 100,
    projection: Kind | None = None,
    seed: int = 0,
) -> Iterator[Iterate]:
    """x⁰ = G(`init`), and then `steps` times x ← P(x − η·Aᵀ(Ax − y∘p)), with η = `step` or 1.

    p is 1 in Algorithm 1 and sign(Ax) in Algorithm 2; a `model` of your own gives its gradient
    instead. There is no momentum, restart or stopping rule, except that it ends before an overflow.
    P is `projection`: "exact", or from the last point Levenberg–Marquardt ("lm") or 200 steps of
    Adam. By default `init` is random, from the `seed`. For a complex A, the sign is the phase and
    Aᵀv is Re(Aᴴv). With `method`, a function of a `Problem`, the iterates are that solver's.

    >>> D = pc.Decoder.plain([[1], [-1]], [1], [np.eye(2)])
    >>> run = pc.iterate(np.eye(2), [1, 0], D, init=[[[1]], [[3]]], step=0.5, steps=2)
    >>> [now.loss for now in run]
    [4.0, 1.0, 0.25]
    """
    full, steps = full_model(model), whole("steps", steps, 0)
    if method is None and "printed" not in full.methods:
        raise ValueError(f"the printed algorithms do not cover the model '{full}'")
    if not (method is None or callable(method)):
        raise ValueError(f"method must be a function of a pc.Problem, got {method!r}")
    options: dict[str, Any] = {} if step is None else {"step": positive("step", step)}
    posed = pose(A, [y], prior, full)
    if init is not None:
        flat = flat_init(posed, init)
    elif isinstance(prior, Prior):
        flat = prior.start(stream(seed, "weights"))
    else:
        flat = np.zeros(posed.A.shape[1])
    project, scaled = projection_from(prior, flat, projection), posed.batch()[0]
    if method is None and scaled.model.exact:  # on the same numbers as in `solve`
        posed, options = scaled.posed(prior), {"step": (step or 1) * scaled.scale**2}
    run = signals(partial(method or printed, **options), posed, project, stream(seed, "solver"))
    return iterates(islice(run, steps + 1), project, scaled)
