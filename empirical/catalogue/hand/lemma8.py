"""Lemmas 8 and 9: the WDC, layer by layer, keeps a network's gradient near its mean."""

import math

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from ..shared.instances import floats
from ..shared.internals import Array, Step, lemma
from ..shared.networks import any_seed, circle, stretched_line
from ..shared.notation import epsilon_0, h_tilde


def _errors(G: pc.Generator, points: Array, y: Array) -> list[np.floating]:
    """‖Λₓᵀ·G(y) − h̃‖ at each x."""
    signal = G(y)
    return [np.linalg.norm(G.gradient(x, signal) - h_tilde(x, y, G.depth)) for x in points]


@pc.claim(
    "hand.lemma8",
    title="Products of masked layers stay near their mean",
    source="Lemma 8",
    cases=[{"rows": 100_000, "epsilon": 2.4e-5}],
    tightened={"c": 0.0013},
)
def lemma8(
    rows: int, epsilon: float, *, c: float = 24, inner: float = 4 * math.pi
) -> list[pc.Comparison]:
    r"""If $d \geq 2$ layers have the WDC with $\varepsilon < 1/(16\pi d^2)^2$, then
    $\|\Lambda_x^\top G(y) - \tilde h_{x,y}\| \leq 24 d^3 \sqrt\varepsilon\, 2^{-d}\|y\|$ and
    $\langle G(x), G(y)\rangle \geq \|x\|\|y\|/(4\pi 2^d)$, with $\Lambda_x$ the product of the
    masked layers.

    The hypothesis takes at least 40,000 rows, even with one input. It is met here by one designed
    network, $1 \to 2 \to 100000$, on which $x, y = \pm 1$ cover all inputs.
    """
    G, d = stretched_line(rows, epsilon), 2
    pc.assume(epsilon < epsilon_0(d))
    ends = np.array([[-1.0], [1.0]])
    errors = [error for y in ends for error in _errors(G, ends, y)]
    return [
        pc.at_most(errors, c * d**3 * math.sqrt(epsilon) / 2**d, "distance from h̃"),
        pc.at_least([G(x) @ G(y) for x in ends for y in ends], 1 / (inner * 2**d), "⟨G(x), G(y)⟩"),
    ]


@pc.claim(
    "hand.lemma8.inner",
    title="Any two signals have a positive inner product",
    source="Lemma 8, part II of the proof",
    role="proof step",
    forall={"d": st.floats(min_value=2), "share": st.floats(0, 1)},
    draws=50,
    tightened={"c": 3.4},
    sharp=lambda rng: [
        pc.exhibits.Row("least 2ᵈ⟨G(x), G(y)⟩/‖x‖‖y‖ as ε → 0", "1/4π", "1/π, at d = 2", "exact")
    ],
)
def inner_product(d: float, share: float, *, c: float = 4) -> pc.Comparison:
    r"""For $d \geq 2$ and $\varepsilon \leq 1/(16\pi d^2)^2$,
    $(1 - 2d\varepsilon)(\frac{1}{\pi} - 4d\sqrt\varepsilon) \geq \frac{3}{4\pi}$, which is three
    times the printed bound on $2^d\langle G(x), G(y)\rangle/\|x\|\|y\|$.

    The first factor bounds the lengths. The second bounds the cosine, since the angle is within
    $4d\sqrt\varepsilon$ of one whose cosine is at least $\rho_2 = 1/\pi$.
    """
    root = share / (16 * math.pi * d**2)
    return pc.at_least((1 - 2 * d * root**2) * (1 / math.pi - 4 * d * root), 3 / (c * math.pi))


@pc.claim(
    "hand.lemma8.norms",
    title="Errors in length add up over the layers",
    source="Lemma 8, part I of the proof",
    role="proof step",
    sharp=lambda rng: [
        pc.exhibits.Row(
            "c in (1 + 2ε)ᵈ ≤ 1 + cεd, for 2εd < 1", "4", f"{2 * (math.e - 1):.3f}", "exact"
        )
    ],
)
def norms(*, product: float = 4, ratio: float = 8) -> list[Step]:
    r"""$(1 + 2\varepsilon)^d \leq 1 + 4\varepsilon d$ if $2\varepsilon d < 1$. For $d \geq 2$ and
    $4\varepsilon d < 1$, $\left(\frac{1 \pm 2\varepsilon}{1 \mp 2\varepsilon}\right)^{d/2}$ is
    within $8\varepsilon d$ of 1.

    Each power is bounded by an exponential in $u = \varepsilon d$.
    """
    return [
        lemma(
            "log(1 + 2ε) ≤ 2ε",
            lambda e: pc.at_most(math.log(1 + 2 * e), 2 * e),
            e=st.floats(0, 0.5),
        ),
        lemma(
            f"exp(2u) ≤ 1 + {product}u up to u = ½",
            lambda u: pc.at_most(math.exp(2 * u), 1 + product * u),
            u=st.floats(0, 0.5),
        ),
        lemma(
            "log(1 + 2ε) − log(1 − 2ε) ≤ 8ε up to ε = ⅛",
            lambda e: pc.at_most(math.log(1 + 2 * e) - math.log(1 - 2 * e), 8 * e),
            e=st.floats(0, 0.125),
        ),
        lemma(
            f"exp(±4u) is within {ratio}u of 1 up to u = ¼",
            lambda u: [
                pc.at_most(math.exp(4 * u), 1 + ratio * u),
                pc.at_least(math.exp(-4 * u), 1 - ratio * u),
            ],
            u=st.floats(0, 0.25),
        ),
    ]


@pc.claim(
    "hand.lemma8.measured",
    title="At real widths the gradient is near its mean too",
    source="Lemma 8",
    role="addition",
    probability=0.9,
    draw=any_seed,
    draws=80,
    tightened={"c": 0.18},
)
def measured(seed: int, *, c: float = 0.6) -> pc.Comparison:
    r"""With probability 0.9, a Gaussian $2 \to 250 \to 600$ network has
    $\|\Lambda_x^\top G(y) - \tilde h_{x,y}\| \leq 0.6 \cdot 2^{-d}\|y\|$ for one $y$ and 12 evenly
    spaced $x$.

    Its second layer is far from the WDC. Where the lemma's hypothesis just holds, at $d = 2$, the
    printed factor is 0.95.
    """
    errors = _errors(
        pc.Generator.gaussian([2, 250, 600], seed=seed), circle(12), np.array([1.0, 0])
    )
    return pc.at_most(errors, c / 4, "distance from h̃")


@pc.claim(
    "hand.lemma9",
    title="How far a product moves with its factors",
    source="Lemma 9",
    forall={"r": floats(4).map(np.abs), "t": floats(4, bound=3), "d": st.integers(1, 4)},
    draws=100,
    tightened={"c": 0.99},
)
def lemma9(r: Array, t: Array, d: int, *, c: float = 1) -> pc.Comparison:
    r"""If $0 \leq r_i \leq R$, then $|\prod_{i=1}^d (r_i + t_i) - \prod_{i=1}^d r_i| \leq
    \prod_{i=1}^d (R + |t_i|) - R^d$.

    It is an equality when every $r_i = R$ and $t_i \geq 0$. The attack is at $R = 1$, $d \leq 4$.
    """
    r, t = r[:d], t[:d]
    return pc.at_most(abs(np.prod(r + t) - np.prod(r)), c * (np.prod(1 + np.abs(t)) - 1))
