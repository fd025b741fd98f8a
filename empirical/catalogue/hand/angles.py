"""The angle map g, and Lemma 7: a layer with the WDC moves angles nearly as g does."""

import math

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from ..shared.internals import Array, Step, lemma
from ..shared.networks import circle


@pc.claim(
    "hand.angles",
    title="A layer adds between 1/3π and 1/π to the reciprocal of an angle",
    source="proof of Lemma 10",
    role="proof step",
    forall={"theta": st.floats(0, math.pi, exclude_min=True)},
    draws=50,
    tightened=[{"low": 1.01}, {"high": 2.95}],
    sharp=lambda rng: [
        pc.exhibits.Row("range of 1/g(θ) − 1/θ", "1/3π to 1/π", "1/3π to 1/π", "exact")
    ],
)
def angles(theta: float, *, low: float = 1, high: float = 3) -> list[pc.Comparison]:
    r"""$\left(\frac{1}{\pi} + \frac{1}{\theta}\right)^{-1} \leq g(\theta) \leq
    \left(\frac{1}{3\pi} + \frac{1}{\theta}\right)^{-1}$ for $0 < \theta \leq \pi$.

    The paper uses both without proof. The first is an equality at $\pi$, and the second is tangent
    at 0, so neither constant can be improved.
    """
    g = pc.theory.angle_map(theta)
    return [
        pc.at_least(g, 1 / (1 / (low * math.pi) + 1 / theta), "g(θ)"),
        pc.at_most(g, 1 / (1 / (high * math.pi) + 1 / theta), "g(θ)"),
    ]


@pc.claim(
    "hand.lemma7",
    title="A layer with the WDC maps an angle θ to within 4√ε of g(θ)",
    source="Lemma 7",
    sharp=lambda rng: [
        pc.exhibits.Row("Lemma 7's factor of √ε", "4", "≤ 3.312", "certified bound")
    ],
)
def lemma7(*, c: float = 4, cosines: float = 5) -> list[Step]:
    r"""If $W$ has the WDC with $\varepsilon < 0.1$, the angle between $\mathrm{relu}(Wx)$ and
    $\mathrm{relu}(Wy)$ is within $4\sqrt\varepsilon$ of $g(\angle(x, y))$.

    By the WDC its cosine is $(q \pm 2\varepsilon)/s$ at worst, where $q = \cos g$ lies in $[0, 1]$
    and $s$ within $2\varepsilon$ of 1. The steps take that to the paper's $5\varepsilon$, and then
    to angles, which the paper leaves to the reader. Both angles lie in $[0, \pi/2]$.
    """

    def cosines_are_close(q: float, epsilon: float, t: float) -> list[pc.Comparison]:
        s = 1 + 2 * epsilon * t
        return [
            pc.at_most((q + 2 * epsilon) / s - q, cosines * epsilon),
            pc.at_most(q - (q - 2 * epsilon) / s, cosines * epsilon),
        ]

    def flattest_at_zero(a: float, gap: float) -> pc.Comparison:
        return pc.at_least(math.cos(a) - math.cos(a + gap), 1 - math.cos(gap))

    def gap_is_too_wide(root: float) -> list[pc.Comparison]:
        pc.assume(root**2 <= 0.1)
        return [
            pc.at_least(1 - math.cos(factor * root), cosines * root**2) for factor in (c, 3.312)
        ]

    small, quarter = st.floats(0, 0.1), st.floats(0, math.pi / 2)
    return [
        lemma(
            f"the cosines differ by at most {cosines}ε",
            cosines_are_close,
            q=st.floats(0, 1),
            epsilon=small,
            t=st.floats(-1, 1),
        ),
        lemma("cos a − cos(a + δ) ≥ 1 − cos δ", flattest_at_zero, a=quarter, gap=quarter),
        lemma(
            f"1 − cos({c}√ε) ≥ {cosines}ε, and so with 3.312 for {c}",
            gap_is_too_wide,
            root=st.floats(0, 0.32),
        ),
    ]


@pc.claim(
    "hand.lemma7.measured",
    title="For a Gaussian layer the angles are within 0.4√ε",
    source="Lemma 7",
    role="addition",
    probability=0.9,
    draw=lambda rng: {"W": rng.normal(size=(400, 2)) / 20},
    draws=80,
    tightened={"c": 0.19},
)
def measured(W: Array, *, c: float = 0.4) -> pc.Comparison:
    r"""With probability 0.9, a Gaussian $400 \times 2$ layer with WDC error $\varepsilon$ maps the
    angle $\theta$ between any two of 12 evenly spaced directions to within
    $0.4\sqrt\varepsilon$ of $g(\theta)$.

    The error is computed exactly. It is near the lemma's limit of 0.1, and often above it.
    """
    outputs = np.maximum(circle(12) @ W.T, 0)
    products = outputs @ outputs.T
    gaps = [
        math.acos(products[i, j] / math.sqrt(products[i, i] * products[j, j]))
        - pc.theory.angle_map(math.pi * (min(i - j, 12 - i + j) / 6))
        for i in range(12)
        for j in range(i)
    ]
    return pc.at_most(np.abs(np.array(gaps)), c * math.sqrt(pc.wdc(W).lower), "error of the angle")
