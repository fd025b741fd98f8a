"""Lemma 6: the loss at infinite width, near the two critical points."""

import math

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from .formulas import expected_loss


def _first_order(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    """At x = (φ − a)x⋆ the upper bound needs (4φ − 8φ³)·a, which is largest at φ = 1/√6."""
    phi = 6**-0.5
    needed = (4 * phi - 8 * phi**3) / (2 * math.pi)
    return [
        pc.exhibits.Row("c in the upper bound's cπda, as a → 0", "2", f"≥ {needed:.3f}", "witness")
    ]


@pc.claim(
    "spiked.lemma6",
    title="The ideal loss is bounded above near x⋆, and below near −ρ_d·x⋆",
    source="Lemma 6",
    forall={
        "d": st.integers(2, 10),
        "size": st.floats(0.01, 1),
        "place": st.floats(0, 1),
        "reach": st.floats(0, 1),
        "turn": st.floats(0, math.pi),
    },
    draws=100,
    tightened=[{"above": 0.16}, {"below": -0.001}],
    sharp=_first_order,
)
def lemma6(
    d: int,
    size: float,
    place: float,
    reach: float,
    turn: float,
    *,
    above: float = 2,
    below: float = 40,
) -> list[pc.Comparison]:
    r"""Let $0 < a \leq 1/(2\pi^3 d^3)$, $\phi \in [\rho_d, 1]$, $\|x_\star\| = 1$ and
    $F = 2^{2d+2}f_E - 1$. Then $F \leq (a + \phi)^4 - 2\phi^2 + 2\pi da$ on
    $\mathcal{B}(\phi x_\star, a)$, and $F \geq (a - \phi)^4 - 2\rho_d^2\phi^2 - 40\pi d^3 a$ on
    $\mathcal{B}(-\phi x_\star, a)$."""
    rho, x0 = pc.theory.rho(d), np.array([1.0, 0.0])
    a, phi = size / (2 * math.pi**3 * d**3), rho + place * (1 - rho)
    shift = a * reach * np.array([math.cos(turn), math.sin(turn)])
    near, far = (4 ** (d + 1) * expected_loss(c * x0 + shift, x0, d) - 1 for c in (phi, -phi))
    return [
        pc.at_most(
            (near - (a + phi) ** 4 + 2 * phi**2) / (math.pi * d * a), above, "constant above"
        ),
        pc.at_least((far - (a - phi) ** 4 + 2 * (rho * phi) ** 2) / (math.pi * d**3 * a), -below),
    ]
