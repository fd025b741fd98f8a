"""Planted images and simulated sign flips, for Lemma 2."""

import math
from collections.abc import Iterator

import numpy as np

from ..shared.instances import decoder, weights
from ..shared.internals import Instance, gaussian_matrix

RADIUS, PRINTED = 0.1, 0.36


EDGE = math.asin(RADIUS)  # the widest angle to x* in the ball


def planted(rng: np.random.Generator, rows: int, pixels: int) -> Instance:
    D = decoder(rng, 16, [2, 2], pixels)
    return {"A": gaussian_matrix(rng, rows, pixels), "D": D, "w_true": weights(rng, D)}


def simulated(rng: np.random.Generator, theta: float, rows: int, pixels: int) -> float:
    """The root mean square of ‖Aᵀu‖ for x* = e₁ and x at angle θ from it.

    Only rows that flip reach Aᵀu, so only their other coordinates are drawn.
    """
    squares = []
    for plane in rng.normal(size=(400, rows, 2)):
        flipped = plane[plane[:, 0] * (plane @ [math.cos(theta), math.sin(theta)]) < 0]
        whole = np.c_[flipped, rng.normal(size=(len(flipped), pixels - 2))]
        squares.append(np.sum((2 * flipped[:, 0] @ whole / rows) ** 2))
    return math.sqrt(np.mean(squares))


def many_images(rng: np.random.Generator) -> Iterator[Instance]:
    for count in (50, 100, 200, 400):
        yield {
            "Z": rng.integers(-9, 10, size=(4, 2)),
            "W1s": rng.integers(-30, 31, size=(count, 2, 1)),
        }
