"""What a solver is given: the user's own A, y, prior and model, a start, and a projection."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.measurements.model import Model
from priorcheck.empirical.measurements.models import full_model
from priorcheck.empirical.priors import Prior
from priorcheck.empirical.runtime import Array

Map = Callable[[Array], ArrayLike]  # a user's projection or denoiser, on flat signals


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """The one argument of a solver of your own, which yields signals, each a flat vector.

    `A`, `y`, `prior` and `model` are what `solve` was given, at their own scale. `start` is a
    signal of the prior, and `rng` is for any random numbers; both are new for each restart.
    `project(v)` searches for the prior's signal nearest to v, from the last one that it found.

    >>> def pgd(problem):
    ...     x = problem.start
    ...     while True:
    ...         x = problem.project(x - 0.8 * problem.gradient(x))
    ...         yield x
    >>> G = pc.Generator.gaussian([2, 20, 50])
    >>> pc.solve(np.eye(50), G([1, -2]), G, method=pgd).point.round(6)
    array([ 1., -2.])
    """

    A: Any
    y: Array
    prior: Prior | Map
    model: Model
    start: Array
    project: Callable[[Array], Array]
    rng: np.random.Generator

    def loss(self, x: Array) -> Array:
        """The model's loss at Ax. For the linear model it is ‖Ax − y‖²/2."""
        return full_model(self.model).loss((self.A @ x.T).T, self.y)[()]

    def gradient(self, x: Array) -> Array:
        """The gradient of `loss` in x. For the linear model it is Aᵀ(Ax − y)."""
        slopes = full_model(self.model).gradient((self.A @ x.T).T, self.y)
        return (self.A.T @ slopes.conj().T).T.real

    def __repr__(self) -> str:
        return f"Problem({self.A.shape[0]:,} × {self.A.shape[1]:,} A, {self.model}, {self.prior})"


Method = Callable[..., Iterable[Array]]  # from a problem, and options of its own, to signals
