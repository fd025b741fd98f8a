"""Theorem 2.3 and Remark 2.3 of the one-bit paper: which of the two basins is lower."""

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from ..shared.internals import Array, Step, expected_separating_radius, separating_radius
from ..shared.notation import storable
from . import theorem23_exhibits as exhibits
from .basins import LARGEST_C3, deep


@pc.claim(
    "onebit.theorem23",
    title="The risk is lower near x₀ than near its negative, at infinite width",
    source="Theorem 2.3",
    sizes={"n": [2, 16, 64, 256]},
    draw=lambda rng, n: {"n": n},
    draws=2,
    tightened=[{"power": 0}, {"power": 0.8}],
    exhibit=exhibits.over_depths,
    sharp=exhibits.largest_radii,
)
def theorem23(n: int, *, power: float = 1) -> pc.Comparison:
    r"""For all $\phi, \zeta \in [\rho_n, 1]$, $L$ is lower everywhere on $\mathcal{B}(\phi x_0, r)$
    than anywhere on $\mathcal{B}(-\zeta x_0, r)$, where $r = c_3\|x_0\|/n$.

    The theorem asks only for $r = c_3 n^{-5}\|x_0\|$, which is loose: the largest $r$ rises at
    first, and then falls like $3\pi/n$. It is measured in the limit $\varepsilon \to 0$ and
    $m \to \infty$, on 2,048 rays of the plane. onebit.theorem23.measured has real widths.
    """
    return pc.at_least(expected_separating_radius(n), n**-power, "radius")


@pc.claim(
    "onebit.theorem23.measured",
    title="The two basins separate at real widths too",
    source="Theorem 2.3",
    role="addition",
    probability=0.9,
    draw=lambda rng: deep(rng, int(rng.integers(2, 5))),
    draws=150,
    tightened={"radius": 0.28},
)
def measured(G: pc.Generator, x0: Array, b: Array, *, radius: float = 0.1) -> pc.Comparison:
    r"""With probability 0.9, a planar Gaussian network of width 100 and 2 to 4 layers, with
    $m = 40{,}000$, has the conclusion of Theorem 2.3 for $r = 0.1\|x_0\|$.

    These networks are far from meeting $c_1 n^3\varepsilon^{1/4} \leq 1$, and $\lambda = 4$ is
    below the theorem's.
    """
    return pc.at_least(separating_radius(G, b, x0), radius, "radius")


@pc.claim(
    "onebit.remark23",
    title="The global minimiser lies near a multiple of x₀",
    source="Remark 2.3",
    exhibit=exhibits.where_the_minimiser_is,
)
def remark23() -> Step:
    r"""By Theorems 2.2 and 2.3, if $\varepsilon_{\mathrm{wdc}} \leq cn^{-76}$ the global minimiser
    lies in $\mathcal{B}(\phi_n x_0, c_3 n^{-5}\|x_0\|)$.

    It rests on Theorem 2.2, whose hypotheses no stored network meets. We read $\phi_n$ as some
    scalar in $[\rho_n, 1]$, not any, as it is in Theorem 2.3: at infinite width the minimiser is
    $x_0$. The chart shows it at real widths.
    """
    pc.vacuous_unless(storable(pc.theory.descent_wdc_limit(2)))
    return Step("the minimiser lies in the ball", holds=False, tool="no tool")


@pc.claim(
    "onebit.remark23.repaired",
    title="With φ = 1, the remark follows from the two theorems",
    source="Remark 2.3",
    role="addition",
    forall={
        "depth": st.integers(2, 100),
        "c3": st.floats(1e-3, LARGEST_C3),
        "share": st.floats(1e-6, 1),
    },
    draws=100,
    tightened=[{"power": 75.9}, {"c": 5499}],
)
def remark23_repaired(
    depth: int, c3: float, share: float, *, c: float = 5500, power: float = 76
) -> list[pc.Comparison]:
    r"""If $\varepsilon_{\mathrm{wdc}} \leq (c_3/5500)^4 n^{-76}$, Theorem 2.2 applies and both its
    balls fit inside those of Theorem 2.3. If $\|x_0\|^2 > 2^n\varepsilon_{\mathrm{wdc}}$ and
    Theorem 2.3's other hypotheses hold, the two theorems then put the global minimiser in
    $\mathcal{B}(x_0, c_3 n^{-5}\|x_0\|)$.

    What is checked is this arithmetic, in which $76 = 4(14 + 5)$.
    """
    error = share * (c3 / c) ** 4 * float(depth) ** -power
    radii = np.divide(pc.theory.descent_radii(error, depth), pc.theory.separation_radius(depth, c3))
    return [
        pc.at_most(radii, 1, "Theorem 2.2's radius / Theorem 2.3's"),
        pc.at_most(error / pc.theory.descent_wdc_limit(depth), 1, "ε / the largest allowed"),
    ]
