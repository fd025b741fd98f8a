"""The one-bit risk L(x) = ‖G(x)‖² − 2⟨b, G(x)⟩, where b = (λ/m)·Σ y_i·a_i."""

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.priors.generator import Generator
from priorcheck.kernels.reference.generator import push_forward
from priorcheck.theory.domains import Array, unit_vector


def risk(generator: Generator, b: ArrayLike, x: ArrayLike) -> Array:
    """L(x), for one latent or for a batch of them along the leading axes."""
    signal = generator(x)
    return np.sum(signal * (signal - 2 * generator.signal("b", b)), axis=-1)


def risk_gradient(generator: Generator, b: ArrayLike, x: ArrayLike) -> Array:
    """∇L(x) = 2Jᵀ(G(x) − b), Equation 5 of Qiu, Wei and Yang. On a kink it is no derivative."""
    signal, pull_back = generator.linearise(generator.latents(x))
    return pull_back(2 * (signal - generator.signal("b", b)))


def directional_derivative(generator: Generator, b: ArrayLike, x: ArrayLike, v: ArrayLike) -> float:
    """The limit of (L(x + t·v/‖v‖) − L(x))/t as t falls to 0, on kinks and at x = 0 too.

    A point within rounding of a kink is taken to be on it.
    """
    direction = generator.latents(unit_vector("v", v), "v")
    signal, change = push_forward(*generator.layers, generator.flatten(x), direction)
    return float(2 * (signal - generator.signal("b", b)) @ change)
