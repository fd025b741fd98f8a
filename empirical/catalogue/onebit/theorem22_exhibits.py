"""Charts and tables for Theorem 2.2 of the one-bit paper."""

import numpy as np

import priorcheck as pc

from ..shared.internals import Objective, planar_points
from .basins import faint, farthest_stuck, slope_at_origin, wide
from .recovery import log_slope, problem


def radii(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    drawn = [wide(rng, 200) for _ in range(15)]
    found = np.median([pc.stuck_radii(one["G"], one["b"], one["x0"]) for one in drawn], axis=0)
    return [
        pc.exhibits.Row(
            f"radius around {centre} over ‖x₀‖, at ε = 0.1 (width 200, median of 15)",
            f"{limit:.2g}",
            f"{radius:.3f}",
            "estimate",
        )
        for centre, limit, radius in zip(
            ("x₀", "−ρ₂x₀"), pc.theory.descent_radii(0.1, 2), found, strict=True
        )
    ]


def over_widths(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    widths = [25, 50, 100, 200]
    drawn = [[wide(rng, width) for _ in range(15)] for width in widths]
    radii = np.array(
        [[pc.stuck_radii(one["G"], one["b"], one["x0"]) for one in row] for row in drawn]
    )
    near, far = np.median(radii, axis=1).T
    spurious = sum(
        any(
            p.kind == "minimum" and p.x @ one["x0"] < 0
            for p in planar_points(Objective(one["G"], one["b"]))[0]
        )
        for one in drawn[2]
    )
    rows = [
        pc.exhibits.Row(
            "exponent of the radius around −ρ₂x₀ in the width",
            "−⅛",
            f"{log_slope(widths, far):.2f}",
            "estimate",
        ),
        pc.exhibits.Row(
            "networks of width 100 with a spurious minimum",
            "allowed",
            f"{spurious} of 15",
            "estimate",
        ),
    ]
    series = [
        pc.exhibits.Series(r"around $-\rho_2 x_0$", widths, far, "points"),
        pc.exhibits.Series("around $x_0$", widths, near, "points"),
    ]
    return pc.exhibits.Exhibit(
        rows,
        [pc.exhibits.Chart("width of the first layer", r"median radius / $\|x_0\|$", series, "xy")],
    )


def without_a_signal(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    drawn = [faint(rng, 40) for _ in range(9)]
    ratios = np.median([[farthest_stuck(one["G"], b) for b in one["b"]] for one in drawn], axis=0)
    ratios /= pc.theory.small_signal_radius(1 / 40, 2)
    row = pc.exhibits.Row(
        "farthest point without descent at x₀ = 0, ε = 1/40, over √(2ⁿε)",
        "≤ 1",
        f"{ratios[0]:.2f}",
        "estimate",
    )
    return pc.exhibits.Exhibit([row])


def over_measurements(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    sizes = [10, 30, 100, 300, 1000, 3000]
    shares = [
        np.mean([slope_at_origin(**problem(rng, [2, 40, 160], m)) < 0 for _ in range(25)])
        for m in sizes
    ]
    row = pc.exhibits.Row(
        "networks with a local maximum at 0, m = 100",
        "with high probability, for large m",
        f"{shares[2]:.0%} of 25",
        "estimate",
    )
    series = [pc.exhibits.Series("25 networks each", sizes, shares, "points")]
    return pc.exhibits.Exhibit(
        [row],
        [pc.exhibits.Chart("measurements $m$", "share with a local maximum at 0", series, "x")],
    )
