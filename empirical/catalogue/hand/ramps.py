"""Lemmas 12 and 13, which bound the WDC's sum by replacing its steps with ramps of width ε."""

import math

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from ..shared.internals import Array, Step, tends_to
from ..shared.networks import circle


def _short_vectors_always_fail() -> list[Step]:
    """Take ε = 0.1 and x = y = t·e₁, with t so small that every |wᵢ·x| is under ε."""
    from sympy import exp, log, oo, symbols

    c, gamma, k, t, w = symbols("c gamma k t w", positive=True)
    return [
        tends_to(
            "a term of G_ε tends to 0 with x, and 0 < ½ − 3ε", (10 * t * w) ** 2 * w**2, t, 0, 0
        ),
        tends_to(
            "a term of G₋ε tends to w², whose mean is 1 > ½ + 3ε",
            (1 - 10 * t * w) ** 2 * w**2,
            t,
            0,
            w**2,
        ),
        tends_to(
            "yet the printed chance of failure tends to 0 along n = ck·log k + 1, for all c and γ",
            4 * (c * k * log(k) + 1) * exp(-gamma * k),
            k,
            oo,
            0,
        ),
    ]


@pc.claim(
    "hand.lemma12",
    title="The ramps' sums stay within 3εn of nQ at all nonzero x and y",
    source="Lemmas 12 and 13",
    role="hypothesis",
    probability=0.9,
    draw=lambda rng: {"column": rng.normal(size=1000)},
    draws=21,
    every_constant=_short_vectors_always_fail,
)
def lemma12(column: Array, *, c: float = 3) -> list[pc.Comparison]:
    r"""If $W$ is $n \times k$ with $N(0, 1)$ entries and $n > ck\log k$, then
    $G_{-\varepsilon}(x, y) \preceq nQ_{x,y} + 3\varepsilon nI$ and $G_\varepsilon(x, y) \succeq
    nQ_{x,y} - 3\varepsilon nI$ for all $x, y \neq 0$, each with probability $1 - 4ne^{-\gamma k}$.
    Here $c$ and $\gamma$ depend on $\varepsilon$, and $G_{\mp\varepsilon}$ is $W_{+,x}^\top W_{+,y}$ with
    each step replaced by a ramp of width $\varepsilon$, above it or below it.

    The proofs take unit vectors, and Lemma 11 needs no others, so it is unaffected. The statements
    need that hypothesis too: unlike $Q$, the ramps feel the length of $x$. The witness has
    $x = y = e_1/1000$ and $\varepsilon = 0.1$, and reads the first diagonal entries, which depend
    on one column alone. Its sizes are $n = 1000$, $k = 24$, for $c = 10$ and $\gamma = 1/2$.
    """
    epsilon, inputs = 0.1, column / 1000
    above, below = np.clip(1 + inputs / epsilon, 0, 1), np.clip(inputs / epsilon, 0, 1)
    return [
        pc.at_most(np.mean((above * column) ** 2), 0.5 + c * epsilon, "entry of G₋ε/n"),
        pc.at_least(np.mean((below * column) ** 2), 0.5 - c * epsilon, "entry of G_ε/n"),
    ]


@pc.claim(
    "hand.lemma12.repaired",
    title="They do at unit vectors",
    source="Lemmas 12 and 13",
    role="repair",
    probability=0.9,
    draw=lambda rng: {"W": rng.normal(size=(6000, 2))},
    draws=40,
    tightened={"c": 0.42},
)
def repaired(W: Array, *, c: float = 3) -> pc.Comparison:
    r"""The same for $\|x\| = \|y\| = 1$.

    It is tried with probability 0.9 at $\varepsilon = 0.1$, $n = 6000$ and $k = 2$, on all pairs of
    six evenly spaced directions.
    """
    epsilon, directions, excesses = 0.1, circle(6), []
    inputs = W @ directions.T
    for sign, shift in ((1, 1), (-1, 0)):
        gates = np.clip(shift + inputs / epsilon, 0, 1)
        for i in range(6):
            for j in range(i + 1):
                total = (W.T * (gates[:, i] * gates[:, j])) @ W / len(W)
                mean = pc.theory.wdc_matrix(directions[i], directions[j])
                excesses.append(np.linalg.eigvalsh(sign * (total - mean))[-1])
    return pc.at_most(excesses, c * epsilon, "excess over Q")


@pc.claim(
    "hand.lemma12.mean",
    title="The rows on a ramp weigh at most ε/2",
    source="proofs of Lemmas 12 and 13",
    role="proof step",
    forall={"epsilon": st.floats(0, 1)},
    draws=50,
    tightened={"c": 0.39},
    sharp=lambda rng: [
        pc.exhibits.Row("weight of the rows on a ramp, over ε", "1/2", "1/√(2π)", "exact")
    ],
)
def mean(epsilon: float, *, c: float = 0.5) -> list[pc.Comparison]:
    r"""For a standard Gaussian $w$, a unit $x$ and $\varepsilon < 1$,
    $\mathbb{E}[1_{0 \leq w \cdot x \leq \varepsilon}\, ww^\top] \preceq \frac{\varepsilon}{2}I$.

    Its eigenvalues are the ramp's probability, across $x$, and its second moment, along $x$.
    """
    across = math.erf(epsilon / math.sqrt(2)) / 2
    along = across - epsilon * math.exp(-(epsilon**2) / 2) / math.sqrt(2 * math.pi)
    return [
        pc.at_most(across, c * epsilon, "probability"),
        pc.at_most(along, c * epsilon, "moment"),
    ]
