"""The angle map g of the one-bit paper, and the constant ρ_n that it defines."""

import math

import numpy as np
from hypothesis import strategies as st

from priorcheck import theory
from priorcheck.empirical.engine.claims import claim
from priorcheck.empirical.engine.comparisons import Comparison, at_most
from priorcheck.empirical.engine.induction import induction
from priorcheck.empirical.engine.proving import lemma
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime.exhibits import Chart, Exhibit, Row, Series
from priorcheck.theory import proofs
from priorcheck.theory.steps import Step


def _printed_rho(depth: int) -> float:
    angles = [theory.angle_after(i) for i in range(depth)]
    return sum(
        math.sin(angle) / math.pi * math.prod(1 - later / math.pi for later in angles[i + 1 :])
        for i, angle in enumerate(angles)
    )


def _over_depths(rng: np.random.Generator) -> Exhibit:
    depths = list(range(1, 31))
    series = [
        Series("printed sum", depths, [_printed_rho(n) for n in depths], "points"),
        Series(r"$\cos\check\theta_n$", depths, [theory.rho(n) for n in depths]),
        Series("printed bound", depths, [1] * len(depths), "limit"),
    ]
    rows = [Row(f"ρ_n at n = {n}", "≤ 1", f"{theory.rho(n):.10f}", "exact") for n in (2, 3, 10)]
    return Exhibit(rows, [Chart("layers $n$", r"$\rho_n$", series)])


@claim(
    "onebit.rho", title="ρₙ ≤ 1, because it is a cosine", source="Theorem 2.2", exhibit=_over_depths
)
def rho() -> list[Step]:
    r"""For every $n \geq 1$, $\rho_n = \sum_{i=0}^{n-1} \frac{\sin\check\theta_i}{\pi}
    \prod_{j=i+1}^{n-1} \frac{\pi - \check\theta_j}{\pi}$ is at most 1.

    By induction the sum equals $\cos\check\theta_n$, where $\check\theta_0 = \pi$ and
    $\check\theta_i = g(\check\theta_{i-1})$.
    """
    return proofs.rho_is_a_cosine()


def _one_layer(rng: np.random.Generator) -> Exhibit:
    layer = Generator.gaussian([2, 5000], seed=int(rng.integers(2**32)))
    angles, smooth = np.linspace(0.1, math.pi, 12), np.linspace(0, math.pi, 200)
    after = [theory.angle_between(layer([1, 0]), layer([math.cos(t), math.sin(t)])) for t in angles]
    series = [
        Series("a Gaussian layer of width 5000", angles, after, "points"),
        Series(r"$g(\theta)$", smooth, theory.angle_map(smooth)),
        Series(r"$\theta$", [0, math.pi / 2], [0, math.pi / 2], "limit"),
    ]
    slopes = np.diff(theory.angle_map(smooth)) / np.diff(smooth)
    row = Row("g′ on a grid", "in [0, 1]", f"{slopes.min():.5f} to {slopes.max():.5f}", "estimate")
    return Exhibit([row], [Chart(r"angle before, $\theta$", "angle after", series)])


@claim(
    "onebit.angles",
    title="A layer contracts angles",
    source="g in Theorem 2.2",
    role="addition",
    exhibit=_one_layer,
)
def angles() -> list[Step]:
    r"""$g(\theta) = \arccos\frac{(\pi-\theta)\cos\theta + \sin\theta}{\pi}$ has $g(0) = 0$ and
    $0 \leq g^\prime \leq 1$ on $(0, \pi]$."""

    def slope_is_at_most_one(theta: float) -> Comparison:
        derivative = (math.pi - theta) * math.sin(theta) / math.pi
        return at_most(math.cos(theory.angle_map(theta)) ** 2 + derivative**2, 1)

    statement = "h² + h′² ≤ 1 for h = cos g, so g′ = −h′/√(1 − h²) ≤ 1"
    return [
        *proofs.g_is_defined(),
        lemma(statement, slope_is_at_most_one, theta=st.floats(0, math.pi)),
    ]


def _decay(rng: np.random.Generator) -> Exhibit:
    depths = np.unique(np.geomspace(1, 10**5, 16).astype(int))
    products = [n * theory.angle_after(n) for n in depths]
    series = [
        Series(r"$n\check\theta_n$", depths, products),
        Series(r"$3\pi$", depths, [3 * math.pi] * len(depths), "limit"),
    ]
    gap = 1e10 * theory.one_minus_rho(10**5)
    row = Row("n²(1 − ρ_n) at n = 10⁵", f"→ {4.5 * math.pi**2:.3f}", f"{gap:.3f}", "exact")
    return Exhibit([row], [Chart("layers $n$", r"$n\check\theta_n$", series, "x")])


@claim(
    "onebit.angles.decay",
    title="Angles decay like 3π/n",
    source="θ̌ₙ in Theorem 2.2",
    role="addition",
    exhibit=_decay,
)
def decay() -> list[Comparison | Step]:
    r"""$\check\theta_n$ decreases, $\frac{\pi}{n+1} \leq \check\theta_n \leq \frac{3\pi}{n+3}$,
    $n\check\theta_n \to 3\pi$, and $n^2(1 - \rho_n) \to 9\pi^2/2$."""
    return [
        lemma(
            "g(θ) ≤ 1/(1/3π + 1/θ) < θ on (0, π]",
            lambda theta: at_most(theory.angle_map(theta), 1 / (1 / (3 * math.pi) + 1 / theta)),
            theta=st.floats(0, math.pi, exclude_min=True),
        ),
        *induction(theory.angle_map, math.pi, lambda n: math.pi / (n + 1), side="below"),
        *induction(theory.angle_map, math.pi, lambda n: 3 * math.pi / (n + 3)),
        *proofs.angles_decay(),
    ]
