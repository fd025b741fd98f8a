"""The papers' closed forms. In polar form ‖x₀‖ = 1, r = ‖x‖, and θ is the angle from x₀ to x."""

import math

import numpy as np

import priorcheck as pc

from ..shared.internals import Array
from ..shared.notation import xi_and_zeta


def phi(z: Array, w: Array) -> Array:
    """Φ = (π − 2θ)/π·I + 2·sin θ/π·M, the mean of A_zᵀA_w."""
    return 2 * (pc.theory.wdc_matrix(z, w) - pc.theory.wdc_matrix(z, -w))


def c_and_s(theta: float) -> tuple[float, float]:
    """The two coefficients of Φ."""
    return (math.pi - 2 * theta) / math.pi, 2 * math.sin(theta) / math.pi


def correlation(theta: float) -> float:
    """cos φ(θ), the mean of ⟨|Az|, |Aw|⟩ for unit vectors at this angle."""
    c, s = c_and_s(theta)
    return c * math.cos(theta) + s


def rho(d: int) -> float:
    """s + cζ at θ = π, as the long version has it."""
    return pc.theory.rho(d, "magnitude")


def h(x: Array, x0: Array, d: int, first: int = -1, second: int = 1) -> Array:
    """2⁻ᵈ(−cξ·x₀ + (‖x‖ − ‖x₀‖(s + cζ))·x̂), with c and s at θ_d.

    `first` and `second` are the signs of cξ and cζ. Each version misprints one of them.
    """
    theta = pc.theory.angle_between(x, x0)
    (xi, zeta), (c, s) = xi_and_zeta(theta, d), c_and_s(pc.theory.angle_after(d, theta))
    length = 1 - np.linalg.norm(x0) / np.linalg.norm(x) * (s + second * c * zeta)
    return (first * c * xi * x0 + length * x) / 2**d


def polar_h(theta: float, d: int) -> tuple[float, float]:
    """The p and q for which 2ᵈh has the part r − p along x, and q across it."""
    last = pc.theory.angle_after(d, theta)
    return correlation(last), c_and_s(last)[0] * xi_and_zeta(theta, d)[0] * math.sin(theta)


def distance(r: float, theta: float, centre: float) -> float:
    """From (r, θ) to (centre, 0), without cancellation."""
    return math.hypot(r - centre, 2 * math.sqrt(r * centre) * math.sin(theta / 2))


def sign_patterns(m: int, dim: int) -> int:
    """The values of sgn(Av), zeros included, for m rows in general position in dimension `dim`."""
    if m <= dim:
        return int(3**m)
    return 1 + sum(math.comb(m, j) * pc.theory.region_count(m - j, dim - j) for j in range(dim))
