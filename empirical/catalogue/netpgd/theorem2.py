"""Theorem 2 of the Net-PGD paper: local linear convergence from magnitudes."""

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from ..shared.internals import SEEDS, Array
from . import theorem2_exhibits as exhibits
from . import traces
from .magnitudes import PRINTED, RADIUS, exact_run, planted_run, premises, random_or_lines, tightest


@pc.claim(
    "netpgd.theorem2",
    title="From magnitudes it converges linearly, if started nearby",
    source="Theorem 2",
    probability=0.9,
    draw=planted_run,
    draws=80,
    exhibit=exhibits.against_prediction,
    tightened={"rho": 0.27},
)
def theorem2(truth: Array, x: Array, v: Array, *, rho: float = PRINTED) -> pc.Comparison:
    r"""With $n = O(k_1 k_2 \log d)$ Gaussian magnitudes, $\eta = 1$ and
    $\|x^0 - x^*\| \leq 0.1\|x^*\|$, every step of Algorithm 2 has
    $\|x^{t+1} - x^*\| \leq 0.92\,\|x^t - x^*\|$, with high probability.

    The conclusion is observed, though its proof rests on Corollary 2 and Lemma 2. The draws have
    $n = 128$, $d = 256$ and $k_1 = k_2 = 2$, start at random on the edge of the ball, project
    exactly, run down to $10^{-6}$, and are tested against probability 0.9. With $d_1 = 9$
    every image lies in one subspace of dimension $n/14$, so this says nothing of $n < d_1$, nor of
    the worst start in the ball.
    """
    size, errors = np.linalg.norm(truth), np.linalg.norm(x - truth, axis=1)
    pc.assume(pc.at_most(errors[0], RADIUS * size))
    ours, theirs = np.linalg.norm(x - v, axis=1), np.linalg.norm(truth - v, axis=1)
    pc.assume(pc.at_most(ours, theirs + 1e-9 * size))  # all that the proof asks of the projection
    return pc.at_most(errors[1:] / errors[:-1], rho, "‖h⁺‖/‖h‖")


@pc.claim(
    "netpgd.theorem2.repaired",
    title="The step that its proof needs, without Corollary 2 or Lemma 2",
    source="Theorem 2",
    role="repair",
    forall={
        "seed": SEEDS,
        "rows": st.sampled_from([2, 8, 32, 128, 512]),
        "radius": st.sampled_from([0.01, 0.1, 0.5, 1.0]),
        "eta": st.sampled_from([0.3, 0.6, 0.8, 1.0, 1.2, 1.6]),
        "lines": traces.LINES,
    },
    aimed=tightest,
    draws=60,
    exhibit=exhibits.over_radii,
    tightened=[{"factor": 1.98}, {"power": 0}],
    sharp=exhibits.rate,
)
def theorem2_repaired(
    seed: int,
    rows: int,
    radius: float,
    eta: float,
    lines: bool,
    *,
    factor: float = 2,
    power: float = 0.5,
) -> list[pc.Comparison]:
    r"""Every step has $\|h^+\| \leq 2(|1 - \eta| + \eta\alpha)\|h\| + 2\eta\sqrt{1+\alpha}\,\|u\|$,
    where $\alpha$ is the constant of $A$ on the span of $h$ and $h^+$, and
    $u = Ax^* \circ (1 - \mathrm{sign}(Ax^*) \circ \mathrm{sign}(Ax))$.

    An exact projection gives $\|h^+\|^2 \leq 2\langle h^+, v - x^*\rangle$, so only the part of the
    gradient step along $h^+$ matters. The root comes from $|\langle h^+, A^\top u\rangle| \leq
    \sqrt{1+\alpha}\,\|u\|\|h^+\|$, which is checked by itself, since the sum would hide its loss.

    Both premises are measured at each step, so this explains a run and promises none in advance.
    About half the instances are two lines on which the rate is nearly attained. The chart has
    $d_1 = 9$, $k_1 = 2$, $k_2 = 1$ and $\eta = 1$.
    """
    instance = random_or_lines(seed, rows, radius, eta, lines)
    truth = instance["D"](instance["w_true"])
    run = exact_run(**instance, eta=eta, steps=1 if lines else 10)
    pc.assume(traces.projected_well(run, truth))
    errors, (alpha, flip, pull) = traces.errors(run, truth), premises(instance["A"], truth, run).T
    phase = (1 + alpha) ** power * flip
    return [
        pc.at_most(
            errors[1:] / errors[:-1],
            factor * (abs(1 - eta) + eta * alpha + eta * phase),
            "‖h⁺‖/‖h‖",
        ),
        pc.at_most(pull, phase, "the phase error along h⁺, over ‖h‖"),
    ]
