"""Under the WDC, the gradient and the loss stay near their values at infinite width."""

import math
from collections.abc import Callable

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from ..shared.internals import Array, Step, lemma
from ..shared.networks import EPSILON, latent_pairs, lopsided_network
from ..shared.notation import angles, epsilon_0, xi_and_zeta
from ..shared.steps import cosine_after_layers
from .formulas import expected_loss, h


@pc.claim(
    "spiked.lemma1",
    title="The masked layers have a small product",
    source="Lemma 1, third bound",
    sharp=lambda rng: [
        pc.exhibits.Row(
            "(1 + 2ε)ᵈ", "13/12 = 1.0833", f"{(1 + 2 * epsilon_0(2)) ** 2:.6f}", "exact"
        )
    ],
)
def lemma1() -> list[Step]:
    r"""If $d \geq 2$ layers have the WDC with $\varepsilon < 1/(16\pi d^2)^2$, then $2^d\|\Lambda_x\|^2
    \leq (1 + 2\varepsilon)^d \leq 1 + 4\varepsilon d \leq \frac{13}{12}$.

    The WDC at $x = y$ bounds each masked layer's squared norm by $\frac12 + \varepsilon$. The
    lemma's other two bounds are Hand and Voroninski's.
    """
    small = st.floats(0, 1)
    return [
        lemma("1 + 2ε ≤ exp(2ε)", lambda z: pc.at_most(1 + z, math.exp(z)), z=small),
        lemma("exp(2εd) ≤ 1 + 4εd", lambda z: pc.at_most(math.exp(z), 1 + 2 * z), z=small),
        lemma("4εd ≤ 1/12", lambda d: pc.at_most(4 * d * epsilon_0(d), 1 / 12), d=st.floats(2)),
    ]


@pc.claim(
    "spiked.h",
    title="The printed h̃ gives the cosine after d layers",
    source="definition of h̃, and proof of Lemma 4",
    role="detail",
    cases=[{"theta": 1.0, "d": 2}],
)
def printed_sum(theta: float, d: int) -> pc.Comparison:
    r"""$2^d\langle\tilde h_x, \hat x\rangle = \|x_\star\|\cos\bar\theta_d$, where the sum in
    $\tilde h$ starts at $i = 1$.

    The sum should start at 0, as it does in the proof of Lemma 4 and in the source of Lemma 1. The
    other claims read it so.
    """
    turned = angles(theta, d)[:-1]
    kept = [1 - angle / math.pi for angle in turned]
    zeta = sum(math.sin(turned[i]) / math.pi * math.prod(kept[i + 1 :]) for i in range(1, d))
    cosine = xi_and_zeta(theta, d)[0] * math.cos(theta) + zeta
    return pc.close_to(cosine, math.cos(pc.theory.angle_after(d, theta)), "ξ·cos θ + ζ")


@pc.claim(
    "spiked.h.repaired",
    title="It does with the sum from 0",
    source="proof of Lemma 4",
    role="repair",
)
def whole_sum() -> list[Step]:
    r"""With the sum from $i = 0$, $\xi\cos\bar\theta_0 + \zeta = \cos\bar\theta_d$ at every depth
    and angle."""
    return cosine_after_layers()


def _gradient_error(G: pc.Generator, x: Array, x0: Array) -> float:
    """‖v̄ − h‖ over d⁴·√ε·4⁻ᵈ·max(‖x‖², ‖x⋆‖²)·‖x‖."""
    y, spike, d = G(x), G(x0), G.depth
    v = G.gradient(x, (y @ y) * y - (y @ spike) * spike)
    scale = d**4 * math.sqrt(EPSILON) / 4**d * max(x @ x, x0 @ x0) * np.linalg.norm(x)
    return np.linalg.norm(v - h(x, x0, d)) / scale


def _loss_error(G: pc.Generator, x: Array, x0: Array) -> float:
    """|f₀ − f_E| over d⁴·√ε·4⁻ᵈ·(‖x‖⁴ + ‖x⋆‖⁴)."""
    y, spike, d = G(x), G(x0), G.depth
    loss = ((y @ y) ** 2 + (spike @ spike) ** 2 - 2 * (y @ spike) ** 2) / 4
    scale = d**4 * math.sqrt(EPSILON) / 4**d * ((x @ x) ** 2 + (x0 @ x0) ** 2)
    return abs(loss - expected_loss(x, x0, d)) / scale


def _largest(
    error: Callable[[pc.Generator, Array, Array], float], name: str, c: int
) -> list[pc.exhibits.Row]:
    G = lopsided_network()
    largest = max(error(G, x, x0) for x, x0 in latent_pairs())
    return [
        pc.exhibits.Row(
            f"constant in {name}, on one network", f"{c}", f"≥ {largest:.2g}", "witness"
        )
    ]


@pc.claim(
    "spiked.lemma2",
    title="The gradient stays near h",
    source="Lemma 2",
    tightened={"c": 0.0011},
    sharp=lambda rng: _largest(_gradient_error, "‖v̄ − h‖", 86),
)
def lemma2(*, c: float = 86) -> list[pc.Comparison]:
    r"""If $d \geq 2$ layers have the WDC with $\varepsilon < 1/(16\pi d^2)^2$, then $\|\bar v_x - h_x\|
    \leq 86d^4\sqrt\varepsilon\,2^{-2d}\max(\|x_\star\|^2, \|x\|^2)\|x\|$.

    This is tested on the network of phase.network, which meets the hypothesis. With one input, it
    sees only the angles 0 and $\pi$.
    """
    G = lopsided_network()
    return [pc.at_most(_gradient_error(G, x, x0), c, "constant") for x, x0 in latent_pairs()]


@pc.claim(
    "spiked.lemma5",
    title="The loss stays near its limit",
    source="Lemma 5",
    tightened={"c": 0.00027},
    sharp=lambda rng: _largest(_loss_error, "|f₀ − f_E|", 16),
)
def lemma5(*, c: float = 16) -> list[pc.Comparison]:
    r"""If $d \geq 2$ layers have the WDC with $\varepsilon < 1/(16\pi d^2)^2$, then $|f_0(x) - f_E(x)|
    \leq 16d^4\sqrt\varepsilon\,2^{-2d}(\|x\|^4 + \|x_\star\|^4)$.

    This is tested on the same network as spiked.lemma2.
    """
    G = lopsided_network()
    return [pc.at_most(_loss_error(G, x, x0), c, "constant") for x, x0 in latent_pairs()]
