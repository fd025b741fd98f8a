"""Charts and tables for Theorem 2.3 of the one-bit paper."""

import numpy as np

import priorcheck as pc

from ..shared.internals import Array, expected_separating_radius, separating_radius
from .basins import LARGEST_C3, deep
from .recovery import estimate, problem


def largest_radii(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    return [
        pc.exhibits.Row(
            f"largest separating radius over ‖x₀‖, n = {n}, infinite width",
            f"c₃n⁻⁵ < {pc.theory.separation_radius(n, LARGEST_C3):.3g}",
            f"{expected_separating_radius(n):.3f}",
            "estimate",
        )
        for n in (2, 5)
    ]


def over_depths(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    depths = [2, 3, 4, 5, 6]
    expected = [expected_separating_radius(n) for n in depths]
    drawn = [[deep(rng, n) for _ in range(5)] for n in depths]
    real = [
        np.median([separating_radius(one["G"], one["b"], one["x0"]) for one in row])
        for row in drawn
    ]
    printed = [pc.theory.separation_radius(n, LARGEST_C3) for n in depths]
    gap = f"{pc.theory.expected_gap(2):.4f}"
    rows = [
        pc.exhibits.Row(
            "least gap in L at n = 2 and infinite width, over ‖x₀‖²", "> 0", gap, "exact"
        )
    ]
    series = [
        pc.exhibits.Series("infinite width", depths, expected),
        pc.exhibits.Series("width 100, median of 5", depths, real, "points"),
        pc.exhibits.Series(r"$c_3 n^{-5}$ at $c_3 = 32/\pi$", depths, printed, "limit"),
    ]
    return pc.exhibits.Exhibit(
        rows, [pc.exhibits.Chart("layers $n$", r"largest radius / $\|x_0\|$", series, "y")]
    )


def where_the_minimiser_is(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    sizes = [300, 3000, 30_000, 300_000]

    def distance(G: pc.Generator, x0: Array, b: Array, **_: object) -> float:
        return float(np.linalg.norm(estimate(G, b) - x0) / np.linalg.norm(x0))

    medians = [
        np.median([distance(**problem(rng, [2, 40, 160], m)) for _ in range(7)]) for m in sizes
    ]
    radius = pc.theory.separation_radius(2, LARGEST_C3)
    series = [
        pc.exhibits.Series(r"$2 \to 40 \to 160$, median of 7", sizes, medians, "points"),
        pc.exhibits.Series(r"the largest $c_3 n^{-5}$", sizes, [radius] * len(sizes), "limit"),
    ]
    row = pc.exhibits.Row(
        "‖x̂ − x₀‖/‖x₀‖ at n = 2, m = 300,000",
        f"< {radius:.3f}",
        f"{medians[-1]:.3f}",
        "estimate",
    )
    return pc.exhibits.Exhibit(
        [row], [pc.exhibits.Chart("measurements $m$", "distance from x̂ to x₀", series, "x")]
    )
