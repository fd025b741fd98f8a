"""The long version's bounds on angles and norms."""

import math

from hypothesis import strategies as st

import priorcheck as pc

from ..shared.internals import Step, lemma
from ..shared.notation import xi_and_zeta
from ..shared.steps import ANGLES, cosine_after_layers, zeta_is_small
from .formulas import correlation, rho


@pc.claim(
    "phase.long.lemma14.correlation",
    title="Magnitudes are always well correlated",
    source="long version, proof of Lemma 14",
    role="proof step",
    forall={"theta": ANGLES},
    tightened={"c": 2.002},
    sharp=lambda rng: [
        pc.exhibits.Row("least cos φ", "2/π", f"{correlation(math.pi / 2):.4f} = 2/π", "exact")
    ],
)
def magnitudes(theta: float, *, c: float = 2) -> pc.Comparison:
    r"""$\cos\varphi(\theta) = \frac{(\pi - 2\theta)\cos\theta + 2\sin\theta}{\pi} \geq
    \frac{2}{\pi}$ on $[0, \pi]$."""
    return pc.at_least(correlation(theta), c / math.pi, "cos φ")


@pc.claim(
    "phase.long.rho",
    title="The second critical point lies between the origin and −x₀",
    source="long version, Section 2.2 and Proposition 2",
    sharp=lambda rng: [pc.exhibits.Row("ρ_d at d = 2", "in (0, 1)", f"{rho(2):.6f}", "exact")],
)
def second_point() -> list[Step]:
    r"""$\rho_d = \frac{2\sin\check\theta_d}{\pi} + \frac{\pi - 2\check\theta_d}{\pi}\zeta$ lies in
    $(0, 1)$ and tends to 1. Here $\check\theta_0 = \pi$, $\check\theta_i = g(\check\theta_{i-1})$
    and $\zeta = \sum_{i<d}\frac{\sin\check\theta_i}{\pi}\prod_{i<j<d}\frac{\pi - \check\theta_j}{\pi}$.

    The sum is $\cos\check\theta_d$, so $\rho_d = \cos\varphi(\check\theta_d)$. By
    onebit.angles.decay, $\check\theta_d$ lies in $(0, \pi/2]$ and tends to 0.
    """
    acute = st.floats(0, math.pi / 2)
    return [
        *cosine_after_layers(),
        lemma("cos φ(θ) ≥ cos θ", lambda t: pc.at_least(correlation(t), math.cos(t)), t=acute),
        lemma("cos φ(θ) ≥ 0.6", lambda t: pc.at_least(correlation(t), 0.6), t=acute),
        lemma("cos φ(θ) ≤ 1 − θ²/8", lambda t: pc.at_most(correlation(t), 1 - t**2 / 8), t=acute),
    ]


@pc.claim(
    "phase.long.lemma15",
    title="The angle between two vectors of magnitudes concentrates",
    source="long version, Lemma 15",
    sharp=lambda rng: [
        pc.exhibits.Row("error in the cosine, over Lε", "4", "≤ 8/3", "certified bound")
    ],
)
def lemma15() -> list[Step]:
    r"""Under the RRCP with $L\varepsilon < \frac14$, and for nonzero $G(x)$ and $G(y)$, the angle
    $\theta_1$ between $|AG(x)|$ and $|AG(y)|$ has
    $|\cos\theta_1 - \cos\varphi(\theta_d)| \leq 4L\varepsilon$.

    With $e = L\varepsilon$, the RRCP gives $\cos\theta_1 = (\cos\varphi + ev)/(1 + eu)$ for some
    $|u|, |v| \leq 1$. So the error is $e|v - u\cos\varphi|/(1 + eu)$.
    """
    return [
        lemma(
            "|cos φ| ≤ 1",
            lambda t: [pc.at_most(correlation(t), 1), pc.at_least(correlation(t), 0)],
            t=ANGLES,
        ),
        lemma(
            "(1 + |u|)/(1 + eu) ≤ 8/3",
            lambda e, u: pc.at_most((1 + abs(u)) / (1 + e * u), 8 / 3),
            e=st.floats(0, 0.25),
            u=st.floats(-1, 1),
        ),
    ]


@pc.claim(
    "phase.long.lemma16",
    title="The masked layers have a small product",
    source="long version, Lemma 16, first bound",
    sharp=lambda rng: [
        pc.exhibits.Row(
            "(1 + 2ε)ᵈ", "13/12 = 1.0833", f"e^(1/24) = {math.exp(1 / 24):.4f}", "certified bound"
        )
    ],
)
def lemma16() -> list[Step]:
    r"""If every layer has the WDC with $\varepsilon < 1/(48d)$, then
    $\|\Lambda_x\|^2 \leq \frac{13}{12}2^{-d}$.

    The WDC at $x = y$ bounds each masked layer's squared norm by $\frac12 + \varepsilon$.
    """
    return [
        lemma(
            "1 + 2ε ≤ exp(2ε)",
            lambda epsilon: pc.at_most(1 + 2 * epsilon, math.exp(2 * epsilon)),
            epsilon=st.floats(0, 1),
        ),
        lemma(
            "exp(2εd) ≤ 13/12 for 48εd ≤ 1",
            lambda share: pc.at_most(math.exp(share / 24), 13 / 12),
            share=st.floats(0, 1),
        ),
    ]


@pc.claim(
    "phase.long.lemma17",
    title="ζ is at most (d/π)·sin θ",
    source="long version, Lemma 17; conference version, proof of Proposition 1",
    role="proof step",
    cases=[{"theta": theta, "d": 2} for theta in (1.0, 2.0, 3.0)],
)
def lemma17(theta: float, d: int) -> pc.Comparison:
    r"""$\zeta = \sum_{i<d}\frac{\sin\bar\theta_i}{\pi}\prod_{i<j<d}\frac{\pi - \bar\theta_j}{\pi}
    \leq \frac{d}{\pi}\sin\bar\theta_0$, the third of the lemma's bounds.

    It holds up to $\bar\theta_0 = \pi/2$, but at $\pi$ the right side vanishes and $\zeta$ does not.
    The bound is quoted from earlier work, and the proofs need only what the repair gives: $d/\pi$,
    and the bound at small angles.
    """
    return pc.at_most(xi_and_zeta(theta, d)[1], d / math.pi * math.sin(theta), "ζ")


@pc.claim(
    "phase.long.lemma17.repaired",
    title="That holds up to θ = π/2, and ζ ≤ d/π beyond",
    source="long version, Lemma 17",
    role="repair",
)
def lemma17_repaired() -> list[Step]:
    r"""$0 \leq \zeta \leq \frac{d}{\pi}\sin\min(\bar\theta_0, \pi/2)$ for every depth and angle.

    Each of the $d$ terms is $\sin\bar\theta_i/\pi$ times factors in $[0, 1]$, and
    $\bar\theta_i \leq \bar\theta_0$.
    """
    return zeta_is_small()
