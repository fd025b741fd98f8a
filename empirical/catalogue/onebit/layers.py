"""Particular layers for the claims on the WDC."""

import math
from collections.abc import Iterator

import numpy as np

import priorcheck as pc

from ..shared.internals import Array, Instance


def star(rows: int) -> Array:
    """Evenly spread rows, at the scale that balances too much mass against too little."""
    angles = 2 * math.pi * np.arange(rows) / rows
    return np.c_[np.cos(angles), np.sin(angles)] * math.sqrt(2 / (rows + 1))


def stars(rng: np.random.Generator) -> Iterator[Instance]:
    for rows in range(1, 16):
        yield {"W": np.pad(star(rows), ((0, 15 - rows), (0, 0))), "d": rows}


def golden_spiral(rows: int) -> Array:
    """Rows of length √(3/rows) along the golden spiral on the sphere."""
    height = 1 - (2 * np.arange(rows) + 1) / rows
    turn = np.sqrt(1 - height**2) * np.exp(1j * math.pi * (3 - math.sqrt(5)) * np.arange(rows))
    return np.c_[turn.real, turn.imag, height] * math.sqrt(3 / rows)


def second_layer(width: int) -> tuple[Array, pc.Generator]:
    first, second = pc.Generator.gaussian([2, width, width]).weights
    return second, pc.Generator([first])
