"""Lemma 6.4: how fast ρ_d tends to 1."""

import math

import numpy as np
from flint import arb
from hypothesis import strategies as st

import priorcheck as pc

from ..shared.internals import ARB_LOCK, Step, lemma, proofs


def _gap_is_under(c: float, least_depth: int) -> list[pc.Comparison | Step]:
    """1 − ρ_d = 1 − cos θ̌_d ≤ θ̌_d²/2 ≤ c/(d + 1), from that depth on."""
    return [
        *proofs.rho_is_a_cosine(),
        *pc.induction(pc.theory.angle_map, math.pi, lambda d: 3 * math.pi / (d + 3)),
        lemma(
            "1 − cos θ ≤ θ²/2",
            lambda t: pc.at_most(1 - math.cos(t), t**2 / 2),
            t=st.floats(0, math.pi),
        ),
        lemma(
            f"(3π/(d + 3))²/2 ≤ {c}/(d + 1) for d ≥ {least_depth}",
            lambda d: pc.at_most((3 * math.pi / (d + 3)) ** 2 / 2, c / (d + 1)),
            d=st.floats(min_value=least_depth),
        ),
    ]


def _sharp(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    largest = f"3(1 − 1/π) = {3 * pc.theory.one_minus_rho(2):.4f}"
    return [pc.exhibits.Row("largest (d + 1)(1 − ρ_d)", "250", largest, "exact")]


@pc.claim(
    "huang.lemma64",
    title="1 − ρ_d lies between multiples of d⁻² and d⁻¹",
    source="Lemma 6.4",
    sharp=_sharp,
)
def lemma64(*, c: float = 250, a7: float = 0.5) -> list[pc.Comparison | Step]:
    r"""For $d \geq 2$, $\frac{1}{a_7(d+2)^2} \leq 1 - \rho_d \leq \frac{250}{d+1}$, and the
    $\rho_d$ have a positive minimum.

    The paper leaves $a_7$ unnamed, and $1/2$ will do. As $\rho_d = \cos\check\theta_d$ and the angles
    fall, the minimum is $\rho_2 = 1/\pi$. The lower bound has the true order: see
    onebit.angles.decay.
    """
    return [
        *_gap_is_under(c, 2),
        *pc.induction(pc.theory.angle_map, math.pi, lambda d: math.pi / (d + 1), side="below"),
        lemma(
            f"1 − cos θ ≥ (θ/π)²/{a7}, and θ̌_d/π ≥ 1/(d + 2)",
            lambda t: pc.at_least(1 - math.cos(t), (t / math.pi) ** 2 / a7),
            t=st.floats(0, math.pi / 2),
        ),
    ]


@pc.claim(
    "huang.lemma64.sharp",
    title="The 250 can be 2.046",
    source="Lemma 6.4",
    role="addition",
)
def sharp(*, c: float = 2.046) -> list[pc.Comparison | Step]:
    r"""For $d \geq 2$, $1 - \rho_d \leq \frac{2.046}{d+1}$.

    Depths under 20 are computed in ball arithmetic. The largest ratio is at $d = 2$.
    """
    with ARB_LOCK:
        pi, ratios = arb.pi(), []
        theta = pi / 2
        for d in range(2, 20):
            rho = ((pi - theta) * theta.cos() + theta.sin()) / pi
            theta = rho.acos()
            ratios.append((1 - rho) * (d + 1))
        holds = all(ratio < arb(str(c)) for ratio in ratios)
    shallow = Step(f"(d + 1)(1 − ρ_d) < {c} for 2 ≤ d < 20", holds, "Arb")
    return [shallow, *_gap_is_under(2, 20)]
