"""Lemma 10: the mean gradient h is small only near x₀ and −ρ_d·x₀."""

import math
from typing import Any

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from ..shared import zeros
from ..shared.internals import Step, identity, lemma, proofs


def _radii(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    return [
        pc.exhibits.Row(
            f"radius around −ρ_d·x₀ over √ε, as ε → 0, at d = {d}",
            f"{500 * d**11:.3g}",
            f"{pc.theory.rho(d) * zeros.widest_angle(d):.3g}",
            "exact",
        )
        for d in (2, 10)
    ]


@pc.claim(
    "hand.lemma10",
    title="The mean gradient is small only in two balls",
    source="Lemma 10",
    forall=zeros.POINTS,
    aimed=zeros.near_the_zeros(lambda d: (8 * math.pi * d**6) ** -2),
    draws=100,
    tightened=[{"far": 3.6e-4}, {"near": 2.9e-4}],
    sharp=_radii,
)
def lemma10(
    d: int, theta: float, r: float, *, near: float = 56, far: float = 500
) -> list[pc.Comparison]:
    r"""Let $d \geq 2$, $8\pi d^6\sqrt\varepsilon \leq 1$, $\|x_0\| = 1$ and $\|h_x\| \leq
    2^{-d}\varepsilon\max(\|x\|, 1)$. Then $x$ is within $56d\sqrt\varepsilon$ of $x_0$ or within
    $500d^{11}\sqrt\varepsilon$ of $-\rho_d x_0$. Its angle and length are within $2\sqrt\varepsilon$
    and $18d\sqrt\varepsilon$ of those of the first, or within $8\pi d^4\sqrt\varepsilon$ and
    $200d^7\sqrt\varepsilon$ of those of the second.

    Each $x$ is tried at its least $\varepsilon$, for $d \leq 4$. The square root is needed around
    $-\rho_d x_0$, where the critical point is degenerate, but not around $x_0$: see huang.lemma54.
    """
    root, rho = math.sqrt(zeros.level(d, theta, r)), pc.theory.rho(d)
    pc.assume(pc.at_most(8 * math.pi * d**6 * root, 1))
    if theta < math.pi / 2:
        return [
            pc.at_most(zeros.distance(theta, r, 1), near * d * root, "distance from x₀"),
            pc.at_most(theta, 2 * root, "angle"),
            pc.at_most(abs(r - 1), 18 * d * root, "error in length"),
        ]
    return [
        pc.at_most(zeros.distance(theta, r, -rho), far * d**11 * root, "distance from −ρx₀"),
        pc.at_most(math.pi - theta, 8 * math.pi * d**4 * root, "angle from −x₀"),
        pc.at_most(abs(r - rho), 200 * d**7 * root, "error in length"),
    ]


def _least_pull(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    least = min(d**3 * math.pi / zeros.widest_angle(d) ** 2 for d in range(2, 31))
    return [
        pc.exhibits.Row("least d³ξ·π/(π − θ₀), for d from 2 to 30", "1", f"{least:.3g}", "exact")
    ]


@pc.claim(
    "hand.lemma10.xi",
    title="The pull towards x₀ fades no faster than d⁻³",
    source="proof of Lemma 10",
    role="proof step",
    sharp=_least_pull,
)
def xi(*, c: float = 1) -> list[pc.Comparison | Step]:
    r"""For $d \geq 2$, $\xi = \prod_{i=0}^{d-1}\frac{\pi - \bar\theta_i}{\pi} \geq
    \frac{\pi - \bar\theta_0}{\pi}\,d^{-3}$.

    As $g$ rises, $\bar\theta_i \leq \check\theta_i \leq \frac{3\pi}{i+3}$. So the factors after the
    first multiply to at least $P(d) = \frac{6}{d(d+1)(d+2)}$.
    """
    from sympy import Symbol

    def product(d: Any) -> Any:
        return 6 / (d * (d + 1) * (d + 2))

    n = Symbol("d", positive=True)
    return [
        *proofs.g_is_defined(),
        *pc.induction(pc.theory.angle_map, math.pi, lambda i: 3 * math.pi / (i + 3)),
        identity("P(1) = 1", product(n).subs(n, 1), 1),
        identity("P(d + 1) = P(d)·(1 − 3/(d + 3))", product(n + 1), product(n) * (1 - 3 / (n + 3))),
        lemma(
            f"P(d) ≥ {c}/d³", lambda d: pc.at_least(product(d), c / d**3), d=st.floats(min_value=2)
        ),
    ]
