"""The loss of a planar cone generator, in closed form on each sector."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from flint import fmpq

from priorcheck.empirical.geometry.sectors import cross, leaks_of, split_plane
from priorcheck.empirical.measurements.objectives import Objective
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array
from priorcheck.kernels.exact import Numbers, integers, quotients, rationals, unit_of

# Four rays to start from, turned so that they miss the axes and diagonals where users put x0.
FRAME = np.array([[0.7183, 0.2817], [-0.2817, 0.7183], [-0.7183, -0.2817], [0.2817, -0.7183]])
MAX_WORK = 2e12  # multiplications

Where = Numbers | slice
EACH = slice(None)


def _apply(matrices: Numbers, points: Numbers) -> Numbers:
    return (matrices * points[..., None, :]).sum(axis=-1)


@dataclass(frozen=True, eq=False, repr=False)
class Sectors:
    """From `rays[s]` anticlockwise to the next ray, the risk is xᵀ·grams[s]·x − 2⟨pulls[s], x⟩.

    `layers[s]` is the layer with a kink on that ray, or 0. `merged` counts the kinks that
    coincide with another. The arrays hold floats, or rationals if they were computed exactly.
    Methods take points of the sectors `where`, by default one in each.
    """

    rays: Numbers
    layers: Numbers
    grams: Numbers
    pulls: Numbers
    merged: int

    power = 1  # along a ray t·u, the risk is a quadratic in t to this power

    def __len__(self) -> int:
        return len(self.rays)

    def __repr__(self) -> str:
        return f"Sectors({len(self):,})"

    @property
    def stops(self) -> Numbers:
        return np.roll(self.rays, -1, axis=0)

    def in_floats(self) -> Self:
        names = "rays", "grams", "pulls"
        return replace(self, **{name: getattr(self, name).astype(float) for name in names})

    def locate(self, points: Array) -> Numbers:
        """The sector of each point."""
        rays, targets = self.rays @ [1, 1j], points @ [1, 1j]
        turns = np.unwrap(np.angle(rays / rays[0]))
        return np.searchsorted(turns[1:], np.angle(targets / rays[0]) % (2 * np.pi), "right")

    def forces(self, points: Numbers, where: Where = EACH) -> tuple[Numbers, Numbers]:
        """The gradient at t·x is a positive multiple of t^power times the first, less the second."""
        return 2 * _apply(self.grams[where], points), 2 * self.pulls[where]

    def energies(self, points: Numbers, where: Where = EACH) -> Numbers:
        return (_apply(self.grams[where], points) * points).sum(axis=-1)

    def terms(self, points: Numbers, where: Where = EACH) -> tuple[Numbers, Numbers]:
        """a and c, such that the risk at t·x is a·τ² − 2c·τ for τ = t^power."""
        a, c = ((force * points).sum(axis=-1) for force in self.forces(points, where))
        return a / (2 * self.power), c / (2 * self.power)

    def risk(self, points: Array) -> Array:
        energies, gains = self.terms(points, self.locate(points))
        return energies - 2 * gains

    def gradient(self, points: Array, where: Numbers) -> Array:
        return np.subtract(*self.forces(points, where))

    def lowest(self, rays: Numbers, where: Where = EACH) -> tuple[Array, Array]:
        """The lowest point on each ray with a gain, and the risk there."""
        energies, gains = self.terms(rays, where)
        if self.power == 1:  # exactly, if the rays are
            points = (rays * (gains / energies)[:, None]).astype(float)
        else:
            points = rays.astype(float) * np.sqrt((gains / energies).astype(float))[:, None]
        return points, (-gains * gains / energies).astype(float)

    def turns(self, rays: Numbers) -> Numbers:
        """Positive where the lowest point on the ray sinks as the ray turns anticlockwise."""
        return cross(rays, self.level_rays(EACH))

    def level_rays(self, where: Where) -> Numbers:
        """The one ray inside each sector on which `turns` changes its sign: adj(JᵀJ)·Jᵀb."""
        (xx, xy), (_, yy) = self.grams[where].transpose(1, 2, 0)
        x, y = self.pulls[where].T
        return np.stack([yy * x - xy * y, xx * y - xy * x], axis=1)


class SpikedSectors(Sectors):
    """The risk is (xᵀ·grams[s]·x)²/4 − xᵀ·pulls[s]·x/2."""

    power = 2

    def forces(self, points: Numbers, where: Where = EACH) -> tuple[Numbers, Numbers]:
        pushed = _apply(self.grams[where], points) * self.energies(points, where)[..., None]
        return pushed, _apply(self.pulls[where], points)

    def _turns(self, first: Numbers, second: Numbers, where: Where = EACH) -> Numbers:
        return cross(_apply(self.grams[where], first), _apply(self.pulls[where], second))

    def turns(self, rays: Numbers) -> Numbers:
        return self._turns(rays, rays)

    def _coefficients(self, where: Where) -> tuple[Numbers, ...]:
        """Of `turns` at s·ray + t·stop: those of s², 2st and t²."""
        a, b = self.rays[where], self.stops[where]
        mixed = (self._turns(a, b, where) + self._turns(b, a, where)) / 2
        return self._turns(a, a, where), mixed, self._turns(b, b, where)

    def level_rays(self, where: Where) -> Numbers:
        first, _, last = parts = self._coefficients(where)
        first, mixed, last = ((part / abs(first - last)).astype(float) for part in parts)
        pivot = -(mixed + np.copysign(np.sqrt(mixed**2 - first * last), mixed))
        shares = np.where((pivot * last > 0)[:, None], np.c_[last, pivot], np.c_[pivot, first])
        shares = np.abs(shares) / np.abs(shares).sum(axis=1, keepdims=True)
        shares = rationals(shares) if self.rays.dtype == object else shares
        return shares[:, :1] * self.rays[where] + shares[:, 1:] * self.stops[where]

    def parted(self) -> Self:
        """With one more ray wherever `turns` could be 0 twice in a sector."""
        first, mixed, last = self._coefficients(EACH)
        s = np.flatnonzero((first * mixed <= 0) & (last * mixed <= 0) & (mixed != 0))
        share = ((first[s] - mixed[s]) / (first[s] - 2 * mixed[s] + last[s]))[:, None]
        rays = np.insert(self.rays, s + 1, (1 - share) * self.rays[s] + share * self.stops[s], 0)
        grams, pulls = (np.insert(x, s + 1, x[s], 0) for x in (self.grams, self.pulls))
        return type(self)(rays, np.insert(self.layers, s + 1, 0), grams, pulls, self.merged)


def sector_work(network: Generator) -> float:
    rays = 2 * np.cumsum([len(matrix) for matrix in network.weights], dtype=float)
    work = 2 * rays[:-1] @ [matrix.size for matrix in network.weights[1:]]
    return float(work + 100 * rays[-1] * network.output_dim)


def sectors(L: Objective, exact: bool = False) -> Sectors:
    network = L.network
    if not L.closed:
        raise ValueError(f"sectors need a loss in closed form, which the model {L.name} lacks")
    if network.latent_dim != 2 or (leaks := leaks_of(network)) is None:
        raise ValueError(
            f"sectors need 2 inputs, no biases and a ReLU or linear output; got {L.generator}"
        )
    if sector_work(network) > MAX_WORK:
        raise ValueError(
            f"{L.generator} is past the limit of {MAX_WORK:g} operations for its sectors"
        )
    convert, parts = integers if exact else np.asarray, []
    forms = replace(L, b=convert(L.b)).forms
    for fan in split_plane([*map(convert, network.weights)], leaks, convert(FRAME)):
        parts.append((fan.starts, fan.marks, *forms(fan.columns), [fan.merged]))
    starts, marks, grams, pulls, merged = map(np.concatenate, zip(*parts, strict=True))
    if exact:  # the integers' scales come back
        scale = fmpq(2) ** sum(map(unit_of, network.weights))
        starts = quotients(starts, np.abs(starts).sum(axis=1, keepdims=True))
        grams, pulls = grams * scale**2, pulls * (scale**L.power * fmpq(2) ** unit_of(L.b))
    found = starts, marks, grams, pulls, int(merged.sum())
    return Sectors(*found) if L.power == 1 else SpikedSectors(*found).parted()
