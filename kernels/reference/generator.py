"""x ↦ σ_n(W_n ⋯ σ_1(W_1·x + b_1) ⋯ + b_n) and its derivatives. Points lie along the last axis."""

from collections.abc import Sequence

import numpy as np

from priorcheck.kernels.exact import EPS
from priorcheck.theory.domains import Array

ACTIVATIONS = ("relu", "linear", "sigmoid", "tanh")


def activate(activation: str, pre: Array) -> tuple[Array, Array]:
    """The activation's value and slope. A ReLU's slope at its kink is 0."""
    if activation == "relu":
        return np.maximum(pre, 0), (pre > 0).astype(float)
    if activation == "linear":
        return pre, np.ones_like(pre)
    if activation == "tanh":
        value = np.tanh(pre)
        return value, 1 - value**2
    value = np.exp(-np.logaddexp(0, -pre))
    return value, value * (1 - value)


def forward(
    weights: Sequence[Array], biases: Sequence[Array], activations: Sequence[str], x: Array
) -> tuple[Array, list[Array]]:
    """The signal, and each layer's slopes for `pull_back`."""
    slopes = []
    for matrix, bias, activation in zip(weights, biases, activations, strict=True):
        x, slope = activate(activation, x @ matrix.T + bias)
        slopes.append(slope)
    return x, slopes


def pull_back(weights: Sequence[Array], slopes: Sequence[Array], cotangent: Array) -> Array:
    """Jᵀ·cotangent."""
    for matrix, slope in zip(reversed(weights), reversed(slopes), strict=True):
        cotangent = (cotangent * slope) @ matrix
    return cotangent


def jacobian(weights: Sequence[Array], slopes: Sequence[Array]) -> Array:
    result = slopes[0][:, None] * weights[0]
    for matrix, slope in zip(weights[1:], slopes[1:], strict=True):
        result = slope[:, None] * (matrix @ result)
    return result


def push_forward(
    weights: Sequence[Array],
    biases: Sequence[Array],
    activations: Sequence[str],
    x: Array,
    direction: Array,
) -> tuple[Array, Array]:
    """G(x), and the limit of (G(x + t·direction) − G(x))/t as t falls to 0.

    On its kink a ReLU passes the positive part of the change. A unit counts as on its kink when
    its input is 0 to within rounding, since few kinks have float coordinates. The rounding that a
    layer inherits adds in squares: the worst case would soon cover real inputs too.
    """
    noise = np.zeros_like(x)
    for matrix, bias, activation in zip(weights, biases, activations, strict=True):
        pre, change = x @ matrix.T + bias, direction @ matrix.T
        own = (matrix.shape[1] + 2) * EPS * (np.abs(x) @ np.abs(matrix.T) + np.abs(bias))
        noise = own + np.sqrt(noise**2 @ matrix.T**2)
        on_kink = (np.abs(pre) <= noise) & (activation == "relu")
        x, slope = activate(activation, np.where(on_kink, 0, pre))
        direction = np.where(on_kink, np.maximum(change, 0), slope * change)
        noise *= slope
    return x, direction
