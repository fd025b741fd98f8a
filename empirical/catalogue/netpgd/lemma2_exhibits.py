"""Charts and tables for Lemma 2 of the Net-PGD paper."""

import math

import numpy as np

import priorcheck as pc

from .flips import EDGE, PRINTED, RADIUS, planted, simulated


def over_pixels(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    def ratio(pixels: int) -> float:
        return math.sqrt(pc.theory.phase_error_energy(EDGE, 78, pixels)) / RADIUS

    pixels = np.array([20, 50, 115, 300, 784, 2000])
    series = [
        pc.exhibits.Series(
            "simulated",
            pixels / 78,
            [simulated(rng, EDGE, 78, d) / RADIUS for d in pixels],
            "points",
        ),
        pc.exhibits.Series("closed form", pixels / 78, [ratio(d) for d in pixels]),
        pc.exhibits.Series("printed", pixels / 78, [PRINTED] * len(pixels), "limit"),
    ]
    return pc.exhibits.Exhibit(
        charts=[
            pc.exhibits.Chart(
                "$d/n$", r"RMS $\|\varepsilon_p\|\,/\,\|h\|$ at one $x$", series, "xy"
            )
        ]
    )


def over_rows(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    rows = [100, 300, 1000, 3000, 10000, 30000]
    found = [
        [
            pc.phase_error(*planted(rng, n, 16).values(), adjoint=False, effort="quick").lower
            for _ in range(5)
        ]
        for n in rows
    ]
    series = [
        pc.exhibits.Series(
            "worst found, 5 draws each", np.repeat(rows, 5), np.ravel(found), "points"
        ),
        pc.exhibits.Series(
            r"limit as $n \to \infty$", rows, [pc.theory.flip_constant(RADIUS)] * len(rows)
        ),
        pc.exhibits.Series("printed", rows, [PRINTED] * len(rows), "limit"),
    ]
    return pc.exhibits.Exhibit(
        charts=[pc.exhibits.Chart("$n$", r"$\sup\ \|u\|\,/\,\|h\|$ over the ball", series, "xy")]
    )


def over_radii(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    radii = np.linspace(0.002, 0.3, 100)
    series = [
        pc.exhibits.Series(
            "sharp constant", radii, [pc.theory.flip_constant(radius) for radius in radii]
        ),
        pc.exhibits.Series("printed", [RADIUS], [PRINTED], "points"),
    ]
    row = pc.exhibits.Row(
        "δ₀ at δᵢ = 0.3", "not given", f"{pc.theory.flip_constant(0.3):.4f}", "exact"
    )
    return pc.exhibits.Exhibit(
        [row], [pc.exhibits.Chart(r"radius $\delta_i$", r"$\delta_0$", series)]
    )


def flip_constant(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    sharp = f"{pc.theory.flip_constant(RADIUS):.4f}"
    return [pc.exhibits.Row("δ₀ for the RMS of ‖u‖, at δᵢ = 0.1", str(PRINTED), sharp, "exact")]


def with_the_adjoint(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    ratio = math.sqrt(pc.theory.phase_error_energy(EDGE, 78, 784)) / RADIUS
    return [
        pc.exhibits.Row(
            "RMS ‖ε_p‖/‖h‖ at one x, n = 78, d = 784", f"≤ {PRINTED}", f"{ratio:.3f}", "exact"
        )
    ]


def over_angles(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    angles, smooth = np.linspace(0.2, 3, 8), np.linspace(0, math.pi, 100)
    measured = [simulated(rng, theta, 40, 100) for theta in angles]
    series = [
        pc.exhibits.Series("simulated", angles, measured, "points"),
        pc.exhibits.Series(
            "closed form",
            smooth,
            [math.sqrt(pc.theory.phase_error_energy(t, 40, 100)) for t in smooth],
        ),
    ]
    exact = math.sqrt(pc.theory.phase_error_energy(3, 40, 100))
    row = pc.exhibits.Row(
        "RMS ‖Aᵀu‖ at θ = 3, n = 40, d = 100", f"{exact:.3f}", f"{measured[-1]:.3f}", "estimate"
    )
    return pc.exhibits.Exhibit(
        [row], [pc.exhibits.Chart(r"$\theta$", r"RMS $\|A^\top u\|$, $n = 40$, $d = 100$", series)]
    )
