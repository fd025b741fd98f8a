"""Checks that an argument lies where a formula holds."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

# Fourth powers of entries, summed over any array that fits in memory, stay inside float64.
LARGEST_ENTRY = 1e60


def whole(name: str, value: Any, least: int = 1, most: float = math.inf) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        span = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise ValueError(f"{name} must be a whole number {span}, got {value!r}")
    return int(value)


def within(name: str, value: Any, low: float = 0, high: float = math.inf) -> float:
    """A finite number in the closed interval [low, high]."""
    if not isinstance(value, Real) or not math.isfinite(value) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a finite number in [{low:g}, {high:g}], got {value!r}")
    return float(value)


def positive(name: str, value: Any, below: float = math.inf) -> float:
    """A number in the open interval (0, below)."""
    if not isinstance(value, Real) or not 0 < float(value) < below:
        raise ValueError(f"{name} must be a number above 0 and below {below:g}, got {value!r}")
    return float(value)


def real_array(name: str, value: ArrayLike, ndim: int | None = None) -> Array:
    """`value` as a finite, non-empty, contiguous float64 array."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array") from error
    if array.dtype.kind == "c":
        raise ValueError(f"{name} is complex; only real arrays are supported")
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be a dense array of numbers, got dtype {array.dtype}")
    if array.size == 0:
        raise ValueError(f"{name} is empty, with shape {array.shape}")
    if ndim is not None and array.ndim != ndim:
        kind = "vector" if ndim == 1 else "matrix"
        raise ValueError(f"{name} must be a {kind}, got shape {array.shape}")
    array = np.asarray(array, dtype=np.float64, order="C")
    if not np.abs(array).max() <= LARGEST_ENTRY:
        where = tuple(np.argwhere(~(np.abs(array) <= LARGEST_ENTRY))[0].tolist())
        entry = array[where]
        if np.isfinite(entry):
            raise ValueError(f"{name} has {entry:g} at {where}, past the limit {LARGEST_ENTRY:g}")
        kind = "a NaN" if np.isnan(entry) else "an infinite"
        raise ValueError(f"{name} has {kind} entry at {where}")
    return array


def unit_vector(name: str, value: ArrayLike) -> Array:
    vector = real_array(name, value, 1)
    if not vector.any():
        raise ValueError(f"{name} must not be the zero vector")
    vector = vector / np.abs(vector).max()  # or the squares of tiny entries underflow
    return vector / np.linalg.norm(vector)
