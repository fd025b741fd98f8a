"""Lemmas 5.1, 5.4 and 6.2: how fast the mean gradient h changes, and where it is small."""

import math
from collections.abc import Iterator

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from ..shared import zeros
from ..shared.instances import floats
from ..shared.internals import Array, Instance
from ..shared.notation import h


def _short_neighbours(rng: np.random.Generator) -> Iterator[Instance]:
    for d in range(1, 7):
        for x in rng.normal(size=(5, 3)) * [0.002, 0.01, 0.01]:
            yield {"d": d, "x": x, "y": x + np.array([1e-4, 0, 0])}


@pc.claim(
    "huang.lemma51",
    title="The mean gradient is Lipschitz away from 0",
    source="Lemma 5.1",
    forall={"d": st.integers(1, 6), "x": floats(3, bound=2), "y": floats(3, bound=2)},
    aimed=_short_neighbours,
    draws=100,
    tightened={"c": 0.19},
    sharp=lambda rng: [
        pc.exhibits.Row("Lemma 5.1's factor at d = 1", "10/π", "2/π, for short x ⊥ x*", "witness")
    ],
)
def lemma51(d: int, x: Array, y: Array, *, c: float = 1) -> pc.Comparison:
    r"""For $x, y \neq 0$, $\|h_x - h_y\| \leq 2^{-d}\left(1 + \frac{6d + 4d^2}{\pi}
    \frac{\|x_*\|}{\min(\|x\|, \|y\|)}\right)\|x - y\|$.

    Three vectors span at most three dimensions. The attack is there, for $d \leq 6$.
    """
    truth, shorter = np.array([1.0, 0, 0]), min(np.linalg.norm(x), np.linalg.norm(y))
    pc.assume(bool(shorter > 0))
    factor = 1 + c * (6 * d + 4 * d**2) / (math.pi * shorter)
    change = np.linalg.norm(h(x, truth, d) - h(y, truth, d))
    return pc.at_most(change, factor * np.linalg.norm(x - y) / 2**d, "change of h")


@pc.claim(
    "huang.lemma54",
    title="Around x* the ball where it is small shrinks like β",
    source="Lemma 5.4",
    forall=zeros.POINTS,
    aimed=zeros.near_the_zeros(lambda d: 1 / (64**2 * d**12)),
    draws=100,
    tightened={"near": 0.014},
    sharp=lambda rng: [
        pc.exhibits.Row("radius around x* over β, as β → 0", "5000d⁶", "1", "exact")
    ],
)
def lemma54(
    d: int, theta: float, r: float, *, near: float = 5000, far: float = 500
) -> pc.Comparison:
    r"""Let $\beta \leq 1/(64^2d^{12})$, $\|x_*\| = 1$ and $\|h_x\| \leq 2^{-d}\beta\max(\|x\|, 1)$.
    Then $x$ is within $5000d^6\beta$ of $x_*$ or within $500d^{11}\sqrt\beta$ of $-\rho_dx_*$.

    Each $x$ is tried at its least $\beta$, for $2 \leq d \leq 4$. The second ball is that of
    hand.lemma10.
    """
    beta = zeros.level(d, theta, r)
    pc.assume(pc.at_most(beta, 1 / (64**2 * d**12)))
    if theta < math.pi / 2:
        return pc.at_most(zeros.distance(theta, r, 1), near * d**6 * beta, "distance from x*")
    radius = far * d**11 * math.sqrt(beta)
    return pc.at_most(zeros.distance(theta, r, -pc.theory.rho(d)), radius, "distance from −ρx*")


@pc.claim(
    "huang.lemma62",
    title="Products of (π − θ)/π move by at most k/π times the angles",
    source="Lemma 6.2",
    forall={"a": floats(4).map(np.abs), "b": floats(4).map(np.abs), "k": st.integers(1, 4)},
    draws=100,
    tightened={"c": 0.99},
)
def lemma62(a: Array, b: Array, k: int, *, c: float = 1) -> pc.Comparison:
    r"""If $a_i, b_i \in [0, \pi]$ and $|a_i - b_i|$ does not rise with $i$, then
    $\left|\prod_{i=1}^k\frac{\pi - a_i}{\pi} - \prod_{i=1}^k\frac{\pi - b_i}{\pi}\right| \leq
    \frac{k}{\pi}|a_1 - b_1|$.

    The attack is for $k \leq 4$, in units of $\pi$. The products do not depend on the order, so it
    takes the largest gap for the first. Small angles show that $k/\pi$ is sharp.
    """
    a, b = a[:k], b[:k]
    return pc.at_most(abs(np.prod(1 - a) - np.prod(1 - b)), c * k * np.abs(a - b).max())
