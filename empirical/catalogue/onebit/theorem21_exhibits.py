"""Charts and tables for Theorem 2.1 of the one-bit paper."""

import math
from typing import Any

import numpy as np

import priorcheck as pc

from .recovery import (
    DITHER,
    SMALL,
    heavy,
    log_slope,
    planar_errors,
    problem,
    recovery_error,
    repeated,
    rms,
    seed_from,
    shared,
)


def _errors(rng: np.random.Generator, runs: int, *arguments: Any, **sensing: Any) -> float:
    return rms([recovery_error(**problem(rng, *arguments, **sensing)) for _ in range(runs)])


def _sparse_error(rng: np.random.Generator, m: int) -> float:
    signal = np.r_[np.full(2, math.sqrt(0.5)), np.zeros(SMALL[-1] - 2)]
    data = pc.onebit(signal, m, dither=DITHER, seed=seed_from(rng))
    return float(np.linalg.norm(pc.threshold(data, 2).signal - signal))


def against_sparsity(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    sizes = np.array([1000, 3000, 10_000, 30_000, 100_000])
    errors = [_errors(rng, 40, SMALL, m) for m in sizes]
    sparse = [rms([_sparse_error(rng, m) for _ in range(40)]) for m in sizes]
    series = [
        pc.exhibits.Series("generator, $k = 2$", sizes, errors, "points"),
        pc.exhibits.Series("thresholding, 2-sparse", sizes, sparse, "points"),
        pc.exhibits.Series(
            r"$\sqrt{(k\lambda^2 - 1)/m}$", sizes, np.sqrt((2 * DITHER**2 - 1) / sizes), "limit"
        ),
    ]
    rows = [
        pc.exhibits.Row(
            "exponent of the RMS error in m", "−½", f"{log_slope(sizes, errors):.2f}", "estimate"
        ),
        pc.exhibits.Row(
            "the same for thresholding, on one sparse signal",
            "−¼ is proved, for all at once",
            f"{log_slope(sizes, sparse):.2f}",
            "estimate",
        ),
    ]
    return pc.exhibits.Exhibit(
        rows, [pc.exhibits.Chart("measurements $m$", "RMS error of 40 runs", series, "xy")]
    )


def worst_target(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    drawn = [shared(rng, 0.2, 128) for _ in range(6)]
    errors = np.array([planar_errors(one["G"], one["x0"], one["b"]) for one in drawn])
    counts = 2 ** np.arange(8)
    worst = [rms(errors.reshape(-1, count).max(axis=1)) / rms(errors) for count in counts]
    row = pc.exhibits.Row(
        "worst of 128 targets over the RMS error", "bounded", f"{worst[-1]:.2f}", "estimate"
    )
    series = [pc.exhibits.Series(r"$\varepsilon = 0.2$", counts, worst, "points")]
    return pc.exhibits.Exhibit(
        [row],
        [
            pc.exhibits.Chart(
                "targets that share their data", "worst error / RMS error", series, "x"
            )
        ],
    )


def rate_constant(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    drawn = [repeated(rng, SMALL, 0.2) for _ in range(40)]
    ratio = rms([planar_errors(one["G"], one["x0"], one["b"]) for one in drawn]) / 0.2
    quantity = "RMS error of one target over λ√(k/m), at k = n = 2, d = 60"
    return [pc.exhibits.Row(quantity, "C·log(λm)·√(n·log(ed))", f"{ratio:.2f}", "estimate")]


def over_laws(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    sizes, rows, series = [300, 3000, 30_000], [], []
    for law in ("rademacher", "laplace", "student"):
        errors = [_errors(rng, 20, [2, 20, 20], m, **heavy(law)) for m in sizes]
        printed = "not covered" if law == "student" else "−½, up to logarithms"
        rows.append(
            pc.exhibits.Row(
                f"exponent in m, {law.title()} a and ξ",
                printed,
                f"{log_slope(sizes, errors):.2f}",
                "estimate",
            )
        )
        series.append(pc.exhibits.Series(law.title(), sizes, errors))
    return pc.exhibits.Exhibit(
        rows,
        [
            pc.exhibits.Chart(
                "measurements $m$", r"RMS error at the default $\lambda$", series, "xy"
            )
        ],
    )
