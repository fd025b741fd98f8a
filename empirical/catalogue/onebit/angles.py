"""The angle map g of the one-bit paper, and the constant ρ_n that it defines."""

import math

from hypothesis import strategies as st

import priorcheck as pc

from ..shared.internals import Step, lemma, proofs
from . import angles_exhibits as exhibits


@pc.claim(
    "onebit.rho",
    title="ρₙ ≤ 1, because it is a cosine",
    source="Theorem 2.2",
    exhibit=exhibits.over_depths,
    sharp=lambda rng: [
        pc.exhibits.Row("ρ_n at n = 2", "≤ 1", f"1/π = {pc.theory.rho(2):.4f}", "exact")
    ],
)
def rho() -> list[Step]:
    r"""For every $n \geq 1$, $\rho_n = \sum_{i=0}^{n-1} \frac{\sin\check\theta_i}{\pi}
    \prod_{j=i+1}^{n-1} \frac{\pi - \check\theta_j}{\pi}$ is at most 1.

    By induction the sum equals $\cos\check\theta_n$, where $\check\theta_0 = \pi$ and
    $\check\theta_i = g(\check\theta_{i-1})$.
    """
    return proofs.rho_is_a_cosine()


@pc.claim(
    "onebit.angles",
    title="A layer contracts angles",
    source="g in Theorem 2.2",
    role="addition",
    exhibit=exhibits.one_layer,
)
def angles() -> list[Step]:
    r"""$g(\theta) = \arccos\frac{(\pi-\theta)\cos\theta + \sin\theta}{\pi}$ has $g(0) = 0$ and
    $0 \leq g^\prime \leq 1$ on $(0, \pi]$."""

    def slope_is_at_most_one(theta: float) -> pc.Comparison:
        derivative = (math.pi - theta) * math.sin(theta) / math.pi
        return pc.at_most(math.cos(pc.theory.angle_map(theta)) ** 2 + derivative**2, 1)

    statement = "h² + h′² ≤ 1 for h = cos g, so g′ = −h′/√(1 − h²) ≤ 1"
    return [
        *proofs.g_is_defined(),
        lemma(statement, slope_is_at_most_one, theta=st.floats(0, math.pi)),
    ]


@pc.claim(
    "onebit.angles.decay",
    title="Angles decay like 3π/n",
    source="θ̌ₙ in Theorem 2.2",
    role="addition",
    exhibit=exhibits.decay,
)
def decay() -> list[pc.Comparison | Step]:
    r"""$\check\theta_n$ decreases, $\frac{\pi}{n+1} \leq \check\theta_n \leq \frac{3\pi}{n+3}$,
    $n\check\theta_n \to 3\pi$, and $n^2(1 - \rho_n) \to 9\pi^2/2$."""
    return [
        lemma(
            "g(θ) ≤ 1/(1/3π + 1/θ) < θ on (0, π]",
            lambda theta: pc.at_most(
                pc.theory.angle_map(theta), 1 / (1 / (3 * math.pi) + 1 / theta)
            ),
            theta=st.floats(0, math.pi, exclude_min=True),
        ),
        *pc.induction(pc.theory.angle_map, math.pi, lambda n: math.pi / (n + 1), side="below"),
        *pc.induction(pc.theory.angle_map, math.pi, lambda n: 3 * math.pi / (n + 3)),
        *proofs.angles_decay(),
    ]
