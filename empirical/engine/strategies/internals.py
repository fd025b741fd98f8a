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
from priorcheck.empirical.engine.strategies.nodes import End, Node, Numbers, Opaque, Rejected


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
    from hypothesis.strategies._internal.core import BuildsStrategy, CompositeStrategy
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


Given = tuple[tuple[End, End], ...]


def _given(strategy: Any) -> Given:
    """The ends of each `floats` among a strategy's arguments, before Hypothesis rounded them."""
    if not isinstance(strategy, LazyStrategy):
        return ()
    args, kwargs = strategy._LazyStrategy__args, strategy._LazyStrategy__kwargs  # type: ignore[attr-defined]
    if strategy.function.__name__ != "floats":
        return tuple(pair for part in (*args, *kwargs.values()) for pair in _given(part))
    options = dict(zip(("min_value", "max_value"), args, strict=False)) | kwargs
    low, high = (
        End(options.get(f"{side}_value"), bool(options.get(f"exclude_{side}")))
        for side in ("min", "max")
    )
    return ((low, high),)


def _floats(strategy: Any, bits: int, given: Given) -> Numbers:
    sizes, limits = np.finfo(f"f{bits // 8}"), (strategy.min_value, strategy.max_value)

    def end(side: int) -> End:
        x = limits[side]
        for pair in given:  # none fits if a filter has narrowed the interval
            if (own := pair[side]).given is not None:
                step = 2 * float(sizes.eps) * abs(x) + float(sizes.smallest_normal)
                if x == own.given or abs(x - float(own.given)) <= step:
                    return own if math.isfinite(own.given) else End(None)
        return End(None if x * (2 * side - 1) >= sizes.max else x)

    smallest, ends = strategy.smallest_nonzero_magnitude, (end(0), end(1))
    return Numbers(*limits, False, bits, smallest, strategy.allow_nan, ends=ends)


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


def _expansion(expand: Callable[[Any], Any], read: Callable[[Any], Node]) -> Callable[[Any], Node]:
    """Building a strategy costs more than most claims do, so those for sizes are kept."""
    kept = lru_cache(4096)(lambda size: read(expand(size)))

    def expanded(value: Any) -> Node:
        sizes = value if type(value) is tuple else (value,)
        return kept(value) if all(type(size) is int for size in sizes) else read(expand(value))

    return expanded


def _describe(strategy: Any, given: Given) -> Node:
    def read(part: Any) -> Node:
        return _read(part, given)

    kind = type(strategy)  # exactly: a subclass, such as a list of unique items, has other rules
    if kind is FloatStrategy:
        return _floats(strategy, 64, given)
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
        return nodes.FlatMapped(read(strategy.base), _expansion(strategy.expand, read))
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
                return _floats(base, variables["width"], given)
        return Opaque(strategy, pack, (strategy.mapped_strategy,), given=given)
    if kind is BuildsStrategy:
        return Opaque(strategy, strategy.target, strategy.args, strategy.kwargs)
    if kind is CompositeStrategy:
        return Opaque(strategy, strategy.definition, tuple(strategy.args), strategy.kwargs, True)
    return Opaque(strategy)


@lru_cache(1024)
def _read(strategy: Any, given: Given) -> Node:
    strategy.validate()
    try:
        return _describe(_unwrap(strategy), _given(strategy) or given)
    except AttributeError as error:
        raise _unsupported(error) from error


def read(strategy: Any) -> Node:
    """What the strategy draws."""
    if not isinstance(strategy, hypothesis.strategies.SearchStrategy):
        raise ValueError(f"expected a Hypothesis strategy, got {strategy!r:.60}")
    return _read(strategy, ())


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
        smallest, ends = limits["smallest_nonzero_magnitude"], (End(low), End(high))
        return self.draw(Numbers(low, high, False, 64, smallest, ends=ends))

    def _indices(self, count: int, shortest: int, longest: int) -> Any:
        length = Numbers(shortest, min(longest, shortest + 20) if count else 0)
        return self.draw(nodes.Lists(Numbers(0, max(count - 1, 0)), length))

    def draw_string(self, intervals: Any, *, min_size: int = 0, max_size: int = 20) -> str:
        return "".join(chr(intervals[i]) for i in self._indices(len(intervals), min_size, max_size))

    def draw_bytes(self, min_size: int = 0, max_size: int = 20) -> bytes:
        return bytes(self._indices(256, min_size, max_size))


class _Data(ConjectureData):
    """Hands the strategies inside an opaque one back to us, so that plain parts stay quick."""

    given: Given = ()  # of the strategy that is drawing

    def draw(self, strategy: Any, **_: Any) -> Any:
        return self.provider.draw(_read(strategy, self.given))  # type: ignore[attr-defined]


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
        outer, data.given = data.given, node.given
        try:
            return node.strategy.do_draw(data)
        finally:
            data.given = outer

    try:
        with context:
            yield run
    except (StopTest, UnsatisfiedAssumption):
        raise Rejected("the strategy rejects these choices") from None
