"""The dither, and the hypotheses and radii of Theorems 2.1 to 2.3 of Qiu, Wei and Yang.

`depth` is their n and `error` their ε_wdc. Constants that they leave unnamed are arguments.
"""

import math
from typing import Literal, get_args

from priorcheck.theory.angles import angle_after, one_minus_rho, rho
from priorcheck.theory.domains import positive, whole, within
from priorcheck.theory.layers import output_norm_bound

Law = Literal["gaussian", "rademacher", "laplace", "student"]


def dither_gain(dither: float, norm: float, noise: float = 0) -> float:
    """E b/G(x0) = erf(λ/√(2(‖G(x0)‖² + σ²))), for Gaussian a and independent Gaussian ξ."""
    spread = math.hypot(within("norm", norm), within("noise", noise))
    return math.erf(positive("dither", dither) / (math.sqrt(2) * spread)) if spread else 1.0


def clipping_bias(dither: float, law: Law = "gaussian") -> float:
    """‖E b − s‖ = 2·E[a·(a − λ)₊], for a unit signal s along an axis and no noise.

    The entries of a have variance 1, and "student" has 3 degrees of freedom.
    """
    if law not in get_args(Law):
        raise ValueError(f"law must be one of {', '.join(get_args(Law))}, got {law!r}")
    scaled = within("dither", dither) / math.sqrt(2)
    return {
        "gaussian": math.erfc(scaled),
        "rademacher": max(1 - dither, 0.0),
        "laplace": math.exp(-2 * scaled) * (1 + scaled),
        "student": 2 / math.pi * math.atan2(1, dither),
    }[law]


def default_dither(measurements: int, law: Law = "gaussian") -> float:
    """The least λ ≥ 3, for a unit signal, whose bias is at most a quarter of the noise λ/√m.

    A spread-out signal has nearly Gaussian readings under any law, so that case counts too.
    """
    from scipy.optimize import brentq

    root = math.sqrt(whole("measurements", measurements))

    def excess(dither: float) -> float:
        return max(clipping_bias(dither, law), clipping_bias(dither)) - dither / (4 * root)

    return max(3.0, float(brentq(excess, 0, 4 * root)))


def least_dither(accuracy: float, tail: float = 1) -> float:
    """λ = 4C·log(64C/ε), the least dither allowed; `tail` is C_{a,ξ,R} ≥ 1.

    >>> pc.theory.least_dither(0.1)
    25.8459
    """
    return 4 * within("tail", tail, 1) * math.log(64 * tail / positive("accuracy", accuracy, 1))


def latent_radius(radius: float, error: float, depth: int) -> float:
    """R(½ + ε)^(−n/2): the largest ‖x0‖ that Theorems 2.2 and 2.3 admit.

    >>> pc.theory.latent_radius(1, 0, 2)
    2.0
    """
    return positive("radius", radius) / output_norm_bound(error, depth)


def small_signal_radius(error: float, depth: int) -> float:
    """√(2ⁿε): the ‖x0‖ that parts Theorem 2.2's cases, and case 2's radius around 0.

    >>> pc.theory.small_signal_radius(0.01, 2)
    0.2
    """
    return math.sqrt(2.0 ** whole("depth", depth, 2, 1000) * within("error", error))


def descent_wdc_limit(depth: int) -> float:
    """The largest ε that meets Theorem 2.2's hypothesis 88π·n⁸·ε^¼ ≤ 1.

    >>> pc.theory.descent_wdc_limit(2)
    3.98575e-20
    """
    return (88 * math.pi * whole("depth", depth, 2) ** 8) ** -4


def descent_radii(error: float, depth: int) -> tuple[float, float]:
    """Theorem 2.2's radii around x0 and around −ρ_n·x0, in units of ‖x0‖.

    >>> pc.theory.descent_radii(1e-20, 2)
    (0.04928, 901.12)
    """
    root = within("error", error) ** 0.25
    return 616 * whole("depth", depth, 2) ** 3 * root, 5500 * depth**14 * root


def separation_wdc_limit(depth: int, c1: float) -> float:
    """The largest ε that meets Theorem 2.3's hypothesis c1·n³·ε^¼ ≤ 1.

    >>> pc.theory.separation_wdc_limit(2, 1)
    0.000244141
    """
    return (positive("c1", c1) * whole("depth", depth, 2) ** 3) ** -4


def separation_radius(depth: int, c3: float) -> float:
    """c3·n⁻⁵: the radius of the two balls that Theorem 2.3 compares, in units of ‖x0‖.

    >>> pc.theory.separation_radius(2, 1)
    0.03125
    """
    return positive("c3", c3) / whole("depth", depth, 2) ** 5


def expected_loss(norm: float, theta: float, depth: int) -> float:
    """L(x) for infinitely wide layers, b = G(x0), ‖x0‖ = 1, ‖x‖ = norm and ∠(x, x0) = θ.

    >>> pc.theory.expected_loss(1, 0, 2)
    -0.25
    """
    return 0.5**depth * within("norm", norm) * (norm - 2 * math.cos(angle_after(depth, theta)))


def expected_gap(depth: int) -> float:
    """2ρ_n(1 − ρ_n)·2⁻ⁿ: the least expected L(−ζ·x0) − L(φ·x0) over φ, ζ in [ρ_n, 1].

    >>> pc.theory.expected_gap(2)
    0.108494
    """
    return 2 * rho(depth) * one_minus_rho(depth) * 0.5**depth
