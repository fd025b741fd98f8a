"""Charts and tables on the one-bit paper's dither."""

import warnings
from typing import Any

import numpy as np

import priorcheck as pc

from ..shared.internals import ClippingWarning, Law, clipping_bias, dither_gain
from ..shared.networks import gaussian_network
from .recovery import DITHER, recovery_error, rms, seed_from, unit_latent


def _measured_gain(rng: np.random.Generator, dither: float, **sensing: Any) -> float:
    with warnings.catch_warnings(action="ignore", category=ClippingWarning):
        return float(pc.onebit([1.0], 200_000, dither=dither, seed=seed_from(rng), **sensing).b[0])


def over_laws(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    laws: dict[Law, str] = {"gaussian": "Gaussian", "laplace": "Laplace", "student": "Student t₃"}
    dithers = np.geomspace(0.3, 50, 100)
    series = [
        pc.exhibits.Series(name, dithers, [max(clipping_bias(t, law), 1e-8) for t in dithers])
        for law, name in laws.items()
    ]
    allowed = np.geomspace(1e-3, 0.999, 20)
    series.append(
        pc.exhibits.Series(
            "ε at its least λ", [*map(pc.theory.least_dither, allowed)], allowed, "limit"
        )
    )
    least = pc.theory.least_dither(0.1)
    rows = [
        pc.exhibits.Row(
            f"bias at ε = 0.1 and λ = {least:.1f}, {name} a",
            "≤ 0.1" if law != "student" else "not covered",
            f"{clipping_bias(least, law):.2g}",
            "exact",
        )
        for law, name in laws.items()
    ]
    rows.append(
        pc.exhibits.Row(
            "bias at λ = 1, Laplace a, from 200,000 bits",
            f"{clipping_bias(1, 'laplace'):.3f} by the formula",
            f"{1 - _measured_gain(rng, 1, vectors='laplace'):.3f}",
            "estimate",
        )
    )
    return pc.exhibits.Exhibit(
        rows,
        [
            pc.exhibits.Chart(
                r"$\lambda/\|G(x_0)\|$", "relative bias of $b$, down to $10^{-8}$", series, "xy"
            )
        ],
    )


def simulated(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    dithers, smooth = np.linspace(0.25, 4, 8), np.linspace(0.01, 4, 80)
    gains = [_measured_gain(rng, t, noise=0.5) for t in dithers]
    series = [
        pc.exhibits.Series("200,000 bits", dithers, gains, "points"),
        pc.exhibits.Series("formula", smooth, [dither_gain(t, 1, 0.5) for t in smooth], "limit"),
    ]
    formula = f"{dither_gain(dithers[1], 1, 0.5):.3f}"
    row = pc.exhibits.Row(
        f"gain at λ = {dithers[1]:.2f}, σ = ½", formula, f"{gains[1]:.3f}", "estimate"
    )
    return pc.exhibits.Exhibit(
        [row], [pc.exhibits.Chart(r"$\lambda/\|G(x_0)\|$", r"$\mathbb{E}\,b/G(x_0)$", series)]
    )


def over_measurements(rng: np.random.Generator, coupled: bool) -> pc.exhibits.Exhibit:
    G, sizes = gaussian_network(rng, [2, 20, 60]), [100, 1000, 10_000, 100_000]
    x0 = unit_latent(rng, G)
    signal, noise = (G(x0) / 2, 0) if coupled else (G(x0), 0.5)
    errors = [
        rms(
            [
                recovery_error(
                    G, x0, pc.onebit(signal, m, dither=DITHER, noise=noise, seed=seed_from(rng)).b
                )
                for _ in range(8)
            ]
        )
        for m in sizes
    ]
    label = (
        r"$\xi = -\langle a, G(x_0)\rangle/2$" if coupled else r"independent $\xi$, $\sigma = 1/2$"
    )
    series = [
        pc.exhibits.Series(label, sizes, errors, "points"),
        pc.exhibits.Series(
            r"$\lambda\sqrt{k/m}$", sizes, DITHER * np.sqrt(2 / np.array(sizes)), "limit"
        ),
    ]
    row = pc.exhibits.Row("RMS error of 8 runs at m = 10⁵", "→ 0", f"{errors[-1]:.3f}", "estimate")
    return pc.exhibits.Exhibit(
        [row], [pc.exhibits.Chart("measurements $m$", "error", series, "xy")]
    )
