"""The weight distribution condition of the one-bit paper: what layers have, and what follows."""

import math

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from ..shared.instances import floats
from ..shared.internals import Array, Step, gaussian_matrix, proofs
from . import wdc_exhibits as exhibits
from .layers import golden_spiral, second_layer, stars


@pc.claim(
    "onebit.wdc.expectation",
    title="Q is the mean for a Gaussian layer",
    source="Definition 2.1",
    exhibit=exhibits.at_one_pair,
)
def expectation() -> list[Step]:
    r"""For $W$ with $N(0, 1/d)$ entries, $\mathbb{E}\,W_{+,x}^\top W_{+,z} = Q_{x,z} =
    \frac{\pi-\theta}{2\pi}I + \frac{\sin\theta}{2\pi}M_{\hat x \leftrightarrow \hat z}$."""
    return proofs.wdc_expectation()


@pc.claim(
    "onebit.wdc.lipschitz",
    title="Q is 1/π-Lipschitz",
    source="beside Definition 2.1",
    role="addition",
    forall={"x": floats(3), "y": floats(3), "z": floats(3)},
    draws=200,
    tightened={"share": 0.99},
)
def lipschitz(x: Array, y: Array, z: Array, *, share: float = 1) -> pc.Comparison:
    r"""$\|Q_{x,z} - Q_{y,z}\| \leq \angle(x, y)/\pi$ for nonzero $x$, $y$ and $z$."""
    pc.assume(bool(x.any() and y.any() and z.any()))
    change = np.linalg.norm(pc.theory.wdc_matrix(x, z) - pc.theory.wdc_matrix(y, z), 2)
    return pc.at_most(
        change, share * pc.theory.WDC_LIPSCHITZ * pc.theory.angle_between(x, y), "change in Q"
    )


@pc.claim(
    "onebit.wdc.gaussian",
    title="A Gaussian layer's WDC error falls like 1/√d",
    source="beside Definition 2.1",
    role="addition",
    sizes={"d": [50, 3200]},
    draw=lambda rng, d: {"W": gaussian_matrix(rng, d, 2)},
    draws=150,
    tightened={"rate": 0.6},
    sharp=exhibits.over_inputs,
)
def gaussian(W: Array, *, rate: float = 0.5) -> pc.Comparison:
    r"""A $d \times k$ layer with $N(0, 1/d)$ entries has
    $\varepsilon_{\mathrm{wdc}} \leq C\sqrt{k/d}$.

    The verdict is on the rate in $d$ at $k = 2$, where the error is computed exactly. The constant
    is larger for larger $k$; whether it levels off is onebit.wdc.gaussian.inputs.
    """
    return pc.at_most(pc.wdc(W), (W.shape[1] / len(W)) ** rate, "WDC error")


@pc.claim(
    "onebit.wdc.gaussian.inputs",
    title="And it grows no faster than √k",
    source="beside Definition 2.1",
    role="addition",
    sizes={"k": [2, 8, 32, 128]},
    draw=lambda rng, k: {"W": gaussian_matrix(rng, 25 * k, k)},
    draws=14,
    tightened={"power": 0.25},
)
def gaussian_inputs(W: Array, *, power: float = 0.5) -> pc.Comparison:
    r"""The constant $C$ in $\varepsilon_{\mathrm{wdc}} \leq C\sqrt{k/d}$ does not grow with $k$.

    Here $d = 25k$. The constant rises at small $k$, so the verdict is on whether it levels off. For
    $k > 2$ the error is the largest that the search finds, which may miss more as $k$ grows.
    """
    return pc.at_most(pc.wdc(W, effort="quick"), W.shape[1] ** power / len(W) ** 0.5, "WDC error")


@pc.claim(
    "onebit.wdc.floor",
    title="No layer gets under k/(d + 2k)",
    source="beside Definition 2.1",
    role="addition",
    forall={"W": floats(15, 2), "d": st.integers(1, 15)},
    aimed=stars,
    draws=150,
    tightened=[{"factor": 2}, {"factor": 1.45}],
    exhibit=exhibits.best_layers,
)
def floor(W: Array, d: int, *, factor: float = 1) -> pc.Comparison:
    r"""Every $d \times k$ matrix with $k \geq 2$ has
    $\varepsilon_{\mathrm{wdc}} \geq \frac{k}{d+2k}$, and at least $\frac{1}{2}$ if $d < 2k$.

    A row $w$ is active at some $x$ and $z$ that are nearly opposite, where $Q$ is nearly 0, so
    $\|w\|^2 \leq \varepsilon$. The traces at $x = z$ and at its negative give
    $\sum\|w\|^2 \geq k(1 - 2\varepsilon)$. The attack is at $k = 2$.
    """
    return pc.at_least(
        pc.wdc(W[:d]), (1 if d < 4 else factor) * pc.theory.wdc_floor(d, 2), "WDC error"
    )


@pc.claim(
    "onebit.wdc.spiral",
    title="One given layer has WDC error under √(k/d)",
    source="beside Definition 2.1",
    role="addition",
    exhibit=exhibits.spirals,
)
def spiral() -> pc.Comparison:
    r"""The $64 \times 3$ layer whose rows have length $\sqrt{3/64}$ and lie on the golden spiral has
    $\varepsilon_{\mathrm{wdc}} \leq \sqrt{k/d}$.

    The layer is that matrix as computed in float64. The bound covers every pair $x$, $z$, by
    branch and bound.
    """
    return pc.at_most(pc.wdc(golden_spiral(64)), math.sqrt(3 / 64), "WDC error")


@pc.claim(
    "onebit.wdc.range",
    title="A layer far from the WDC can have a small error on the range",
    source="beside Definition 2.1",
    role="addition",
    exhibit=exhibits.plain_and_restricted,
)
def on_the_range() -> list[pc.Comparison]:
    r"""The second layer of one Gaussian $2 \to 256 \to 256$ network has
    $\varepsilon_{\mathrm{wdc}} \geq 1$, yet
    $\|P_s^\top(W_{+,x}^\top W_{+,z} - Q_{x,z})P_t\| \leq \frac{1}{4}$ for all nonzero
    $x = G(s)$ and $z = G(t)$.

    $G$ is the first layer and $P$ an orthonormal basis of the range of its Jacobian. This
    range-restricted error is our definition, not the paper's hypothesis; for the zero matrix it is
    $\frac{1}{2}$. The network is Generator.gaussian([2, 256, 256]).
    """
    W, G = second_layer(256)
    return [
        pc.at_least(pc.wdc(W, effort="quick"), 1, "plain error"),
        pc.at_most(pc.wdc(W, after=G), 0.25, "error on the range"),
    ]


@pc.claim(
    "onebit.norm",
    title="A bounded latent gives a bounded signal",
    source="hypothesis of Theorem 2.2",
    role="addition",
    forall={"W1": floats(2, 2, bound=2), "W2": floats(4, 2, bound=2), "angle": st.floats(-4, 4)},
    draws=100,
    aimed=lambda rng: [{"W1": np.full((2, 2), 2.0), "W2": np.full((4, 2), 2.0), "angle": 0.785}],
    tightened={"stretch": 1.05},
)
def norm(W1: Array, W2: Array, angle: float, *, stretch: float = 1) -> pc.Comparison:
    r"""If every layer has WDC error at most $\varepsilon$ and
    $\|x_0\| \leq R(\frac{1}{2} + \varepsilon)^{-n/2}$, then $\|G(x_0)\| \leq R$.

    The attack is at $n = 2$ and $R = 1$, on layers with two inputs, whose errors are exact.
    """
    error = max(pc.wdc(W1).upper, pc.wdc(W2).upper)
    x0 = pc.theory.latent_radius(stretch, error, 2) * np.array([math.cos(angle), math.sin(angle)])
    return pc.at_most(np.linalg.norm(pc.Generator([W1, W2])(x0)), 1, "‖G(x₀)‖")
