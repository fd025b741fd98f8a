"""A landscape sampled on a grid, for pictures. Nothing here is exact, or decides anything."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import map_coordinates

from priorcheck import theory
from priorcheck.empirical.landscapes.landscape import Landscape
from priorcheck.empirical.measurements.risk import gradient_at, risk_at
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array, Device, positive
from priorcheck.empirical.runtime.devices import Backend, require_device, to_host

FLOW_STEPS = 400
BLOCK = 1 << 19  # entries of the widest layer at once, which stay in cache


@dataclass(frozen=True, eq=False)
class Surface:
    """The plane spanned by the rows of `basis`, with the same `ticks` along both.

    Every grid is indexed [row, column], as Matplotlib expects, and is computed when first read.
    """

    land: Landscape
    basis: Array
    ticks: Array
    backend: Backend  # for where the network itself must be evaluated

    @property
    def spacing(self) -> float:
        return float(self.ticks[1] - self.ticks[0])

    @cached_property
    def grid(self) -> Array:
        return np.stack(np.meshgrid(self.ticks, self.ticks), axis=-1)

    def risk(self, points: Array) -> Array:
        if self.land.sectors:
            return self.land.sectors.risk(points)
        return self._in_blocks(lambda G, b, rows: risk_at(G.signal(rows), b), points)

    def _in_blocks(
        self, function: Callable[[Generator, Array, Array], Array], points: Array
    ) -> Array:
        rows_at_once = int(np.clip(BLOCK // self.land.generator.width, 4, 512))
        put, size = self.backend.put, rows_at_once * self.backend.crowding
        G, b = self.land.generator.converted(put), put(self.land.b)
        rows = put(points.reshape(-1, points.shape[-1]))
        parts = [function(G, b, rows[i : i + size]) for i in range(0, len(rows), size)]
        return to_host(np.concatenate(parts)).reshape(*points.shape[:-1], *parts[0].shape[1:])

    @cached_property
    def values(self) -> Array:
        return self.risk(self.grid @ self.basis)

    @cached_property
    def gradients(self) -> Array:
        """In the whole latent space, not only within the plane."""
        land, points = self.land, self.grid @ self.basis
        if land.sectors:
            return land.sectors.gradient(points, land.sectors.locate(points))
        return self._in_blocks(gradient_at, points)

    @cached_property
    def stepped_slopes(self) -> Array:
        """The slope of L along −∇L over one grid spacing, which can cross kinks."""
        sizes = np.linalg.norm(self.gradients, axis=-1, keepdims=True)
        moved = self.grid @ self.basis - self.spacing * self.gradients / np.where(sizes, sizes, 1)
        return (self.risk(moved) - self.values) / self.spacing

    @cached_property
    def expected(self) -> Array:
        """L for infinitely wide Gaussian layers and b = G(x0), scaled to agree at x0."""
        generator, x0 = self.land.generator, self.land.x0
        if x0 is None or not x0.any() or not generator.is_relu_throughout:
            raise ValueError(
                "the expected landscape needs x0 ≠ 0, no biases, dense layers and ReLUs"
            )
        places = (self.grid @ [1, 1j]) / (self.basis @ x0 @ [1, 1j])
        angles = np.linspace(0, np.pi, 721)
        cosines = np.cos([theory.angle_after(generator.depth, angle) for angle in angles])
        gains = np.interp(np.abs(np.angle(places)), angles, cosines)
        return np.sum(generator(x0) ** 2) * np.abs(places) * (np.abs(places) - 2 * gains)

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
            trail[len(trail) * paths :] = [moved.clip(self.ticks[0], self.ticks[-1])]
        return np.array(trail) if paths else trail[-1]

    @cached_property
    def basins(self) -> Array:
        """L where the flow ends, from every second point of the grid."""
        starts = self.grid[::2, ::2]
        ends = self.flow(starts.reshape(-1, 2), paths=False)
        return self._sample(self.values, ends).reshape(starts.shape[:2])


def half_width(land: Landscape) -> float:
    """Of a window that shows x0 and the minimiser, and a trained network's usual latents."""
    marks = [x for x in (land.x0, land.minimiser) if x is not None]
    reach = float(max(np.linalg.norm(x) for x in marks))
    return (1.4 * reach or 1.0) if land.generator.is_cone else max(1.2 * reach, 3.0)


def surface(land: Landscape, extent: float | None = None, device: Device | None = None) -> Surface:
    """For k > 2 the plane holds 0, x0 along its first axis, and the minimiser."""
    size = land.generator.latent_dim
    basis = np.eye(2, size)
    if size > 2:
        spanning: list[Array] = []
        for x in (land.x0, land.minimiser, *np.eye(3, size)):
            if x is not None:
                rest = x - sum(axis * (axis @ x) for axis in spanning)
                if np.linalg.norm(rest) > 1e-6 * np.linalg.norm(x):
                    spanning.append(rest / np.linalg.norm(rest))
        basis = np.array(spanning[:2])
    reach = half_width(land) if extent is None else positive("extent", extent, 1e30)
    ticks = np.linspace(-reach, reach, 300 if land.sectors else 140)
    return Surface(land, basis, ticks, require_device(device))
