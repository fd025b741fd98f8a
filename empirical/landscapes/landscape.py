"""The landscape of L(x) = ‖G(x)‖² − 2⟨b, G(x)⟩ for any generator, as exactly as it allows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.constants.least_loss import (
    global_minimum,
    is_certified,
    layer_norms,
    why_uncertified,
)
from priorcheck.empirical.geometry.kinks import find_kinks
from priorcheck.empirical.landscapes.sectors import Sectors
from priorcheck.empirical.landscapes.stationary import Stationary, planar_points
from priorcheck.empirical.landscapes.steepest import ON_KINK, Steepest, steepest_descent
from priorcheck.empirical.measurements.onebit import OneBit, target
from priorcheck.empirical.measurements.risk import risk
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.priors.prior import refuse_module
from priorcheck.empirical.runtime import Array, Effort, Job, one_thread, tape
from priorcheck.empirical.solvers.bfgs import default_steps, heads_for_origin, minimise, rescaled
from priorcheck.kernels.exact import rounding_unit

_LISTS = {
    "clear": "Every stationary point is listed.",
    "exact": "Every stationary point is listed; ties were settled in rational arithmetic.",
    "doubtful": "Kinks or slopes that agree to rounding were taken as tied; the list may be short.",
}
_SEARCHED = "The minima listed are those that a search found; there may be more."


@dataclass(frozen=True, eq=False, repr=False)
class Landscape:
    """L(`minimiser`) = `minimum`, and no latent has L under `bound`, which is proved.

    `certified` means that the two agree to 1e-8·‖b‖², and `complete` that `stationary`, lowest
    first, misses nothing. `note` says the same in words. `sectors` is set for a planar cone.

    >>> pc.landscape(pc.Generator([[[1], [-1]]]), [1, 2]).minima
    [Stationary(minimum at [-2.], L = -4), Stationary(minimum at [1.], L = -1)]
    """

    generator: Generator
    b: Array
    x0: Array | None
    minimiser: Array
    minimum: float
    bound: float
    certified: bool
    complete: bool
    stationary: tuple[Stationary, ...]
    note: str
    sectors: Sectors | None = None

    @property
    def minima(self) -> list[Stationary]:
        return [point for point in self.stationary if point.kind == "minimum"]

    def steepest(self, x: ArrayLike) -> Steepest:
        """The steepest one-sided descent direction at x, and its slope."""
        return steepest_descent(self.generator, self.b, x)

    def record(self) -> dict[str, Any]:
        names = ("x0", "minimiser", "minimum", "bound", "certified", "complete", "note")
        points = [vars(point) for point in self.stationary]
        return {**{name: getattr(self, name) for name in names}, "stationary": points}

    def __repr__(self) -> str:
        return (
            f"Landscape(minimum {self.minimum:.6g}, {'not ' * (not self.certified)}certified; "
            f"{len(self.minima)} minima among {len(self.stationary)} stationary points"
            f"{' found' * (not self.complete)})"
        )


def _minimum_at(generator: Generator, b: Array, x: Array) -> Stationary:
    on_kink = any(units.kinked.any() for units in find_kinks(generator, x, ON_KINK)[1])
    return Stationary(x, "minimum", float(risk(generator, b, x)), on_kink)


def _linear_points(generator: Generator, b: Array) -> tuple[list[Stationary], str]:
    """The landscape on a line is that of the plane which ignores its second coordinate."""
    first, *rest = generator.weights
    padded = Generator([np.c_[first, 0 * first], *rest], output=generator.output)
    points, _, settled = planar_points(padded, b)
    kept = [point for point in points if point.x[0] or not point.x.any()]
    return [
        replace(
            point, x=point.x[:1], extent=np.sign([point.x[:1]]) if point.kind == "dead" else None
        )
        for point in kept
    ], settled


def _search(generator: Generator, b: Array, job: Job) -> tuple[list[Stationary], Array]:
    """The distinct ends of descents from random latents and their negatives, and the lowest end."""
    if stored := tape.recall_result("landscape"):
        return [_minimum_at(generator, b, x) for x in stored["minima"]], stored["lowest"]
    rng, runs, steps = job.stream("landscape"), [], default_steps(generator, job)
    for number in range(job.by_effort(4, 16, 100)):
        start = generator.start(rng) * (1, 2, 0.5, 3)[number % 4]
        runs += [minimise(generator, b, rescaled(generator, b, x), steps) for x in (start, -start)]
    runs.sort(key=lambda run: run.value)
    points, signals = list[Stationary](), list[Array]()
    for run in runs:
        if run.status != "converged" or heads_for_origin(generator, b, run):
            continue
        signal = generator(run.x)  # compared in place of x, so that a flat piece counts once
        if all(np.linalg.norm(signal - old) > 1e-4 * np.linalg.norm(old) for old in signals):
            points.append(_minimum_at(generator, b, run.x))
            signals.append(signal)
    lowest = runs[0].x
    if points and points[0].value <= runs[0].value + 1e-12 * (b @ b):
        lowest = points[0].x
    if heads_for_origin(generator, b, runs[0]):
        lowest = 0 * lowest
    tape.record("landscape", {"minima": [point.x for point in points], "lowest": lowest})
    return points, lowest


def _trivial_bracket(generator: Generator, b: Array, x: Array) -> Bracket:
    """L = ‖G − b‖² − ‖b‖², and the last activation confines G to a box."""
    nearest, value = b.clip(*generator.limits), float(risk(generator, b, x))
    bound = min(nearest @ (nearest - 2 * b), value) - rounding_unit(len(b)) * (b @ b)
    return Bracket(float(bound), value, {"x": x}, infimum=True)


@tape.search
def landscape(
    generator: Generator,
    b: OneBit | ArrayLike,
    x0: ArrayLike | None = None,
    *,
    effort: Effort = "normal",
    seed: int = 0,
) -> Landscape:
    """The stationary points and the global minimum of L(x) = ‖G(x)‖² − 2⟨b, G(x)⟩.

    Without biases, and with a ReLU or linear output, k ≤ 2 gives every stationary point and k ≤ 3
    the certified minimum. Any other generator is searched. `x0` is only kept, for the pictures.

    >>> G = pc.Generator.gaussian([2, 20, 50])
    >>> land = pc.landscape(G, G([1, 0.5]))
    >>> land.minimiser.round(9), land.certified, land.complete
    (array([1. , 0.5]), True, True)
    """
    refuse_module(generator)
    if not isinstance(generator, Generator):
        raise ValueError(f"a landscape takes a Generator, got {generator!r:.60}")
    b, job = target(b, generator).copy(), Job(effort, seed)
    x0 = None if x0 is None else generator.flatten(x0, "x0").copy()
    obstacle, plane, settled = why_uncertified(generator), None, ""
    with one_thread():
        norms = None if obstacle else layer_norms(generator, b)
        if obstacle or generator.latent_dim == 3:
            points, lowest = _search(generator, b, job)
        elif generator.latent_dim == 2:
            points, plane, settled = planar_points(generator, b)
            lowest = points[0].x
        else:
            points, settled = _linear_points(generator, b)
            lowest = points[0].x
        if obstacle:
            found = _trivial_bracket(generator, b, lowest)
        else:
            found = global_minimum(generator, b, effort, lowest, norms)

    x, certified = found.witness["x"], not obstacle and is_certified(found, b)
    if certified and not (points and points[0].value <= found.upper + 1e-9 * (b @ b)):
        points.insert(0, _minimum_at(generator, b, x))
        settled = settled and "doubtful"
    gap = found.upper - found.lower
    if obstacle:
        note = f"Nothing is certified for this generator, as {obstacle}."
    elif certified:
        note = f"The global minimum is certified to within {gap:.1g}, by {found.method}."
    else:
        note = f"Not certified: after {found.method}, the minimum may be up to {gap:.2g} lower."
        note += " Raise effort, or look for rows that are parallel but for rounding."
    note += " " + _LISTS.get(settled, _SEARCHED)
    facts = found.upper, found.lower, certified, settled in ("clear", "exact")
    return Landscape(generator, b, x0, x, *facts, tuple(points), note, plane)
