"""A landscape's loss L at a latent, with its gradient and one-sided derivatives.

By default L is the one-bit risk ‖G(x)‖² − 2⟨b, G(x)⟩, where b = (λ/m)·Σ y_i·a_i.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.geometry.kinks import find_kinks
from priorcheck.empirical.measurements.model import Model
from priorcheck.empirical.measurements.models import objective
from priorcheck.empirical.measurements.onebit import OneBit
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array
from priorcheck.theory.domains import unit_vector


def risk(
    generator: Generator,
    b: OneBit | ArrayLike,
    x: ArrayLike,
    *,
    matrix: Any = None,
    model: str | Model | None = None,
) -> Array:
    """L(x), for one latent or for a batch along the leading axes.

    L is ‖G(x)‖² − 2⟨b, G(x)⟩, or the loss that `matrix` and `model` choose in `landscape`.

    >>> G = pc.Generator([[[1, 0], [0, 1]]])
    >>> pc.risk(G, [1, 2], [[1, 2], [0, 0]])
    array([-5.,  0.])
    """
    L = objective(generator, b, matrix, model)
    return L.loss(L.network(x))


def risk_gradient(
    generator: Generator,
    b: OneBit | ArrayLike,
    x: ArrayLike,
    *,
    matrix: Any = None,
    model: str | Model | None = None,
) -> Array:
    """∇L(x). For one bit it is 2Jᵀ(G(x) − b), Equation 5 of Qiu, Wei and Yang.

    On a kink it is no derivative.

    >>> pc.risk_gradient(pc.Generator([[[1, 0], [0, 1]]]), [1, 2], [3, 3])
    array([4., 2.])
    """
    return objective(generator, b, matrix, model).gradient(generator.latents(x))


def directional_derivative(
    generator: Generator,
    b: OneBit | ArrayLike,
    x: ArrayLike,
    v: ArrayLike,
    *,
    matrix: Any = None,
    model: str | Model | None = None,
) -> float:
    """The limit of (L(x + t·v/‖v‖) − L(x))/t as t falls to 0, on kinks and at x = 0 too.

    A point within rounding of a kink is taken to be on it.

    >>> G = pc.Generator([[[1], [-1]]])
    >>> [pc.directional_derivative(G, [1, 2], [0], [v]) for v in (1, -1)]
    [-2.0, -4.0]
    """
    L = objective(generator, b, matrix, model)
    x, change = generator.flatten(x), generator.latents(unit_vector("v", v), "v")
    signal, layers = find_kinks(L.network, x, 0, np.abs(x))
    for units in layers:
        change = units.push(change[:, None])[:, 0]
        change = np.where(units.kinked & (change > 0), 1, units.slopes) * change
    return float(L.slope(signal) @ change)
