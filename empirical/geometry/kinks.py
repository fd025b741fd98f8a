"""Which units of a generator sit on their kinks."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array
from priorcheck.kernels.exact import EPS
from priorcheck.kernels.layers import Dense, Layer, Linear
from priorcheck.kernels.wiring import reweighted, unwrapped


class Units(NamedTuple):
    """One activation at a point. A unit that is `kinked` has the slope of its left side."""

    before: list[tuple[Layer, Array]]  # the linear layers since the last one, with their inputs
    inputs: Array
    slopes: Array
    kinked: NDArray[np.bool_]

    def push(self, columns: Array) -> Array:
        """From changes in the last activation's outputs to those in this one's inputs."""
        for layer, x in self.before:
            columns = layer.push_forward(x, columns)
        return columns


def find_kinks(
    generator: Generator, x: Array, tolerance: float, size: Array | None = None
) -> tuple[Array, list[Units]]:
    """G(x), and its layers' units. x is as uncertain as a point of that `size`.

    Few kinks have float coordinates, so a unit is on one when its input is within `tolerance` of
    the terms that make it up, or within rounding. The rounding that a layer inherits adds in
    squares: the worst case would soon cover real inputs too.
    """
    if size is None:  # each coordinate as uncertain as the largest, in the units of its column
        first = generator.layers[0]
        units = np.abs(first.weight).max(axis=0) if isinstance(first, Dense) else np.ones(len(x))
        size = (np.abs(x) * units).max() / np.where(units, units, 1)
    found, before, noise = [], list[tuple[Layer, Array]](), np.zeros(len(x))
    for layer in generator.layers:
        if isinstance(linear := unwrapped(layer), Linear):
            before.append((layer, x))
            x, size = layer.forward(x), reweighted(layer, np.abs, 1).forward(size)
            inherited = np.sqrt(reweighted(layer, np.square, 0).forward(noise**2))
            noise = (linear.terms + 2) * EPS * size + inherited
            continue
        kinked = (np.abs(x) <= tolerance * size + noise) & layer.kinked
        settled = np.where(kinked, 0, x)
        slopes = layer.push_forward(settled, np.ones((len(x), 1)))[:, 0]
        found.append(Units(before, x, slopes, kinked))
        x = layer.forward(settled)
        before, size, noise = [], np.abs(x), noise * np.abs(slopes)
    if before:
        found.append(Units(before, x, np.ones(len(x)), np.zeros(len(x), bool)))
    return x, found


def lost_in_rounding(generator: Generator, x: Array) -> bool:
    """Whether a whole layer cancels to rounding at x, so that float64 cannot evaluate G there."""
    for dense, activation in generator.blocks:
        inputs, terms = dense.forward(x), np.abs(dense.weight) @ np.abs(x)
        counted = (inputs > -1e-12 * terms) | (not activation.kinked)
        x = activation.value(inputs)
        if np.abs(x).max() < 1e-12 * terms[counted].max(initial=0):
            return True
    return False
