"""Theorem 2 of the Net-PGD paper: local linear convergence from magnitudes."""

import math
from itertools import pairwise

import numpy as np
from hypothesis import strategies as st
from scipy.linalg import orth

from priorcheck import theory
from priorcheck.empirical.catalogue.instances import decoder, weights
from priorcheck.empirical.catalogue.netpgd import traces as traces
from priorcheck.empirical.engine.claims import Instance, claim
from priorcheck.empirical.engine.comparisons import Comparison, assume, at_most
from priorcheck.empirical.engine.strategies.objects import SEEDS
from priorcheck.empirical.measurements.operators import gaussian_matrix
from priorcheck.empirical.priors import Decoder
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.exhibits import Chart, Exhibit, Row, Series
from priorcheck.empirical.solvers.printed import Iterate, projector

RADIUS, PRINTED = 0.1, 0.92
ROWS, PIXELS = 128, 256
SHORT = 0.502  # ηAᵀA on two lines, just past the 1/2 at which the rate is 1


def _planted(rng: np.random.Generator, rows: int = ROWS, radius: float = RADIUS) -> Instance:
    D = decoder(rng, 9, [2, 2], PIXELS)
    w_true = weights(rng, D)
    start = traces.nearby(rng, D, w_true, radius)
    return {"A": gaussian_matrix(rng, rows, PIXELS), "D": D, "w_true": w_true, "start": start}


def _run(
    A: Array, D: Decoder, w_true: list[Array], start: list[Array], eta: float = 1, steps: int = 60
) -> list[Iterate]:
    project = projector(D, np.zeros(0), "exact")
    return traces.trace(A, D, D(w_true), start, "magnitude", eta, steps, project)


def _premises(A: Array, truth: Array, run: list[Iterate]) -> Array:
    """For each step, α on the span of h and h⁺, and ‖u‖/‖h‖."""
    clean, found = A @ truth, []
    for now, after in pairwise(run):
        both = np.array([now.signal - truth, after.signal - truth])
        sizes = np.linalg.norm(both, axis=1)
        basis = orth(both[sizes > 0].T / sizes[sizes > 0], rcond=1e-6)  # on a line, not a plane
        alpha = np.abs(np.linalg.eigvalsh((A @ basis).T @ (A @ basis)) - 1).max()
        u = clean - np.abs(clean) * np.where(A @ now.signal < 0, -1, 1)
        found.append((alpha, np.linalg.norm(u) / sizes[0]))
    return np.array(found)


def _against_prediction(rng: np.random.Generator) -> Exhibit:
    instance = _planted(rng)
    truth, run = instance["D"](instance["w_true"]), _run(**instance)
    errors, premises = traces.errors(run, truth), _premises(instance["A"], truth, run)
    rates, steps = [theory.phase_rate(1, *pair) for pair in premises], np.arange(len(run))
    series = [
        Series("iterates", steps, errors, "points"),
        Series("from the measured premises", steps, errors[0] * np.cumprod([1, *rates])),
        Series(rf"printed, $\rho = {PRINTED}$", steps, errors[0] * PRINTED**steps, "limit"),
    ]
    alpha, flip = premises.max(axis=0)
    rows = [
        Row("largest α on the span of a step, in one run", "0.1", f"{alpha:.3f}", "witness"),
        Row("largest ‖u‖/‖h‖ there", "0.36", f"{flip:.3f}", "witness"),
        Row(
            f"‖h‖/‖x*‖ after {len(run) - 1} steps",
            f"≤ {series[2].y[-1]:.2g}",
            f"{errors[-1]:.1e}",
            "witness",
        ),
    ]
    return Exhibit(rows, [Chart("iteration $t$", r"$\|x^t - x^*\|\,/\,\|x^*\|$", series, "y")])


@claim(
    "netpgd.theorem2",
    title="From magnitudes it converges linearly, if started nearby",
    source="Theorem 2",
    probability=0.9,
    draw=_planted,
    draws=80,
    exhibit=_against_prediction,
)
def theorem2(A: Array, D: Decoder, w_true: list[Array], start: list[Array]) -> Comparison:
    r"""With $n = O(k_1 k_2 \log d)$ Gaussian magnitudes, $\eta = 1$ and
    $\|x^0 - x^*\| \leq 0.1\|x^*\|$, every step of Algorithm 2 has
    $\|x^{t+1} - x^*\| \leq 0.92\,\|x^t - x^*\|$, with high probability.

    The conclusion is observed, though its proof rests on Corollary 2 and Lemma 2. The draws have
    $n = 128$, $d = 256$ and $k_1 = k_2 = 2$, start at random on the edge of the ball, project
    exactly, run down to $10^{-10}$, and are tested against probability 0.9. With $d_1 = 9$
    every image lies in one subspace of dimension $n/14$, so this says nothing of $n < d_1$, nor of
    the worst start in the ball.
    """
    run = _run(A, D, w_true, start)
    errors = traces.errors(run, D(w_true))
    assume(at_most(errors[0], RADIUS))
    assume(traces.projected_well(run, D(w_true)))
    return at_most(errors[1:] / errors[:-1], PRINTED, "‖h⁺‖/‖h‖")


def _over_radii(rng: np.random.Generator) -> Exhibit:
    D = traces.reduced_decoder(rng, 9, 1, PIXELS)
    project, radii = projector(D, np.zeros(0), "exact"), [0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 1, 1.4]

    def converges(rows: int, radius: float) -> bool:
        A, w_true = gaussian_matrix(rng, rows, D.output_dim), weights(rng, D)
        start, truth = traces.nearby(rng, D, w_true, radius), D(w_true)
        end = traces.trace(A, D, truth, start, "magnitude", 1, 80, project)[-1]
        return traces.recovered(end, truth, "magnitude", 1e-6)

    shares = {
        n: [np.mean([converges(n, radius) for _ in range(30)]) for radius in radii]
        for n in (8, 16, 64)
    }
    series = [Series(f"$n = {n}$", radii, share) for n, share in shares.items()]
    series.append(Series(r"the proof's $\delta_i$", [RADIUS] * 2, [0, 1], "limit"))
    rho = theory.phase_rate(1, 0.1, 0.36)
    rows = [
        Row(
            "ρ at the paper's α = 0.1 and δ₀ = 0.36 (it prints 0.92)", "< 1", f"{rho:.3f}", "exact"
        ),
        Row(
            "runs that reach ±x* from δᵢ = 1, n = 64, d₁ = 9",
            "no promise",
            f"{shares[64][-2]:.0%}",
            "estimate",
        ),
    ]
    return Exhibit(
        rows,
        [Chart(r"start's distance $\delta_i$", r"share of 30 runs that reach $\pm x^*$", series)],
    )


def _tightest(rng: np.random.Generator) -> list[Instance]:
    return [{"seed": 0, "rows": 8, "radius": 0.1, "eta": 0.8, "lines": True}]


@claim(
    "netpgd.theorem2.repaired",
    title="The step that its proof needs, without Corollary 2 or Lemma 2",
    source="Theorem 2",
    role="repair",
    forall={
        "seed": SEEDS,
        "rows": st.sampled_from([8, 32, 128, 512]),
        "radius": st.sampled_from([0.01, 0.1, 0.5, 1.0]),
        "eta": st.sampled_from([0.3, 0.6, 0.8, 1.0, 1.2, 1.6]),
        "lines": traces.LINES,
    },
    aimed=_tightest,
    draws=60,
    exhibit=_over_radii,
)
def theorem2_repaired(seed: int, rows: int, radius: float, eta: float, lines: bool) -> Comparison:
    r"""Every step has $\|h^+\| \leq 2(|1 - \eta| + \eta\alpha)\|h\| + 2\eta\sqrt{1+\alpha}\,\|u\|$,
    where $\alpha$ is the constant of $A$ on the span of $h$ and $h^+$, and
    $u = Ax^* \circ (1 - \mathrm{sign}(Ax^*) \circ \mathrm{sign}(Ax))$.

    An exact projection gives $\|h^+\|^2 \leq 2\langle h^+, v - x^*\rangle$, so only the part of the
    gradient step along $h^+$ matters. Both premises are measured at each step, so this explains a
    run and promises none in advance. The chart has $d_1 = 9$, $k_1 = 2$, $k_2 = 1$ and $\eta = 1$.

    About half the instances are two lines on which the rate is nearly attained, some of them
    repeated; the rest are random decoders.
    """
    instance = _planted(np.random.default_rng(seed), rows, radius)
    if lines:
        D, _, start = traces.slowest_start(SHORT)
        A, w_true = math.sqrt(SHORT / eta) * np.eye(2), [np.ones((1, 1))] * 2
        instance = {"A": A, "D": D, "w_true": w_true, "start": start}
    truth = instance["D"](instance["w_true"])
    run = _run(**instance, eta=eta, steps=1 if lines else 10)
    assume(traces.projected_well(run, truth))
    errors = traces.errors(run, truth)
    rates = [theory.phase_rate(eta, *pair) for pair in _premises(instance["A"], truth, run)]
    return at_most(errors[1:] / errors[:-1], rates, "‖h⁺‖/‖h‖")
