"""The paper's closed forms. In polar form ‖x⋆‖ = 1, r = ‖x‖, and θ is the angle from x⋆ to x."""

import math

import numpy as np

import priorcheck as pc

from ..shared.internals import Array
from ..shared.notation import h_tilde, xi_and_zeta


def h(x: Array, x0: Array, d: int) -> Array:
    """4⁻ᵈ‖x‖²x − ⟨h̃, x⟩h̃: the gradient at infinite width, without noise."""
    pull = h_tilde(x, x0, d)
    return (x @ x) * x / 4**d - (pull @ x) * pull


def polar_h(theta: float, d: int) -> tuple[float, float]:
    """The p and q for which 4ᵈh/r has the part r² − p along x, and q across it."""
    alpha = math.cos(pc.theory.angle_after(d, theta))
    return alpha**2, alpha * xi_and_zeta(theta, d)[0] * math.sin(theta)


def expected_loss(x: Array, x0: Array, d: int) -> float:
    """f_E = (4⁻ᵈ‖x‖⁴ + 4⁻ᵈ‖x⋆‖⁴ − 2⟨x, h̃⟩²)/4."""
    return (((x @ x) ** 2 + (x0 @ x0) ** 2) / 4**d - 2 * (x @ h_tilde(x, x0, d)) ** 2) / 4


def complexity(G: pc.Generator) -> float:
    """ℓ = k·log(3·n₁ᵈ·n₂ᵈ⁻¹ ⋯ n_d)."""
    logs = [(G.depth - i) * math.log(len(W)) for i, W in enumerate(G.weights)]
    return G.latent_dim * (math.log(3) + sum(logs))


def goe(rng: np.random.Generator, n: int) -> Array:
    """Symmetric, with variance 1/n off the diagonal and 2/n on it."""
    square = rng.normal(size=(n, n))
    return (square + square.T) / math.sqrt(2 * n)
