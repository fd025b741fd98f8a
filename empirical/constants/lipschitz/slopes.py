"""Between which slopes each unit of a generator stays."""

from contextlib import suppress

import numpy as np

from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array
from priorcheck.kernels.activations import Activation, Identity
from priorcheck.kernels.layers import Linear
from priorcheck.kernels.wiring import Beside, unwrapped
from priorcheck.kernels.zonotopes import Enclosing, box

MOST_ENTRIES = 1 << 22  # inputs × width, for anything that carries a column for each input

Slopes = dict[int, tuple[Array, Array]]  # by an activation's place among the layers


def sizes(generator: Generator) -> list[int]:
    """The entries that go into each layer, and that come out of the last."""
    found = [generator.latent_dim]
    for layer in generator.layers:
        own, kept = unwrapped(layer), layer.kept if isinstance(layer, Beside) else 0
        found.append(len(own.bias) + kept if isinstance(own, Linear) else found[-1])
    return found


def _anywhere(activation: Activation) -> tuple[float, float]:
    if activation.homogeneous:
        least, most = np.sort(activation.slope(x := np.array([-1.0, 1.0]), activation.value(x)))
        return float(least), float(most)
    return 0.0 if activation.rising else -activation.steepest, activation.steepest


def slopes(generator: Generator, radius: float | None) -> Slopes:
    """Entries that a skip link carries past an activation have slope 1."""
    size, found, widths = generator.latent_dim, Slopes(), sizes(generator)
    local = []
    if radius is not None and size * generator.width <= MOST_ENTRIES:
        # After an overflow the enclosure says nothing.
        with suppress(FloatingPointError), np.errstate(over="raise", invalid="raise"):
            around = box(np.zeros((1, size)), np.full((1, size), radius))
            local = Enclosing(generator.layers).slopes(around)
    for i, layer in enumerate(generator.layers):
        if isinstance(own := unwrapped(layer), Activation):
            units = slice(layer.inputs if isinstance(layer, Beside) else None)
            least, most = np.ones((2, widths[i]))
            least[units], most[units] = _anywhere(own)
            if local and not isinstance(own, Identity):
                low, high = local[len(found)]
                least[units], most[units] = np.fmax(least[units], low), np.fmin(most[units], high)
            found[i] = least, most
    return found
