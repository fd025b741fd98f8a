"""Remark 2.2 of the one-bit paper: all targets at once, and who must know the bound R."""

import math

from hypothesis import strategies as st

import priorcheck as pc

from ..shared.internals import Array
from . import theorem21_exhibits as exhibits
from .recovery import loosely_bounded, planar_errors, shared


@pc.claim(
    "onebit.theorem21.uniform",
    title="The rate holds for all targets at once",
    source="Remark 2.2",
    sizes={"accuracy": [0.1, 0.5]},
    draw=shared,
    draws=250,
    tightened={"rate": 0.6},
    exhibit=exhibits.worst_target,
)
def uniform(
    G: pc.Generator, x0: Array, b: Array, m: int, dither: float, *, rate: float = 0.5
) -> pc.Comparison:
    r"""One set of measurements gives the rate $C\lambda\sqrt{k/m}$ for every $x_0$ with
    $\|G(x_0)\| \leq 1$.

    The error is the worst of 24 random targets that share $a$ and $\tau$, which is a lower estimate
    of the supremum over all targets. $\lambda$ is the least that Theorem 2.1 allows at $c_1 = 1$.
    """
    return pc.at_most(planar_errors(G, x0, b).max(), (2 * dither**2 / m) ** rate, "worst error")


@pc.claim(
    "onebit.remark22",
    title="The minimiser is found without knowing the bound R",
    source="Remark 2.2",
    probability=0.9,
    draw=loosely_bounded,
    draws=600,
    tightened={"c": 1.2},
)
def remark22(
    G: pc.Generator, x0: Array, b: Array, m: int, dither: float, *, c: float = 2
) -> pc.Comparison:
    r"""Given only the bits and $\lambda$, the unconstrained minimiser has
    $\|G(\hat x) - G(x_0)\| \leq 2\lambda\sqrt{k/m}$ with probability 0.9, however loose the bound
    $\|G(x_0)\| \leq R$ is.

    The constant 2 is ours. $\lambda$ is set for $R = 1$, and $\|G(x_0)\|$ is between 0.01 and 1.
    The remark is about the solver. Whoever sets $\lambda$ does need a bound: onebit.remark22.dither.
    """
    return pc.at_most(planar_errors(G, x0, b[None])[0], c * dither * (2 / m) ** 0.5, "error")


@pc.claim(
    "onebit.remark22.dither",
    title="But the dither must be set from such a bound",
    source="beside Remark 2.2",
    role="addition",
    forall={"ratio": st.floats(0, 100)},
    tightened={"c": 0.79},
)
def dither_needs_the_bound(ratio: float, *, c: float = 0.8) -> pc.Comparison:
    r"""For Gaussian $a$ and no noise, $\|\mathbb{E}\,b\| \leq 0.8\lambda$. So no number of bits
    brings the error under $\|G(x_0)\| - 0.8\lambda$.

    The ratio is $\lambda/\|G(x_0)\|$, and the mean of $b$ is that of onebit.dither.gaussian.
    """
    return pc.at_most(math.erf(ratio / math.sqrt(2)), c * ratio, "‖E b‖/‖G(x₀)‖")
