"""The two passes of one-bit sensing that cost time. Both run unchanged on CuPy arrays."""

from collections.abc import Sequence

from priorcheck.kernels.reference.generator import activate
from priorcheck.theory.domains import Array


def accumulate_bits(
    vectors: Array, signals: Array, noise: Array, thresholds: Array
) -> tuple[Array, Array, Array]:
    """One block of measurements, the rows a_i of `vectors`, of every row s of `signals`.

    Returns Σ y_i·a_i, the bits y = sign(z + τ) and the readings z = ⟨a, s⟩ + ξ, a row per signal.
    """
    readings = signals @ vectors.T + noise
    bits = 2.0 * (readings + thresholds >= 0) - 1
    return bits @ vectors, bits, readings


def risk_values(
    weights: Sequence[Array],
    biases: Sequence[Array],
    activations: Sequence[str],
    b: Array,
    points: Array,
) -> Array:
    """L(x) = ‖G(x)‖² − 2⟨b, G(x)⟩ at each row of `points`."""
    for matrix, bias, activation in zip(weights, biases, activations, strict=True):
        points = activate(activation, points @ matrix.T + bias)[0]
    return (points * (points - 2 * b)).sum(axis=-1)
