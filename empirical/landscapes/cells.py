"""The loss of a piecewise-linear network on a disc of latents, in closed form on each polygon.

Latents are complex numbers, divided by the radius. docs/landscape-proofs.md bounds the rounding.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np

from priorcheck.empirical.constants.lipschitz.norms import layer_norm
from priorcheck.empirical.geometry import polygons
from priorcheck.empirical.geometry.polygons import Points
from priorcheck.empirical.measurements.objectives import Objective
from priorcheck.empirical.optimisers.crowd import step_cost
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.progress import report
from priorcheck.kernels.exact import EPS, rounding_unit
from priorcheck.kernels.layers import Linear
from priorcheck.kernels.wiring import reweighted, unwrapped

BLOCK = 1 << 17  # polygons × units in memory at once
SHIFT = 4 * EPS  # how far one cut can move an outline


@dataclass(frozen=True, eq=False, repr=False)
class Cells:
    """On each polygon, with z = (x − centre, 1), the energy is zᵀ·grams·z and the gain zᵀ·gains·z.

    The network's output is within `error` of the affine one that they stand for. Methods take
    points and the cell of each.
    """

    L: Objective
    corners: Points
    centres: Points
    grams: Array
    gains: Array
    error: float

    def __len__(self) -> int:
        return len(self.corners)

    def __getitem__(self, which: Any) -> "Cells":
        names = "corners", "centres", "grams", "gains"
        return replace(self, **{name: getattr(self, name)[which] for name in names})

    def pushed(self, points: Points, where: Any) -> tuple[Array, Array, Array]:
        """z, grams·z and gains·z."""
        local = points - self.centres[where]
        z = np.stack([local.real, local.imag, np.ones(local.shape)], axis=-1)
        grams, gains = (np.einsum("...ij,...j", m[where], z) for m in (self.grams, self.gains))
        return z, grams, gains

    def expand(self, points: Points, where: Any) -> tuple[Array, Points]:
        """The risk and its gradient."""
        (z, grams, gains), p = self.pushed(points, where), self.L.power
        energy, gain = (np.einsum("...i,...i", z, x) for x in (grams, gains))
        slope = (2 / p) * energy[..., None] ** (p - 1) * grams - (4 / p**2) * gains
        return (energy**p - 2 * gain) / p**2, slope[..., 0] + 1j * slope[..., 1]

    def curvatures(self, points: Points, where: Any) -> tuple[Array, Array]:
        """The Hessian, and an H for which the risk at x + d is at least its tangent plus dᵀHd/2."""
        (z, grams, _), p = self.pushed(points, where), self.L.power
        weight = (2 / p) * np.einsum("...i,...i", z, grams)[..., None, None] ** (p - 1)
        least = (weight * self.grams[where] - (4 / p**2) * self.gains[where])[..., :2, :2]
        return least + 2 * (p - 1) * grams[..., :2, None] * grams[..., None, :2], least

    @property
    def speeds(self) -> Array:
        """The norm of each Jacobian."""
        return np.sqrt(self.grams[:, 0, 0] + self.grams[:, 1, 1])

    @property
    def reaches(self) -> Array:
        return np.abs(self.corners - self.centres[:, None]).max(axis=1)

    @property
    def lengths(self) -> Array:
        """A bound on the norm of the output on each polygon."""
        return np.sqrt(self.grams[:, 2, 2]) + self.speeds * self.reaches


class _Block(NamedTuple):
    """Polygons, and a layer's output on each as polygons × (x, y, 1) × units."""

    corners: Points
    columns: Array
    error: float
    cuts: int


def is_piecewise_linear(network: Generator) -> bool:
    return all(isinstance(unwrapped(x), Linear) or x.homogeneous for x in network.layers)


def expected_work(network: Generator, radius: float) -> tuple[float, float]:
    """About how many polygons there are, and how many products finding them takes.

    By Crofton's formula, if c kinks cross a diameter, they cut the disc into about 0.6·c² parts.
    """
    x = radius * np.linspace(-1, 1, 24)[:, None] * np.array([[[0.8, 0.6]], [[-0.6, 0.8]]])
    crossed = 1.0
    for layer in network.layers:
        crossed += np.sum(np.diff(x > 0, axis=1) & layer.kinked) / 2
        x = layer.forward(x)
    count = 0.6 * crossed**2
    return count, count * (3 * step_cost(network) + 300 * network.width)


def _blocks(network: Generator, radius: float, norms: list[float]) -> Iterator[_Block]:
    layers, step = network.layers, max(BLOCK // network.width, 1)
    linear = {i: x for i, x in enumerate(layers) if isinstance(unwrapped(x), Linear)}
    unbiased = {i: reweighted(x, lambda w: w, 0) for i, x in linear.items()}
    sizes = {i: reweighted(x, np.abs, 1) for i, x in linear.items()}

    def onward(block: _Block, i: int) -> Iterator[_Block]:
        if i == len(layers):
            yield block
            return
        (corners, columns, error, cuts), layer = block, layers[i]
        size = 1.02 * np.abs(columns).sum(axis=1).max(axis=0)
        if i in linear:
            unit = (cast(Linear, unwrapped(layer)).terms + 4) * EPS
            after = unbiased[i].forward(columns.reshape(-1, len(size))).reshape(len(columns), 3, -1)
            after[:, 2] += layer.forward(0 * size)
            error = norms[i] * error + unit * float(np.linalg.norm(sizes[i].forward(size)))
            yield from onward(_Block(corners, after, error, cuts), i + 1)
            return
        kinked, parents = np.broadcast_to(layer.kinked, size.shape), np.arange(len(corners))
        if kinked.any():
            corners, parents, rounds = polygons.cut(corners, columns[:, :, kinked])
            cuts += rounds
        for first in range(0, len(corners), step):
            part, own = corners[first : first + step], columns[parents[first : first + step]]
            middle = part.mean(axis=1)[:, None]
            inputs = middle.real * own[:, 0] + middle.imag * own[:, 1] + own[:, 2]
            own *= layer.linearise(inputs)[1](np.ones_like(inputs))[0][:, None]
            # A unit takes the side of its mean over the corners, and may stray to the other.
            stray = (polygons.TOUCH + (cuts + 8) * SHIFT) * size * kinked
            stray *= np.where((np.abs(inputs) <= stray).any(axis=0), 2 * corners.shape[1], 1)
            doubt = norms[i] * (error + 2 * float(np.linalg.norm(stray)))
            yield from onward(_Block(part, own, doubt, cuts), i + 1)

    return onward(_Block(polygons.SQUARE, radius * np.eye(3, 2)[None], 0.0, 0), 0)


def cells(L: Objective, radius: float, most: float = np.inf) -> Cells | None:
    """The polygons of a piecewise-linear network with two inputs; None if there are too many."""
    norms, parts, count, error = [*map(layer_norm, L.network.layers)], [], 0, 0.0
    for corners, columns, doubt, cuts in _blocks(L.network, radius, norms):
        if (count := count + len(corners)) > most:
            return None
        report("Cutting the disc", f"{count:,} polygons")
        centres, size = corners.mean(axis=1), np.linalg.norm(columns, axis=2).sum(axis=1).max()
        columns[:, 2] += (
            centres.real[:, None] * columns[:, 0] + centres.imag[:, None] * columns[:, 1]
        )
        parts.append((corners, centres, *L.forms(columns)))
        # The polygons may leave cracks this wide, across which the network changes little.
        cracks = cuts * SHIFT * radius * float(np.prod(norms))
        error = max(error, doubt + cracks + 8 * EPS * size)
    outlines, *rest = zip(*parts, strict=True)
    centres, grams, gains = map(np.concatenate, rest)
    if L.power == 1:  # as a form in z, whose last entry is 1
        gains = gains[:, :, None] * [0, 0, 1]
    gains = (gains + gains.swapaxes(1, 2)) / 2
    error *= 1 + rounding_unit(L.network.width * len(norms))
    return Cells(L, polygons.stacked(list(outlines)), centres, grams, gains, error)
