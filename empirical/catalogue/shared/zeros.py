"""The mean gradient h near its two zeros, for ‖x₀‖ = 1 and x of length r at an angle θ from x₀."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc
from priorcheck.empirical.engine.claims import Instance

from .notation import angles, xi_and_zeta

POINTS = {"d": st.integers(2, 4), "theta": st.floats(0, math.pi), "r": st.floats(1e-3, 4)}


def level(d: int, theta: float, r: float) -> float:
    """The least β for which x lies in S_β, where ‖h‖ ≤ 2⁻ᵈβ·max(‖x‖, ‖x₀‖)."""
    xi, zeta = xi_and_zeta(theta, d)
    return math.hypot(r - zeta - xi * math.cos(theta), xi * math.sin(theta)) / max(r, 1)


def distance(theta: float, r: float, multiple: float) -> float:
    """From x to that multiple of x₀."""
    return math.hypot(r * math.cos(theta) - multiple, r * math.sin(theta))


def widest_angle(d: int) -> float:
    """The limit, as β → 0, of the largest (π − θ)/√β on the part of S_β near −ρ_d·x₀.

    The part of 2ᵈh across x is ξ·sin θ, which is (π − θ)²·∏(1 − θ̌ᵢ/π)/π to first order.
    """
    return math.sqrt(math.pi / math.prod(1 - t / math.pi for t in angles(math.pi, d)[1:-1]))


def near_the_zeros(limit: Callable[[int], float]) -> Callable[..., Iterator[Instance]]:
    """Points of S_β for β up to `limit(d)`. They are too few to be found by chance."""

    def aimed(rng: np.random.Generator) -> Iterator[Instance]:
        for d in (2, 3, 4):
            for share in np.linspace(0.15, 0.99, 8).tolist():
                beta = share * limit(d)
                yield {"d": d, "theta": 0.6 * beta, "r": 1 - 0.8 * beta}
                theta = math.pi - widest_angle(d) * math.sqrt(beta)
                yield {"d": d, "theta": theta, "r": math.cos(pc.theory.angle_after(d, theta))}

    return aimed
