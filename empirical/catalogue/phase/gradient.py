"""The vector h, around which the gradient concentrates."""

import math
from collections.abc import Iterator

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from ..shared.instances import floats
from ..shared.internals import Array, Instance, Step, identity
from ..shared.networks import EPSILON, latent_pairs, lopsided_network
from ..shared.notation import epsilon_0
from ..shared.steps import cosine_after_layers
from .formulas import c_and_s, correlation, h


def _most_along_x(epsilon: float) -> float:
    """The most that 4⟨v̄, x⟩ can be at x = −y = −1, after the layers (1, −1)ᵀ/√2 and W₂.

    The hidden vectors are orthogonal, so W₂'s WDC puts 4‖G(x)‖² and 4‖G(y)‖² within 2ε of 1, and
    4⟨G(x), G(y)⟩ within 2ε of 1/π. Then ⟨v̄, x⟩ = ‖G(x)‖² − ‖G(x)‖‖G(y)‖·cos φ(θ), and cos φ falls
    with θ up to π/2.
    """
    low, high = 1 - 2 * epsilon, 1 + 2 * epsilon
    return high - low * correlation(math.acos((1 / math.pi - 2 * epsilon) / high))


@pc.claim(
    "phase.lemma2",
    title="The gradient stays near the printed h",
    source="Lemma 2",
    role="detail",
    cases=[{"epsilon": 1e-8}],
)
def lemma2(epsilon: float) -> pc.Comparison:
    r"""If $d \geq 2$ layers have the WDC with $\varepsilon < 1/(16\pi d^2)^2$, then
    $\|\bar v_{x,y} - h_{x,y}\| \leq 78d^3 2^{-d}\sqrt\varepsilon\max(\|x\|, \|y\|)$, where
    $h = 2^{-d}(-c\xi y + (\|x\| - \|y\|(s - c\zeta))\hat x)$, $c = (\pi - 2\bar\theta_d)/\pi$ and
    $s = 2\sin\bar\theta_d/\pi$.

    One sign is misprinted, here and in phase.proposition1: the lemma's proof, Section 5.2 and the
    long version have $s + c\zeta$. The witness is $x = -y$ in any $1 \to 2 \to n$ network whose first
    layer is $(1, -1)^\top/\sqrt2$ and whose second has the WDC, as enough evenly spaced rows do.
    None is stored: the WDC alone gives the least error, which is what is compared.
    """
    d, y = 2, np.array([1.0])
    pc.assume(epsilon < epsilon_0(d))
    least = 2**d * h(-y, y, d, second=-1) @ -y - _most_along_x(epsilon)
    return pc.at_most(least, 78 * d**3 * math.sqrt(epsilon), "least 2ᵈ‖v̄ − h‖")


def _error(G: pc.Generator, x: Array, y: Array) -> float:
    """‖v̄ − h‖ over d³·2⁻ᵈ·√ε·max(‖x‖, ‖y‖). Φ sends w to c·w + s·‖w‖·ẑ."""
    z, w, d = G(x), G(y), G.depth
    lengths = np.linalg.norm(z), np.linalg.norm(w)
    c, s = c_and_s(0 if x @ y > 0 else math.acos(z @ w / lengths[0] / lengths[1]))
    v = G.gradient(x, z - c * w - s * lengths[1] / lengths[0] * z)
    scale = d**3 / 2**d * math.sqrt(EPSILON) * max(np.linalg.norm(x), np.linalg.norm(y))
    return np.linalg.norm(v - h(x, y, d)) / scale


def _largest_error(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    G = lopsided_network()
    largest = max(_error(G, x, y) for x, y in latent_pairs())
    return [
        pc.exhibits.Row("constant in ‖v̄ − h‖, on one network", "78", f"≥ {largest:.2g}", "witness")
    ]


@pc.claim(
    "phase.lemma2.repaired",
    title="With s + cζ, the gradient stays near h",
    source="Lemma 2; Lemma 19 of the long version, with 90",
    role="repair",
    tightened={"c": 0.0011},
    sharp=_largest_error,
)
def lemma2_repaired(*, c: float = 78) -> list[pc.Comparison]:
    r"""If $d \geq 2$ layers have the WDC with $\varepsilon < 1/(16\pi d^2)^2$, then
    $\|\bar v_{x,y} - h_{x,y}\| \leq 78d^3 2^{-d}\sqrt\varepsilon\max(\|x\|, \|y\|)$, where $h$ has
    $s + c\zeta$, and $\bar\theta_j$ in the product inside $\zeta$.

    This is tested on the network of phase.network, which meets the hypothesis. With one input, it
    sees only the angles 0 and $\pi$.
    """
    G = lopsided_network()
    return [pc.at_most(_error(G, x, y), c, "constant") for x, y in latent_pairs()]


@pc.claim(
    "phase.long.h",
    title="The printed h vanishes at the truth",
    source="long version, Section 2.2 and Lemma 19",
    role="detail",
    cases=[{"epsilon": 1e-6}],
)
def long_h(epsilon: float) -> pc.Comparison:
    r"""At $x = x_*$, $h_x = 2^{-d}(c\xi x_* + (\|x\| - \|x_*\|(s + c\zeta))\hat x)$ has a norm of at
    most $90d^3 2^{-d}\sqrt\varepsilon\|x_*\|$, for every $\varepsilon < 1/(16\pi d^2)^2$.

    This is Lemma 19 at the truth, where $w_x = 0$ for every network, and wide networks have the
    WDC with any $\varepsilon$. The first term needs a minus, which it has in the proof of
    Proposition 2 and in the conference version. The claims on the long version's lemmas read it so.
    """
    d, x = 2, np.array([1.0, 0.0])
    pc.assume(epsilon < epsilon_0(d))
    limit = 90 * d**3 / 2**d * math.sqrt(epsilon)
    return pc.at_most(np.linalg.norm(h(x, x, d, first=1)), limit, "‖h‖ at the truth")


@pc.claim(
    "phase.long.h.repaired",
    title="With −cξ, h is the gradient of the ideal loss",
    source="long version, Section 2.2",
    role="repair",
)
def long_h_repaired() -> list[Step]:
    r"""At every depth, $h_x = 2^{-d}(-c\xi x_* + (\|x\| - \|x_*\|(s + c\zeta))\hat x)$ is the gradient
    of $2^{-d}(\frac12\|x\|^2 + \frac12\|x_*\|^2 - \|x\|\|x_*\|\cos\varphi(\bar\theta_d))$, and it
    vanishes at $x_*$.

    Along $x$ this is $\xi\cos\theta + \zeta = \cos\bar\theta_d$. Across it, the chain rule gives
    $\cos\bar\theta_d$ the derivative $-\xi\sin\theta$, and $\varphi$ adds the factor $c$. The
    product inside $\zeta$ is read with $\bar\theta_j$, as in $\rho_d$; $h$ is printed with $\bar\theta_i$.
    """
    from sympy import Symbol, cos, diff, pi, sin

    t = Symbol("theta")
    c, s = (pi - 2 * t) / pi, 2 * sin(t) / pi
    return [
        *cosine_after_layers(),
        identity("(cos φ)′ = c·(cos θ)′", diff(c * cos(t) + s, t), -c * sin(t)),
        identity("cos φ(0) = 1, so h vanishes at the truth", (c * cos(t) + s).subs(t, 0), 1),
    ]


def _printed_factor(d: int) -> float:
    return (2 * d**2 + (10 * math.pi + 8) * d + 20 * math.pi) / math.pi**2


def _near_the_origin(rng: np.random.Generator) -> Iterator[Instance]:
    for theta in np.linspace(0.1, 3.1, 16):
        x, y = (1e-3 * np.array([math.cos(t), math.sin(t), 0]) for t in (theta, theta + 0.01))
        yield {"x": x, "y": y, "d": 2}


def _steepest(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    x0 = np.array([1.0, 0, 0])
    slopes = [
        np.linalg.norm(4 * (h(x, x0, d) - h(y, x0, d))) / np.linalg.norm(x - y)
        for x, y, d in (pair.values() for pair in _near_the_origin(rng))
    ]
    factor = (max(slopes) - 1) * 1e-3
    return [
        pc.exhibits.Row(
            "K in h's slope, d = 2", f"{_printed_factor(2):.1f}", f"≥ {factor:.2f}", "witness"
        )
    ]


@pc.claim(
    "phase.long.lemma4",
    title="h is Lipschitz away from the origin",
    source="long version, Lemma 4",
    forall={"x": floats(3, bound=2), "y": floats(3, bound=2), "d": st.integers(2, 8)},
    aimed=_near_the_origin,
    draws=100,
    tightened={"share": 0.06},
    sharp=_steepest,
)
def lemma4(x: Array, y: Array, d: int, *, share: float = 1) -> pc.Comparison:
    r"""$\|h_x - h_y\| \leq 2^{-d}(1 + K\|x_*\|\max(1/\|x\|, 1/\|y\|))\|x - y\|$ for nonzero $x$ and
    $y$, where $K = (2d^2 + (10\pi + 8)d + 20\pi)/\pi^2$ and $h$ is that of phase.long.h.repaired."""
    x0, shortest = np.array([1.0, 0, 0]), min(np.linalg.norm(x), np.linalg.norm(y))
    pc.assume(shortest >= 1e-6)
    slope = (1 + share * _printed_factor(d) / shortest) / 2**d
    change = np.linalg.norm(h(x, x0, d) - h(y, x0, d))
    return pc.at_most(change, slope * np.linalg.norm(x - y), "change in h")
