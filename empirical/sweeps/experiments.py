"""What a sweep runs: a function of parameters and randomness, and how to tell it from another."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from difflib import get_close_matches
from functools import lru_cache, partial
from numbers import Real
from typing import Any

import numpy as np

from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.engine.estimates.estimate import Estimate
from priorcheck.empirical.sweeps.grids import Cell, Value, axes_of, is_choice

RESERVED = ("trial", "seed")  # columns of results.csv


@dataclass(frozen=True)
class Threshold:
    """For a phase diagram: the 0-or-1 value `success`, and the `effort` that theory asks for."""

    success: str
    effort: str
    label: str = ""
    predict: Callable[[Mapping[str, Any]], float] | None = None


@dataclass(frozen=True)
class Experiment:
    """`function` takes its parameters by name, and `rng` or `seed`.

    `predicted` maps a value to the exponents that theory expects of it. A built-in experiment's
    `identity` changes whenever stored trials would no longer be comparable; a user's has none.
    `parts` are the things of the user's that a built-in one runs, by what a message calls them.
    A `numbered` one is also told the number of its `trial`.
    """

    name: str
    function: Callable[..., Any]
    identity: str | None = None
    predicted: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    threshold: Threshold | None = None
    _: KW_ONLY
    parts: Mapping[str, Any] = field(default_factory=dict)
    numbered: bool = False

    def axes(self, grid: Mapping[str, Any]) -> dict[str, list[Value]]:
        """The grid with defaults filled in, so that naming a default changes nothing."""
        signature = inspect.signature(self.function).parameters
        named = {
            n: p
            for n, p in signature.items()
            if n not in ("rng", "seed") and p.kind != p.VAR_KEYWORD
        }
        open_ended = any(p.kind == p.VAR_KEYWORD for p in signature.values())
        for name in grid:
            if name in (*RESERVED, "rng") or (name not in named and not open_ended):
                near = "".join(
                    f"; did you mean {match}?" for match in get_close_matches(name, named, 1)
                )
                raise ValueError(
                    f"{self.name} has no parameter {name!r}, only {', '.join(named)}{near}"
                )
        if missing := [n for n, p in named.items() if p.default is p.empty and n not in grid]:
            raise ValueError(f"{self.name} needs values for {', '.join(missing)}")
        if not grid:
            raise ValueError(
                f"the grid is empty: set one of {', '.join(named) or 'its parameters'}"
            )
        defaults = {n: p.default for n, p in named.items() if isinstance(p.default, Value)}
        full = {**defaults, **grid}
        axes = axes_of({name: full[name] for name in [*named, *sorted(grid)] if name in full})
        return {name: [_like(defaults.get(name), value) for value in axes[name]] for name in axes}

    def instances(self, cells: list[Cell]) -> list[Cell]:
        """What decides each cell's seeds. Choices do not, so that methods meet the same instances.

        A choice counts as its parameter's default, or for nothing if there is none.
        """
        signature = inspect.signature(self.function).parameters
        usual = {name: p.default for name, p in signature.items() if isinstance(p.default, Value)}
        return [
            {
                name: usual[name] if is_choice(value) else value
                for name, value in cell.items()
                if name in usual or not is_choice(value)
            }
            for cell in cells
        ]


def _like(default: Value | None, value: Value) -> Value:
    """A number takes the type of its parameter's default, where that loses nothing."""
    if type(default) in (int, float) and type(value) in (int, float):
        converted = float(value) if isinstance(default, float) else int(value)
        return converted if converted == value else value
    return value


@lru_cache(1)
def _parameters(function: Callable[..., Any]) -> set[str]:
    """Reading them takes as long as a small trial."""
    return set(inspect.signature(function).parameters)


def call(function: Callable[..., Any], cell: Cell, seed: int) -> Any:
    names = _parameters(function)
    randomness: dict[str, Any] = {"seed": seed} if "seed" in names else {}
    if "rng" in names:
        randomness["rng"] = np.random.default_rng(seed)
    return function(**cell, **randomness)


def values_of(result: Any, name: str = "") -> dict[str, float]:
    """A number, a bracket, or a dict of those, as columns."""
    if isinstance(result, Bracket):
        prefix = f"{name}_" if name else ""
        ends = {f"{prefix}lower": float(result.lower), f"{prefix}upper": float(result.upper)}
        return {
            column: end
            for column, end in ends.items()
            if not np.isinf(end) or end == result.attained
        }
    if isinstance(result, Estimate) and not np.ndim(result.value):
        return {name or "value": float(result.value)}
    if isinstance(result, Mapping) and result and not name:
        return {
            column: x
            for key, item in result.items()
            for column, x in values_of(item, str(key)).items()
        }
    if not isinstance(result, Real | np.bool_):
        raise ValueError(
            f"a trial must return a number, a bracket or a dict of those, got {result!r:.50}"
        )
    return {name or "value": (bool if isinstance(result, bool | np.bool_) else float)(result)}


def from_function(function: Callable[..., Any]) -> Experiment:
    inner = function.func if isinstance(function, partial) else function
    if not inspect.isfunction(inner):
        raise ValueError(f"an experiment is a name or a Python function, got {function!r}")
    if not {"rng", "seed"} & inspect.signature(function).parameters.keys():
        raise ValueError(
            f"{inner.__name__} must take its randomness from an argument named rng or seed"
        )
    return Experiment(inner.__name__, function)
