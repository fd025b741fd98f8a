"""Which ReLUs of a network sit on their kinks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from priorcheck.kernels.exact import EPS
from priorcheck.kernels.reference.generator import activate
from priorcheck.theory.domains import Array


def find_kinks(
    weights: Sequence[Array],
    biases: Sequence[Array],
    activations: Sequence[str],
    x: Array,
    tolerance: float,
) -> tuple[Array, list[Array], list[NDArray[np.bool_]], list[Array]]:
    """G(x), and for each layer its slopes, which units are on a kink, and their inputs.

    A ReLU is on its kink, and counts as off, when its input is within `tolerance` of the size of
    the terms that make it up, or within the rounding that it inherits.
    """
    slopes, kinked, inputs = [], [], []
    # Each coordinate is taken to be as uncertain as the largest, in the units of its column.
    units = np.abs(weights[0]).max(axis=0)
    size, noise = (np.abs(x) * units).max() / np.where(units, units, 1), np.zeros(len(x))
    for matrix, bias, activation in zip(weights, biases, activations, strict=True):
        pre, terms = matrix @ x + bias, np.abs(matrix) @ size + np.abs(bias)
        noise = (matrix.shape[1] + 2) * EPS * terms + np.sqrt(matrix**2 @ noise**2)
        on_kink = (np.abs(pre) <= tolerance * terms + noise) & (activation == "relu")
        x, slope = activate(activation, np.where(on_kink, 0, pre))
        size, noise = np.abs(x), noise * slope
        slopes.append(slope)
        kinked.append(on_kink)
        inputs.append(pre[on_kink])
    return x, slopes, kinked, inputs


def lost_in_rounding(weights: Sequence[Array], activations: Sequence[str], x: Array) -> bool:
    """Whether a whole layer cancels to rounding at x, so that float64 cannot evaluate G there."""
    for matrix, activation in zip(weights, activations, strict=True):
        pre, terms = matrix @ x, np.abs(matrix) @ np.abs(x)
        counted = (pre > -1e-12 * terms) | (activation != "relu")
        x = activate(activation, pre)[0]
        if np.abs(x).max() < 1e-12 * terms[counted].max(initial=0):
            return True
    return False
