"""Charts and tables on the weight distribution condition."""

import numpy as np

import priorcheck as pc

from ..shared.internals import gaussian_matrix
from .layers import golden_spiral, second_layer, star


def at_one_pair(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    rows, (x, z) = np.geomspace(10, 10**5, 9).astype(int), rng.normal(size=(2, 3))
    errors = [
        np.mean([pc.wdc_at(gaussian_matrix(rng, d, 3), x, z) for _ in range(5)]) for d in rows
    ]
    series = [
        pc.exhibits.Series("mean of 5 draws", rows, errors, "points"),
        pc.exhibits.Series(r"$1/\sqrt{d}$", rows, rows**-0.5, "limit"),
    ]
    row = pc.exhibits.Row(
        "‖W₊ₓᵀW₊z − Q‖ at one pair, d = 10⁵", "→ 0", f"{errors[-1]:.2g}", "estimate"
    )
    return pc.exhibits.Exhibit(
        [row], [pc.exhibits.Chart("rows $d$", "deviation from $Q$ at one pair", series, "xy")]
    )


def over_inputs(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    error = np.median([pc.wdc(gaussian_matrix(rng, 200, 2)).lower for _ in range(101)])
    quantity = "ε_wdc·√(d/k) of a Gaussian 200 × 2 layer, median of 101"
    return [pc.exhibits.Row(quantity, "not given", f"{10 * error:.2f}", "estimate")]


def best_layers(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    rows = [5, 9, 17, 33, 65, 129, 257, 513, 1025]
    series = [
        pc.exhibits.Series(
            "Gaussian rows",
            rows,
            [pc.wdc(gaussian_matrix(rng, d, 2)).lower for d in rows],
            "points",
        ),
        pc.exhibits.Series(
            "evenly spread rows", rows, [pc.wdc(star(d)).lower for d in rows], "points"
        ),
        pc.exhibits.Series("floor", rows, [2 / (d + 4) for d in rows], "limit"),
    ]
    return pc.exhibits.Exhibit(
        charts=[pc.exhibits.Chart("rows $d$", "exact WDC error, $k = 2$", series, "xy")]
    )


def _bracket_series(
    label: str, sizes: list[int], brackets: list[pc.Bracket]
) -> list[pc.exhibits.Series]:
    return [
        pc.exhibits.Series(
            f"{label}, certified bound", sizes, [bracket.upper for bracket in brackets]
        ),
        pc.exhibits.Series(
            f"{label}, witness", sizes, [bracket.lower for bracket in brackets], "points"
        ),
    ]


def spirals(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    sizes = [8, 16, 32, 64]
    spirals = [pc.wdc(golden_spiral(d)) for d in sizes]
    gaussians = [pc.wdc(gaussian_matrix(rng, d, 3), effort="quick").lower for d in sizes]
    series = [
        *_bracket_series("spiral", sizes, spirals),
        pc.exhibits.Series("Gaussian rows, witness", sizes, gaussians, "points"),
        pc.exhibits.Series("floor", sizes, [3 / (d + 6) for d in sizes], "limit"),
    ]
    return pc.exhibits.Exhibit(
        charts=[pc.exhibits.Chart("rows $d$", "WDC error, $k = 3$", series, "xy")]
    )


def plain_and_restricted(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    widths = [16, 32, 64, 128, 256]
    layers = [second_layer(width) for width in widths]
    series = [
        *_bracket_series("on the range", widths, [pc.wdc(W, after=G) for W, G in layers]),
        pc.exhibits.Series(
            "plain, witness", widths, [pc.wdc(W, effort="quick").lower for W, _ in layers], "points"
        ),
    ]
    return pc.exhibits.Exhibit(
        charts=[pc.exhibits.Chart("width $d$", "WDC error of the second layer", series, "xy")]
    )
