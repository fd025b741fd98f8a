"""Theorem 1 of the Net-PGD paper: linear convergence from linear measurements."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st

from priorcheck import theory
from priorcheck.empirical.catalogue.instances import weights
from priorcheck.empirical.catalogue.netpgd import traces as traces
from priorcheck.empirical.constants.rec.quantity import rec
from priorcheck.empirical.engine.claims import Instance, claim
from priorcheck.empirical.engine.comparisons import Comparison, assume, at_most
from priorcheck.empirical.engine.strategies.objects import SEEDS
from priorcheck.empirical.measurements.operators import gaussian_matrix
from priorcheck.empirical.priors import Decoder
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.digits import up
from priorcheck.empirical.runtime.exhibits import Chart, Exhibit, Row, Series, Shading
from priorcheck.empirical.solvers.printed import projector
from priorcheck.theory.contraction import stall_step
from priorcheck.theory.steps import Step, identity, nonnegative

PIXELS = 1024
PLACES = st.sampled_from([0.01, 0.25, 0.5, 0.75, 0.999])  # of η in its window


class _Steps(NamedTuple):
    """The predicted ν, β/γ, and each step's ratio of losses and of distances to x*."""

    nu: float
    condition: float
    losses: list[float]
    distances: list[float]


def _instances(*spreads: float) -> dict[str, st.SearchStrategy[Any]]:
    return {
        "seed": SEEDS,
        "width": st.integers(1, 2),
        "spread": st.sampled_from([0.01, 0.1, *spreads]),
        "place": PLACES,
        "lines": traces.LINES,
    }


Runs = list[tuple[Array, list[Array]]]  # x* and the weights to start from


def _problem(
    seed: int, width: int, spread: float, place: float, lines: bool, printed: bool
) -> tuple[Array, Decoder, Runs, float, float]:
    """An A whose gains on the range of U are all 1 ± `spread`, a decoder, some runs, η and α."""
    rng = np.random.default_rng(seed)
    D = traces.reduced_decoder(rng, 6, width, 64)
    gains = 1 + spread * rng.permutation([-1, 1, *rng.choice([-1, 1], 4)])
    A = np.sqrt(gains)[:, None] * np.linalg.qr(rng.normal(size=(6, 6)))[0]
    if lines:  # any two lines of the plane have the same α
        A, D = math.sqrt(1 - spread) * np.eye(2), traces.two_lines(0, 1)[0]
    alpha = rec(A, D, "differences", effort="quick").upper
    window = theory.step_window(1 - alpha, 1 + alpha, printed=printed)
    assume(window is not None)
    assert window
    eta = window[0] + place * (window[1] - window[0])
    if lines:
        D, truth, start = traces.slowest_start(eta * (1 - spread))
        return A, D, [(truth, start)], eta, alpha
    return A, D, [(D(weights(rng, D)), weights(rng, D)) for _ in range(3)], eta, alpha


def _steps(A: Array, D: Decoder, runs: Runs, eta: float, alpha: float, printed: bool) -> _Steps:
    nu = theory.loss_rate(eta, 1 - alpha, 1 + alpha, printed=printed)
    steps = _Steps(nu, (1 + alpha) / (1 - alpha), [], [])
    project = projector(D, np.zeros(0), "exact")
    length = 1 if D.output_dim == 2 else 12  # on two lines, only the first step is slow
    for truth, start in runs:
        run = traces.trace(A, D, truth, start, "linear", eta, length, project)
        assume(len(run) > 1)
        assume(traces.projected_well(run, truth))
        losses, errors = np.array([now.loss for now in run]), traces.errors(run, truth)
        steps.losses.extend(losses[1:] / losses[:-1])
        steps.distances.extend(errors[1:] / errors[:-1])
    return steps


def _tightest(rng: np.random.Generator) -> list[Instance]:
    return [{"seed": 0, "width": 1, "spread": 0.01, "place": 0.01, "lines": True}]


def _against_prediction(rng: np.random.Generator) -> Exhibit:
    D, alpha = traces.reduced_decoder(rng, 9, 1, PIXELS), 1.0
    while not (window := theory.step_window(1 - min(alpha, 0.9), 1 + alpha, printed=True)):
        A = gaussian_matrix(rng, 900, D.output_dim)
        alpha = rec(A, D, "differences").upper
    eta, truth = 0.999 * window[1], D(weights(rng, D))
    project = projector(D, np.zeros(0), "exact")
    run = traces.trace(A, D, truth, weights(rng, D), "linear", eta, 60, project)
    losses, steps = np.array([now.loss for now in run]), np.arange(len(run))
    printed, sharp = (theory.loss_rate(eta, 1 - alpha, 1 + alpha, printed=p) for p in (True, False))
    series = [
        Series("iterates", steps, losses / losses[0], "points"),
        Series(r"$\nu = 1/(\eta\gamma) - 1$", steps, sharp**steps),
        Series(r"printed, $\nu = 1/(\eta\gamma^2) - 1$", steps, printed**steps, "limit"),
    ]
    worst, last = (losses[1:] / losses[:-1]).max(), traces.errors(run, truth)[-1]
    needed = theory.iterations_needed(printed, last**2 * (1 - alpha) / (1 + alpha) / losses[0])
    rows = [
        Row(
            f"α on S − S, Gaussian A, n = 900, d = {PIXELS}",
            "< 0.219",
            up(alpha, 3),
            "certified bound",
        ),
        Row(
            f"worst L(x⁺)/L(x) there, η = {eta:.3f}", f"≤ {printed:.3f}", f"{worst:.3f}", "witness"
        ),
        Row(f"steps to ‖h‖ = {last:.0e}·‖x*‖", f"≤ {needed}", str(len(run) - 1), "witness"),
    ]
    return Exhibit(rows, [Chart("iteration $t$", "$L(x^t)/L(x^0)$", series, "y")])


@claim(
    "netpgd.theorem1",
    title="Net-PGD converges linearly",
    source="Theorem 1",
    forall=_instances(0.05, 0.15, 0.21),
    aimed=_tightest,
    draws=60,
    exhibit=_against_prediction,
)
def theorem1(seed: int, width: int, spread: float, place: float, lines: bool) -> Comparison:
    r"""If $A$ satisfies set-REC with $\gamma, \beta = 1 \mp \alpha$, $\eta < 1/\beta$ and
    $\nu = 1/(\eta\gamma^2) - 1 < 1$, then every step of Algorithm 1 has
    $L(x^{t+1}) \leq \nu L(x^t)$, where $L(x) = \|y - Ax\|^2$.

    Read with set-REC on $S - S$ and an exact projection, which is checked at every step. Such an
    $\eta$ exists only for $\alpha < (5 - \sqrt{17})/4$.

    About half the instances are two lines on which the rate is nearly attained, some of them
    repeated; the rest are random decoders.
    """
    steps = _steps(*_problem(seed, width, spread, place, lines, printed=True), printed=True)
    return at_most(steps.losses, steps.nu, "L(x⁺)/L(x)")


def _distances_on_two_lines(rng: np.random.Generator) -> Exhibit:
    etas, ratios = np.linspace(0.52, 0.98, 24), []
    for eta in etas:
        D, truth, start = traces.slowest_start(eta)
        project = projector(D, np.zeros(0), "exact")
        run = traces.trace(np.eye(2), D, truth, start, "linear", eta, 1, project)
        before, after = traces.errors(run, truth)
        ratios.append(after / before)
    nu = np.array([theory.loss_rate(eta, 1, 1) for eta in etas])
    series = [
        Series("two lines, $A = I$", etas, ratios, "points"),
        Series(r"$\sqrt{\nu}$", etas, np.sqrt(nu)),
        Series(r"printed, $\nu$", etas, nu, "limit"),
    ]
    row = Row("largest ‖h⁺‖/(ν‖h‖) there", "≤ 1", f"{np.max(ratios / nu):.3f}", "witness")
    return Exhibit([row], [Chart(r"step $\eta$", r"$\|h^+\|/\|h\|$", series)])


@claim(
    "netpgd.theorem1.distance",
    title="Distances contract by ν·√(β/γ)",
    source="proof of Theorem 1",
    role="detail",
    forall=_instances(0.05, 0.15, 0.21),
    aimed=lambda rng: [{"seed": 0, "width": 1, "spread": 0.01, "place": 0.75, "lines": True}],
    draws=30,
    exhibit=_distances_on_two_lines,
)
def distance(seed: int, width: int, spread: float, place: float, lines: bool) -> Comparison:
    r"""Under the premises of Theorem 1, every step has
    $\|x^{t+1} - x^*\| \leq \nu\sqrt{\beta/\gamma}\,\|x^t - x^*\|$.

    $L$ is a squared norm, so $\nu$ belongs under the root.
    """
    A, D, runs, eta, alpha = _problem(seed, width, spread, place, lines, printed=True)
    steps = _steps(A, D, runs, eta, alpha, printed=True)
    return at_most(steps.distances, steps.nu * math.sqrt(steps.condition), "‖h⁺‖/‖h‖")


@claim(
    "netpgd.theorem1.distance.repaired",
    title="Distances change by at most √(νβ/γ)",
    source="proof of Theorem 1",
    role="repair",
    forall=_instances(0.2, 0.27, 0.33),
    aimed=_tightest,
    draws=30,
    exhibit=_distances_on_two_lines,
)
def distance_repaired(
    seed: int, width: int, spread: float, place: float, lines: bool
) -> Comparison:
    r"""For $1/(2\gamma) < \eta \leq 1/\beta$ and $\nu = 1/(\eta\gamma) - 1$, every step has
    $\|x^{t+1} - x^*\| \leq \sqrt{\nu\beta/\gamma}\,\|x^t - x^*\|$.

    The factor can exceed 1. Convergence does not rest on it, since over $T$ steps $\beta/\gamma$ is
    paid only once.
    """
    steps = _steps(*_problem(seed, width, spread, place, lines, printed=False), printed=False)
    return at_most(steps.distances, math.sqrt(steps.nu * steps.condition), "‖h⁺‖/‖h‖")


def _left_after(D: Decoder, truth: Array, start: list[Array], eta: float) -> float:
    """‖h‖/‖h⁰‖ after 10/η steps, by when a convex problem's has fallen below e⁻¹⁰."""
    project = projector(D, np.zeros(0), "exact")
    run = traces.trace(np.eye(2), D, truth, start, "linear", eta, math.ceil(10 / eta), project)
    assume(traces.projected_well(run, truth))
    errors = traces.errors(run, truth)
    return float(errors[-1] / errors[0])


def _stalls_for_every_small_step() -> list[Step]:
    from sympy import Matrix, Rational, eye, symbols

    eta = symbols("eta", real=True)
    truth, other = Matrix([1, 0]), Matrix([Rational(3, 5), Rational(4, 5)])
    x = other.dot(truth) * other
    v = x - eta * (x - truth)
    near, far = (((eye(2) - line * line.T) * v) for line in (other, truth))
    return [
        identity("with c = 3/5, the point of x's own line nearest to v is x", v - near, x),
        nonnegative(
            "for every η ≤ 1/3, the line of x* is farther from v by a margin, so x⁺ = x",
            [(far.dot(far) - near.dot(near)).expand() - Rational(1, 100)],
            eta,
            0,
            Rational(1, 3),
        ),
    ]


def _over_cosines(rng: np.random.Generator) -> Exhibit:
    grid = np.array(
        [(c, eta) for c in np.linspace(0.08, 0.96, 9) for eta in np.arange(0.045, 1, 0.07)]
    )
    stalled = np.array([_left_after(*traces.two_lines(c, c), eta) > 0.5 for c, eta in grid])
    (cs, etas), cosines = grid.T, np.linspace(0, 1, 50)
    series = [
        Series("converges", cs[~stalled], etas[~stalled], "points"),
        Series("stalls for ever", cs[stalled], etas[stalled], "points"),
        Series("$c/(1 + c)$", cosines, [stall_step(c) for c in cosines], "limit"),
    ]
    row = Row(
        "steps that stall at c = 0.6", "none that is small", f"η < {stall_step(0.6):.3f}", "exact"
    )
    return Exhibit([row], [Chart("cosine $c$ between the lines", r"step $\eta$", series)])


def _small_steps(rng: np.random.Generator) -> Iterator[Instance]:
    return ({"cosine": 0.6, "eta": eta} for eta in (0.3, 0.1, 0.01, 0.001))


@claim(
    "netpgd.theorem1.small-step",
    title="Any small enough step will do",
    source="Theorem 1",
    aimed=_small_steps,
    every_constant=_stalls_for_every_small_step,
    exhibit=_over_cosines,
)
def small_step(cosine: float, eta: float) -> Comparison:
    r"""If $A$ satisfies set-REC, then Algorithm 1 "with $\eta$ small enough" converges to $x^*$.

    $Z = (1, -1)^\top$ makes $S$ two lines, and $A = I$ has $\alpha = 0$. Algorithm 1 names no $x^0$,
    and from the wrong line a short step is projected straight back. The proof needs $\eta$ large
    enough too, as its own $\nu < 1$ shows. Theorem 2 uses the same words.
    """
    assume(0 <= cosine < 1 and 0 < eta <= 0.5)  # a longer step is not "small"
    D, truth, start = traces.two_lines(cosine, cosine)
    return at_most(_left_after(D, truth, start, eta), 0.5, "‖h‖/‖h⁰‖ after 10/η steps")


def _over_steps_and_rates(rng: np.random.Generator) -> Exhibit:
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
                traces.trace(A, D, truth, start, "linear", eta, 100, project)[-1] for eta in etas
            ]
            shares[:, column] += [traces.recovered(end, truth, "linear", 1e-4) / 6 for end in ends]
        bracket = rec(A, D, "differences")
        gamma, beta = bracket.gamma.lower, bracket.beta.upper
        if gamma > 0 and (window := theory.step_window(gamma, beta)):
            windows.append((n, *window))
    counts, lows, highs = np.reshape(windows, (-1, 3)).T
    proved = Series(
        "proved for one $A$ of the six",
        np.r_[counts[::-1], counts],
        np.r_[lows[::-1], highs],
        "limit",
    )
    shading = Shading("share of 6 done in 100 steps", rows, etas, shares)
    works = shading.x[shares.max(axis=0) > 0.99]
    sure, seen = (f"{min(points, default=math.inf):g}" for points in (counts, works))
    row = Row(
        "least n, a power of 2, at which some η works, for d₁ = 9",
        f"{sure} (proved for one A)",
        f"{seen} (6 of 6 runs)",
        "estimate",
    )
    chart = Chart(
        f"$n$, with $d_1 = 9$ and $d = {PIXELS}$", r"step $\eta$", [proved], "x", shading=shading
    )
    return Exhibit([row], [chart])


@claim(
    "netpgd.theorem1.small-step.repaired",
    title="The step must lie between 1/(2γ) and 1/β",
    source="Theorem 1",
    role="repair",
    forall=_instances(0.2, 0.27, 0.33),
    aimed=_tightest,
    draws=60,
    exhibit=_over_steps_and_rates,
)
def small_step_repaired(
    seed: int, width: int, spread: float, place: float, lines: bool
) -> Comparison:
    r"""For $1/(2\gamma) < \eta \leq 1/\beta$, every step has $L(x^{t+1}) \leq \nu L(x^t)$ with
    $\nu = 1/(\eta\gamma) - 1 < 1$.

    This is what the paper's proof gives, and it allows any $\alpha < 1/3$. The map shows where
    runs from random starts reach $10^{-4}$ within 100 steps, for $d_1 = 9$, $k_1 = 2$, $k_2 = 1$.
    Its lowest row also loses runs that are merely slow. Its axis is $n$, not $n/d$: the iterates
    depend on $A$ only on the range of $U$, so a larger $d$ would give any ratio.

    About half the instances are two lines on which the rate is nearly attained, some of them
    repeated; the rest are random decoders.
    """
    steps = _steps(*_problem(seed, width, spread, place, lines, printed=False), printed=False)
    return at_most(steps.losses, steps.nu, "L(x⁺)/L(x)")
