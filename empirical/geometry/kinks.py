"""Which units of a generator sit on their kinks."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array
from priorcheck.kernels.exact import EPS


class Units(NamedTuple):
    """One layer at a point. A unit that is `kinked` counts as off."""

    weight: Array
    inputs: Array
    slopes: Array
    kinked: NDArray[np.bool_]


def find_kinks(
    generator: Generator, x: Array, tolerance: float, size: Array | None = None
) -> tuple[Array, list[Units]]:
    """G(x), and its layers' units. x is as uncertain as a point of that `size`.

    Few kinks have float coordinates, so a unit is on one when its input is within `tolerance` of
    the terms that make it up, or within rounding. The rounding that a layer inherits adds in
    squares: the worst case would soon cover real inputs too.
    """
    if size is None:  # each coordinate as uncertain as the largest, in the units of its column
        units = np.abs(generator.weights[0]).max(axis=0)
        size = (np.abs(x) * units).max() / np.where(units, units, 1)
    layers, noise = [], np.zeros(len(x))
    for dense, activation in generator.blocks:
        inputs, terms = dense.forward(x), np.abs(dense.weight) @ size + np.abs(dense.bias)
        noise = (len(x) + 2) * EPS * terms + np.sqrt(dense.weight**2 @ noise**2)
        kinked = (np.abs(inputs) <= tolerance * terms + noise) & activation.kinked
        x = activation.value(settled := np.where(kinked, 0, inputs))
        layers.append(Units(dense.weight, inputs, activation.slope(settled, x), kinked))
        size, noise = np.abs(x), noise * layers[-1].slopes
    return x, layers


def lost_in_rounding(generator: Generator, x: Array) -> bool:
    """Whether a whole layer cancels to rounding at x, so that float64 cannot evaluate G there."""
    for dense, activation in generator.blocks:
        inputs, terms = dense.forward(x), np.abs(dense.weight) @ np.abs(x)
        counted = (inputs > -1e-12 * terms) | (not activation.kinked)
        x = activation.value(inputs)
        if np.abs(x).max() < 1e-12 * terms[counted].max(initial=0):
            return True
    return False
