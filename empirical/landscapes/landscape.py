"""The landscape of a loss for any generator, as exactly as that allows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.constants import least_loss
from priorcheck.empirical.landscapes.cells import Cells
from priorcheck.empirical.landscapes.routes import Found, explore
from priorcheck.empirical.landscapes.search import minimum_at
from priorcheck.empirical.landscapes.sectors import Sectors, sector_work
from priorcheck.empirical.landscapes.stationary import Stationary
from priorcheck.empirical.landscapes.steepest import Steepest, steepest
from priorcheck.empirical.measurements.model import Model
from priorcheck.empirical.measurements.models import objective
from priorcheck.empirical.measurements.objectives import Objective
from priorcheck.empirical.measurements.onebit import OneBit
from priorcheck.empirical.optimisers.bfgs import default_steps, minimise, minimise_and_negate
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.priors.prior import refuse_module
from priorcheck.empirical.runtime import Array, Effort, Job, one_thread, positive, tape

SLICE_WORK = 5e9  # for the sectors of a slice that nobody asked for

_LISTS = {
    "clear": "Every stationary point is listed.",
    "exact": "Every stationary point is listed; ties were settled in rational arithmetic.",
    "doubtful": "Rounding left ties among kinks or slopes; the list may be short or inexact.",
    "": "The minima listed are those that a search found; there may be more.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Landscape:
    """L(`minimiser`) = `minimum`, and no latent within `radius` has L under the proved `bound`.

    `certified` means that the two agree to `tolerance`·‖b‖², and `complete` that `stationary`,
    lowest first, misses nothing. `note` says the same in words. For k > 2, `slice` is the landscape
    on the plotted plane alone. Its coordinates are along the rows of `basis`, which span x0 and
    the minimiser.

    >>> pc.landscape(pc.Generator([[[1], [-1]]]), [1, 2]).minima
    [Stationary(minimum at [-2.], L = -4), Stationary(minimum at [1.], L = -1)]
    """

    objective: Objective
    x0: Array | None
    radius: float | None
    minimiser: Array
    minimum: float
    bound: float
    tolerance: float
    certified: bool
    complete: bool
    stationary: tuple[Stationary, ...]
    note: str
    basis: Array
    sectors: Sectors | None = None
    cells: Cells | None = None
    slice: "Landscape | None" = None

    @property
    def generator(self) -> Generator:
        return self.objective.generator

    @property
    def b(self) -> Array:
        return self.objective.b

    @property
    def model(self) -> str:
        """Its name."""
        return self.objective.name

    @property
    def minima(self) -> list[Stationary]:
        return [point for point in self.stationary if point.kind == "minimum"]

    def loss(self, x: ArrayLike) -> Array:
        """L, for one latent or for a batch along the leading axes."""
        return self.objective.loss(self.objective.network(x))

    def steepest(self, x: ArrayLike) -> Steepest:
        """The steepest one-sided descent direction at x that stays in the ball, and its slope."""
        return steepest(self.objective, self.generator.flatten(x), self.radius)

    def descend(self, x: ArrayLike) -> Array:
        """The latents that BFGS visits from x. For a cone it goes on from −x while that ends lower."""
        L, steps = self.objective, default_steps(self.generator, Job("normal", 0))
        local = minimise_and_negate if self.generator.is_cone else minimise
        return np.array(local(L, self.generator.flatten(x), steps, self.radius).path)

    def record(self) -> dict[str, Any]:
        names = "model x0 radius minimiser minimum bound tolerance certified complete note".split()
        found = {name: getattr(self, name) for name in names}
        found["stationary"] = [vars(point) for point in self.stationary]
        return found | (
            {"slice": self.slice.record() | {"basis": self.basis}} if self.slice else {}
        )

    def __repr__(self) -> str:
        return (
            f"Landscape(minimum {self.minimum:.6g}, {'not ' * (not self.certified)}certified; "
            f"{len(self.minima)} minima among {len(self.stationary)} stationary points"
            f"{' found' * (not self.complete)})"
        )


def _described(L: Objective, x0: Array | None, radius: float | None, found: Found) -> Landscape:
    points, least, advice, settled, tolerance = found[:5]
    x = least.witness["x"]
    certified = least_loss.is_certified(least, L, tolerance)
    if not (points and points[0].value <= least.upper + 1e-9 * L.scale):
        if least_loss.is_certified(least, L):  # within a wider tolerance, L may still fall from x
            points.insert(0, minimum_at(L, x, radius))
        settled = settled and "doubtful"
    minimum, bound = (float(L.shown(value)) for value in (least.upper, least.lower))
    gap, where = least.upper - least.lower, f" for ‖x‖ ≤ {radius:g}" if radius else ""
    if certified:
        note = f"The global minimum{where} is certified to within {gap:.1g}, by {least.method}."
    elif not L.closed:
        note = f"The minimum{where} is the lowest that a search found. {advice}"
    else:
        note = f"Not certified: by {least.method}, the minimum{where} may be up to {gap:.2g} lower."
        note += f" {advice}"
    listed = tuple(replace(point, value=float(L.shown(point.value))) for point in points)
    facts = minimum, bound, tolerance, certified, settled in ("clear", "exact")
    note += " " + _LISTS[settled]
    return Landscape(L, x0, radius, x, *facts, listed, note, np.eye(2, len(x)), *found[5:])


def _plane(x0: Array | None, x: Array) -> Array:
    spanning = list[Array]()
    for point in (*([] if x0 is None else [x0]), x, *np.eye(3, len(x))):
        rest = point - sum(axis * (axis @ point) for axis in spanning)
        if np.linalg.norm(rest) > 1e-6 * np.linalg.norm(point):
            rest = rest - sum(axis * (axis @ rest) for axis in spanning)  # twice is enough
            spanning.append(rest / np.linalg.norm(rest))
    return np.array(spanning[:2])


def _with_slice(
    L: Objective, x0: Array | None, radius: float | None, tolerance: float | None, job: Job
) -> Landscape:
    found, part = explore(L, x0, radius, tolerance, job), None
    basis = _plane(x0, found.least.witness["x"])
    planar, within = L.on_plane(basis), None if x0 is None else basis @ x0
    cone = L.closed and not least_loss.why_uncertified(planar)
    if radius or (cone and sector_work(planar.network) <= SLICE_WORK):
        with tape.paused():
            sliced = explore(planar, within, radius, tolerance, job)
        part = _described(planar, within, radius, sliced)
        part = replace(
            part, note=f"On the plotted plane alone: {part.note[0].lower()}{part.note[1:]}"
        )
        if found.least.lower <= sliced.least.upper < found.least.upper - 1e-12 * L.scale:
            lower = replace(
                found.least, upper=sliced.least.upper, witness={"x": part.minimiser @ basis}
            )
            found = found._replace(least=lower)
    return replace(_described(L, x0, radius, found), basis=basis, slice=part)


@tape.search
def landscape(
    generator: Generator,
    b: OneBit | ArrayLike,
    x0: ArrayLike | None = None,
    *,
    matrix: Any = None,
    model: str | Model | None = None,
    radius: float | None = None,
    tolerance: float | None = None,
    effort: Effort = "normal",
    seed: int = 0,
) -> Landscape:
    """The stationary points and the global minimum of a loss L, for data b and a `matrix` A.

    onebit: ‖G(x)‖² − 2⟨b, G(x)⟩, the default `model` without a matrix.
    linear: ‖A·G(x) − b‖², the default with one. Without, it is denoising.
    magnitude: ‖|A·G(x)| − b‖².
    spiked: ‖G(x)·G(x)ᵀ − b‖²/4, for a symmetric matrix b.
    A `Model` of your own: its loss at A·G(x), for y = b. It is searched, and never certified.

    Without biases, and with a ReLU or linear output, k ≤ 2 gives every stationary point and k ≤ 3
    the certified minimum. Any other generator needs a `radius` for that, and is otherwise searched,
    from `x0` too. `tolerance` is the gap, over ‖b‖², that counts as certified.

    >>> G = pc.Generator.gaussian([2, 20, 50])
    >>> land = pc.landscape(G, G([1, 0.5]))
    >>> land.minimiser.round(9), land.certified, land.complete
    (array([1. , 0.5]), True, True)
    """
    refuse_module(generator)
    if not isinstance(generator, Generator):
        raise ValueError(f"a landscape takes a Generator, got {generator!r:.60}")
    L, job = objective(generator, b, matrix, model), Job(effort, seed)
    x0 = None if x0 is None else generator.flatten(x0, "x0").copy()
    radius = None if radius is None else positive("radius", radius, 1e30)
    tolerance = None if tolerance is None else positive("tolerance", tolerance, 1)
    if (
        L.closed
        and L.b.any()
        and not least_loss.SCALES[0] <= (size := np.abs(L.b).max()) <= least_loss.SCALES[1]
    ):
        raise ValueError(f"b is of size {size:.1g}; rescale into 1e±30")
    with one_thread():
        if generator.latent_dim > 2:
            return _with_slice(L, x0, radius, tolerance, job)
        return _described(L, x0, radius, explore(L, x0, radius, tolerance, job))
