"""NumPy's functions on arrays of intervals, to bound what a draw can be.

What is not covered raises an ordinary error. Rounding is ignored: a bound only widens an interval.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from priorcheck.empirical.runtime import Array

_RISING = {
    *"positive sqrt cbrt exp2 expm1 log log2 log10 log1p sinh tanh arctan arcsinh arcsin".split(),
    *"sign floor ceil rint trunc erf expit ndtr ndtri logit".split(),
    *"add maximum minimum logaddexp heaviside".split(),
}
_FALLING = {"negative", "arccos", "erfc"}
_EVEN = {"absolute", "fabs", "square", "cosh"}
_TRUTHS = {"logical_and": np.minimum, "logical_or": np.maximum}
_BITS = {"bitwise_and": np.logical_and, "bitwise_or": np.logical_or, "invert": np.logical_not}
_MOVING = {*"reshape ravel transpose swapaxes moveaxis squeeze expand_dims flip roll copy".split()}
# Each entry of these rises with every entry of their first argument.
_MONOTONE = _MOVING | {
    *"sum mean max amax min amin cumsum sort median trace clip diagonal".split(),
    *"tile repeat triu tril".split(),
    *"concatenate stack vstack hstack column_stack broadcast_to".split(),
}
MOST_PRODUCTS = 10**7


class Span(NDArrayOperatorsMixin):
    """Each entry lies in [low, high]. A truth that may go either way is [0, 1].

    It is `gaussian` while its entries are independent normal variables, each cut off at the same
    number of deviations. Their sum then has the radius of one such variable, not the sum of radii.
    """

    def __init__(self, low: Any, high: Any, gaussian: bool = False, truth: bool = False) -> None:
        self.low, self.high = np.broadcast_arrays(np.asarray(low, float), np.asarray(high, float))
        self.gaussian, self.truth = gaussian, truth

    shape = property(lambda self: self.low.shape)
    ndim = property(lambda self: self.low.ndim)
    size = property(lambda self: self.low.size)

    def __getitem__(self, key: Any) -> "Span":
        low = self.low[key]
        distinct = not low.ndim or np.may_share_memory(low, self.low)
        return Span(low, self.high[key], self.gaussian and distinct, self.truth)

    def astype(self, dtype: Any) -> "Span":
        kind = np.dtype(dtype).kind
        ends: Any = self != 0 if kind == "b" else self if kind == "f" else np.trunc(self)
        return Span(ends.low, ends.high, truth=kind == "b")

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("an interval is no number")

    def __bool__(self) -> NoReturn:
        raise TypeError("an interval is no number")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            raise TypeError("not covered")
        return _apply(ufunc, *map(span, inputs))

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        name, (first, *rest) = function.__name__, args
        if name in ("sum", "mean") and first.gaussian:
            centre, radius = (first.high + first.low) / 2, (first.high - first.low) / 2
            total = function(centre, *rest, **kwargs)
            reach = np.sqrt(np.sum(radius**2, *rest, **kwargs))
            reach = reach * (np.size(total) / centre.size if name == "mean" else 1)
            return Span(total - reach, total + reach, gaussian=True)
        if name in _MONOTONE:
            several = isinstance(first, list | tuple)
            ends = (
                [getattr(span(x), end) for x in first] if several else getattr(first, end)
                for end in ("low", "high")
            )
            low, high = (function(end, *rest, **kwargs) for end in ends)
            moved = name in _MOVING
            return Span(low, high, moved and first.gaussian, moved and first.truth)
        return _FUNCTIONS[name](*args, **kwargs)


def span(x: Any) -> Span:
    return x if isinstance(x, Span) else Span(x, x, truth=np.asarray(x).dtype == bool)


def _hull(*values: Array) -> Span:
    return Span(functools.reduce(np.minimum, values), functools.reduce(np.maximum, values))


def _either(sure: Any, possible: Any) -> Span:
    return Span(sure, possible, truth=True)


def _size(x: Span) -> Span:
    return Span(np.abs(np.clip(0, x.low, x.high)), np.maximum(-x.low, x.high))


def _is_point(x: Span) -> bool:
    return bool((x.low == x.high).all())


def _power(x: Span, y: Span) -> Span:
    if _is_point(y) and (y.low % 2 == 0).all():
        x = _size(x)
    if ((y.low < 0) & (x.low <= 0) & (x.high >= 0)).any() or (
        (x.low < 0).any() and not _is_point(y)
    ):
        raise ZeroDivisionError
    return _hull(*(a**b for a in (x.low, x.high) for b in (y.low, y.high)))


def _product(x: Span, y: Span) -> Span:
    if x is y:
        return _power(x, span(2))
    ends = [
        np.where((a == 0) | (b == 0), 0, a * b) for a in (x.low, x.high) for b in (y.low, y.high)
    ]
    return _hull(*ends)


def _exponential(x: Span) -> Span:
    """One that underflows everywhere, as a likelihood ratio can, may be huge just beyond."""
    return Span(np.exp(x.low), np.where((x.high < -700) & (x.low < x.high), np.inf, np.exp(x.high)))


def _matmul(x: Span, y: Span) -> Span:
    if x.size * y.size > MOST_PRODUCTS * x.shape[-1]:
        raise MemoryError
    if y.ndim == 1:
        return np.sum(x * y, -1)
    if x.ndim == 1:
        return np.sum(x[:, None] * y, -2)
    left, right = x[..., None], y[..., None, :, :]
    if (own := left if _is_point(y) else right).gaussian and _is_point(y if own is left else x):
        terms = left * right  # independent along the axis that is summed, if not along the others
        return Span(*_ends(np.sum(Span(terms.low, terms.high, gaussian=True), -2)))
    return np.sum(left * right, -2)


def _ends(x: Span) -> tuple[Array, Array]:
    return x.low, x.high


def _unequal(x: Span, y: Span) -> Span:
    apart = (x.high < y.low) | (y.high < x.low)
    return _either(apart, apart | (x.low < x.high) | (y.low < y.high))


_UFUNCS: dict[str, Callable[..., Span]] = {
    "subtract": lambda x, y: Span(x.low - y.high, x.high - y.low),
    "multiply": _product,
    "divide": lambda x, y: _product(x, _power(y, span(-1))),
    "reciprocal": lambda x: _power(x, span(-1)),
    "power": _power,
    "exp": _exponential,
    "matmul": _matmul,
    "hypot": lambda x, y: np.sqrt(x**2 + y**2),
    "remainder": lambda x, y: _hull(0 * x.low, y.low + 0 * x.low, y.high),
    "floor_divide": lambda x, y: np.floor(x / y),
    **dict.fromkeys(["sin", "cos"], lambda x: Span(np.full(x.shape, -1), 1)),
    "less": lambda x, y: _either(x.high < y.low, x.low < y.high),
    "less_equal": lambda x, y: _either(x.high <= y.low, x.low <= y.high),
    "greater": lambda x, y: y < x,
    "greater_equal": lambda x, y: y <= x,
    "not_equal": _unequal,
    "equal": lambda x, y: ~_unequal(x, y),
    "logical_not": lambda x: _either(*_ends(1 - (x != 0))),
}


def _apply(ufunc: np.ufunc, *parts: Span) -> Span:
    name = ufunc.__name__
    if all(part.truth for part in parts):
        name = {"add": "logical_or", "multiply": "logical_and"}.get(name, name)
        name = _BITS[name].__name__ if name in _BITS else name
    if name in _TRUTHS:
        return _either(*map(_TRUTHS[name], *(_ends(part != 0) for part in parts)))
    if name in ("log", "log2", "log10") and ((parts[0].low == 0) & (parts[0].high > 0)).any():
        raise ZeroDivisionError  # as for a pole, an infinite end would tell nothing
    if name in _EVEN:
        parts = (_size(*parts),)
    if name in _RISING or name in _EVEN or name in _FALLING:
        ends = ufunc(*(x.low for x in parts)), ufunc(*(x.high for x in parts))
        result = Span(*ends[:: -1 if name in _FALLING else 1])
    else:
        result = _UFUNCS[name](*parts)
    if name in ("add", "subtract", "multiply", "divide", "negative"):
        random = [part for part in parts if not _is_point(part)]
        linear = len(random) == 1 and (name != "divide" or random[0] is parts[0])
        result.gaussian = linear and random[0].gaussian and random[0].shape == result.shape
    return result


def _where(condition: Any, x: Any, y: Any) -> Span:
    maybe, (x, y) = span(condition) != 0, (span(x), span(y))
    # The first takes x only where it must, and the second wherever it may.
    lows, highs = (
        [np.where(chosen, a, b) for chosen in _ends(maybe)]
        for a, b in zip(_ends(x), _ends(y), strict=True)
    )
    return Span(np.minimum(*lows), np.maximum(*highs))


def _norm(x: Span, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Span:
    """A vector's norm rises with the size of each entry, and no matrix norm exceeds that of the sizes."""
    low, high = (np.linalg.norm(end, ord, axis, keepdims) for end in _ends(_size(x)))
    if isinstance(axis, tuple) or (axis is None and x.ndim > 1):
        if ord not in (None, "fro", 2):
            raise TypeError("not covered")
        return Span(0 * low, high)
    return Span(low, high)


def _rows(x: Any, axis: int) -> list[Span]:
    rows = np.moveaxis(x, axis, 0)
    return [rows[i] for i in range(rows.shape[0])]


def _prod(x: Any, axis: int, keepdims: bool = False) -> Any:
    product = functools.reduce(_product, _rows(x, axis))
    return np.expand_dims(product, axis) if keepdims else product


def _einsum(text: str, *operands: Any) -> Span:
    spans = [*map(span, operands)]
    reach = np.einsum(text, *(_size(x).high for x in spans))
    return Span(0 if all((x.low >= 0).all() for x in spans) else -reach, reach)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "where": _where,
    "norm": _norm,
    "prod": _prod,
    "cumprod": lambda x, axis: np.stack([*itertools.accumulate(_rows(x, axis), _product)], axis),
    "einsum": _einsum,
    "dot": lambda x, y: _matmul(span(x), span(y)),
    "all": lambda x, *args, **kwargs: _either(*_ends(np.min(x != 0, *args, **kwargs))),
    "any": lambda x, *args, **kwargs: _either(*_ends(np.max(x != 0, *args, **kwargs))),
    "count_nonzero": lambda x, *args, **kwargs: np.sum(x != 0, *args, **kwargs),
    "astype": Span.astype,
}
