"""Grids of parameters, and the seed of each trial on them."""

import hashlib
import json
import math
from collections.abc import Iterable, Mapping
from itertools import product
from numbers import Real
from typing import Any

import numpy as np

Value = bool | int | float | str
Cell = dict[str, Value]

MAX_TRIALS = 10**7


def _canonical(name: str, value: Any) -> Value:
    """100, 100.0 and 1e2 are one point of a grid."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, bool | int | str):
        return value
    if not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"each value of {name} must be a finite number or a string, got {value!r}")
    number = float(value)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def ordering(value: Value) -> tuple[bool, Any]:
    return isinstance(value, str), value


def axes_of(grid: Mapping[str, Any]) -> dict[str, list[Value]]:
    """Each parameter's distinct values, in order. A lone value needs no list."""
    axes = {}
    for name, values in grid.items():
        listed = (
            values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
        )
        axes[name] = sorted({_canonical(name, value) for value in listed}, key=ordering)
        if not axes[name]:
            raise ValueError(f"the grid is empty: {name} has no values")
    return axes


def cells_of(axes: Mapping[str, list[Value]], trials: int) -> list[Cell]:
    if (total := trials * math.prod(map(len, axes.values()))) > MAX_TRIALS:
        raise ValueError(f"that is {total:,} trials, past the limit of {MAX_TRIALS:,}")
    return [dict(zip(axes, point, strict=True)) for point in product(*axes.values())]


def trial_seed(seed: int, cell: Cell, trial: int) -> int:
    """Of 48 bits, so that a spreadsheet keeps every digit."""
    text = json.dumps([seed, cell, trial], sort_keys=True)
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:6])


def varying(axes: Mapping[str, list[Value]]) -> list[str]:
    """The parameters with several values, all positive numbers: those that a power law can have."""
    return [
        name
        for name, values in axes.items()
        if len(values) > 1 and all(not isinstance(v, str | bool) and v > 0 for v in values)
    ]
