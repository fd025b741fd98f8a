"""Recovery from dithered one-bit measurements: Equation 3 of Qiu, Wei and Yang."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.constants.least_loss import global_minimum, is_certified, why_uncertified
from priorcheck.empirical.measurements.objectives import Objective
from priorcheck.empirical.measurements.onebit import OneBit, target
from priorcheck.empirical.optimisers import bfgs
from priorcheck.empirical.priors import Generator, Prior
from priorcheck.empirical.runtime import Array, Job, whole
from priorcheck.empirical.runtime.threads import spread
from priorcheck.empirical.solvers.scaled import Scaled
from priorcheck.empirical.solvers.solution import Solution

_MESSAGES = {
    "converged": "reached a stationary point, which is not certified to be the global minimum",
    "budget": "ran out of steps while still descending; raise effort or steps",
    "stalled": "stopped at a point that it cannot show to be a minimum; try more restarts",
}


def _start(L: Objective, rng: np.random.Generator) -> Array:
    """The best of a few standard normal latents, which steers clear of dead regions."""
    starts = np.array([bfgs.rescaled(L, L.generator.start(rng)) for _ in range(8)])
    return starts[L.distance(L.generator(starts)).argmin()]


def recover(
    method: str | None,
    problem: Scaled,
    generator: Prior,
    job: Job,
    *,
    init: ArrayLike | None = None,
    restarts: int | None = None,
    negate: bool = True,
    steps: int | None = None,
) -> Solution:
    """Minimise L(x) = ‖G(x)‖² − 2⟨b, G(x)⟩, for the b that is the problem's y.

    Descends from `init` or a random latent, and from `restarts` more. `method` "exact" then finds
    and certifies the global minimum, which takes a bias-free generator with k ≤ 3 and is the
    default for one; "descent" stops there. `history` holds L.
    """
    if not isinstance(generator, Generator):
        raise ValueError(f"one-bit recovery takes a Generator as its prior, got {generator!r:.60}")
    L = Objective(generator, b := problem.y)
    obstacle = why_uncertified(L)
    method = method or ("descent" if obstacle else "exact")
    if method == "exact" and obstacle:
        raise ValueError(f"method 'exact' does not cover {generator}: {obstacle}")
    if restarts is None:
        restarts = 0 if method == "exact" else job.by_effort(1, 5, 30)
    steps = bfgs.default_steps(generator, job) if steps is None else whole("steps", steps)

    numbers = range(whole("restarts", restarts, 0) + 1)
    starts = [_start(L, job.stream("one-bit start", i)) for i in numbers]
    if init is not None:
        starts[0] = generator.flatten(init, "init").copy()
    local = bfgs.minimise_and_negate if negate else bfgs.minimise
    runs = spread(lambda start: local(L, start, steps), starts, generator.width >= bfgs.WIDE)
    # Runs that end at one minimum differ by rounding, so prefer one that knows it has arrived.
    run = min(runs, key=lambda run: run.value - 1e-12 * (b @ b) * (run.status == "converged"))
    statistics: dict[str, Any] = {"starts": len(runs), "negations": run.flips}
    message = _MESSAGES[run.status] + f" (no certificate, as {obstacle})" * bool(obstacle)
    if bfgs.heads_for_origin(L, run):
        run = bfgs.Descent(
            [*run.path, 0 * run.x], [*run.history, 0.0], "stalled" if b.any() else "certified"
        )
        message = "found no signal of the generator that correlates with b, so returns 0"
        message = message if b.any() else "b is 0, and so is the minimiser"
    if method == "exact":
        found = global_minimum(L, job.effort, run.x)
        if (found.witness["x"] != run.x).any():
            run = replace(
                run, path=[*run.path, found.witness["x"]], history=[*run.history, found.upper]
            )
        statistics["bound"], gap = found.lower, found.upper - found.lower
        run = replace(run, status="certified" if is_certified(found, L) else "budget")
        message = f"the global minimum, to within {gap:.1g} in L"
        if run.status == "budget":
            message = f"the global minimum may be up to {gap:.2g} lower; raise effort, or look for rows that are parallel but for rounding"
    if gain := problem.gain:
        statistics["gain"] = gain
        message += f"; A's entries have mean square {gain:.3g}, which b was divided by" * (
            gain != 1
        )
    history, statistics["risk"] = np.array(run.history), run.value
    facts = history, run.status, message, method, statistics
    return Solution(generator(run.x), run.x, *facts, path=np.array(run.path))


def threshold(data: OneBit | ArrayLike, sparsity: int) -> Solution:
    """The sparse baseline: minimise ‖x‖² − 2⟨b, x⟩ over x with `sparsity` nonzero entries.

    >>> pc.threshold([0.1, -2, 0.3, 1], 2).signal
    array([ 0., -2.,  0.,  1.])
    """
    b = target(data)
    support = np.sort(np.argsort(-np.abs(b))[: whole("sparsity", sparsity, 1, len(b))])
    signal = np.zeros(len(b))
    signal[support] = b[support]
    value, message = -float(signal @ signal), f"the global minimum over {sparsity}-sparse signals"
    return Solution(
        signal, support, np.array([value]), "certified", message, "threshold", {"risk": value}
    )
