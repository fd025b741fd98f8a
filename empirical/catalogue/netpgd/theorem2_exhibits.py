"""Charts and tables for Theorem 2 of the Net-PGD paper."""

import numpy as np

import priorcheck as pc

from ..shared.instances import weights
from ..shared.internals import gaussian_matrix, projector
from . import traces
from .magnitudes import PIXELS, PRINTED, RADIUS, exact_run, planted, premises


def against_prediction(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    instance = planted(rng)
    truth, run = instance["D"](instance["w_true"]), exact_run(**instance)
    errors, measured = traces.errors(run, truth), premises(instance["A"], truth, run)
    rates, steps = [pc.theory.phase_rate(1, *row[:2]) for row in measured], np.arange(len(run))
    series = [
        pc.exhibits.Series("iterates", steps, errors, "points"),
        pc.exhibits.Series(
            "from the measured premises", steps, errors[0] * np.cumprod([1, *rates])
        ),
        pc.exhibits.Series(
            rf"printed, $\rho = {PRINTED}$", steps, errors[0] * PRINTED**steps, "limit"
        ),
    ]
    alpha, flip, _ = measured.max(axis=0)
    rows = [
        pc.exhibits.Row(
            "largest α on the span of a step, in one run", "0.1", f"{alpha:.3f}", "witness"
        ),
        pc.exhibits.Row("largest ‖u‖/‖h‖ there", "0.36", f"{flip:.3f}", "witness"),
        pc.exhibits.Row(
            f"‖h‖/‖x*‖ after {len(run) - 1} steps",
            f"≤ {series[2].y[-1]:.2g}",
            f"{errors[-1]:.1e}",
            "witness",
        ),
    ]
    return pc.exhibits.Exhibit(
        rows, [pc.exhibits.Chart("iteration $t$", r"$\|x^t - x^*\|\,/\,\|x^*\|$", series, "y")]
    )


def over_radii(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    D = traces.reduced_decoder(rng, 9, 1, PIXELS)
    project, radii = projector(D, np.zeros(0), "exact"), [0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 1, 1.4]

    def converges(rows: int, radius: float) -> bool:
        A, w_true = gaussian_matrix(rng, rows, D.output_dim), weights(rng, D)
        start, truth = traces.nearby(rng, D, w_true, radius), D(w_true)
        end = traces.trace(A, D, truth, start, model="magnitude", eta=1, steps=80, project=project)[
            -1
        ]
        return traces.recovered(end, truth, "magnitude", 1e-6)

    shares = {
        n: [np.mean([converges(n, radius) for _ in range(30)]) for radius in radii]
        for n in (8, 16, 64)
    }
    series = [pc.exhibits.Series(f"$n = {n}$", radii, share) for n, share in shares.items()]
    series.append(pc.exhibits.Series(r"the proof's $\delta_i$", [RADIUS] * 2, [0, 1], "limit"))
    rows = [
        pc.exhibits.Row(
            "runs that reach ±x* from δᵢ = 1, n = 64, d₁ = 9",
            "no promise",
            f"{shares[64][-2]:.0%}",
            "estimate",
        ),
    ]
    return pc.exhibits.Exhibit(
        rows,
        [
            pc.exhibits.Chart(
                r"start's distance $\delta_i$", r"share of 30 runs that reach $\pm x^*$", series
            )
        ],
    )


def rate(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    rho = f"{pc.theory.phase_rate(1, 0.1, 0.36):.3f}"
    return [
        pc.exhibits.Row(
            "ρ that the repaired proof gives at α = 0.1, δ₀ = 0.36", str(PRINTED), rho, "exact"
        )
    ]
