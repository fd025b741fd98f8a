"""The conclusion of Theorem 2, at widths that a computer can store."""

import math

import numpy as np

import priorcheck as pc

from ..shared.internals import Array, Instance, gaussian_matrix
from ..shared.networks import gaussian_network


def _draw(rng: np.random.Generator, width: int) -> Instance:
    G = gaussian_network(rng, [2, width, 2 * width])
    return {"G": G, "A": gaussian_matrix(rng, 4 * width, 2 * width), "x0": G.start(rng)}


def _radius(G: pc.Generator, A: Array, x0: Array) -> float:
    return max(pc.stuck_radii(G, np.abs(A @ G(x0)), x0, matrix=A, model="magnitude"))


def _typical(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    median = np.median([_radius(**_draw(rng, 100)) for _ in range(15)])
    name = "larger radius over ‖x₀‖, median at 2 → 100 → 200"
    return [pc.exhibits.Row(name, "K₂d¹⁴ε^¼", f"{median:.2f}", "estimate")]


@pc.claim(
    "phase.theorem2.measured",
    title="At real widths, descent fails only in two slowly shrinking balls",
    source="Theorem 2",
    role="addition",
    sizes={"width": [25, 100]},
    draw=_draw,
    draws=150,
    tightened={"power": 1.25},
    sharp=_typical,
)
def measured(G: pc.Generator, A: Array, x0: Array, *, power: float = 0.25) -> pc.Comparison:
    r"""$f$ falls along $-v_x$, for the gradient $v_x$ of every cell that touches $x$, at all
    $x \neq 0$ outside balls of radius $C\varepsilon^{1/4}\|x_0\|$ around $x_0$ and $-\rho_d x_0$.

    The networks are Gaussian, $2 \to w \to 2w$, with $m = 4w$, and $\varepsilon = \sqrt{2/w}$ is the
    order of the first layer's WDC error. That of the second does not fall with $w$, so this asks
    more than the theorem gives. The points without descent are found exactly, and $\rho_d$ is the
    long version's. The second ball is large at these widths, as the ideal loss is very flat there.
    """
    epsilon = math.sqrt(2 / len(G.weights[0]))
    return pc.at_most(_radius(G, A, x0), epsilon**power, "larger radius")
