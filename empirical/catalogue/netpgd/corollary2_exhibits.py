"""Charts and tables for Corollary 2 of the Net-PGD paper."""

import numpy as np

import priorcheck as pc

from ..shared.instances import decoder
from .pieces import gradient_step, piece_matrix, step_ratio, whitened_decoder


def over_rates(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    pixels, rows = 1024, np.array([50, 100, 200, 375, 750, 1000])
    ratios, alphas = zip(*(step_ratio(**gradient_step(rng, n, pixels)) for n in rows), strict=True)
    series = [
        pc.exhibits.Series("measured", rows / pixels, ratios, "points"),
        pc.exhibits.Series(r"$\sqrt{(d+1)/n}$", rows / pixels, np.sqrt((pixels + 1) / rows)),
        pc.exhibits.Series(
            r"printed bound, $\alpha$", rows / pixels, [alpha.upper for alpha in alphas], "limit"
        ),
    ]
    return pc.exhibits.Exhibit(
        charts=[pc.exhibits.Chart("$n/d$", r"$\|(I - A^\top A)h\|\,/\,\|h\|$", series, "xy")]
    )


def one_step(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    alpha, ratio = step_ratio(**gradient_step(rng, 375, 1024))[1], np.sqrt(1025 / 375)
    quantity = "RMS ‖(I − AᵀA)h‖/‖h‖ at n = 375, d = 1024"
    return [pc.exhibits.Row(quantity, f"≤ α, {alpha.upper:.2f} for one A", f"{ratio:.3f}", "exact")]


def singular_values(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    rows = []
    makers = {
        "orthonormal": lambda: whitened_decoder(rng, 7, 3),
        "uniform": lambda: decoder(rng, 49, [3, 3], 196),
    }
    for name, make in makers.items():
        values = np.median(
            [np.linalg.svd(piece_matrix(make(), rng), compute_uv=False) for _ in range(100)], axis=0
        )
        measured = f"{values[0]:.2f}, {values[-1]:.2f}"
        rows.append(
            pc.exhibits.Row(
                f"median σ_max(B), σ_min(B), {name} Z", "≈ 1, ≈ 1", measured, "estimate"
            )
        )
    return pc.exhibits.Exhibit(rows)
