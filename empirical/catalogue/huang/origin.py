"""Lemmas 5.3 and 6.3: noise cannot hold the iterates near the origin."""

import math

from hypothesis import strategies as st

import priorcheck as pc

SHARES = {"length": st.floats(0, 1), "noise": st.floats(0, 1)}  # of the largest that are allowed


@pc.claim(
    "huang.lemma63",
    title="Noise moves the gradient by at most 2·2^(−d/2)‖e‖",
    source="Lemma 6.3",
    forall={"d": st.floats(min_value=1), "share": st.floats(0, 1)},
    draws=50,
    tightened={"c": 1.0005},
    sharp=lambda rng: [pc.exhibits.Row("Lemma 6.3's factor", "2", "1 to 1.0006", "bracket")],
)
def lemma63(d: float, share: float, *, c: float = 2) -> pc.Comparison:
    r"""If the WDC and the RRIC hold with $\varepsilon \leq 1/(16\pi d^2)^2$, and $G$ is
    differentiable at $x$, then $\|\Lambda_x^\top A^\top e\| \leq 2 \cdot 2^{-d/2}\|e\|$.

    By their definitions $2^{d/2}\|A\Lambda_x\| \leq \sqrt{1 + \varepsilon}\,(1 + 2\varepsilon)^{d/2}
    \leq \sqrt{1 + \varepsilon}\,e^{d\varepsilon}$. What is checked is that this is at most 2.
    """
    epsilon = share / (16 * math.pi * d**2) ** 2
    return pc.at_most(math.sqrt(1 + epsilon) * math.exp(d * epsilon), c)


@pc.claim(
    "huang.lemma53.noise",
    title="Near 0 the noise takes half of the outward push",
    source="proof of Lemma 5.3",
    role="proof step",
    forall=SHARES,
    draws=50,
)
def outwards(length: float, noise: float, *, c: float = 8) -> pc.Comparison:
    r"""If $\|e\| \leq \|x_*\|/(8\pi 2^{d/2})$, then $\frac{13}{12}\|x\| - \frac{1}{4\pi}\|x_*\| +
    2 \cdot 2^{d/2}\|e\| \leq 2\|x\| - \frac{1}{8\pi}\|x_*\|$, which is negative inside
    $\mathcal{B}(0, \|x_*\|/16\pi)$.

    The lemma's use is unaffected: Theorem 3.1 assumes far less noise, and the repair reaches the
    same bound from the same hypothesis. The printed line drops the factor 2 of Lemma 6.3.
    """
    x, e = length / (16 * math.pi), noise / (c * math.pi)
    return pc.at_most(13 / 12 * x - 1 / (4 * math.pi) + 2 * e, 2 * x - 1 / (8 * math.pi))


@pc.claim(
    "huang.lemma53.noise.repaired",
    title="The push is three times stronger, which is enough",
    source="proof of Lemma 5.3",
    role="repair",
    forall=SHARES,
    draws=50,
    tightened={"push": 1.45},
)
def repaired(length: float, noise: float, *, push: float = 3) -> list[pc.Comparison]:
    r"""The same holds with $\frac{3}{4\pi}$ for $\frac{1}{4\pi}$, which hand.lemma8.inner allows for
    $d \geq 2$. So under the WDC and the RRIC, inside that ball
    $-\langle x, v_x\rangle/\|x\| \geq 2^{-d}\|x_*\|/16\pi$.

    This bounds $\|v_x\|$ from below too, as the proof needs, and it passes to convex combinations
    of gradients at a kink. The RRIC's share of the error, under $0.001\|x_*\|$, is included.
    """
    x, e = length / (16 * math.pi), noise / (8 * math.pi)
    slope = 13 / 12 * x - push / (4 * math.pi) + 2 * e + 0.001
    return [pc.at_most(slope, 2 * x - 1 / (8 * math.pi)), pc.at_least(-slope, 1 / (16 * math.pi))]
