"""A Hypothesis strategy as a domain: which values it admits, judged from the value alone."""

import itertools
import math
from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any

import numpy as np

from priorcheck.empirical.engine.strategies import nodes
from priorcheck.empirical.engine.strategies.internals import read
from priorcheck.empirical.engine.strategies.nodes import Node, Numbers

FEW = 500  # a flatmap is read in full if its base has no more values


def _all(answers: Iterable[bool | None]) -> bool | None:
    seen = set(answers)
    return False if False in seen else None if None in seen else True


def _any(answers: Iterable[bool | None]) -> bool | None:
    result: bool | None = False
    for answer in answers:
        if answer:
            return True
        result = None if answer is None else result
    return result


def same(value: Any, listed: Any) -> bool | None:
    """Whether the value is the listed one; None for objects that may not survive being stored."""
    if isinstance(listed, np.ndarray):
        alike = isinstance(value, np.ndarray) and value.dtype == listed.dtype
        return alike and np.array_equal(value, listed)
    if isinstance(listed, list | tuple):
        alike = isinstance(value, list | tuple) and len(value) == len(listed)
        return alike and _all(map(same, value, listed))
    if listed is None or isinstance(listed, Number | str | np.generic):
        return (value is None or isinstance(value, Number | str | np.generic)) and bool(
            value == listed
        )
    return True if value is listed else None


def _members(node: Node) -> list[Any] | None:
    """All of its values, if they are few."""
    match node:
        case Numbers() if node.integer and node.high - node.low < FEW:
            return list(range(int(node.low), int(node.high) + 1))
        case nodes.Listed() if len(node.values) <= FEW:
            return list(node.values)
        case nodes.Filtered() if (members := _members(node.base)) is not None:
            return list(filter(node.condition, members))
        case nodes.Tuples():
            parts = [_members(part) or [] for part in node.parts]
            if 0 < math.prod(map(len, parts)) <= FEW:
                return list(itertools.product(*parts))
    return None


def _branches(node: nodes.FlatMapped, value: Any) -> tuple[list[Node], bool]:
    """Expansions that may have given the value, and whether there are no others."""
    if (members := _members(node.base)) is not None:
        return [node.expand(member) for member in members], True
    sizes: list[Any] = []
    for part in (value, *value) if isinstance(value, tuple) else (value,):
        if isinstance(part, np.ndarray):
            sizes += [part.shape, *part.shape]
        elif isinstance(part, list):
            sizes.append(len(part))
    return [node.expand(size) for size in sizes if _admits(node.base, size)], False


def _admits(node: Node, value: Any) -> bool | None:
    match node:
        case Numbers():
            # NumPy's narrow scalars would wrap or round in the claim's arithmetic.
            narrow = isinstance(value, np.generic) and 8 * value.itemsize < node.bits
            return not narrow and value in node
        case nodes.Listed():
            return _any(same(value, listed) for listed in node.values)
        case nodes.OneOf():
            return _any(_admits(branch, value) for branch in node.branches)
        case nodes.Tuples():
            fits = isinstance(value, tuple) and len(value) == len(node.parts)
            return fits and _all(map(_admits, node.parts, value))
        case nodes.Lists():
            fits = (
                isinstance(value, list | tuple)
                and type(value) is node.kind
                and len(value) in node.length
            )
            return fits and _all(_admits(node.element, item) for item in value)
        case nodes.Arrays():
            if not isinstance(value, np.ndarray) or value.shape != node.shape:
                return False
            if node.dtype.itemsize and value.dtype != node.dtype:
                return False
            items = value.ravel().tolist()
            if isinstance(node.element, Numbers) and node.element.integer:
                items = [int(x) if isinstance(x, float) and x.is_integer() else x for x in items]
            return None if node.whole else _all(_admits(node.element, item) for item in items)
        case nodes.Filtered():
            answer = _admits(node.base, value)
            try:
                return answer is not False and bool(node.condition(value)) and answer
            except Exception:  # on a value that the base may never give
                return None
        case nodes.FlatMapped():
            branches, complete = _branches(node, value)
            answer = _any(_admits(branch, value) for branch in branches)
            return answer if answer or complete else None
    return None


def admits(strategy: Any, value: Any) -> bool | None:
    """Whether the strategy can draw the value; None if that cannot be told."""
    return _admits(read(strategy), value)


def outside(strategies: Mapping[str, Any], instance: Mapping[str, Any]) -> list[str]:
    """The arguments that surely lie outside their domains."""
    return [name for name in strategies if admits(strategies[name], instance.get(name)) is False]


def ends_of(node: Node, value: Any) -> set[Any] | None:
    parts: Iterable[tuple[Node, Any]]
    match node:
        case Numbers():
            return {end.given for end in node.ends} - {None, math.inf, -math.inf}
        case nodes.Lists() | nodes.Arrays(whole=None):
            return ends_of(node.element, None)
        case nodes.OneOf():
            parts = [(branch, value) for branch in node.branches]
        case nodes.Tuples():
            parts = [(part, None) for part in node.parts]
        case nodes.FlatMapped():
            branches, complete = _branches(node, value)
            if value is not None:
                branches = [part for part in branches if _admits(part, value) is not False]
            if not branches or not (complete or _admits(node, value)):
                return None
            parts = [(branch, value) for branch in branches]
        case _:
            return None
    found = [ends_of(*part) for part in parts]
    return None if None in found else set().union(*filter(None, found))


def ends(strategy: Any, value: Any = None) -> set[Any] | None:
    """The ends of its floats, as they were given; None if its values may be computed, and so rounded.

    A filter counts as a computation, since rounding may be what lets a value through it.
    A value that it drew helps to tell which way a flatmap went.
    """
    return ends_of(read(strategy), value)
