"""Lemmas 14 to 17: a Gaussian matrix is nearly an isometry on a generator's linear pieces."""

import math

import numpy as np
from hypothesis import strategies as st
from scipy.special import gammainc, gammaincc

import priorcheck as pc

from ..shared.internals import Array, Instance, Step, identity, lemma, tends_to
from ..shared.networks import circle, gaussian_network


def _no_constants_work() -> list[Step]:
    """Take k = 1 and m = ε⁻². By Paley and Zygmund, P(X² > EX²/2) ≥ (EX²)²/(4·EX⁴)."""
    from sympy import diff, exp, oo, symbols

    c, gamma, m, t = symbols("c gamma m t", positive=True)
    generating = exp(-t) * (1 - 2 * t / m) ** (-m / 2)
    second, fourth = (diff(generating, t, order).subs(t, 0) for order in (2, 4))
    return [
        identity("X = ‖Ax‖² − 1 has EX² = 2/m = 2ε²", second, 2 / m),
        identity("so P(|X| > ε) ≥ m/(12(m + 4))", second**2 / (4 * fourth), m / (12 * (m + 4))),
        tends_to("which tends to 1/12", m / (12 * (m + 4)), m, oo, (m / (12 * m)).simplify()),
        tends_to("but (c₁/ε)·exp(−γ₁/ε) → 0 for all c₁, γ₁", c / t * exp(-gamma / t), t, 0, 0),
    ]


@pc.claim(
    "hand.lemma14",
    title="A Gaussian matrix is an ε-isometry on a subspace, at the rate exp(−γεm)",
    source="Lemma 14",
    aimed=lambda rng: ({"m": m, "epsilon": m**-0.5} for m in (100, 10**4, 10**6)),
    every_constant=_no_constants_work,
    sharp=lambda rng: [
        pc.exhibits.Row("Lemma 14's exponent as ε → 0, k = 1", "γ₁εm", "ε²m/4", "exact")
    ],
)
def lemma14(m: int, epsilon: float, *, c1: float = 100, gamma1: float = 0.02) -> pc.Comparison:
    r"""Let $A$ have $m$ rows of $N(0, 1/m)$ entries, and fix $\varepsilon < 1$ and a subspace of
    dimension $k < m$. On it $\|Ax\|^2$ is within a factor $1 \pm \varepsilon$ of $\|x\|^2$, except
    with probability $(c_1/\varepsilon)^k e^{-\gamma_1\varepsilon m}$, for universal $c_1, \gamma_1$.

    The exponent needs $\varepsilon^2$. Lemma 17, Proposition 6 and Theorem 1 are unaffected, since
    they let their constants depend polynomially on $\varepsilon$. The witness has $k = 1$, where
    $m\|Ax\|^2/\|x\|^2$ is a $\chi^2_m$ variable, and takes $c_1 = 100$ and $\gamma_1 = 1/50$.
    """
    pc.assume(0 < epsilon < 1 < m)
    chance = gammainc(m / 2, m * (1 - epsilon) / 2) + gammaincc(m / 2, m * (1 + epsilon) / 2)
    return pc.at_most(chance, c1 / epsilon * math.exp(-gamma1 * epsilon * m), "chance of failure")


@pc.claim("hand.lemma14.repaired", title="It is, at exp(−ε²m/32)", source="Lemma 14", role="repair")
def repaired(*, c: float = 32) -> list[Step]:
    r"""The same holds, for inner products too, except with probability
    $2 \cdot 9^k e^{-\varepsilon^2 m/32}$.

    On the subspace, $\|A^\top A - I\|$ is at most twice the largest $|\|Ax\|^2 - 1|$ on a
    $\frac{1}{4}$-net of $9^k$ unit vectors. The steps bound each of its two tails at
    $\varepsilon/2$ by Chernoff's method.
    """
    from sympy import Symbol, log

    u = Symbol("u", positive=True)
    s = (1 - 1 / u) / 2

    def rates(epsilon: float) -> list[pc.Comparison]:
        ends = 1 + epsilon / 2, 1 - epsilon / 2
        return [pc.at_least((end - 1 - math.log(end)) / 2, epsilon**2 / c) for end in ends]

    return [
        identity(
            "at s = (1 − 1/u)/2, Chernoff's rate for χ²/m to pass u is (u − 1 − log u)/2",
            s * u + log(1 - 2 * s) / 2,
            (u - 1 - log(u)) / 2,
        ),
        lemma(f"at u = 1 ± ε/2 that is at least ε²/{c}", rates, epsilon=st.floats(0, 1)),
    ]


@pc.claim(
    "hand.lemma15",
    title="A layer cuts a subspace into at most 10nˡ cells",
    source="Lemma 15, last line of the proof",
    role="proof step",
    forall={"dim": st.floats(min_value=1)},
    draws=50,
    tightened={"c": 7.5},
    sharp=lambda rng: [
        pc.exhibits.Row("masks on a subspace, over nˡ", "10", "2, at n = 1", "exact")
    ],
)
def lemma15(dim: float, *, c: float = 10) -> pc.Comparison:
    r"""$2\ell(e/\ell)^\ell \leq 10$ for $\ell \geq 1$. So $n \geq \ell$ rows in general position, which
    cut an $\ell$-dimensional subspace into at most $2\ell(en/\ell)^\ell$ cells, give at most
    $10n^\ell$ of them.

    The comparison is of logarithms. The left side peaks at 7.56. Each mask is that of a cell, or
    of 0. So counting the cells as $2\sum_{i<\ell}\binom{n-1}{i} \leq 2n^{\ell-1}$ leaves at most
    $2n^\ell$ masks.
    """
    return pc.at_most(math.log(2 * dim) + dim * (1 - math.log(dim)), math.log(c))


def _measured_network(rng: np.random.Generator, m: int) -> Instance:
    G = gaussian_network(rng, [2, 20, 100])
    return {"G": G, "A": rng.normal(size=(m, 100)) / math.sqrt(m)}


@pc.claim(
    "hand.lemma17.measured",
    title="Measuring changes the pieces' inner products by C/√m",
    source="Lemma 17",
    role="addition",
    sizes={"m": [8, 16, 1024]},
    draw=_measured_network,
    draws=50,
    tightened={"power": 0.65},
)
def lemma17(G: pc.Generator, A: Array, *, power: float = 0.5) -> pc.Comparison:
    r"""$\|\Lambda_x^\top(A^\top A - I)\Lambda_y\| \leq \varepsilon\|\Lambda_x\|\|\Lambda_y\|$ with
    $\varepsilon = C/\sqrt{m}$, where $\Lambda_x$ is the product of the masked layers.

    The lemma has the products of the layers' norms on the right, which are no smaller. The
    networks are Gaussian, $2 \to 20 \to 100$, and $x$ and $y$ run over 12 directions.
    """
    pieces = [G.jacobian(x) for x in circle(12)]
    columns = np.hstack([piece / np.linalg.norm(piece, 2) for piece in pieces])
    change = (A @ columns).T @ (A @ columns) - columns.T @ columns
    norms = np.linalg.norm(change.reshape(12, 2, 12, 2), 2, axis=(1, 3))
    return pc.at_most(norms.max(), len(A) ** -power, "change of an inner product")
