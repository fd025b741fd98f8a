"""Charts and tables for Theorem 1 of the Net-PGD paper."""

import math

import numpy as np

import priorcheck as pc

from ..shared.instances import weights
from ..shared.internals import gaussian_matrix, projector, stall_step, up
from . import steps, traces

PIXELS = 1024


def against_prediction(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    D, alpha = traces.reduced_decoder(rng, 9, 1, PIXELS), 1.0
    while not (window := pc.theory.step_window(1 - min(alpha, 0.9), 1 + alpha, printed=True)):
        A = gaussian_matrix(rng, 900, D.output_dim)
        alpha = pc.rec(A, D, "differences").upper
    eta, truth = 0.999 * window[1], D(weights(rng, D))
    project = projector(D, np.zeros(0), "exact")
    run = traces.trace(
        A, D, truth, weights(rng, D), model="linear", eta=eta, steps=60, project=project
    )
    losses, times = np.array([now.loss for now in run]), np.arange(len(run))
    printed, sharp = (
        pc.theory.loss_rate(eta, 1 - alpha, 1 + alpha, printed=p) for p in (True, False)
    )
    series = [
        pc.exhibits.Series("iterates", times, losses / losses[0], "points"),
        pc.exhibits.Series(r"$\nu = 1/(\eta\gamma) - 1$", times, sharp**times),
        pc.exhibits.Series(
            r"printed, $\nu = 1/(\eta\gamma^2) - 1$", times, printed**times, "limit"
        ),
    ]
    worst, last = (losses[1:] / losses[:-1]).max(), traces.errors(run, truth)[-1]
    needed = pc.theory.iterations_needed(printed, last**2 * (1 - alpha) / (1 + alpha) / losses[0])
    rows = [
        pc.exhibits.Row(
            f"α on S − S, Gaussian A, n = 900, d = {PIXELS}",
            "< 0.219",
            up(alpha, 3),
            "certified bound",
        ),
        pc.exhibits.Row(
            f"worst L(x⁺)/L(x) there, η = {eta:.3f}", f"≤ {printed:.3f}", f"{worst:.3f}", "witness"
        ),
        pc.exhibits.Row(
            f"steps to ‖h‖ = {last:.0e}·‖x*‖", f"≤ {needed}", str(len(run) - 1), "witness"
        ),
    ]
    return pc.exhibits.Exhibit(
        rows, [pc.exhibits.Chart("iteration $t$", "$L(x^t)/L(x^0)$", series, "y")]
    )


def windows(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    printed, sharp = (pc.theory.loss_rate(1 / 1.1, 0.9, 1.1, printed=p) for p in (True, False))
    return [
        pc.exhibits.Row(
            "ν at α = 0.1 and η = 1/β", f"{printed:.3f}", f"≤ {sharp:.3f}", "certified bound"
        ),
    ]


def distances_on_two_lines(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    etas, ratios = np.linspace(0.52, 0.98, 24), []
    for eta in etas:
        D, truth, start = traces.slowest_start(eta)
        project = projector(D, np.zeros(0), "exact")
        run = traces.trace(
            np.eye(2), D, truth, start, model="linear", eta=eta, steps=1, project=project
        )
        before, after = traces.errors(run, truth)
        ratios.append(after / before)
    nu = np.array([pc.theory.loss_rate(eta, 1, 1) for eta in etas])
    series = [
        pc.exhibits.Series("two lines, $A = I$", etas, ratios, "points"),
        pc.exhibits.Series(r"$\sqrt{\nu}$", etas, np.sqrt(nu)),
        pc.exhibits.Series(r"printed, $\nu$", etas, nu, "limit"),
    ]
    row = pc.exhibits.Row(
        "largest ‖h⁺‖/(ν‖h‖) there", "≤ 1", f"{np.max(ratios / nu):.3f}", "witness"
    )
    return pc.exhibits.Exhibit(
        [row], [pc.exhibits.Chart(r"step $\eta$", r"$\|h^+\|/\|h\|$", series)]
    )


def over_cosines(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    grid = np.array(
        [(c, eta) for c in np.linspace(0.08, 0.96, 9) for eta in np.arange(0.045, 1, 0.07)]
    )
    stalled = np.array(
        [steps.left_after(np.eye(2), *traces.two_lines(c, c), eta) > 0.5 for c, eta in grid]
    )
    (cs, etas), cosines = grid.T, np.linspace(0, 1, 50)
    series = [
        pc.exhibits.Series("converges", cs[~stalled], etas[~stalled], "points"),
        pc.exhibits.Series("stalls for ever", cs[stalled], etas[stalled], "points"),
        pc.exhibits.Series("$c/(1 + c)$", cosines, [stall_step(c) for c in cosines], "limit"),
    ]
    row = pc.exhibits.Row(
        "steps that stall at c = 0.6", "none that is small", f"η < {stall_step(0.6):.3f}", "exact"
    )
    return pc.exhibits.Exhibit(
        [row], [pc.exhibits.Chart("cosine $c$ between the lines", r"step $\eta$", series)]
    )


def over_steps_and_rates(rng: np.random.Generator) -> pc.exhibits.Exhibit:
    D = traces.reduced_decoder(rng, 9, 1, PIXELS)
    project = projector(D, np.zeros(0), "exact")
    rows, etas = 2 ** np.arange(2, 11), np.arange(0.1, 2.2, 0.2)
    shares, windows = np.zeros((len(etas), len(rows))), []
    for column, n in enumerate(rows.tolist()):
        for _ in range(6):
            A = gaussian_matrix(rng, n, D.output_dim)
            truth = D(weights(rng, D))
            start = weights(rng, D)
            ends = [
                traces.trace(
                    A, D, truth, start, model="linear", eta=eta, steps=100, project=project
                )[-1]
                for eta in etas
            ]
            shares[:, column] += [traces.recovered(end, truth, "linear", 1e-4) / 6 for end in ends]
        bracket = pc.rec(A, D, "differences")
        gamma, beta = bracket.gamma.lower, bracket.beta.upper
        if gamma > 0 and (window := pc.theory.step_window(gamma, beta)):
            windows.append((n, *window))
    counts, lows, highs = np.reshape(windows, (-1, 3)).T
    proved = pc.exhibits.Series(
        "proved for one $A$ of the six",
        np.r_[counts[::-1], counts],
        np.r_[lows[::-1], highs],
        "limit",
    )
    shading = pc.exhibits.Shading("share of 6 done in 100 steps", rows, etas, shares)
    works = shading.x[shares.max(axis=0) > 0.99]
    sure, seen = (f"{min(points, default=math.inf):g}" for points in (counts, works))
    row = pc.exhibits.Row(
        "least n, a power of 2, at which some η works, for d₁ = 9",
        f"{sure} (proved for one A)",
        f"{seen} (6 of 6 runs)",
        "estimate",
    )
    chart = pc.exhibits.Chart(
        f"$n$, with $d_1 = 9$ and $d = {PIXELS}$", r"step $\eta$", [proved], "x", shading=shading
    )
    return pc.exhibits.Exhibit([row], [chart])
