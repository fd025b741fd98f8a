"""What a sweep runs: a function of parameters and randomness, and how to tell it from another."""

import ast
import hashlib
import inspect
import textwrap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.files import plain
from priorcheck.empirical.priors import Prior
from priorcheck.empirical.sweeps.grids import Cell, Value, axes_of

RESERVED = ("trial", "seed", "error")  # columns of results.csv


@dataclass(frozen=True)
class Threshold:
    """For a phase diagram: the 0-or-1 value `success`, and the `effort` that theory asks for."""

    success: str
    effort: str
    label: str
    predict: Callable[[Cell], float]


@dataclass(frozen=True)
class Experiment:
    """`function` takes its parameters by name, and `rng` or `seed`.

    `predicted` maps a value to the exponents that theory expects of it. `identity` changes
    whenever stored trials would no longer be comparable.
    """

    name: str
    function: Callable[..., Any]
    identity: str
    predicted: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    threshold: Threshold | None = None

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
        return axes_of({name: full[name] for name in [*named, *sorted(grid)] if name in full})


def call(function: Callable[..., Any], cell: Cell, seed: int) -> Any:
    names = inspect.signature(function).parameters
    randomness: dict[str, Any] = {"seed": seed} if "seed" in names else {}
    if "rng" in names:
        randomness["rng"] = np.random.default_rng(seed)
    return function(**cell, **randomness)


def values_of(result: Any, name: str = "") -> dict[str, float]:
    """A number, a bracket, or a dict of those, as columns."""
    if isinstance(result, Bracket):
        prefix = f"{name}_" if name else ""
        return {f"{prefix}lower": float(result.lower), f"{prefix}upper": float(result.upper)}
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
    return {name or "value": float(result)}


def _changed_in(tree: ast.AST) -> set[str]:
    """Names whose objects the code changes, such as a log of calls. They are not its settings."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Global | ast.Nonlocal):
            names.update(node.names)
        elif isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.value, ast.Name):
            grows = getattr(node, "attr", "") in ("append", "extend", "update")
            names |= {node.value.id} if grows or isinstance(node.ctx, ast.Store) else set()
    return names


def _ingredients(value: Any, home: str, seen: set[int]) -> Iterator[Any]:
    """The code of a function, and the data and the functions of its own module that it uses."""
    if isinstance(value, np.ndarray):
        yield value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    elif isinstance(value, Value | np.generic):
        yield plain(value)
    elif id(value) in seen:
        return
    elif isinstance(value, partial):
        yield from _ingredients([value.func, value.args, value.keywords], home, seen)
    elif isinstance(value, list | tuple | dict | Prior):
        items = vars(value) if isinstance(value, Prior) else value
        for item in items.items() if isinstance(items, dict) else items:
            yield from _ingredients(item, home, seen)
    elif inspect.isfunction(value) and value.__module__ == home:
        seen.add(id(value))
        try:
            tree = ast.parse(textwrap.dedent(inspect.getsource(value)))
        except (OSError, SyntaxError):  # typed at a prompt, or a lambda inside a longer line
            tree = None
        code = value.__code__
        if tree is None or code.co_name == "<lambda>":
            yield code.co_code, code.co_names, [c for c in code.co_consts if not inspect.iscode(c)]
            used = set(code.co_names + code.co_freevars)
        else:
            yield ast.unparse(tree)
            used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} - _changed_in(
                tree
            )
            used -= set(code.co_varnames + code.co_cellvars)
        scope = {**value.__globals__, **inspect.getclosurevars(value).nonlocals}
        yield from _ingredients(
            [value.__defaults__, *(scope.get(name) for name in sorted(used))], home, seen
        )


def from_function(function: Callable[..., Any]) -> Experiment:
    inner = function.func if isinstance(function, partial) else function
    if not inspect.isfunction(inner):
        raise ValueError(f"an experiment is a name or a Python function, got {function!r}")
    if not {"rng", "seed"} & inspect.signature(function).parameters.keys():
        raise ValueError(
            f"{inner.__name__} must take its randomness from an argument named rng or seed"
        )
    ingredients = repr(list(_ingredients(function, inner.__module__, set())))
    return Experiment(inner.__name__, function, hashlib.sha256(ingredients.encode()).hexdigest())
