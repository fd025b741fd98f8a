"""Charts and tables on the angle map and on ρ_n."""

import math

import numpy as np

import priorcheck as pc

from ..shared.networks import gaussian_network


def _printed_rho(depth: int) -> float:
    angles = [pc.theory.angle_after(i) for i in range(depth)]
    return sum(
        math.sin(angle) / math.pi * math.prod(1 - later / math.pi for later in angles[i + 1 :])
        for i, angle in enumerate(angles)
    )


def over_depths(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    depths = list(range(1, 31))
    series = [
        pc.exhibits.Series("printed sum", depths, [_printed_rho(n) for n in depths], "points"),
        pc.exhibits.Series(r"$\cos\check\theta_n$", depths, [pc.theory.rho(n) for n in depths]),
        pc.exhibits.Series("printed bound", depths, [1] * len(depths), "limit"),
    ]
    rows = [
        pc.exhibits.Row(f"ρ_n at n = {n}", "≤ 1", f"{pc.theory.rho(n):.4f}", "exact")
        for n in (3, 10)
    ]
    return pc.exhibits.Exhibit(rows, [pc.exhibits.Chart("layers $n$", r"$\rho_n$", series)])


def one_layer(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    layer = gaussian_network(rng, [2, 5000])
    angles, smooth = np.linspace(0.1, math.pi, 12), np.linspace(0, math.pi, 200)
    after = [
        pc.theory.angle_between(layer([1, 0]), layer([math.cos(t), math.sin(t)])) for t in angles
    ]
    series = [
        pc.exhibits.Series("a Gaussian layer of width 5000", angles, after, "points"),
        pc.exhibits.Series(r"$g(\theta)$", smooth, pc.theory.angle_map(smooth)),
        pc.exhibits.Series(r"$\theta$", [0, math.pi / 2], [0, math.pi / 2], "limit"),
    ]
    slopes = np.diff(pc.theory.angle_map(smooth)) / np.diff(smooth)
    row = pc.exhibits.Row(
        "g′ on a grid", "in [0, 1]", f"{slopes.min():.5f} to {slopes.max():.5f}", "estimate"
    )
    return pc.exhibits.Exhibit(
        [row], [pc.exhibits.Chart(r"angle before, $\theta$", "angle after", series)]
    )


def decay(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    depths = np.unique(np.geomspace(1, 10**5, 16).astype(int))
    products = [n * pc.theory.angle_after(n) for n in depths]
    series = [
        pc.exhibits.Series(r"$n\check\theta_n$", depths, products),
        pc.exhibits.Series(r"$3\pi$", depths, [3 * math.pi] * len(depths), "limit"),
    ]
    gap = 1e10 * pc.theory.one_minus_rho(10**5)
    row = pc.exhibits.Row(
        "n²(1 − ρ_n) at n = 10⁵", f"→ {4.5 * math.pi**2:.3f}", f"{gap:.3f}", "exact"
    )
    return pc.exhibits.Exhibit(
        [row], [pc.exhibits.Chart("layers $n$", r"$n\check\theta_n$", series, "x")]
    )
