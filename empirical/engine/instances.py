"""The real numbers that an instance stands for, inside an evaluation in ball arithmetic.

A drawn float is exact. What a strategy computes from it is computed again in the real numbers, so
that x − x.mean() has the mean 0, however much cancels.
"""

import copy
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from hypothesis.errors import UnsatisfiedAssumption

from priorcheck.empirical.engine.claims import Instance
from priorcheck.empirical.engine.comparisons import Unmet
from priorcheck.empirical.engine.reals import Undecided, Unsupported, foreign, lift, users
from priorcheck.empirical.engine.reals.arrays import LARGE, Reals, largest
from priorcheck.empirical.engine.reals.ends import expressions_of_end
from priorcheck.empirical.engine.reals.lifting import meaning
from priorcheck.empirical.engine.reals.numbers import ROUNDING, Real, from_float, value_of
from priorcheck.empirical.engine.reals.state import current
from priorcheck.empirical.engine.strategies import domains, nodes
from priorcheck.empirical.engine.strategies.drawing import Stored
from priorcheck.empirical.engine.strategies.internals import read
from priorcheck.empirical.engine.strategies.nodes import Node, Rejected
from priorcheck.empirical.runtime import tape

CANCELLED = 1e-9  # a computed value this small may be nothing but rounding


def real_end(end: Any, function: Any) -> Real:
    """An end of an interval, as it was given to a strategy for an argument of the function."""
    if not isinstance(end, float | np.floating):
        return Real(value_of(end))
    known = meaning(end, expressions_of_end(end, function))
    return Real(from_float(float(end), "outside")) if known is None else known


def _plain(value: Any, ends: set[Any], function: Any) -> Any:
    """A drawn float is exact, but for an end of its interval, which is meant as it was written."""

    def near(x: Any, end: Any) -> Any:
        return np.abs(x - float(end)) <= ROUNDING / 4 * abs(float(end))

    def meant(x: float) -> Any:
        for end in ends:
            if near(x, end):
                known = real_end(end, function)
                if x == float(end):
                    return known
                gap = value_of(lift(x, "exact")) - known.value
                if not (gap > 0 if x > float(end) else gap < 0):  # it may lie beyond the end
                    return lift(x, "computed")
        return lift(x, "exact")

    if type(value) in (list, tuple):
        return type(value)(_plain(item, ends, function) for item in value)
    if isinstance(value, float):
        return meant(value)
    lifted = lift(value, "exact")
    if isinstance(lifted, Reals) and value.dtype == float:
        for x in {x for end in ends for x in value[near(value, end)].tolist()}:
            lifted[value == x] = meant(x)
    return lifted


@dataclass
class _Drawn:
    """A value in floats, with the strategy that gave it and what that drew on the way."""

    node: Node
    value: Any
    parts: list["_Drawn"]


class _Recorder(Stored):
    def __init__(self, choices: Mapping[str, list[Any]]) -> None:
        super().__init__(choices)
        self.parts: list[_Drawn] = []

    def draw(self, node: Node) -> Any:
        siblings, self.parts = self.parts, []
        try:
            value = super().draw(node)
            kept = value.copy() if isinstance(value, np.ndarray | list) else value  # maps may write
            siblings.append(_Drawn(node, kept, self.parts))
        finally:
            self.parts = siblings
        return value


def _scalars(parts: list[_Drawn]) -> Iterator[_Drawn]:
    """The floats that an array's strategy drew for its entries."""
    return (part for part in parts if isinstance(part.value, float))


def _floats(value: Any) -> Iterator[Any]:
    if type(value) in (list, tuple, dict):
        for item in value.values() if type(value) is dict else value:
            yield from _floats(item)
    elif isinstance(value, float | np.ndarray) and np.asarray(value).dtype.kind in "fc":
        yield value


def _may_have_cancelled(value: Any) -> bool:
    return any(0 < largest(part) < CANCELLED for part in _floats(value))


def _attempt(compute: Callable[[], Any]) -> Any:
    """None if ball arithmetic cannot follow it. Raises `Unmet` where it has no real value."""
    state = current()
    work, singular, state.singular = state.work, state.singular, False
    try:
        with tape.paused():
            result = compute()
        if state.singular:
            raise Unmet
    except (Unmet, UnsatisfiedAssumption):
        raise Unmet from None
    except (Unsupported, Exception):  # the user's code, on unexpected numbers
        state.work, result = work, None
    finally:
        state.singular = singular
    return result


class _Reader:
    def __init__(self, function: Any) -> None:
        self.function = function

    def real(self, drawn: _Drawn) -> Any:
        node, value = drawn.node, drawn.value
        if (ends := domains.ends_of(node, value)) is not None:
            return _plain(copy.deepcopy(value), ends, self.function)
        match node:
            case nodes.Listed():
                return lift(copy.copy(value) if type(value) is list else value)
            case nodes.OneOf() | nodes.FlatMapped():
                return self.real(drawn.parts[-1])
            case nodes.Filtered():
                return self._filtered(node, drawn)
            case nodes.Opaque() if node.function is not None:
                if (result := self._computed(node, drawn)) is not None:
                    return result
            case nodes.Tuples():
                return tuple(map(self.real, drawn.parts))
            case nodes.Lists() if len(drawn.parts) == len(value) + 1:
                return node.kind(map(self.real, drawn.parts[1:]))
        return self._assembled(value, drawn.parts)

    def _assembled(self, value: Any, parts: list[_Drawn]) -> Any:
        """For a strategy that may only put its parts together, such as a dictionary."""
        for part in parts:
            if tape.same(value, part.value, 0):
                return self.real(part)
        if type(value) in (list, tuple) and len(value) <= 100:
            return type(value)(self._assembled(item, parts) for item in value)
        if type(value) is dict:
            return {key: self._assembled(item, parts) for key, item in value.items()}
        lifted = lift(value, "computed")
        if isinstance(lifted, Reals) and value.dtype == float and value.size <= LARGE:
            for part in reversed(list(_scalars(parts))):
                lifted[value == part.value] = self.real(part)
        return lifted

    def _filtered(self, node: nodes.Filtered, drawn: _Drawn) -> Any:
        """Rounding may be what let the value through."""
        base = drawn.parts[-1]
        try:
            passes = _attempt(lambda: bool(lift(node.condition)(self.real(base))))
        except Undecided:
            passes = None
        if passes is False:
            raise Unmet
        plain = domains.ends_of(base.node, base.value) is not None
        return lift(drawn.value, "computed") if plain and not passes else self.real(base)

    def _computed(self, node: nodes.Opaque, drawn: _Drawn) -> Any:
        if str(getattr(node.function, "__module__", "")).startswith("hypothesis"):
            return None
        if not users.is_users(getattr(node.function, "__module__", None) or "builtins") and (
            node.composite or foreign.name_of(node.function).startswith("priorcheck")
        ):
            return None
        if node.composite:
            result = _attempt(lambda: self._composite(node, drawn.parts))
        else:
            parts = [*map(self.real, drawn.parts[-len(node.arguments) - len(node.options) :])]
            args = parts[: len(node.arguments)]
            kwargs = dict(zip(node.options, parts[len(args) :], strict=False))
            result = _attempt(lambda: lift(node.function)(*args, **kwargs))
        if result is None and _may_have_cancelled(drawn.value):
            raise Undecided
        if result is None and not node.composite:
            return _attempt(lambda: foreign.call(node.function, args, kwargs, lift))
        return result

    def _composite(self, node: nodes.Opaque, parts: list[_Drawn]) -> Any:
        left = parts[::-1]

        def draw(strategy: Any, label: Any = None) -> Any:
            if not left or not _alike(read(foreign.original(strategy)), left[-1].node):
                raise Undecided  # in the real numbers it takes another branch
            return self.real(left.pop())

        result = lift(node.function)(draw, *lift(node.arguments), **lift(node.options))
        if left:
            raise Undecided
        return result


def _alike(first: Node, second: Node) -> bool:
    if isinstance(first, nodes.Numbers) and isinstance(second, nodes.Numbers):
        pairs = (first.low, second.low), (first.high, second.high)
        return all(math.isclose(a, b, abs_tol=1e-12) for a, b in pairs)
    return type(first) is type(second)


def drawn_instance(
    strategies: Mapping[str, Any], instance: Instance, choices: Any, function: Any
) -> Instance:
    """The arguments for `function` that its strategies make of the choices.

    Raises `Unmet` if in the real numbers they make none. Without choices, a value that may have
    been computed is taken as rounded.
    """
    plain = {
        name: ends
        for name, x in instance.items()
        if name in strategies and (ends := domains.ends(strategies[name], x)) is not None
    }
    drawn: dict[str, _Drawn] = {}
    if choices is not None and plain.keys() != instance.keys():
        try:
            with tape.paused():
                (recorder := _Recorder(choices)).instance(strategies)
            drawn = dict(zip(strategies, recorder.parts, strict=True))
        except (Rejected, KeyError):  # an edited witness
            pass

    def real(name: str, x: Any) -> Any:
        if name in plain:
            return _plain(x, plain[name], function)
        if name in drawn and tape.same(x, drawn[name].value):
            return _Reader(function).real(drawn[name])
        return lift(x, "computed")

    return {name: real(name, x) for name, x in instance.items()}


def random_instance(
    instance: Instance, draw: Callable[[], Instance] | None, slight: bool
) -> Instance:
    """`draw` makes it again in the real numbers.

    That is slow, so it waits for a suspect value, or for a `slight` violation.
    """
    if draw and ((suspect := _may_have_cancelled(instance)) or slight):
        if (again := _attempt(draw)) is not None:
            return again
        if suspect:
            raise Undecided
    return {name: lift(x, "computed") for name, x in instance.items()}
