"""The one-bit risk L(x) = ‖G(x)‖² − 2⟨b, G(x)⟩, where b = (λ/m)·Σ y_i·a_i."""

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.geometry.kinks import find_kinks
from priorcheck.empirical.measurements.onebit import OneBit, target
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array
from priorcheck.theory.domains import unit_vector


def risk_at(signals: Array, b: Array) -> Array:
    """On any device, and on exact numbers."""
    return (signals * (signals - 2 * b)).sum(axis=-1)


def gradient_at(generator: Generator, b: Array, x: Array) -> Array:
    signals, pull_back = generator.linearise(x)
    return pull_back(2 * (signals - b))


def risk(generator: Generator, b: OneBit | ArrayLike, x: ArrayLike) -> Array:
    """L(x) = ‖G(x)‖² − 2⟨b, G(x)⟩, for one latent or for a batch along the leading axes.

    >>> G = pc.Generator([[[1, 0], [0, 1]]])
    >>> pc.risk(G, [1, 2], [[1, 2], [0, 0]])
    array([-5.,  0.])
    """
    return risk_at(generator(x), target(b, generator))


def risk_gradient(generator: Generator, b: OneBit | ArrayLike, x: ArrayLike) -> Array:
    """∇L(x) = 2Jᵀ(G(x) − b), Equation 5 of Qiu, Wei and Yang. On a kink it is no derivative.

    >>> pc.risk_gradient(pc.Generator([[[1, 0], [0, 1]]]), [1, 2], [3, 3])
    array([4., 2.])
    """
    return gradient_at(generator, target(b, generator), generator.latents(x))


def directional_derivative(
    generator: Generator, b: OneBit | ArrayLike, x: ArrayLike, v: ArrayLike
) -> float:
    """The limit of (L(x + t·v/‖v‖) − L(x))/t as t falls to 0, on kinks and at x = 0 too.

    A point within rounding of a kink is taken to be on it.

    >>> G = pc.Generator([[[1], [-1]]])
    >>> [pc.directional_derivative(G, [1, 2], [0], [v]) for v in (1, -1)]
    [-2.0, -4.0]
    """
    x, change = generator.flatten(x), generator.latents(unit_vector("v", v), "v")
    signal, layers = find_kinks(generator, x, 0, np.abs(x))
    for units in layers:
        change = units.push(change[:, None])[:, 0]
        change = np.where(units.kinked & (change > 0), 1, units.slopes) * change
    return float(2 * (signal - target(b, generator)) @ change)
