"""How much of the noise reaches the gradient. P stands for n₁ᵈ·n₂ᵈ⁻¹⋯n_d."""

import math

import numpy as np
from hypothesis import strategies as st
from scipy.optimize import brentq

import priorcheck as pc

from ..shared.internals import AXES, Array, Instance, split_plane, tape
from ..shared.networks import gaussian_network
from ..shared.notation import epsilon_0

ROWS = 128**2  # the proof of Lemma 8 takes k·log n₁ ≥ 4·log 10


@pc.claim(
    "denoising.lemma7",
    title="A linear piece has ‖Λ‖² ≤ (13/12)·2⁻ᵈ",
    source="Lemma 7, third bound",
    forall={"d": st.floats(min_value=1)},
    sharp=lambda rng: [
        pc.exhibits.Row(
            "the largest (1 + 2ε)ᵈ, at d = 1", "13/12", f"{1 + 2 * epsilon_0(1):.6f}", "exact"
        )
    ],
)
def lemma7(d: float) -> pc.Comparison:
    r"""If $\varepsilon < 1/(16\pi d^2)^2$, then $\|\Lambda_x\|^2 \leq 2^{-d}(1 + 2\varepsilon)^d \leq
    \frac{13}{12}2^{-d}$.

    The WDC at $x = y$ gives the first step. The second follows from $(1 + 2\varepsilon)^d \leq
    e^{2\varepsilon d}$, which is checked to be at most 1.0008. The lemma's other two bounds are
    quoted from Hand and Voroninski.
    """
    return pc.at_most(math.exp(2 * epsilon_0(d) * d), 1.0008, "(1 + 2ε)ᵈ")


def _exact_layer(rows: int = ROWS) -> Array:
    """One input, and rows ±1/√n in equal numbers. It has no WDC error."""
    return np.array([[rows**-0.5], [-(rows**-0.5)]] * (rows // 2))


def _failure_rate(sigma: float, variance: float, rows: int = ROWS) -> float:
    """P(|Λₓᵀη| > ω/√2 for x > 0 or for x < 0) on that layer, with ω² = variance·log(n)/n.

    The two numbers use different entries of η, and each is N(0, σ²/(2n)).
    """
    each = math.erfc(math.sqrt(variance * math.log(rows) / 2) / sigma)
    return each * (2 - each)


@pc.claim(
    "denoising.lemma8",
    title="The noise in the gradient, with 16σ",
    source="Lemma 8",
    role="detail",
    cases=[{"sigma": 10}],
)
def lemma8(sigma: float) -> pc.Comparison:
    r"""If the WDC holds with $\varepsilon < 1/(16\pi d^2)^2$, the rows are in general position and
    $\eta \sim N(0, \sigma^2 I/n)$, then $\|\Lambda_x^\top\eta\| \leq 2^{-d/2}\sqrt{16\sigma\frac{k}{n}
    \log P}$ for all $x$, with probability $1 - 2e^{-2k\log n}$. Here $P = n_1^d n_2^{d-1} \cdots n_d$.

    The square on $\sigma$ is missing, and Theorems 2 and 5 have the right $18\sigma^2$. The left
    side grows like $\sigma$ and the right like $\sqrt\sigma$, so at any depth and any $k$ it fails for
    loud enough noise. The witness is one $16384 \times 1$ layer with no WDC error, for which the
    probability has a closed form. The lemma allows that, and it is as wide as its proof asks.
    """
    pc.assume(pc.at_most(pc.wdc(_exact_layer()), epsilon_0(1) / 2))
    return pc.at_most(_failure_rate(sigma, 16 * sigma), 2 / ROWS**2, "failure rate")


def _least_constant(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    least = brentq(lambda c: _failure_rate(1, c) * ROWS**2 - 2, 1, 18)
    return [
        pc.exhibits.Row(
            "c in ω² = cσ²(k/n)·log P, on one exact layer, k = 1", "18", f"{least:.2f}", "witness"
        )
    ]


@pc.claim(
    "denoising.lemma8.repaired",
    title="It holds with the theorem's 18σ²",
    source="Lemma 8",
    role="repair",
    cases=[{"sigma": 0.01}, {"sigma": 10}],
    tightened={"c": 3.2},
    sharp=_least_constant,
)
def lemma8_repaired(sigma: float, *, c: float = 18) -> pc.Comparison:
    r"""Under the same hypotheses, $\|\Lambda_x^\top\eta\| \leq 2^{-d/2}\sqrt{18\sigma^2\frac{k}{n}
    \log P}$ for all $x$, with probability $1 - 2e^{-2k\log n}$.

    The 18 covers the proof's 16 times the 13/12 of Lemma 7. Tested on the same layer.
    """
    pc.assume(pc.at_most(pc.wdc(_exact_layer()), epsilon_0(1) / 2))
    return pc.at_most(_failure_rate(sigma, c * sigma**2), 2 / ROWS**2, "failure rate")


def _noisy(rng: np.random.Generator) -> Instance:
    G = gaussian_network(rng, [2, 30, 150])
    return {"G": G, "eta": rng.normal(size=150) / math.sqrt(150)}


@tape.search
def _largest_pull(G: pc.Generator, eta: Array) -> float:
    """The largest ‖Λₓᵀη‖ over all sectors of the plane."""
    fans = split_plane(G.weights, [0] * G.depth, AXES.astype(float))
    return max(float(np.linalg.norm(fan.columns @ eta, axis=1).max()) for fan in fans)


@pc.claim(
    "denoising.lemma8.measured",
    title="At real widths, the noise in the gradient is far below ω",
    source="Lemma 8",
    role="addition",
    probability=0.9,
    draw=_noisy,
    draws=100,
    tightened={"c": 0.2},
)
def measured(G: pc.Generator, eta: Array, *, c: float = 18) -> pc.Comparison:
    r"""With probability 0.9, a Gaussian $2 \to 30 \to 150$ network has $\|\Lambda_x^\top\eta\| \leq
    2^{-d/2}\sqrt{18\sigma^2\frac{k}{n}\log P}$ on every sector, though it misses the WDC's limit."""
    omega = math.sqrt(c * 2 / 150 * math.log(30**2 * 150))
    return pc.at_most(_largest_pull(G, eta), omega / 2, "largest ‖Λᵀη‖")
