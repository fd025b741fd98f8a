"""The conclusions of Theorem 2 and Proposition 1, at widths that a computer can store."""

import math

import numpy as np

import priorcheck as pc

from ..shared.internals import Array, Instance, objective, planar_points
from .formulas import goe
from .noise import network_and_truth, wishart_noise


def _wigner(rng: np.random.Generator, widths: list[int], nu: float) -> Instance:
    G, x0 = network_and_truth(rng, widths)
    return {"G": G, "x0": x0, "M": np.outer(G(x0), G(x0)) + nu * goe(rng, G.output_dim)}


@pc.claim(
    "spiked.theorem2.measured",
    title="At real widths, descent fails only in two shrinking balls",
    source="Theorem 2, Wigner model",
    role="addition",
    sizes={"width": [25, 100]},
    draw=lambda rng, width: _wigner(rng, [2, width, 2 * width], 0.1),
    draws=200,
    tightened={"power": 1.75},
)
def measured(G: pc.Generator, x0: Array, M: Array, *, power: float = 0.25) -> pc.Comparison:
    r"""$f$ falls along $-v_x$, for the gradient $v_x$ of every cell that touches $x$, at all
    $x \neq 0$ outside balls of radius $C\varepsilon^{1/4}\|x_\star\|$ around $x_\star$ and
    $-\rho_d x_\star$.

    The networks are Gaussian, $2 \to w \to 2w$, with $\|y_\star\| = 1$ and $\nu = 0.1$, so the terms
    in $\omega$ fall faster. $\varepsilon = \sqrt{2/w}$ is the order of the first layer's WDC error;
    that of the second does not fall with $w$. The points without descent are found exactly.
    """
    epsilon = math.sqrt(2 / len(G.weights[0]))
    return pc.at_most(
        max(pc.stuck_radii(G, M, x0, model="spiked")), epsilon**power, "larger radius"
    )


def _error(G: pc.Generator, x0: Array, M: Array) -> float:
    """Of the lowest among all stationary points, which is the global minimum."""
    points, _, settled = planar_points(objective(G, M, None, "spiked"))
    pc.assume(settled != "doubtful")
    return float(np.linalg.norm(G(points[0].x) - G(x0)))


@pc.claim(
    "spiked.theorem1.wigner.measured",
    title="In Wigner noise, the best fit has error ν√(k·log n/n)",
    source="Theorem 1 and Proposition 1",
    role="addition",
    sizes={"n": [30, 120], "nu": [0.002, 0.2]},
    draw=lambda rng, n, nu: _wigner(rng, [2, 20, n], nu) | {"nu": nu},
    draws=250,
    tightened=[{"power_of_n": 0.85}, {"power_of_nu": 1.15}],
)
def wigner(
    G: pc.Generator,
    x0: Array,
    M: Array,
    nu: float,
    *,
    power_of_n: float = 0.5,
    power_of_nu: float = 1,
) -> pc.Comparison:
    r"""The global minimiser $x$ of $f$ has a mean error $\|G(x) - y_\star\| \leq C\nu\sqrt{k\log n/n}$.

    The networks are Gaussian, $2 \to 20 \to n$, with $\|y_\star\| = 1$. The rate in $k$ is not tested.
    """
    n = G.output_dim
    form = nu**power_of_nu * math.sqrt(G.latent_dim * math.log(n)) / n**power_of_n
    return pc.at_most(_error(G, x0, M), form, "error")


def _wishart(rng: np.random.Generator, samples: int) -> Instance:
    G, x0 = network_and_truth(rng, [2, 20, 30])
    M = np.outer(G(x0), G(x0)) + wishart_noise(rng, G(x0), 1, samples)
    return {"G": G, "x0": x0, "M": M, "samples": samples}


@pc.claim(
    "spiked.theorem1.wishart.measured",
    title="From N samples, the best fit has error √(k·log n/N)",
    source="Theorem 1 and Proposition 1",
    role="addition",
    sizes={"samples": [50, 5000]},
    draw=_wishart,
    draws=300,
    tightened={"power": 0.62},
)
def wishart(
    G: pc.Generator, x0: Array, M: Array, samples: int, *, power: float = 0.5
) -> pc.Comparison:
    r"""The global minimiser $x$ of $f$ has a mean error $\|G(x) - y_\star\| \leq C\sqrt{k\log n/N}$.

    The networks are Gaussian, $2 \to 20 \to 30$, with $\|y_\star\| = \sigma = 1$. The verdict is on
    the rate in $N$.
    """
    form = math.sqrt(G.latent_dim * math.log(G.output_dim)) / samples**power
    return pc.at_most(_error(G, x0, M), form, "error")
