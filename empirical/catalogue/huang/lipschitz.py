"""Lemmas 6.7 and 6.8: layers with the WDC are Lipschitz."""

import math

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from ..shared.instances import floats
from ..shared.internals import Array


@pc.claim(
    "huang.lemma67",
    title="A layer with the WDC is Lipschitz",
    source="Lemma 6.7",
    forall={"W": floats(5, 2), "x": floats(2), "y": floats(2)},
    draws=80,
    tightened={"first": 0.95, "second": 0},
    sharp=lambda rng: [pc.exhibits.Row("Lemma 6.7's second term", "√(2(2ε + θ))", "0", "exact")],
)
def lemma67(W: Array, x: Array, y: Array, *, first: float = 1, second: float = 2) -> pc.Comparison:
    r"""If $W$ has the WDC with constant $\varepsilon$, then $\|\mathrm{relu}(Wx) -
    \mathrm{relu}(Wy)\| \leq \left(\sqrt{1/2 + \varepsilon} + \sqrt{2(2\varepsilon +
    \theta)}\right)\|x - y\|$, where $\theta = \angle(x, y)$.

    The second term can go: on each piece of the segment from $x$ to $y$ the layer is some
    $W_{+,z}$, of norm at most $\sqrt{1/2 + \varepsilon}$. The attack is on $5 \times 2$ layers,
    whose errors are exact.
    """
    pc.assume(bool(np.any(x != 0) and np.any(y != 0)))
    epsilon, theta = pc.wdc(W).upper, pc.theory.angle_between(x, y)
    factor = first * math.sqrt(0.5 + epsilon) + math.sqrt(second * (2 * epsilon + theta))
    change = np.linalg.norm(np.maximum(W @ x, 0) - np.maximum(W @ y, 0))
    return pc.at_most(change, factor * np.linalg.norm(x - y), "change of the output")


@pc.claim(
    "huang.lemma68",
    title="Near x*, ‖G(x) − G(x*)‖ ≤ 1.2·2^(−d/2)‖x − x*‖",
    source="Lemma 6.8",
    forall={"d": st.floats(min_value=1), "share": st.floats(0, 1)},
    draws=50,
    tightened={"c": 1.024},
    sharp=lambda rng: [
        pc.exhibits.Row("Lemma 6.8's factor, at every x", "1.2", "1 to 1 + 10⁻⁹", "bracket")
    ],
)
def lemma68(d: float, share: float, *, c: float = 1.2) -> pc.Comparison:
    r"""If the WDC holds with $\varepsilon < 200^{-4}d^{-6}$ and $\|x - x_*\| \leq
    d\sqrt\varepsilon\|x_*\|$, the outputs of layer $j$ differ by at most
    $1.2 \cdot 2^{-j/2}\|x - x_*\|$.

    By hand.lemma7 every angle is at most $\theta = 6d\sqrt\varepsilon$. So by Lemma 6.7 each layer
    adds at most $\varepsilon + 2\sqrt{2\varepsilon + \theta}$ to the factor's logarithm, and what
    is checked is the sum. Without that lemma's second term, the factor is $(1 + 2\varepsilon)^{d/2}$
    for all $x$. At $d = 2$ the hypothesis takes a layer of $10^{11}$ rows.
    """
    root = share / (200**2 * d**3)
    return pc.at_most(d * (root**2 + 2 * math.sqrt(2 * root**2 + 6 * d * root)), math.log(c))
