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


def _plain(name: str, value: Any) -> Value:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, bool | int | str):
        return value
    if not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"each value of {name} must be a finite number or a string, got {value!r}")
    return float(value)


def ordering(value: Value) -> tuple[bool, Any]:
    return isinstance(value, str), value


def axes_of(grid: Mapping[str, Any]) -> dict[str, list[Value]]:
    """Each parameter's distinct values, in order. A lone value needs no list."""
    axes = {}
    for name, values in grid.items():
        listed = (
            values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
        )
        axes[name] = sorted({_plain(name, value) for value in listed}, key=ordering)
        if not axes[name]:
            raise ValueError(f"the grid is empty: {name} has no values")
    return axes


def cells_of(axes: Mapping[str, list[Value]], trials: int) -> list[Cell]:
    if (total := trials * math.prod(map(len, axes.values()))) > MAX_TRIALS:
        raise ValueError(f"that is {total:,} trials, past the limit of {MAX_TRIALS:,}")
    return [dict(zip(axes, point, strict=True)) for point in product(*axes.values())]


def trial_seed(seed: int, cell: Cell, trial: int) -> int:
    """Of 48 bits, so that a spreadsheet keeps every digit. 100 and 100.0 are one point."""
    point = {
        name: int(v) if isinstance(v, float) and v.is_integer() else v for name, v in cell.items()
    }
    text = json.dumps([seed, point, trial], sort_keys=True)
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:6])


def is_choice(value: Value) -> bool:
    """Whether it names something, such as a method, and is no amount."""
    return isinstance(value, str | bool)


def numeric(axes: Mapping[str, list[Value]]) -> list[str]:
    """The parameters with several values, all numbers."""
    return [name for name, values in axes.items() if values[1:] and not any(map(is_choice, values))]


def varying(axes: Mapping[str, list[Value]]) -> list[str]:
    """Those whose values are all positive, so that a power law can have them."""
    return [name for name in numeric(axes) if min(map(float, axes[name])) > 0]
