"""The notation of Hand and Voroninski, which the later papers on landscapes keep.

G(x) = relu(W_d ⋯ relu(W_1 x)), with N(0, 1/rows) entries, so ‖G(x)‖ is about 2^(−d/2)‖x‖.
"""

import math

import numpy as np

import priorcheck as pc
from priorcheck.empirical.runtime import Array

ADDRESSABLE_BYTES = 2**64


def angles(theta: float, d: int) -> list[float]:
    """θ₀ = θ, and θᵢ = g(θᵢ₋₁) up to i = d."""
    return [theta, *(pc.theory.angle_after(i, theta) for i in range(1, d + 1))]


def xi_and_zeta(theta: float, d: int) -> tuple[float, float]:
    """ξ = ∏(π − θᵢ)/π and ζ = Σ (sin θᵢ/π)·∏_{j>i} (π − θⱼ)/π, over i < d. At θ = π, ζ is ρ_d."""
    xi, zeta = 1.0, 0.0
    for angle in angles(theta, d)[:-1]:
        kept = (math.pi - angle) / math.pi
        xi, zeta = xi * kept, zeta * kept + math.sin(angle) / math.pi
    return xi, zeta


def h_tilde(x: Array, x0: Array, d: int) -> Array:
    """2⁻ᵈ(ξ·x₀ + ζ‖x₀‖x̂): what Λₓᵀ·G(x₀) is at infinite width."""
    xi, zeta = xi_and_zeta(pc.theory.angle_between(x, x0), d)
    return (xi * x0 + zeta * np.linalg.norm(x0) * x / np.linalg.norm(x)) / 2**d


def h(x: Array, x0: Array, d: int) -> Array:
    """2⁻ᵈx − h̃: the gradient of ½‖AG(x) − AG(x₀)‖² at infinite width."""
    return x / 2**d - h_tilde(x, x0, d)


def epsilon_0(d: float) -> float:
    """1/(16πd²)²: the WDC error that most of the lemmas assume."""
    return 1 / (16 * math.pi * d**2) ** 2


def even_layer(rows: int) -> Array:
    """Evenly spaced rows in the plane, scaled like a Gaussian layer. Its WDC error is O(1/rows)."""
    # Floats, unlike the exact integers of `arange`, are quick to recheck in ball arithmetic.
    turns = 2 * math.pi * (np.ones(rows).cumsum() - 0.75) / rows
    return math.sqrt(2 / rows) * np.column_stack([np.cos(turns), np.sin(turns)])


def line_network(rows: int) -> pc.Generator:
    """1 → 2 → rows: a first layer with no WDC error, and then an even one.

    With more inputs or more layers, some layer has at least four columns, and small errors take
    far more rows.
    """
    return pc.Generator([math.sqrt(0.5) * np.array([[1.0], [-1.0]]), even_layer(rows)])


def least_rows(epsilon: float) -> float:
    """Of a layer with two or more inputs and this WDC error, by the floor k/(d + 2k)."""
    return 2 / epsilon - 4


def storable(epsilon: float) -> pc.Comparison:
    """Whether a network of two or more layers with this WDC error could fit in any memory.

    Even with one input, the first layer needs two rows for an error under ½. So the second has at
    least two columns, here in float64.
    """
    return pc.at_most(2 * 8 * least_rows(epsilon), ADDRESSABLE_BYTES, "bytes in one layer")
