"""Reading a Hypothesis strategy as a domain: what it admits, and which floats may be moved.

Hypothesis has no public way to ask, so this reads the attributes of its plain strategies by name.
Any other, such as a mapped, filtered or composite one, is opaque: its values are never moved,
since a moved value might lie outside the domain and refute a true claim.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np


def _unwrap(strategy: Any) -> tuple[str, Any]:
    while hasattr(strategy, "wrapped_strategy"):
        strategy = strategy.wrapped_strategy
    kind = type(strategy).__name__
    opaque = getattr(strategy, "_transformations", ()) or getattr(strategy, "unique", False)
    if kind == "ArrayStrategy":  # a fill of its own would add values to the elements'
        opaque = opaque or not (
            strategy.fill.is_empty
            or _unwrap(strategy.fill)[1] is _unwrap(strategy.element_strategy)[1]
        )
    return ("opaque" if opaque else kind), strategy


def _all(answers: Iterable[bool | None]) -> bool | None:
    seen = set(answers)
    return False if False in seen else None if None in seen else True


def admits(strategy: Any, value: Any) -> bool | None:
    """Whether the strategy can draw the value; None if that cannot be told."""
    kind, strategy = _unwrap(strategy)
    match kind:
        case "FloatStrategy":
            if not isinstance(value, Real):
                return False
            inside = strategy.min_value <= value <= strategy.max_value
            return bool(inside or (strategy.allow_nan and math.isnan(value)))
        case "IntegersStrategy":
            low = -math.inf if strategy.start is None else strategy.start
            high = math.inf if strategy.end is None else strategy.end
            return isinstance(value, Integral) and low <= int(value) <= high
        case "BooleansStrategy":
            return isinstance(value, bool)
        case "SampledFromStrategy" | "JustStrategy" if isinstance(value, Real | str | np.ndarray):
            return any(np.array_equal(np.asarray(value), element) for element in strategy.elements)
        case "OneOfStrategy":
            answers = {admits(branch, value) for branch in strategy.original_strategies}
            return True if True in answers else None if None in answers else False
        case "TupleStrategy":
            parts = strategy.element_strategies
            fits = isinstance(value, tuple) and len(value) == len(parts)
            return fits and _all(map(admits, parts, value))
        case "ListStrategy":
            fits = isinstance(value, list) and strategy.min_size <= len(value) <= strategy.max_size
            return fits and _all(admits(strategy.element_strategy, item) for item in value)
        case "ArrayStrategy":
            fits = isinstance(value, np.ndarray) and value.shape == strategy.shape
            return fits and _all(
                admits(strategy.element_strategy, item) for item in value.ravel().tolist()
            )
    return None


def outside(strategies: Mapping[str, Any], instance: Mapping[str, Any]) -> list[str]:
    """The arguments that surely lie outside their domains."""
    return [name for name in strategies if admits(strategies[name], instance.get(name)) is False]


def remap(strategy: Any, value: Any, move: Callable[[float, float, float], float]) -> Any:
    """The value, with each float x that is free within [low, high] replaced by move(x, low, high)."""
    kind, strategy = _unwrap(strategy)
    match kind:
        case "FloatStrategy" if math.isfinite(value) and strategy.min_value < strategy.max_value:
            return move(value, strategy.min_value, strategy.max_value)
        case "TupleStrategy":
            return tuple(
                remap(*pair, move) for pair in zip(strategy.element_strategies, value, strict=True)
            )
        case "ListStrategy":
            return [remap(strategy.element_strategy, item, move) for item in value]
        case "ArrayStrategy" if value.dtype == np.float64:
            moved = [
                remap(strategy.element_strategy, item, move) for item in value.ravel().tolist()
            ]
            return np.reshape(moved, value.shape)
    return value
