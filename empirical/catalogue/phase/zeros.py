"""Where h is small: the set S, and the two balls that hold it."""

import math

import numpy as np

import priorcheck as pc

from ..shared.notation import xi_and_zeta
from ..shared.small_gradients import POINTS, angle, near_the_edge
from .formulas import c_and_s, distance, polar_h, rho


@pc.claim(
    "phase.proposition1",
    title="The printed h is small only near x₀ and −ρ_d·x₀",
    source="Proposition 1",
    role="detail",
    cases=[{"epsilon": 1e-24}],
)
def proposition1(epsilon: float) -> pc.Comparison:
    r"""If $24\pi d^6\sqrt\varepsilon \leq 1$ and $\|h_{x,x_0}\| \leq 2^{-d}\varepsilon\max(\|x\|,
    \|x_0\|)$, then $x$ lies in $\mathcal{B}(x_0, 89d\sqrt\varepsilon\|x_0\|)$ or in
    $\mathcal{B}(-\rho_d x_0, 836831d^{12}\sqrt\varepsilon\|x_0\|)$, where $h$ has $s - c\zeta$ and
    $\rho_d = -s + c\zeta$ at $\theta = \pi$.

    At $d = 2$ the printed $h$ vanishes at $-0.538x_0$, and the printed $\rho_2$ is $-0.538$. The
    paper's own derivation and the long version have $s + c\zeta$ in both.
    """
    d = 2  # from θ = π, the layers give π/2 and then arccos(1/π); ξ = 0 and ζ = 1/π
    (c, s), zeta = c_and_s(math.acos(1 / math.pi)), 1 / math.pi
    x, printed_rho = -(s - c * zeta), -s + c * zeta
    pc.assume(24 * math.pi * d**6 * math.sqrt(epsilon) <= 1)
    pc.assume(abs(abs(x) - (s - c * zeta)) <= epsilon)  # 2ᵈ‖h‖, since ξ = 0
    nearest = min(abs(x - 1) / (89 * d), abs(x + printed_rho) / (836831 * d**12))
    return pc.at_most(nearest / math.sqrt(epsilon), 1, "distance over radius")


def _norm_in_s(theta: float, radial: float, beta: float, d: int) -> float:
    """The ‖x‖ at which 2ᵈh has the part β·radial along x. It assumes that x lies in S_β."""
    along, across = polar_h(theta, d)
    r = along + beta * radial
    pc.assume(math.hypot(radial, across / beta) <= max(r, 1))
    return r


def _far_radius(d: int) -> float:
    """Over √β, as β → 0. At the angle π − δ, h's part across x is c·ξ·δ, and ξ ∝ δ."""
    slope = xi_and_zeta(math.pi / 2, d - 1)[0] / math.pi
    return rho(d) / math.sqrt(c_and_s(pc.theory.angle_after(d))[0] * slope)


def _radii(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    return [
        pc.exhibits.Row("radius around x₀ at d = 2, as ε → 0", "178√ε", "ε", "estimate"),
        pc.exhibits.Row(
            "radius around −ρ₂x₀, as ε → 0",
            f"{836831 * 2**12:.2g}√ε",
            f"{_far_radius(2):.2f}√ε",
            "estimate",
        ),
    ]


@pc.claim(
    "phase.proposition1.repaired",
    title="It is with s + cζ",
    source="Proposition 1",
    role="repair",
    forall=POINTS,
    aimed=near_the_edge,
    draws=150,
    tightened=[{"near": 9e-5}, {"far": 8e-4}],
    sharp=_radii,
)
def proposition1_repaired(
    d: int,
    smaller: float,
    opposite: bool,
    digits: float,
    radial: float,
    *,
    near: float = 89,
    far: float = 836831,
) -> list[pc.Comparison]:
    r"""With $s + c\zeta$ in $h$ and $\rho_d$, $d \geq 2$ and $\|x_0\| = 1$: if
    $24\pi d^6\sqrt\varepsilon \leq 1$ and $x \in S_\varepsilon$, then either
    $\theta \leq 2\sqrt\varepsilon$, $|\|x\| - 1| \leq 29d\sqrt\varepsilon$ and $\|x - x_0\| \leq
    89d\sqrt\varepsilon$, or $\pi - \theta \leq 24\pi^2 d^4\sqrt\varepsilon$, $|\|x\| - \rho_d| \leq
    3517d^8\sqrt\varepsilon$ and $\|x + \rho_d x_0\| \leq 836831d^{12}\sqrt\varepsilon$.

    The product inside $\zeta$ is read with $\bar\theta_j$, where the paper prints $\bar\theta_i$.
    """
    root, theta = 10 ** (-smaller / 2) / (24 * math.pi * d**6), angle(opposite, digits)
    r = _norm_in_s(theta, radial, root**2, d)
    if opposite:
        return [
            pc.at_most(math.pi - theta, 24 * math.pi**2 * d**4 * root, "angle"),
            pc.at_most(abs(r - rho(d)), 3517 * d**8 * root, "error in the norm"),
            pc.at_most(distance(r, math.pi - theta, rho(d)), far * d**12 * root, "distance"),
        ]
    return [
        pc.at_most(theta, 2 * root, "angle"),
        pc.at_most(abs(r - 1), 29 * d * root, "error in the norm"),
        pc.at_most(distance(r, theta, 1), near * d * root, "distance"),
    ]


@pc.claim(
    "phase.long.lemma8",
    title="The ball around the truth shrinks like β",
    source="long version, Lemma 8",
    forall=POINTS,
    aimed=near_the_edge,
    draws=150,
    tightened=[{"near": 1.8e-4}, {"far": 8e-5}],
    sharp=lambda rng: [
        pc.exhibits.Row(
            "radii at d = 2, as β → 0",
            f"{70000 * math.pi**2 * 2**9:.2g}β and {77422 * math.pi**2 * 2**12:.2g}√β",
            f"β and {_far_radius(2):.2f}√β",
            "estimate",
        )
    ],
)
def lemma8(
    d: int,
    smaller: float,
    opposite: bool,
    digits: float,
    radial: float,
    *,
    near: float = 70000,
    far: float = 77422,
) -> pc.Comparison:
    r"""If $d \geq 2$ and $24\pi^2 d^6\sqrt\beta \leq 1$, then $S_\beta \subset \mathcal{B}(x_*,
    70000\pi^2 d^9\beta\|x_*\|) \cup \mathcal{B}(-\rho_d x_*, 77422\pi^2 d^{12}\sqrt\beta\|x_*\|)$.

    Each point is held to the ball on its own side, which asks more: at the largest $\beta$ allowed,
    the second ball holds the first. $h$ is that of phase.long.h.repaired.
    """
    root, theta = 10 ** (-smaller / 2) / (24 * math.pi**2 * d**6), angle(opposite, digits)
    r = _norm_in_s(theta, radial, root**2, d)
    if opposite:
        radius = far * math.pi**2 * d**12 * root
        return pc.at_most(distance(r, math.pi - theta, rho(d)), radius, "distance")
    return pc.at_most(distance(r, theta, 1), near * math.pi**2 * d**9 * root**2, "distance")
