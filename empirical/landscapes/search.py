"""Local minima of any generator's loss, by descents from x0 and from random latents."""

import numpy as np
from scipy.ndimage import minimum_filter

from priorcheck.empirical.geometry.balls import confine
from priorcheck.empirical.geometry.kinks import find_kinks
from priorcheck.empirical.landscapes.stationary import Stationary
from priorcheck.empirical.landscapes.steepest import ON_KINK
from priorcheck.empirical.measurements.objectives import Objective
from priorcheck.empirical.optimisers.bfgs import (
    WIDE,
    Descent,
    default_steps,
    heads_for_origin,
    minimise,
    rescaled,
)
from priorcheck.empirical.optimisers.crowd import climb, step_cost
from priorcheck.empirical.runtime import Array, Job, tape
from priorcheck.empirical.runtime.progress import report
from priorcheck.empirical.runtime.threads import spread

WORK = 2e9, 1e10, 1e11  # products in all descents
FEWEST = 4  # descents


def plausible_radius(L: Objective, x0: Array | None) -> float | None:
    """A bounded output saturates, and its loss can fall for ever. A standard normal stays in here."""
    if not np.isfinite(L.generator.limits).all():
        return None
    return max(
        L.generator.latent_dim**0.5 + 3, 0 if x0 is None else 1.25 * float(np.linalg.norm(x0))
    )


def is_on_rim(x: Array, radius: float | None) -> bool:
    return radius is not None and bool(np.linalg.norm(x) >= radius * (1 - 1e-6))


def minimum_at(L: Objective, x: Array, radius: float | None = None) -> Stationary:
    on_kink = any(units.kinked.any() for units in find_kinks(L.network, x, ON_KINK)[1])
    value = float(L.risk(L.network.signal(x)))
    return Stationary(x, "minimum", value, on_kink, on_rim=is_on_rim(x, radius))


def _promising(L: Objective, starts: Array, keep: int, radius: float | None, job: Job) -> Array:
    """The best few after Adam on all of them at once, where BFGS on each would take too long."""
    single = L.converted(lambda array: array.astype("f") if array.dtype == float else array)

    def scores(points: Array, _: float) -> tuple[Array, Array]:
        report("Searching the landscape")
        inside, unconfine = confine(points, radius)
        signals, pull_back = single.network.linearise(inside.astype("f"))
        return -single.distance(signals), -unconfine(pull_back(single.slope(signals)))

    rates = np.geomspace(0.3, 0.01, job.by_effort(60, 150, 400))
    units = np.array([L.network.units(x) for x in starts])
    return climb(scores, starts, units, rates, keep)


def _dips(L: Objective, radius: float, job: Job) -> Array:
    """Of a coarse grid on the disc, lowest first, so that no basin of a picture goes unmarked."""
    side = 2 * int(np.clip((job.by_effort(*WORK) / step_cost(L.network)) ** 0.5, 16, 48) / 2)
    ticks = np.linspace(-radius, radius, side)
    grid = confine(np.stack(np.meshgrid(ticks, ticks), axis=-1), radius)[0]
    values = np.array([L.distance(L.network.signal(row)) for row in grid])
    dips = (values == minimum_filter(values, 3)) & (values < np.inf)
    return grid[dips][np.argsort(values[dips])[: job.by_effort(6, 16, 100)]]


def _falls(L: Objective, x: Array, radius: float | None, rng: np.random.Generator) -> bool:
    """A descent also ends on the edge of a plateau, where only one side is level."""
    moves = np.vstack([0 * x, x, np.linalg.norm(x) * rng.normal(size=(4, len(x))) / len(x) ** 0.5])
    values = L.distance(L.network.signal(confine(x + 1e-4 * np.r_[moves, -moves], radius)[0]))
    return bool(values.min() < values[0] - 1e-8 * (L.scale + abs(values[values < np.inf].max())))


def _level_with(L: Objective, x: Array, points: list[Stationary]) -> bool:
    """Whether one of them shares a plateau with x, as a quantiser's loss has for different signals."""
    shares = np.linspace(0, 1, 9)[:, None]
    lines = (L.distance(L.network.signal(x + shares * (point.x - x))) for point in points)
    return not L.closed and any(np.ptp(values) <= 1e-9 * L.scale for values in lines)


def search(
    L: Objective, x0: Array | None, radius: float | None, job: Job
) -> tuple[list[Stationary], Array]:
    """The distinct ends of the descents within the ball, with their risks, and the lowest end."""
    if stored := tape.recall_result("landscape"):
        return [minimum_at(L, x, radius) for x in stored["minima"]], stored["lowest"]
    G, rng = L.network, job.stream("landscape")
    draws = [G.start(rng) * (1, 2, 0.5, 3)[i % 4] for i in range(job.by_effort(4, 16, 100))]
    starts = np.array([rescaled(L, sign * x) for x in draws for sign in (1, -1)])
    starts, steps = confine(starts, radius and 0.9 * radius)[0], default_steps(G, job)
    affordable = job.by_effort(*WORK) / step_cost(G)  # steps
    count = max(round(affordable / steps), FEWEST)
    if radius and G.latent_dim == 2:
        starts = np.vstack([_dips(L, radius, job), starts[: count - FEWEST]])
    elif count < len(starts):
        starts = _promising(L, starts, count, radius, job)
        steps = int(np.clip(affordable / count, 30, steps))
    chosen = [*([] if x0 is None else [x0]), *starts]

    def descend(number: int) -> Descent:
        report("Searching the landscape", f"descent {number + 1} of {len(chosen)}")
        return minimise(L, chosen[number], steps, radius)

    runs = spread(descend, range(len(chosen)), G.width >= WIDE)
    runs.sort(key=lambda run: run.value)
    points, signals = list[Stationary](), list[Array]()
    for run in runs:
        if run.status != "converged" or heads_for_origin(L, run):
            continue
        signal = L.generator(run.x)  # compared in place of x, so that a flat piece counts once
        new = all(np.linalg.norm(signal - old) > 1e-4 * np.linalg.norm(old) for old in signals)
        if new and not _level_with(L, run.x, points) and not _falls(L, run.x, radius, rng):
            points.append(minimum_at(L, run.x, radius))
            signals.append(signal)
    lowest = runs[0].x
    if points and points[0].value <= runs[0].value + 1e-12 * L.scale:
        lowest = points[0].x
    if heads_for_origin(L, runs[0]):
        lowest = 0 * lowest
    tape.record("landscape", {"minima": [point.x for point in points], "lowest": lowest})
    return points, lowest
