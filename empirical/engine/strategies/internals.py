"""All that rests on Hypothesis's private names. It has no public way to look inside a strategy."""

import contextlib
import inspect
import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import hypothesis
import numpy as np
from hypothesis.errors import StopTest, UnsatisfiedAssumption

from priorcheck.empirical.engine.strategies import nodes
from priorcheck.empirical.engine.strategies.nodes import Node, Numbers, Opaque, Rejected


def _unsupported(error: Exception) -> RuntimeError:
    return RuntimeError(
        f"priorcheck cannot read the strategies of Hypothesis {hypothesis.__version__} ({error}); "
        "it is known to work with 6.150 and 6.179"
    )


try:
    from hypothesis.control import BuildContext
    from hypothesis.extra.numpy import ArrayStrategy
    from hypothesis.internal.conjecture.data import ConjectureData
    from hypothesis.internal.conjecture.providers import PrimitiveProvider
    from hypothesis.strategies._internal.collections import ListStrategy, TupleStrategy
    from hypothesis.strategies._internal.flatmapped import FlatMapStrategy
    from hypothesis.strategies._internal.lazy import LazyStrategy
    from hypothesis.strategies._internal.misc import BooleansStrategy, JustStrategy
    from hypothesis.strategies._internal.numbers import FloatStrategy, IntegersStrategy
    from hypothesis.strategies._internal.strategies import (
        FilteredStrategy,
        MappedStrategy,
        OneOfStrategy,
        SampledFromStrategy,
    )
except ImportError as error:
    raise _unsupported(error) from error


def _integers(low: Any, high: Any) -> Numbers:
    return Numbers(-math.inf if low is None else low, math.inf if high is None else high)


def _listed(values: Any) -> nodes.Listed:
    return nodes.Listed(values, Numbers(0, len(values) - 1))


def _floats(strategy: Any, bits: int) -> Numbers:
    low = strategy.min_value
    high = strategy.max_value
    smallest = strategy.smallest_nonzero_magnitude
    return Numbers(low, high, False, bits, smallest, strategy.allow_nan)


def _unwrap(strategy: Any) -> Any:
    while isinstance(strategy, LazyStrategy):
        strategy = strategy.wrapped_strategy
    return strategy


def _stores(dtype: np.dtype[Any], element: Node) -> bool:
    """Whether an array of this type holds the element's numbers unchanged."""
    if not isinstance(element, Numbers):
        return dtype.kind in "biufc"
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return element.integer and limits.min <= element.low and element.high <= limits.max
    if dtype.kind == "f" and element.integer:
        return max(-element.low, element.high) <= 2 ** np.finfo(dtype).nmant
    return dtype.kind == "f" and element.bits <= 8 * dtype.itemsize


def _expansion(expand: Callable[[Any], Any]) -> Callable[[Any], Node]:
    """Building a strategy costs more than most claims do, so those for sizes are kept."""
    kept = lru_cache(4096)(lambda size: read(expand(size)))

    def expanded(value: Any) -> Node:
        sizes = value if type(value) is tuple else (value,)
        return kept(value) if all(type(size) is int for size in sizes) else read(expand(value))

    return expanded


def _describe(strategy: Any) -> Node:
    kind = type(strategy)  # exactly: a subclass, such as a list of unique items, has other rules
    if kind is FloatStrategy:
        return _floats(strategy, 64)
    if kind is IntegersStrategy:
        return _integers(strategy.start, strategy.end)
    if kind is BooleansStrategy:
        return _listed([False, True])
    if kind in (SampledFromStrategy, JustStrategy) and not strategy._transformations:
        return _listed(strategy.elements)
    if kind is OneOfStrategy and not strategy.is_empty:
        branches = [read(branch) for branch in strategy.original_strategies if not branch.is_empty]
        return nodes.OneOf(branches, Numbers(0, len(branches) - 1))
    if kind is TupleStrategy:
        return nodes.Tuples([read(part) for part in strategy.element_strategies])
    if kind is ListStrategy:
        length = _integers(strategy.min_size, strategy.max_size)
        return nodes.Lists(read(strategy.element_strategy), length)
    if kind is FilteredStrategy:
        return nodes.Filtered(read(strategy.filtered_strategy), strategy.condition)
    if kind is FlatMapStrategy:
        return nodes.FlatMapped(read(strategy.base), _expansion(strategy.expand))
    if kind is ArrayStrategy:
        element, fill = read(strategy.element_strategy), strategy.fill
        plain = fill.is_empty or _unwrap(fill) is _unwrap(strategy.element_strategy)
        plain = plain and not strategy.unique and _stores(strategy.dtype, element)
        whole = None if plain else Opaque(strategy)
        return nodes.Arrays(element, strategy.shape, strategy.dtype, whole)
    if kind is MappedStrategy:
        base, pack = _unwrap(strategy.mapped_strategy), strategy.pack
        if pack is tuple and isinstance(inner := read(base), nodes.Lists):  # as in array_shapes
            return nodes.Lists(inner.element, inner.length, tuple)
        # floats(width=32) is floats() mapped by a function of Hypothesis's own.
        if inspect.isfunction(pack) and pack.__module__ == FloatStrategy.__module__:
            variables = inspect.getclosurevars(pack).nonlocals
            if type(base) is FloatStrategy and "width" in variables:
                return _floats(base, variables["width"])
    return Opaque(strategy)


@lru_cache(1024)
def read(strategy: Any) -> Node:
    """What the strategy draws."""
    if not isinstance(strategy, hypothesis.strategies.SearchStrategy):
        raise ValueError(f"expected a Hypothesis strategy, got {strategy!r:.60}")
    strategy.validate()
    try:
        return _describe(_unwrap(strategy))
    except AttributeError as error:
        raise _unsupported(error) from error


class _Provider(PrimitiveProvider):
    """Answers Hypothesis's requests for numbers, through its documented interface for that."""

    def __init__(self, draw: Callable[[Node], Any]) -> None:
        super().__init__(None)
        self.draw = draw

    def draw_boolean(self, p: float = 0.5) -> bool:
        return bool(self.draw(Numbers(int(p >= 1), int(p > 0), chance=p)))

    def draw_integer(self, min_value: Any = None, max_value: Any = None, **_: Any) -> Any:
        return self.draw(_integers(min_value, max_value))

    def draw_float(self, **limits: Any) -> Any:
        low, high = limits["min_value"], limits["max_value"]
        return self.draw(Numbers(low, high, False, 64, limits["smallest_nonzero_magnitude"]))

    def _indices(self, count: int, shortest: int, longest: int) -> Any:
        length = Numbers(shortest, min(longest, shortest + 20) if count else 0)
        return self.draw(nodes.Lists(Numbers(0, max(count - 1, 0)), length))

    def draw_string(self, intervals: Any, *, min_size: int = 0, max_size: int = 20) -> str:
        return "".join(chr(intervals[i]) for i in self._indices(len(intervals), min_size, max_size))

    def draw_bytes(self, min_size: int = 0, max_size: int = 20) -> bytes:
        return bytes(self._indices(256, min_size, max_size))


class _Data(ConjectureData):
    """Hands the strategies inside an opaque one back to us, so that plain parts stay quick."""

    def draw(self, strategy: Any, **_: Any) -> Any:
        return self.provider.draw(read(strategy))  # type: ignore[attr-defined]


@contextlib.contextmanager
def running(draw: Callable[[Node], Any]) -> Iterator[Callable[[Opaque], Any]]:
    """Gives a function that runs an opaque strategy's own code, taking its parts from `draw`."""
    try:
        data = _Data(random=None, provider=_Provider(draw))
        context = BuildContext(data, wrapped_test=running)
    except (AttributeError, TypeError) as error:
        raise _unsupported(error) from error

    def run(node: Opaque) -> Any:
        if node.strategy.is_empty:
            raise Rejected("the strategy is empty")
        return node.strategy.do_draw(data)

    try:
        with context:
            yield run
    except (StopTest, UnsatisfiedAssumption):
        raise Rejected("the strategy rejects these choices") from None
