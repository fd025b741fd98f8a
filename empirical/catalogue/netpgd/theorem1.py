"""Theorem 1 of the Net-PGD paper: linear convergence from linear measurements."""

import math

import numpy as np

import priorcheck as pc

from ..shared.internals import Array
from . import steps, traces
from . import theorem1_exhibits as exhibits


@pc.claim(
    "netpgd.theorem1",
    title="Net-PGD converges linearly",
    source="Theorem 1",
    forall=steps.domain(0.05, 0.15, 0.21),
    aimed=lambda rng: steps.on_two_lines(0.01),
    draws=60,
    tightened={"share": 0.95},
    exhibit=exhibits.against_prediction,
    sharp=exhibits.windows,
)
def theorem1(
    seed: int, width: int, spread: float, place: float, lines: bool, *, share: float = 1
) -> pc.Comparison:
    r"""If $A$ satisfies set-REC with $\gamma, \beta = 1 \mp \alpha$, $\eta < 1/\beta$ and
    $\nu = 1/(\eta\gamma^2) - 1 < 1$, then every step of Algorithm 1 has
    $L(x^{t+1}) \leq \nu L(x^t)$, where $L(x) = \|y - Ax\|^2$.

    Read with set-REC on $S - S$ and an exact projection, which is checked at every step. Such an
    $\eta$ exists only for $\alpha < (5 - \sqrt{17})/4$. About half the instances are two lines on
    which the rate is nearly attained, some of them repeated; the rest are random decoders.
    """
    A, D = steps.problem(seed, width, spread, lines)
    gamma, beta = steps.gains(A, D)
    eta = steps.between(1 / (2 * gamma**2), 1 / beta, place)
    nu = 1 / (eta * gamma**2) - 1
    return pc.at_most(steps.ratios(A, D, eta, seed).losses, share * nu, "L(x⁺)/L(x)")


@pc.claim(
    "netpgd.theorem1.iterations",
    title="It takes T ∝ log(1/ε) iterations",
    source="Theorem 1",
    sizes={"accuracy": [1e-9, 1e-3]},
    draw=steps.gaussian_problem,
    draws=60,
    tightened={"power": 0.5},
)
def iterations(
    A: Array, D: pc.Decoder, truth: Array, start: list[Array], accuracy: float, *, power: float = 1
) -> pc.Comparison:
    r"""Under the premises of Theorem 1, Algorithm 1 has $\|x^T - x^*\| \leq \varepsilon$ after
    $T \leq C\log(1/\varepsilon)$ iterations.

    Here $A$ is Gaussian with $n = 1000$ and $d = 1024$, $d_1 = 6$, $\|x^*\| = 1$, the start is
    random, and $\eta = 1/\beta$.
    """
    gamma, beta = steps.gains(A, D)
    pc.assume(beta < 2 * gamma**2)
    errors = traces.errors(traces.exact_run(A, D, truth, start, 1 / beta, 500), truth)
    taken = min(np.flatnonzero(errors <= accuracy), default=math.inf)
    return pc.at_most(taken, math.log(1 / accuracy) ** power, "iterations")


@pc.claim(
    "netpgd.theorem1.distance",
    title="Distances contract by ν·√(β/γ)",
    source="proof of Theorem 1",
    role="detail",
    forall=steps.domain(0.05, 0.15, 0.21),
    aimed=lambda rng: steps.on_two_lines(0.75),
    draws=30,
    exhibit=exhibits.distances_on_two_lines,
)
def distance(seed: int, width: int, spread: float, place: float, lines: bool) -> pc.Comparison:
    r"""Under the premises of Theorem 1, every step has
    $\|x^{t+1} - x^*\| \leq \nu\sqrt{\beta/\gamma}\,\|x^t - x^*\|$.

    $L$ is a squared norm, so $\nu$ belongs under the root. Convergence is not affected. The witness
    is written in an orthonormal basis of the span of $S$, so its $A$ is square. The iterates depend
    only on $A^\top A$ there, and a Gaussian $A$ with $n < d$ can come as near to it as one likes.
    """
    A, D = steps.problem(seed, width, spread, lines)
    gamma, beta = steps.gains(A, D)
    eta = steps.between(1 / (2 * gamma**2), 1 / beta, place)
    rate = (1 / (eta * gamma**2) - 1) * math.sqrt(beta / gamma)
    return pc.at_most(steps.ratios(A, D, eta, seed).distances, rate, "‖h⁺‖/‖h‖")


@pc.claim(
    "netpgd.theorem1.distance.repaired",
    title="Distances contract by √ν",
    source="proof of Theorem 1",
    role="repair",
    forall=steps.domain(0.2, 0.27, 0.33),
    aimed=lambda rng: steps.on_two_lines(0.01),
    draws=30,
    tightened={"share": 0.99},
    exhibit=exhibits.distances_on_two_lines,
)
def distance_repaired(
    seed: int, width: int, spread: float, place: float, lines: bool, *, share: float = 1
) -> pc.Comparison:
    r"""For $1/(2\gamma) < \eta \leq 1/\beta$ and $\nu = 1/(\eta\gamma) - 1$, every step has
    $\|x^{t+1} - x^*\| \leq \sqrt{\nu}\,\|x^t - x^*\|$.

    The printed $\beta/\gamma$ is not needed. With $q(h) = \|h\|^2 - \eta\|Ah\|^2$, which lies
    between 0 and $(1 - \eta\gamma)\|h\|^2$ on $S - S$, the projection gives
    $\|h^+\|^2 \leq q(h) + q(h^+) - q(h^+ - h)$.
    """
    A, D = steps.problem(seed, width, spread, lines)
    gamma, beta = steps.gains(A, D)
    eta = steps.between(1 / (2 * gamma), 1 / beta, place)
    rate = math.sqrt(1 / (eta * gamma) - 1)
    return pc.at_most(steps.ratios(A, D, eta, seed).distances, share * rate, "‖h⁺‖/‖h‖")


@pc.claim(
    "netpgd.theorem1.small-step",
    title="Any small enough step will do",
    source="Theorem 1",
    role="hypothesis",
    aimed=lambda rng: [{"cosine": 0.2, "eta": 0.1, "seed": seed} for seed in range(60)],
    every_constant=steps.stalls_for_every_small_step,
    exhibit=exhibits.over_cosines,
)
def small_step(cosine: float, eta: float, seed: int = 41731) -> pc.Comparison:
    r"""If $A$ satisfies set-REC, then Algorithm 1 "with $\eta$ small enough" converges to $x^*$.

    $A$ is Gaussian with $n = 48 < d = 64$ and $\alpha \leq 0.2$, $U$ is bilinear, and $Z$ is
    Gaussian, as Appendix C allows. With $k_1 = k_2 = 1$, $S$ is two lines, at least as close as the
    cosine says. Algorithm 1 names no $x^0$, and from the wrong line a short step is projected
    straight back. The proof assumes $\nu < 1$, which bounds $\eta$ from below. The statement leaves
    that out, and with it the theorem stands: netpgd.theorem1. The chart has $A = I$.
    """
    pc.assume(0 < eta <= 0.5)  # a longer step is not "small"
    A, D, truth, start = steps.one_neuron(seed)  # the default seed has lines at a cosine of 0.6
    pc.assume(pc.at_most(pc.theory.angle_between(truth, D(start)), math.acos(cosine)))
    pc.assume(pc.at_most(steps.distortion_on_span(A, truth, D(start)), 0.2))
    return pc.at_most(steps.left_after(A, D, truth, start, eta), 0.5, "‖h‖/‖h⁰‖ after 10/η steps")


@pc.claim(
    "netpgd.theorem1.small-step.repaired",
    title="The step must lie between 1/(2γ) and 1/β",
    source="Theorem 1",
    role="repair",
    forall=steps.domain(0.2, 0.27, 0.33),
    aimed=lambda rng: steps.on_two_lines(0.01),
    draws=60,
    tightened={"share": 0.98},
    exhibit=exhibits.over_steps_and_rates,
)
def small_step_repaired(
    seed: int, width: int, spread: float, place: float, lines: bool, *, share: float = 1
) -> pc.Comparison:
    r"""For $1/(2\gamma) < \eta \leq 1/\beta$, every step has $L(x^{t+1}) \leq \nu L(x^t)$ with
    $\nu = 1/(\eta\gamma) - 1 < 1$.

    This is what the paper's proof gives, and it allows any $\alpha < 1/3$. The map shows where
    runs from random starts reach $10^{-4}$ within 100 steps, for $d_1 = 9$, $k_1 = 2$, $k_2 = 1$.
    Its lowest row also loses runs that are merely slow. Its axis is $n$, not $n/d$: the iterates
    depend on $A$ only on the range of $U$, so a larger $d$ would give any ratio.
    """
    A, D = steps.problem(seed, width, spread, lines)
    gamma, beta = steps.gains(A, D)
    eta = steps.between(1 / (2 * gamma), 1 / beta, place)
    nu = 1 / (eta * gamma) - 1
    return pc.at_most(steps.ratios(A, D, eta, seed).losses, share * nu, "L(x⁺)/L(x)")
