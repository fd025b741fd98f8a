"""Random numbers that take their intervals along through a user's NumPy code.

Where an operation has no interval version, the numbers go on alone, and the loss is noted.
"""

import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from priorcheck.empirical.engine.estimates.spans import Span


def _parts(x: Any, name: str) -> Any:
    if type(x) in (list, tuple):
        return type(x)(_parts(item, name) for item in x)
    if type(x) is dict:
        return {key: _parts(item, name) for key, item in x.items()}
    return getattr(x, name) if isinstance(x, Followed) else x


def _both_ways(values: Any, found: Span) -> Any:
    """An event that may happen does so in some draw, in case the intervals are lost later."""
    if found.truth and np.ndim(values) and values.min() == values.max():
        values = values.copy()
        values.flat[np.flatnonzero(found.low < found.high)[:1]] ^= True
    return values


class Followed(NDArrayOperatorsMixin):
    """`values` are draws, and `span` holds all that they could have been. `lose` notes a loss."""

    def __init__(self, values: Any, span: Span, lose: Callable[[], None]) -> None:
        self.values, self.span, self.lose = np.asarray(values), span, lose

    def _both(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        values = function(*_parts(args, "values"), **_parts(kwargs, "values"))
        try:
            found = function(*_parts(args, "span"), **_parts(kwargs, "span"))
            if found.shape == np.shape(values) and not np.isnan([found.low, found.high]).any():
                return Followed(_both_ways(values, found), found, self.lose)
        except (ArithmeticError, AttributeError, LookupError, MemoryError, TypeError, ValueError):
            pass
        self.lose()
        return values

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        (out, *_) = options.pop("out", (None,))
        result = self._both(getattr(ufunc, method), *inputs, **options)
        if out is None:
            return result
        if isinstance(out, Followed) and isinstance(result, Followed) and out.values.base is None:
            out.values[...], out.span = result.values, result.span
        else:  # other names for its memory would keep their old intervals
            out[...] = result
        return out

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return self._both(function, *args, **kwargs)

    def __getitem__(self, key: Any) -> Any:
        return self._both(operator.getitem, self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        np.asarray(self)[_parts(key, "values")] = _parts(value, "values")
        self.span = Span(self.values, self.values)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in ("shape", "ndim", "size", "dtype"):
            return getattr(self.values, name)
        if name == "T":
            return np.transpose(self)
        if name in ("reshape", "transpose"):
            return lambda *axes: getattr(np, name)(
                self, axes[0] if len(axes) == 1 else axes or None
            )
        if callable(getattr(self.values, name)) and name in _AS_FUNCTIONS:
            return functools.partial(getattr(np, name), self)
        return getattr(np.asarray(self), name)

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        self.lose()
        return np.array(self.values, dtype, copy=copy)

    def __bool__(self) -> bool:
        return bool(np.asarray(self))

    def __float__(self) -> float:
        return float(np.asarray(self))


_AS_FUNCTIONS = {
    *"all any astype clip copy cumprod cumsum diagonal dot max mean min prod ravel repeat".split(),
    *"squeeze sum swapaxes trace".split(),
}
