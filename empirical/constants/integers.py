"""Arrays of Python integers, for exact work on quantities that matter only up to scale."""

from typing import Any

import numpy as np
from flint import fmpq_mat, fmpz_mat
from numpy.typing import NDArray

from priorcheck.theory.domains import Array

Integers = NDArray[Any]


def integers(array: Array) -> Integers:
    """The array times a power of two, exactly."""
    mantissas, exponents = np.frexp(array)
    shifts = np.maximum(exponents - exponents[array != 0].min(initial=1024), 0)
    return np.ldexp(mantissas, 53).astype(np.int64).astype(object) << shifts.astype(object)


def bit_length(array: Integers) -> int:
    return int(max(array.max(), -array.min())).bit_length()


def floats(array: Integers) -> Array:
    """The array over 2^bit_length, rounded."""
    bits = bit_length(array)
    if bits > 1000:
        array, bits = array >> (bits - 1000), 1000
    return np.ldexp(array.astype(float), -bits)


def signs(array: Integers) -> NDArray[np.int8]:
    return (array > 0).astype(np.int8) - (array < 0)


def as_columns(vectors: list[Integers], shifts: list[int]) -> fmpq_mat:
    """The exact matrix whose columns are the vectors, each over 2^shift."""
    most = max(shifts)
    scaled = [(v << (most - shift)).tolist() for v, shift in zip(vectors, shifts, strict=True)]
    return fmpq_mat(fmpz_mat(scaled).transpose()) / (1 << most)
