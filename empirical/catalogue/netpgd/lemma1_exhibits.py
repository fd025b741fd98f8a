"""Charts and tables for Lemma 1 of the Net-PGD paper."""

import math

import numpy as np

import priorcheck as pc

from ..shared.internals import count_regions


def paper_sizes(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    experiments = [("MNIST", 15 * 15, 784), ("CelebA", 120 * 15, 12288)]
    return pc.exhibits.Exhibit(
        [
            pc.exhibits.Row(
                f"k₁k₂·log d for {name}", f"under d = {d}", f"{size * math.log(d):.0f}", "exact"
            )
            for name, size, d in experiments
        ]
    )


def counts(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    rows = list(range(2, 13))
    counts = [count_regions(rng.normal(size=(d1, 3))) for d1 in rows]
    series = [
        pc.exhibits.Series("counted, Gaussian Z", rows, counts, "points"),
        pc.exhibits.Series(
            r"$2\sum_{i<k_1}\binom{d_1-1}{i}$", rows, [pc.theory.region_count(d1, 3) for d1 in rows]
        ),
        pc.exhibits.Series("printed, $d_1^{k_1}$", rows, [d1**3 for d1 in rows], "limit"),
    ]
    return pc.exhibits.Exhibit(
        charts=[pc.exhibits.Chart("$d_1$", "sign patterns, $k_1 = 3$", series, "y")]
    )


def patterns(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    most = pc.theory.region_count(12, 3)
    return [
        pc.exhibits.Row(
            "sign patterns of a neuron, d₁ = 12, k₁ = 3", f"≤ {12**3}", str(most), "exact"
        )
    ]
