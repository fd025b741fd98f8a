"""How many subspaces, or points of a net, a generator's range needs."""

import math
from collections.abc import Iterable

from priorcheck.theory.layers import region_count


def generator_pieces(inputs: int, units: Iterable[int], biases: bool) -> int:
    """The most linear pieces of a network with that many kinked units in each layer."""
    if biases:  # hyperplanes anywhere are those through 0 in one more dimension, seen at t > 0
        return math.prod(region_count(count + 1, inputs + 1) // 2 for count in units)
    return math.prod(region_count(count, inputs) for count in units)


def net_points(inputs: int, radius: float, spacing: float) -> int:
    """So many points of the ball can leave none of it more than `spacing` from one of them."""
    return int((math.floor(2 * radius / spacing * (1 + 1e-12)) + 2) ** inputs)
