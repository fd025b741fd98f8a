"""The conclusion of Theorem 2.2 of the one-bit paper, at widths that a computer can store."""

import priorcheck as pc

from ..shared.internals import Array
from . import theorem22_exhibits as exhibits
from .basins import faint, farthest_stuck, slope_at_origin, wide
from .recovery import problem


@pc.claim(
    "onebit.theorem22.measured",
    title="At real widths, descent fails only in two shrinking balls",
    source="Theorem 2.2, case 1",
    role="addition",
    sizes={"width": [20, 320]},
    draw=wide,
    draws=120,
    tightened={"power": 1.35},
    sharp=exhibits.radii,
    exhibit=exhibits.over_widths,
)
def measured(G: pc.Generator, x0: Array, b: Array, *, power: float = 0.75) -> pc.Comparison:
    r"""$L$ falls along $-v_x$, for the gradient $v_x$ of every cell that touches $x$, at all
    $x \neq 0$ outside balls of radius $C\varepsilon^{3/4}\|x_0\|$ around $x_0$ and $-\rho_n x_0$.

    The networks are Gaussian, $2 \to w \to 4w$, with $m = 400w$ bits, and $\varepsilon =
    \sqrt{2/w}$ is the order of the first layer's WDC error. That of the second layer, which the
    theorem also counts, does not fall with $w$, so this asks more than the theorem gives. The points
    without descent are found exactly, kinks included. The printed exponent, 1/4, is loose here: the
    measured one is near 0.9.
    """
    return pc.at_most(
        max(pc.stuck_radii(G, b, x0)), (2 / len(G.weights[0])) ** (power / 2), "larger radius"
    )


@pc.claim(
    "onebit.theorem22.measured.small",
    title="For a faint signal, descent fails only near the origin",
    source="Theorem 2.2, case 2",
    role="addition",
    sizes={"precision": [4, 64]},
    draw=faint,
    draws=60,
    tightened={"power": 0.7},
    exhibit=exhibits.without_a_signal,
)
def measured_small(G: pc.Generator, b: Array, error: float, *, power: float = 0.5) -> pc.Comparison:
    r"""If $\|x_0\|^2 \leq 2^n\varepsilon$, then $L$ falls along $-v_x$ at every $x$ outside
    $\mathcal{B}(0, C\sqrt{2^n\varepsilon})$, a ball that holds all three of the theorem's.

    The networks are $2 \to 50 \to 200$, the precision is $1/\varepsilon$, and $m =
    k\lambda^2/\varepsilon^2$. Each draw takes the worst of $x_0 = 0$, the largest $x_0$ allowed and
    half of it.
    """
    farthest = max(farthest_stuck(G, target) for target in b)
    return pc.at_most(farthest, (2**G.depth * error) ** power, "farthest point without descent")


@pc.claim(
    "onebit.theorem22.origin",
    title="The origin is a local maximum",
    source="Theorem 2.2, case 1",
    role="addition",
    probability=0.95,
    draw=lambda rng, *, m=4000: problem(rng, [2, 40, 160], m),
    draws=300,
    exhibit=exhibits.over_measurements,
    tightened={"m": 200},
)
def origin(G: pc.Generator, x0: Array, b: Array, m: int, dither: float) -> pc.Comparison:
    r"""With probability 0.95, a Gaussian $2 \to 40 \to 160$ network with $m = 4000$ and
    $\lambda = 4\|G(x_0)\|$ has $D_w L(0) < 0$ for every $w \neq 0$.

    The derivative is one-sided. It is linear on each sector, so its sign on the kinks settles it.
    """
    # The small limit makes the inequality strict, so that a dead sector counts as a failure.
    return pc.at_most(slope_at_origin(G, b), -1e-9, "largest slope at 0")
