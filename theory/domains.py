"""The sets on which the formulas hold."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]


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


def unit_vector(name: str, value: ArrayLike) -> Array:
    vector = np.asarray(value)
    if vector.ndim != 1 or vector.dtype.kind not in "biuf" or not np.isfinite(vector).all():
        raise ValueError(f"{name} must be a vector of finite real numbers, got {value!r:.60}")
    vector = vector.astype(float)
    if not vector.any():
        raise ValueError(f"{name} must not be the zero vector")
    vector = vector / np.abs(vector).max()  # or the squares of tiny entries underflow
    return vector / np.linalg.norm(vector)
