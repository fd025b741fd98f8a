"""Arrays of real numbers, and the ways between them and NumPy's floats."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from flint import acb, arb, fmpq
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from priorcheck.empirical.engine.reals.numbers import (
    ROUNDING,
    Origin,
    Real,
    Scalar,
    Truth,
    Whole,
    cancelled,
    from_float,
    is_short,
    number,
    uncertain,
)
from priorcheck.empirical.engine.reals.state import Unsupported, current

LARGE = 5000  # entries; a larger array is held in floats, as centres and errors
COARSE = np.dtype([("centre", float), ("error", float)])

Data = NDArray[Any]  # of `Real` and `Whole` objects, or `COARSE`

_numbers = np.frompyfunc(number, 1, 1)


def each(function: Callable[..., Any], *arrays: Any) -> Data:
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), dtype=object)


def boxed(item: Any) -> Data:
    """One number as an array with no axes."""
    data = np.empty((), dtype=object)
    data[()] = item
    return data


class Reals(NDArrayOperatorsMixin):
    """What stands in for an array of numbers. `routines` gives it NumPy's methods."""

    __slots__ = ("data",)
    __array_ufunc__: Any

    def __init__(self, data: Data) -> None:
        self.data = data

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(Whole, self.data.shape))

    @property
    def dtype(self) -> np.dtype[Any]:
        if self.data.dtype == COARSE or not self.data.size:
            return np.dtype(float)
        if all(isinstance(x, Whole) for x in self.data.flat):
            return np.dtype(int)
        is_complex = any(type(x) is Real and type(x.value) is acb for x in self.data.flat)
        return np.dtype(complex if is_complex else float)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Scalar.attribute(self, name)

    def __len__(self) -> int:
        return len(self.data)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        return wrap(self.data[_index(key)])

    def __setitem__(self, key: Any, value: Any) -> None:
        data = (coarse if self.data.dtype == COARSE else fine)(data_of(value))
        self.data[_index(key)] = data[()]

    def __bool__(self) -> bool:
        return bool(fine(self.data).item())

    def __array__(self, dtype: Any = None, copy: Any = None) -> Data:
        if self.data.size and self.dtype.kind != "i":
            raise Unsupported("it hands an array to compiled code")
        return self.data.astype(np.int64)

    def __deepcopy__(self, memo: Any) -> "Reals":
        return Reals(self.data.copy())

    __copy__ = lambda self: self.__deepcopy__(None)  # noqa: E731


def _index(key: Any) -> Any:
    if isinstance(key, tuple):
        return tuple(map(_index, key))
    if isinstance(key, list) and key:
        key = wrap(data_of(key))
    return np.asarray(key) if isinstance(key, Reals) else key


def uncertain_array(centres: Data, errors: Any) -> Data:
    centres, errors = np.broadcast_arrays(centres, errors)
    current().spend(centres.size // 100)
    if centres.dtype.kind == "c":
        parts = (fine(uncertain_array(part, errors)) for part in (centres.real, centres.imag))
        return each(lambda x, y: Real(acb(x.ball, y.ball)), *parts)
    data = np.empty(centres.shape, COARSE)
    data["centre"], data["error"] = centres, errors
    if centres.size <= LARGE:
        return fine(data)
    if current().nudge:
        data["centre"] += data["error"] * current().shifts(data.shape)
        data["error"] = 0
    return data


def from_array(array: Data, origin: Origin = "written") -> Data:
    """The rounding of a computed array goes with its largest entry, and spares its zeros."""
    if array.dtype.kind in "biuO":
        current().spend(array.size // 4)
        return np.asarray(_numbers(array), dtype=object)
    if array.dtype.kind not in "fc":
        raise Unsupported(f"it computes with an array of {array.dtype}")
    if origin == "written" and array.dtype.kind == "f":
        if array.size <= LARGE and all(map(is_short, array.ravel().tolist())):
            return each(lambda x: Real(from_float(x)), array)
        if np.array_equal(array, np.rint(array)) and np.abs(array).max() < 2**24:
            origin = "exact"
    if origin == "exact":
        return uncertain_array(array, 0.0)
    current().rounded = True
    share = max(ROUNDING, 16 * float(np.finfo(array.dtype).eps))
    errors = share * largest(array)
    if array.dtype == float and (array.size <= LARGE or errors < 2.0**-50):
        errors = np.maximum(errors, cancelled(array))
    return uncertain_array(array, errors * ((array != 0) | (origin == "outside")))


def largest(array: Any) -> float:
    sizes = np.abs(np.asarray(array))
    return float(sizes.max(initial=0, where=np.isfinite(sizes)))


def fine(data: Data) -> Data:
    if data.dtype != COARSE:
        return data
    current().spend(data.size)
    return each(lambda centre, error: Real(uncertain(centre, error)), data["centre"], data["error"])


def _centre_and_error(x: Any) -> tuple[Any, float]:
    x = x if type(x) is Real else Real(fmpq(int(x)))
    centre = x.midpoint
    return centre, float(abs(x.ball - (acb if type(centre) is complex else arb)(centre)).upper())


def floats(data: Data) -> tuple[Data, Data]:
    """Centres and errors."""
    if data.dtype == COARSE:
        return data["centre"].copy(), data["error"]
    current().spend(data.size)
    pairs = [_centre_and_error(x) for x in data.flat]
    centres, errors = zip(*pairs, strict=True) if pairs else ((), ())
    return np.reshape(centres, data.shape), np.reshape(errors, data.shape)


def coarse(data: Data) -> Data:
    if data.dtype == COARSE:
        return data
    centres, errors = floats(data)
    if centres.dtype.kind == "c":
        raise Unsupported("it has a large complex array")
    result = np.empty(data.shape, COARSE)
    result["centre"], result["error"] = centres, errors
    return result


def alike(arrays: list[Data]) -> list[Data]:
    """All in one form, so that NumPy can join them."""
    return [*map(coarse, arrays)] if any(a.dtype == COARSE for a in arrays) else arrays


def data_of(x: Any) -> Data:
    """Whatever `np.asarray` takes."""
    if isinstance(x, Reals):
        return x.data
    if isinstance(x, np.ndarray):
        return from_array(x)
    if isinstance(x, Scalar) or not hasattr(x, "__len__"):
        return boxed(number(x))
    parts = [data_of(item) for item in x]
    return np.stack(alike(parts)) if parts else np.empty(0, dtype=object)


def wrap(data: Any) -> Any:
    """As NumPy would return it: a number if it has no axes, and booleans as they are."""
    if isinstance(data, np.void):
        data = np.asarray(data)
    if not isinstance(data, np.ndarray):
        return number(data)
    if data.dtype.kind == "b":
        return data if data.ndim else Truth(bool(data))
    if data.dtype != COARSE and data.dtype != object:
        data = from_array(data)
    if not data.ndim:
        return number(fine(data)[()])
    if data.size and all(type(x) is Truth for x in data.flat):
        return data.astype(bool)
    return Reals(data)
