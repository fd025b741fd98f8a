"""Checking the arrays that users pass."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.runtime.memory import require_memory
from priorcheck.theory.domains import Array

# Fourth powers of entries, summed over any array that fits in memory, stay inside float64.
LARGEST_ENTRY = 1e60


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
    require_memory(array.size * (2 - (array.dtype == float and array.flags.c_contiguous)), name)
    array = np.asarray(array, dtype=np.float64, order="C")
    if not np.abs(array).max() <= LARGEST_ENTRY:
        where = tuple(np.argwhere(~(np.abs(array) <= LARGEST_ENTRY))[0].tolist())
        entry = array[where]
        if np.isfinite(entry):
            raise ValueError(f"{name} has {entry:g} at {where}, past the limit {LARGEST_ENTRY:g}")
        kind = "a NaN" if np.isnan(entry) else "an infinite"
        raise ValueError(f"{name} has {kind} entry at {where}")
    return array


def number_array(name: str, value: ArrayLike, ndim: int | None = None) -> Any:
    """The same, but complex128 if `value` is complex."""
    try:
        array = np.asarray(value)
    except ValueError:
        return real_array(name, value)  # which says why
    if array.dtype.kind != "c":
        return real_array(name, array, ndim)
    for part in (array.real, array.imag):
        real_array(name, part, ndim)
    return np.asarray(array, np.complex128, order="C")
