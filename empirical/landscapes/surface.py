"""A landscape sampled on a grid, for pictures. Nothing here is exact, or decides anything."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.ndimage import map_coordinates

from priorcheck import theory
from priorcheck.empirical.geometry.balls import confine
from priorcheck.empirical.landscapes.landscape import Landscape
from priorcheck.empirical.measurements.objectives import Objective
from priorcheck.empirical.optimisers.crowd import step_cost
from priorcheck.empirical.runtime import Array, Device, positive
from priorcheck.empirical.runtime.devices import Backend, require_device, to_host
from priorcheck.empirical.runtime.progress import report

FLOW_STEPS = 400
BLOCK = 1 << 19  # entries of the widest layer at once, which stay in cache
DOUBLE_WORK, GRID_WORK = 1e5, 4e10  # products for one latent in float64, and for a whole grid
FARTHEST = 4  # times the usual window, to which it grows for a stationary point


@dataclass(frozen=True, eq=False)
class Surface:
    """The plane spanned by the rows of `basis`, with the same `ticks` along both.

    Every grid is indexed [row, column], as Matplotlib expects, and is computed when first read.
    """

    land: Landscape
    basis: Array
    ticks: Array
    backend: Backend  # for where the network itself must be evaluated
    paths: Sequence[Array] = ()  # of latents, to draw over it

    @property
    def planar(self) -> Landscape | None:
        """The landscape whose latents are this plane's coordinates, if there is one."""
        return self.land if self.land.generator.latent_dim <= 2 else self.land.slice

    @property
    def has_theory(self) -> bool:
        """Whether its form at infinite width is known."""
        return self.land.objective.closed and self.land.generator.is_relu_throughout

    @property
    def spacing(self) -> float:
        return float(self.ticks[1] - self.ticks[0])

    @cached_property
    def grid(self) -> Array:
        return np.stack(np.meshgrid(self.ticks, self.ticks), axis=-1)

    def risk(self, points: Array) -> Array:
        if self.land.sectors:
            return self.land.objective.shown(self.land.sectors.risk(points))
        return self._in_blocks(lambda L, rows: L.loss(L.network.signal(rows)), points)

    def _in_blocks(self, function: Callable[[Objective, Array], Array], points: Array) -> Array:
        network, backend = self.land.objective.network, self.backend
        size = int(np.clip(BLOCK // network.width, 4, 512)) * backend.crowding
        kind = float if step_cost(network) <= DOUBLE_WORK else np.float32

        def put(array: Array) -> Array:
            return backend.put(array.astype(kind) if array.dtype == float else array)

        L, rows, parts = (
            self.land.objective.converted(put),
            put(points.reshape(-1, points.shape[-1])),
            [],
        )
        for first in range(0, len(rows), size):
            report("Drawing the landscape", f"{first / len(rows):.0%} of a grid")
            parts.append(function(L, rows[first : first + size]).astype(float))
        return to_host(np.concatenate(parts)).reshape(*points.shape[:-1], *parts[0].shape[1:])

    @cached_property
    def values(self) -> Array:
        if self.planar and (plane := self.planar.sectors):
            return self.land.objective.shown(plane.risk(self.grid))
        values = self.risk(self.grid @ self.basis)
        if not (finite := np.isfinite(values)).any():
            raise ValueError("the loss is infinite all over the window; give another extent")
        return np.where(finite, values, np.nan)

    @cached_property
    def within(self) -> Any:
        """Which points of the grid lie in the landscape's ball, and in the loss's domain."""
        inside = np.linalg.norm(self.grid, axis=-1) <= (self.land.radius or np.inf)
        return inside & np.isfinite(self.values)

    @cached_property
    def gradients(self) -> Array:
        """In the whole latent space, not only within the plane."""
        land, points = self.land, self.grid @ self.basis
        if land.sectors:
            return land.sectors.gradient(points, land.sectors.locate(points))
        return self._in_blocks(Objective.gradient, points)

    @cached_property
    def stepped_slopes(self) -> Array:
        """The slope of L along −∇L over one grid spacing, which can cross kinks."""
        sizes = np.linalg.norm(self.gradients, axis=-1, keepdims=True)
        moved = self.grid @ self.basis - self.spacing * self.gradients / np.where(sizes, sizes, 1)
        return (self.risk(moved) - self.values) / self.spacing

    @cached_property
    def expected(self) -> Array:
        """L for infinitely wide Gaussian layers and noiseless data, scaled to agree at x0."""
        generator, x0 = self.land.generator, self.land.x0
        if x0 is None or not x0.any() or not self.has_theory:
            raise ValueError(
                "the expected landscape needs x0 ≠ 0, no biases, dense layers and ReLUs, and a built-in model"
            )
        places = (self.grid @ [1, 1j]) / (self.basis @ x0 @ [1, 1j])
        angles = np.linspace(0, np.pi, 721)
        L = self.land.objective
        cosines = [theory.correlation(generator.depth, angle, L.name) for angle in angles]
        gains, sizes = np.interp(np.abs(np.angle(places)), angles, cosines), np.abs(places)
        shape = sizes**L.power * (sizes**L.power - 2 * gains**L.power)
        shape += bool(L.shown(0.0))  # the distance, where users see that and not the risk
        return np.sum(L.network(x0) ** 2) ** L.power / L.power**2 * shape

    def _sample(self, field: Array, places: Array) -> Array:
        indices = (places[:, ::-1].T - self.ticks[0]) / self.spacing
        return map_coordinates(field, indices, order=1, mode="nearest")

    def flow(self, places: Array, paths: bool = True) -> Array:
        """Gradient flow within the plane from each place, in shrinking steps; or only its ends."""
        fields = np.moveaxis(self.gradients @ self.basis.T, -1, 0).copy()
        trail = [places]
        for step in self.ticks[-1] * np.geomspace(0.04, 0.002, FLOW_STEPS):
            slopes = np.transpose([self._sample(field, trail[-1]) for field in fields])
            sizes = np.hypot(*slopes.T)[:, None]
            moved = trail[-1] - step * slopes / np.where(sizes, sizes, 1)
            moved = confine(moved, self.land.radius)[0].clip(self.ticks[0], self.ticks[-1])
            trail[len(trail) * paths :] = [moved]
        return np.array(trail) if paths else trail[-1]

    @cached_property
    def basins(self) -> Array:
        """L where the flow ends, from every second point of the grid."""
        starts = self.grid[::2, ::2]
        ends = self.flow(starts.reshape(-1, 2), paths=False)
        return self._sample(self.values, ends).reshape(starts.shape[:2])


def half_width(land: Landscape, paths: Sequence[Array] = ()) -> float:
    """Of a window that shows the disc; or x0, the minimiser and all else that is not far beyond."""
    if land.radius:
        return 1.05 * land.radius
    reach = float(max(np.linalg.norm(x) for x in (land.x0, land.minimiser) if x is not None))
    usual = (1.4 * reach or 1.0) if land.generator.is_cone else max(1.2 * reach, 3.0)
    planar = land if land.generator.latent_dim <= 2 else land.slice
    marks = [point.x for point in (planar.stationary if planar else ()) if point.kind != "dead"]
    sizes = [1.1 * np.abs(x).max() for x in (*marks, *(path @ land.basis.T for path in paths))]
    return float(max([usual, *(size for size in sizes if size <= FARTHEST * usual)]))


def surface(
    land: Landscape,
    extent: float | None = None,
    device: Device | None = None,
    paths: Sequence[Array] = (),
) -> Surface:
    if device not in (None, "cpu") and not land.objective.closed:
        raise ValueError(f"the model {land.model} is NumPy code, so its device must be 'cpu'")
    reach = half_width(land, paths) if extent is None else positive("extent", extent, 1e30)
    affordable = np.clip((GRID_WORK / step_cost(land.objective.network)) ** 0.5, 48, 140)
    ticks = np.linspace(-reach, reach, 300 if land.sectors else 2 * int(affordable / 2))
    return Surface(land, land.basis, ticks, require_device(device), paths)
