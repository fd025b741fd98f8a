"""Theorem 2.3 and Remark 2.3 of the one-bit paper: which of the two basins is lower."""

import math
from collections.abc import Iterator

import numpy as np
from flint import arb
from hypothesis import strategies as st

from priorcheck import theory
from priorcheck.empirical.catalogue.onebit.recovery import estimate, problem
from priorcheck.empirical.engine.claims import Instance, claim
from priorcheck.empirical.engine.comparisons import Comparison, assume, at_least, at_most
from priorcheck.empirical.landscapes.radii import expected_separating_radius, separating_radius
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.exhibits import Chart, Exhibit, Row, Series
from priorcheck.theory.precision import ARB_LOCK
from priorcheck.theory.steps import Step, identity

LARGEST_C3 = 32 / math.pi  # the theorem says that c₃·2⁻⁵ < ρ₂ = 1/π


def _deep(rng: np.random.Generator, n: int) -> Instance:
    drawn = problem(rng, [2, *[100] * n], 40_000)
    return {name: drawn[name] for name in ("G", "x0", "b")}


def _over_depths(rng: np.random.Generator) -> Exhibit:
    depths = [2, 3, 4, 5, 6]
    expected = [expected_separating_radius(n) for n in depths]
    drawn = [[_deep(rng, n) for _ in range(5)] for n in depths]
    real = [
        np.median([separating_radius(one["G"], one["b"], one["x0"]) for one in row])
        for row in drawn
    ]
    printed = [theory.separation_radius(n, LARGEST_C3) for n in depths]
    rows = [
        Row(
            f"largest radius at n = {depths[i]}: infinite width, and width 100",
            f"c₃n⁻⁵ < {printed[i]:.3g}",
            f"{expected[i]:.4f}, {real[i]:.2f}",
            "estimate",
        )
        for i in (0, 1, 3)
    ]
    rows.append(
        Row(
            "least gap in L at n = 2 and infinite width, over ‖x₀‖²",
            "> 0",
            f"{theory.expected_gap(2):.4f}",
            "exact",
        )
    )
    series = [
        Series("infinite width", depths, expected),
        Series("width 100, median of 5", depths, real, "points"),
        Series(r"$c_3 n^{-5}$ at $c_3 = 32/\pi$", depths, printed, "limit"),
    ]
    return Exhibit(rows, [Chart("layers $n$", r"largest radius / $\|x_0\|$", series, "y")])


@claim(
    "onebit.theorem23",
    title="The risk is lower near x₀ than near its negative",
    source="Theorem 2.3",
    sizes={"n": [2, 3, 8]},
    draw=_deep,
    draws=12,
    exhibit=_over_depths,
)
def theorem23(G: Generator, x0: Array, b: Array) -> Comparison:
    r"""For all $\phi, \zeta \in [\rho_n, 1]$, $L$ is lower everywhere on $\mathcal{B}(\phi x_0, r)$
    than anywhere on $\mathcal{B}(-\zeta x_0, r)$, where $r = c_3 n^{-5}\|x_0\|$.

    The conclusion is measured on planar Gaussian networks of width 100 with $m = 40{,}000$, which
    are far from meeting $c_1 n^3\varepsilon^{1/4} \leq 1$. The largest such $r$ does not fall like
    $n^{-5}$: at infinite width it rises at first, and then falls like $3\pi/n$. So what is tested is
    that the basins separate at all; a much smaller exponent than 5 would pass too.
    """
    return at_least(separating_radius(G, b, x0), theory.separation_radius(G.depth, 1), "radius")


def _multiples(rng: np.random.Generator) -> Iterator[Instance]:
    for depth in range(2, 7):
        for phi in np.linspace(theory.rho(depth), 1, 5):
            yield {"depth": depth, "phi": float(phi)}


def _no_constant_helps() -> list[Step]:
    """ε → 0 meets the hypothesis for every c, and in that limit the minimiser is x0."""
    from sympy import symbols

    norm, cosine = symbols("r c")
    with ARB_LOCK:
        apart = bool(1 - 1 / arb.pi() > 1 / arb.pi())
    return [
        identity(
            "at infinite width 2ⁿL = (‖x‖ − c)² − c², c = cos gⁿ(θ), which is least at x₀ alone",
            norm * (norm - 2 * cosine),
            (norm - cosine) ** 2 - cosine**2,
        ),
        Step("1 − ρ₂ > ρ₂, and the theorem says that ρ₂ > c₃·2⁻⁵", apart, "Arb"),
    ]


def _where_the_minimiser_is(rng: np.random.Generator, phi: float, name: str) -> Exhibit:
    sizes = [300, 3000, 30_000, 300_000]

    def distance(G: Generator, x0: Array, b: Array, **_: object) -> float:
        return float(np.linalg.norm(estimate(G, b) - phi * x0) / np.linalg.norm(x0))

    medians = [
        np.median([distance(**problem(rng, [2, 40, 160], m)) for _ in range(7)]) for m in sizes
    ]
    radius = theory.separation_radius(2, LARGEST_C3)
    series = [
        Series(r"$2 \to 40 \to 160$, median of 7", sizes, medians, "points"),
        Series(r"the largest $c_3 n^{-5}$", sizes, [radius] * len(sizes), "limit"),
    ]
    row = Row(
        f"‖x̂ − φx₀‖/‖x₀‖ at φ = {name}, n = 2, m = 300,000",
        f"< {radius:.3f}",
        f"{medians[-1]:.3f}",
        "estimate",
    )
    return Exhibit(
        [row], [Chart("measurements $m$", f"distance from x̂ to φx₀, φ = {name}", series, "x")]
    )


@claim(
    "onebit.remark23",
    title="The minimiser lies near φ·x₀, for any φ in [ρₙ, 1]",
    source="Remark 2.3",
    role="detail",
    aimed=_multiples,
    every_constant=_no_constant_helps,
    exhibit=lambda rng: _where_the_minimiser_is(rng, theory.rho(2), "ρ₂"),
)
def remark23(depth: int, phi: float) -> Comparison:
    r"""If $\varepsilon_{\mathrm{wdc}} \leq cn^{-76}$, the global minimiser lies in
    $\mathcal{B}(\phi_n x_0, c_3 n^{-5}\|x_0\|)$, where $\phi_n$ is any scalar in $[\rho_n, 1]$.

    "Any" carries over from Theorem 2.3, where it is right; here "some" must be meant. No stored
    network meets the hypothesis, so the witness is the limit $\varepsilon \to 0$, in which the
    minimiser is $x_0$, against the largest $c_3$ that the theorem allows.
    """
    assume(depth >= 2 and theory.rho(depth) - 1e-6 < phi <= 1)
    phi = max(phi, theory.rho(depth))  # a rounded ρₙ stands for ρₙ
    return at_most(1 - phi, theory.separation_radius(depth, LARGEST_C3), "distance from φx₀")


@claim(
    "onebit.remark23.repaired",
    title="It lies near x₀",
    source="Remark 2.3",
    role="repair",
    forall={
        "depth": st.integers(2, 100),
        "c3": st.floats(1e-3, LARGEST_C3),
        "share": st.floats(1e-6, 1),
    },
    draws=100,
    exhibit=lambda rng: _where_the_minimiser_is(rng, 1, "1"),
)
def remark23_repaired(depth: int, c3: float, share: float) -> list[Comparison]:
    r"""If $\varepsilon_{\mathrm{wdc}} \leq (c_3/5500)^4 n^{-76}$, Theorem 2.2 applies and both its
    balls fit inside those of Theorem 2.3. If $\|x_0\|^2 > 2^n\varepsilon_{\mathrm{wdc}}$ and
    Theorem 2.3's other hypotheses hold, the two theorems then put the global minimiser in
    $\mathcal{B}(x_0, c_3 n^{-5}\|x_0\|)$.

    What is checked is this arithmetic, in which $76 = 4(14 + 5)$.
    """
    error = share * (c3 / 5500) ** 4 * float(depth) ** -76
    radii = np.divide(theory.descent_radii(error, depth), theory.separation_radius(depth, c3))
    return [
        at_most(radii, 1, "Theorem 2.2's radius / Theorem 2.3's"),
        at_most(error / theory.descent_wdc_limit(depth), 1, "ε / the largest allowed"),
    ]
