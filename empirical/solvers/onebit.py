"""Recovery from dithered one-bit measurements: Equation 3 of Qiu, Wei and Yang."""

import inspect
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.constants.least_loss import MAX_LATENT_DIM, global_minimum, is_certified
from priorcheck.empirical.measurements.onebit import OneBit, back_project
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime.effort import Effort, by_effort, one_thread, stream
from priorcheck.empirical.solvers.bfgs import (
    Descent,
    descend,
    descend_and_negate,
    heads_for_origin,
    rescaled,
)
from priorcheck.empirical.solvers.solution import Solution
from priorcheck.theory.domains import Array, real_array, whole

_MESSAGES = {
    "converged": "reached a stationary point, which is not certified to be the global minimum",
    "budget": "ran out of steps while still descending; raise effort or steps",
    "stalled": "stopped at a point that it cannot show to be a minimum; try more restarts",
}


def one_target(data: OneBit | ArrayLike) -> Array:
    """b, from the result of `onebit` or as it is."""
    b = real_array("b", data.b if isinstance(data, OneBit) else data)
    if b.ndim != 1:
        raise ValueError(f"b must be one target's vector, got shape {b.shape}; take one row of it")
    return b


def why_uncertified(generator: Generator) -> str:
    """Why no certificate covers this generator; empty if one does."""
    reasons = {
        "it has biases": any(bias.any() for bias in generator.biases),
        f"it ends in a {generator.output}": generator.output not in ("relu", "linear"),
        f"it has more than {MAX_LATENT_DIM} inputs": generator.latent_dim > MAX_LATENT_DIM,
    }
    return " and ".join(reason for reason, applies in reasons.items() if applies)


def random_start(generator: Generator, b: Array, seed: int, number: int) -> Array:
    """The best of a few standard normal latents, which steers clear of dead regions."""
    rng = stream(seed, "one-bit start", number)
    starts = np.array([rescaled(generator, b, generator.start(rng)) for _ in range(8)])
    return starts[np.linalg.norm(generator(starts) - b, axis=1).argmin()]


def default_steps(generator: Generator, effort: Effort) -> int:
    return by_effort(effort, 1, 3, 10) * (100 + 20 * generator.latent_dim)


def solve_streamed(
    data: OneBit | ArrayLike,
    generator: Generator,
    *,
    method: str | None = None,
    init: ArrayLike | None = None,
    restarts: int | None = None,
    negate: bool = True,
    steps: int | None = None,
    effort: Effort = "normal",
    seed: int = 0,
) -> Solution:
    """Minimise L(x) = ‖G(x)‖² − 2⟨b, G(x)⟩, given the result of `onebit` or b itself.

    Descends from `init` or a random latent, and from `restarts` more. `method` "exact" then finds
    and certifies the global minimum, which takes a bias-free generator with k ≤ 3 and is the
    default for one; "descent" stops there. `history` holds L.
    """
    if not isinstance(generator, Generator):
        raise ValueError(f"one-bit recovery takes a Generator as its prior, got {generator!r:.60}")
    b, obstacle = generator.signal("b", one_target(data)), why_uncertified(generator)
    method = method or ("descent" if obstacle else "exact")
    if method not in ("exact", "descent"):
        raise ValueError(f"method must be 'exact' or 'descent' for one-bit data, got {method!r}")
    if method == "exact" and obstacle:
        raise ValueError(f"method 'exact' does not cover {generator}: {obstacle}")
    if restarts is None:
        restarts = 0 if method == "exact" else by_effort(effort, 1, 5, 30)
    steps = default_steps(generator, effort) if steps is None else whole("steps", steps)

    with one_thread():
        starts = [
            random_start(generator, b, seed, i) for i in range(whole("restarts", restarts, 0) + 1)
        ]
        if init is not None:
            starts[0] = generator.latents(real_array("init", init, 1), "init").copy()
        local = descend_and_negate if negate else descend
        runs = [local(generator, b, start, steps) for start in starts]
        # Runs that end at one minimum differ by rounding, so prefer one that knows it has arrived.
        run = min(runs, key=lambda run: run.value - 1e-12 * (b @ b) * (run.status == "converged"))
        statistics: dict[str, Any] = {"starts": len(runs), "negations": run.flips}
        message = _MESSAGES[run.status] + f" (no certificate, as {obstacle})" * bool(obstacle)
        if heads_for_origin(generator, b, run):
            run = Descent(0 * run.x, [*run.history, 0.0], "stalled")
            message = "found no signal of the generator that correlates with b, so returns 0"
            if not b.any():
                run, message = replace(run, status="certified"), "b is 0, and so is the minimiser"
        if method == "exact":
            found = global_minimum(generator, b, effort, run.x)
            if (found.witness["x"] != run.x).any():
                run = replace(run, x=found.witness["x"], history=[*run.history, found.upper])
            statistics["bound"] = found.lower
            gap = found.upper - found.lower
            if is_certified(found, b):
                run = replace(run, status="certified")
                message = f"the global minimum, to within {gap:.1g} in L"
            else:
                run = replace(run, status="budget")
                message = f"the global minimum may be up to {gap:.2g} lower; raise effort, or look for rows that are parallel but for rounding"
    statistics["risk"] = run.value
    history = np.array(run.history)
    return Solution(generator(run.x), run.x, history, run.status, message, method, statistics)


def solve_onebit(
    matrix: ArrayLike | None, bits: Any, generator: Any, *, dither: Any = None, **options: Any
) -> Solution:
    """Recover G(x0) from y = sign(A·G(x0) + ξ + τ), with τ uniform on [−dither, dither].

    The bits are ±1, 0 and 1, or booleans. With no matrix they are the data of `solve_streamed`,
    whose options these are.
    """
    if unknown := options.keys() - inspect.signature(solve_streamed).parameters.keys():
        raise ValueError(f"one-bit recovery has no option {min(unknown)!r}")
    if matrix is None:
        return solve_streamed(bits, generator, **options)
    b, gain = back_project(matrix, bits, dither)
    solution = solve_streamed(b, generator, **options)
    note = f"; A's entries have mean square {gain:.3g}, which b was divided by" * (gain != 1)
    statistics = {**solution.statistics, "gain": gain}
    return replace(solution, message=solution.message + note, statistics=statistics)


def threshold(data: OneBit | ArrayLike, sparsity: int) -> Solution:
    """The sparse baseline: keep b's `sparsity` largest entries, which minimises the same risk."""
    b = one_target(data)
    support = np.sort(np.argsort(-np.abs(b))[: whole("sparsity", sparsity, 1, len(b))])
    signal = np.zeros(len(b))
    signal[support] = b[support]
    value, message = -float(signal @ signal), f"the global minimum over {sparsity}-sparse signals"
    return Solution(
        signal, support, np.array([value]), "certified", message, "threshold", {"risk": value}
    )
