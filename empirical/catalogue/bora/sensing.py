"""Random networks and grids that the claims share."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

import priorcheck as pc

from ..shared.internals import Array, gaussian_matrix


def network(rng: np.random.Generator, widths: Sequence[int], output: str = "relu") -> pc.Generator:
    weights = [gaussian_matrix(rng, out, into) for into, out in pairwise(widths)]
    return pc.Generator(weights, output=output)


def disc(radius: float, across: int) -> Array:
    """The points of a square grid that lie in a disc."""
    points = np.mgrid[-1 : 1 : across * 1j, -1 : 1 : across * 1j].reshape(2, -1).T
    return radius * points[np.linalg.norm(points, axis=1) <= 1]
