"""The one-bit risk of a planar cone generator, as one quadratic for each sector."""

from dataclasses import dataclass

import numpy as np
from flint import fmpq

from priorcheck.empirical.geometry.sectors import split_plane
from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array
from priorcheck.kernels.exact import Numbers, integers, quotients, unit_of

# Four rays to start from, turned so that they miss the axes and diagonals where users put x0.
FRAME = np.array([[0.7183, 0.2817], [-0.2817, 0.7183], [-0.7183, -0.2817], [0.2817, -0.7183]])
MAX_WORK = 2e12  # multiplications


@dataclass(frozen=True, eq=False, repr=False)
class Sectors:
    """From `rays[s]` anticlockwise to the next ray, L(x) = xᵀ·grams[s]·x − 2⟨pulls[s], x⟩.

    `layers[s]` is the layer with a kink on that ray, or 0. `merged` counts the kinks that
    coincide with another. The arrays hold floats, or rationals if they were computed exactly.
    """

    rays: Numbers
    layers: Numbers
    grams: Numbers
    pulls: Numbers
    merged: int

    def __len__(self) -> int:
        return len(self.rays)

    def __repr__(self) -> str:
        return f"Sectors({len(self):,})"

    @property
    def stops(self) -> Numbers:
        return np.roll(self.rays, -1, axis=0)

    def in_floats(self) -> "Sectors":
        rays, grams, pulls = (part.astype(float) for part in (self.rays, self.grams, self.pulls))
        return Sectors(rays, self.layers, grams, pulls, self.merged)

    def locate(self, points: Array) -> Numbers:
        """The sector of each point."""
        rays, targets = self.rays @ [1, 1j], points @ [1, 1j]
        turns = np.unwrap(np.angle(rays / rays[0]))
        return np.searchsorted(turns[1:], np.angle(targets / rays[0]) % (2 * np.pi), "right")

    def terms(self, points: Numbers, where: Numbers | slice = slice(None)) -> tuple[Numbers, ...]:
        """‖G(x)‖² and ⟨b, G(x)⟩ at points of the sectors `where`, by default one in each."""
        energies = ((self.grams[where] * points[..., None, :]).sum(axis=-1) * points).sum(axis=-1)
        return energies, (self.pulls[where] * points).sum(axis=-1)

    def risk(self, points: Array) -> Array:
        energies, gains = self.terms(points, self.locate(points))
        return energies - 2 * gains

    def gradient(self, points: Array, where: Numbers) -> Array:
        return 2 * ((self.grams[where] * points[..., None, :]).sum(axis=-1) - self.pulls[where])


def sectors(generator: Generator, b: Array, exact: bool = False) -> Sectors:
    if generator.latent_dim != 2 or not generator.is_relu_cone:
        raise ValueError(
            f"sectors need 2 inputs, no biases and a ReLU or linear output; got {generator}"
        )
    rays = 2 * np.cumsum([len(matrix) for matrix in generator.weights], dtype=float)
    work = 2 * rays[:-1] @ [matrix.size for matrix in generator.weights[1:]]
    if work + 100 * rays[-1] * generator.output_dim > MAX_WORK:
        raise ValueError(
            f"{generator} is past the limit of {MAX_WORK:g} operations for its sectors"
        )
    convert, parts = integers if exact else np.asarray, []
    weights, target = [*map(convert, generator.weights)], convert(b)
    for fan in split_plane(weights, generator.output == "relu", convert(FRAME)):
        columns = fan.columns
        grams, pulls = columns @ columns.swapaxes(1, 2), columns @ target
        parts.append((fan.starts, fan.marks, grams, pulls, [fan.merged]))
    starts, marks, grams, pulls, merged = map(np.concatenate, zip(*parts, strict=True))
    if exact:  # the integers' scales come back
        scale = fmpq(2) ** sum(map(unit_of, generator.weights))
        starts = quotients(starts, np.abs(starts).sum(axis=1, keepdims=True))
        grams, pulls = grams * scale**2, pulls * (scale * fmpq(2) ** unit_of(b))
    return Sectors(starts, marks, grams, pulls, int(merged.sum()))
