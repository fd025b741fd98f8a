"""Lemma 4: where h is small."""

import math

import numpy as np

import priorcheck as pc

from ..shared.internals import Step
from ..shared.notation import xi_and_zeta
from ..shared.small_gradients import POINTS, angle, near_the_edge
from ..shared.steps import zeta_is_small
from .formulas import polar_h


@pc.claim(
    "spiked.lemma4",
    title="Where h is small, the norm is nearly right",
    source="Lemma 4",
    role="detail",
    cases=[{"length": length, "excess": 1e-8} for length in (1, 1000, 1_000_000)],
)
def lemma4(length: float, excess: float, *, beta: float = 1e-7, c: float = 258) -> pc.Comparison:
    r"""If $8\pi d^6\sqrt\beta \leq 1$, and $x \in \mathcal{S}_\beta$ is at a small angle to $x_\star$,
    then $|\|x\|^2 - \|x_\star\|^2| \leq 258\pi\beta d^6\|x_\star\|$.

    The last factor should be squared, here and at large angles. The proof takes $\|x_\star\| = 1$,
    and the lemma's balls scale as they should. The witness is a multiple of a long $x_\star$.
    """
    d, r = 2, (1 + excess) * length
    pc.assume(8 * math.pi * d**6 * math.sqrt(beta) <= 1)
    pc.assume(abs(r**2 - length**2) <= beta * max(r, length) ** 2)  # 4ᵈ‖h‖/‖x‖ at θ = 0
    return pc.at_most(abs(r**2 - length**2), c * math.pi * beta * d**6 * length, "error in ‖x‖²")


def _limits(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    """At the angle δ from 0, h's part across x is δ. At δ from π it is ρ·ξ·δ, and ξ = δ/2π."""
    far = math.sqrt(2 * math.pi / pc.theory.rho(2))
    return [
        pc.exhibits.Row(
            "angle from x⋆ at d = 2, as β → 0", f"{32 * math.pi * 2**4:.0f}β", "β", "estimate"
        ),
        pc.exhibits.Row(
            "angle from −x⋆", f"{8 * math.pi * 2**4:.0f}√β", f"{far:.2f}√β", "estimate"
        ),
    ]


@pc.claim(
    "spiked.lemma4.repaired",
    title="It is with ‖x⋆‖²",
    source="Lemma 4",
    role="repair",
    forall=POINTS,
    aimed=near_the_edge,
    draws=150,
    tightened=[{"norm": 0.0045}, {"far": 0.08}],
    sharp=_limits,
)
def lemma4_repaired(
    d: int,
    smaller: float,
    opposite: bool,
    digits: float,
    radial: float,
    *,
    norm: float = 258,
    far: float = 8,
) -> list[pc.Comparison]:
    r"""For $d \geq 2$, $8\pi d^6\sqrt\beta \leq 1$ and $0 \neq x \in \mathcal{S}_\beta$, either $\theta \leq
    32\pi d^4\beta$ and $|\|x\|^2 - \|x_\star\|^2| \leq 258\pi\beta d^6\|x_\star\|^2$, or $\pi - \theta
    \leq 8\pi d^4\sqrt\beta$ and $|\|x\|^2 - \rho_d^2\|x_\star\|^2| \leq 281\pi^2\sqrt\beta d^{10}
    \|x_\star\|^2$.

    The proof reaches $8\pi^2 d^4\sqrt\beta$ for the second angle. The smaller printed bound is the
    one tested.
    """
    root, theta = 10 ** (-smaller / 2) / (8 * math.pi * d**6), angle(opposite, digits)
    beta, (along, across) = root**2, polar_h(theta, d)
    square = along + beta * radial
    pc.assume(math.hypot(radial, across / beta) <= max(square, 1))
    if opposite:
        return [
            pc.at_most(math.pi - theta, far * math.pi * d**4 * root, "angle"),
            pc.at_most(
                abs(square - pc.theory.rho(d) ** 2), 281 * math.pi**2 * root * d**10, "error"
            ),
        ]
    return [
        pc.at_most(theta, 32 * math.pi * d**4 * beta, "angle"),
        pc.at_most(abs(square - 1), norm * math.pi * beta * d**6, "error in ‖x‖²"),
    ]


@pc.claim(
    "spiked.lemma4.zeta",
    title="ζ is at most (d/π)·sin θ",
    source="proof of Lemma 4",
    role="proof step",
    cases=[{"theta": theta, "d": 2} for theta in (1.0, 2.0, 3.0)],
)
def zeta(theta: float, d: int) -> pc.Comparison:
    r"""$|\zeta| \leq \frac{d}{\pi}\sin\bar\theta_0$.

    At $\bar\theta_0 = \pi$ the right side is 0, and $\zeta = \rho_d$. The bound is quoted from
    earlier work, and the proof uses only what the repair gives.
    """
    return pc.at_most(xi_and_zeta(theta, d)[1], d / math.pi * math.sin(theta), "ζ")


@pc.claim(
    "spiked.lemma4.zeta.repaired",
    title="That holds up to θ = π/2, and ζ ≤ d/π beyond",
    source="proof of Lemma 4",
    role="repair",
)
def zeta_repaired() -> list[Step]:
    r"""$0 \leq \zeta \leq \frac{d}{\pi}\sin\min(\bar\theta_0, \pi/2)$ for every depth and angle.

    Each of the $d$ terms is $\sin\bar\theta_i/\pi$ times factors in $[0, 1]$, and
    $\bar\theta_i \leq \bar\theta_0$.
    """
    return zeta_is_small()
