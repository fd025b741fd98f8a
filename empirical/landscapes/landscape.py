"""The landscape of L(x) = ‖G(x)‖² − 2⟨b, G(x)⟩ for any generator, as exactly as it allows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.constants.bracket import Bracket, rounding_unit
from priorcheck.empirical.constants.least_loss import global_minimum, is_certified, layer_norms
from priorcheck.empirical.landscapes.sectors import Sectors
from priorcheck.empirical.landscapes.stationary import Stationary, planar_points
from priorcheck.empirical.landscapes.steepest import (
    ON_KINK,
    Steepest,
    steepest_descent,
)
from priorcheck.empirical.measurements.onebit import OneBit
from priorcheck.empirical.measurements.risk import risk
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import tape
from priorcheck.empirical.runtime.effort import Effort, by_effort, one_thread, stream
from priorcheck.empirical.solvers.bfgs import descend, heads_for_origin, rescaled
from priorcheck.empirical.solvers.onebit import default_steps, one_target, why_uncertified
from priorcheck.kernels.reference.kinks import find_kinks
from priorcheck.theory.domains import Array, real_array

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
    kinked = find_kinks(*generator.layers, x, ON_KINK)[2]
    return Stationary(x, "minimum", float(risk(generator, b, x)), any(map(np.any, kinked)))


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


def _search(
    generator: Generator, b: Array, effort: Effort, seed: int
) -> tuple[list[Stationary], Array]:
    """The distinct ends of descents from random latents and their negatives, and the lowest end."""
    if stored := tape.recall_result("landscape"):
        return [_minimum_at(generator, b, x) for x in stored["minima"]], stored["lowest"]
    rng, runs = stream(seed, "landscape"), []
    for number in range(by_effort(effort, 4, 16, 100)):
        start = generator.start(rng) * (1, 2, 0.5, 3)[number % 4]
        for x in (start, -start):
            steps = default_steps(generator, effort)
            runs.append(descend(generator, b, rescaled(generator, b, x), steps))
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
    boxes = {"relu": (0, None), "sigmoid": (0, 1), "tanh": (-1, 1), "linear": (-np.inf, None)}
    nearest, value = b.clip(*boxes[generator.output]), float(risk(generator, b, x))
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
    """The stationary points and the global minimum of the one-bit risk.

    Without biases, and with a ReLU or linear output, k ≤ 2 gives every stationary point and k ≤ 3
    the certified minimum. Any other generator is searched. `x0` is only kept, for the pictures.
    """
    if not isinstance(generator, Generator):
        raise ValueError(f"a landscape takes a Generator, got {generator!r:.60}")
    b = generator.signal("b", one_target(b)).copy()
    x0 = None if x0 is None else generator.latents(real_array("x0", x0, 1), "x0").copy()
    by_effort(effort, None, None, None)
    obstacle, plane, settled = why_uncertified(generator), None, ""
    with one_thread():
        norms = None if obstacle else layer_norms(generator, b)
        if obstacle or generator.latent_dim == 3:
            points, lowest = _search(generator, b, effort, seed)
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
    complete = settled in ("clear", "exact")
    return Landscape(
        generator,
        b,
        x0,
        x,
        found.upper,
        found.lower,
        certified,
        complete,
        tuple(points),
        note,
        plane,
    )
