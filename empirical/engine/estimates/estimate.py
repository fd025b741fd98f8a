"""An estimate with its interval, and arithmetic that carries the interval along."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from priorcheck.empirical.engine.estimates.intervals import Caveat, Ends
from priorcheck.empirical.engine.reals import arrays
from priorcheck.empirical.engine.reals.numbers import Real
from priorcheck.empirical.engine.reals.state import evaluating
from priorcheck.empirical.runtime import tape
from priorcheck.empirical.runtime.digits import interval

_RISING = (np.sqrt, np.exp, np.log, np.log2, np.log10, np.log1p, np.expm1, np.tanh, np.arctan)


def ends_of(x: Any) -> Ends:
    if isinstance(x, Estimate):
        return x.ends
    if isinstance(x, Real | arrays.Reals) or (isinstance(x, list | tuple) and evaluating()):
        best, error = arrays.floats(arrays.data_of(x))
        return best - error, best, best + error, np.zeros(best.shape, int)
    if (best := np.asarray(x)).dtype.kind not in "biuf":
        raise ValueError(f"an estimate goes with real numbers and arrays, got {type(x).__name__}")
    best = best.astype(float)
    return best, best, best, np.zeros(best.shape, int)


def _hull(values: list[Any]) -> tuple[Any, Any]:
    """A NaN, as from ∞ − ∞ or the root of a negative end, bounds nothing."""
    low, high = np.min(values, axis=0), np.max(values, axis=0)
    return np.where(np.isnan(low), -np.inf, low), np.where(np.isnan(high), np.inf, high)


def _binary(ufunc: np.ufunc, first: Any, second: Any) -> "Estimate":
    (a, x, b, one), (c, y, d, other) = ends_of(first), ends_of(second)
    with np.errstate(all="ignore"):
        values = [ufunc(p, q) for p in (a, b) for q in (c, d)]
        if ufunc is np.power:  # an even power turns at 0, and a negative one has its pole there
            values += [ufunc(np.clip(zero, a, b), q) for zero in (0.0, -0.0) for q in (c, d)]
        low, high = _hull(values)
        pole = (ufunc is np.divide) & (c <= 0) & (d >= 0)
        pole = pole | (ufunc is np.power) & (a < 0) & (((b >= 0) & (c < 0)) | (c < d))
        low, high = np.where(pole, -np.inf, low), np.where(pole, np.inf, high)
        draws = min(side.draws for side in (first, second) if isinstance(side, Estimate))
        return Estimate((low, ufunc(x, y), high, np.maximum(one, other)), draws)


def _operators(ufunc: np.ufunc) -> tuple[Callable[..., "Estimate"], Callable[..., "Estimate"]]:
    return lambda x, y: _binary(ufunc, x, y), lambda x, y: _binary(ufunc, y, x)


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """A mean from `draws` draws: its `value`, between `lower` and `upper` but for a chance of 1e-6.

    It takes + − * / **, `abs`, indexing, `.sum()`, and NumPy's `sqrt`, `exp` and `log`.

    >>> heads = pc.probability(lambda rng, size: rng.random(size) < 0.5)
    >>> bool((2 * heads).lower < 1 < (2 * heads).upper)
    True
    """

    ends: Ends
    draws: int
    takes_reals = True  # so ball arithmetic uses it as it is

    def _read(self, index: int) -> Any:
        if tape.active():
            raise ValueError("in a claim, compare the estimate itself, so that its error counts")
        return np.asarray(self.ends[index])[()]

    lower = property(lambda self: self._read(0))
    value = property(lambda self: self._read(1))
    upper = property(lambda self: self._read(2))

    @property
    def caveat(self) -> str:
        """Why the draws may not resolve it, if so."""
        return Caveat(np.max(self.ends[3])).words

    __add__, __radd__ = _operators(np.add)
    __sub__, __rsub__ = _operators(np.subtract)
    __mul__, __rmul__ = _operators(np.multiply)
    __truediv__, __rtruediv__ = _operators(np.divide)
    __pow__, __rpow__ = _operators(np.power)

    def __neg__(self) -> "Estimate":
        return self * -1

    def __abs__(self) -> "Estimate":
        low, best, high, caveat = self.ends
        least = abs(np.clip(0, low, high))
        return Estimate((least, abs(best), np.maximum(-low, high), caveat), self.draws)

    def __getitem__(self, key: Any) -> "Estimate":
        low, best, high, caveat = (np.asarray(end)[key] for end in self.ends)
        return Estimate((low, best, high, caveat), self.draws)

    def sum(self, axis: int | None = None) -> "Estimate":
        low, best, high = (np.asarray(np.sum(end, axis)) for end in self.ends[:3])
        return Estimate((low, best, high, np.max(self.ends[3], axis)), self.draws)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method == "__call__" and not options:
            if ufunc in (np.add, np.subtract, np.multiply, np.divide, np.power):
                return _binary(ufunc, *inputs)
            if ufunc is np.absolute:
                return abs(self)
            if ufunc in _RISING:
                with np.errstate(all="ignore"):
                    low, best, high = map(ufunc, self.ends[:3])
                low = np.where(np.isnan(low), -np.inf, low)
                return Estimate((low, best, high, self.ends[3]), self.draws)
        raise TypeError(f"numpy.{ufunc.__name__} cannot carry an estimate's interval")

    def __float__(self) -> NoReturn:
        raise TypeError("an estimate has an error: use operators or NumPy's sqrt, exp and log")

    def __bool__(self) -> NoReturn:
        raise TypeError("an estimate has an error: give it to at_most, at_least or close_to")

    def __repr__(self) -> str:
        low, best, high, _ = self.ends
        if np.ndim(best):
            error = np.max(np.maximum(high - best, best - low))
            text = f"{np.array2string(best, precision=4, threshold=36)} ± {error:.2g} at most"
        else:
            text = f"{best:.6g} in {interval(float(low), float(high))}"
        return f"Estimate({text}, from {self.draws:,} draws{self.caveat and '; '}{self.caveat})"
