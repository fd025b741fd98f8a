"""NumPy's functions on arrays of real numbers. What is not covered raises `NotImplementedError`."""

import inspect
import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial, reduce
from typing import Any

import numpy as np
from flint import acb, fmpq

from priorcheck.empirical.engine.reals import elementary, linalg
from priorcheck.empirical.engine.reals.arrays import (
    COARSE,
    LARGE,
    Data,
    Reals,
    alike,
    data_of,
    each,
    fine,
    from_array,
    wrap,
)
from priorcheck.empirical.engine.reals.foreign import lower, original
from priorcheck.empirical.engine.reals.numbers import Real, Scalar, Truth, Whole, number, value_of
from priorcheck.empirical.engine.reals.state import Undecided, current

LONGEST_RANGE = 30_000  # entries of `np.arange` that are kept as exact integers

_IDENTITIES = {"add": Whole(0), "multiply": Whole(1), "logical_and": True, "logical_or": False}


def _is_boolean(x: Any) -> bool:
    return isinstance(x, bool | np.bool_ | Truth) or (isinstance(x, np.ndarray) and x.dtype == bool)


# On booleans these add by "or" and subtract by "xor", and give booleans.
LOGICAL = "convolve diff dot einsum inner kron matrix_power outer tensordot vdot".split()


def or_logical(ours: Callable[..., Any], theirs: Any) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        operands = args[1:] if theirs is np.einsum else args[:2]
        if theirs in (np.diff, np.linalg.matrix_power):
            operands = args[:1]
        if operands and all(map(_is_boolean, operands)):
            return wrap(theirs(*lower(args, original), **lower(kwargs, original)))
        return ours(*args, **kwargs)

    return call


def _objects(x: Any) -> Data:
    data = data_of(x)
    if data.dtype == COARSE and data.size > LARGE:
        raise NotImplementedError
    return fine(data)


def ufunc_call(ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    name = ufunc.__name__
    options.pop("dtype", None)
    if all(map(_is_boolean, inputs)):
        plain = (bool(x) if isinstance(x, Truth) else x for x in inputs)
        return wrap(getattr(ufunc, method)(*plain, **options))
    if name == "matmul":
        return linalg.matmul(*inputs)
    function = elementary.PREDICATES.get(name) or elementary.FUNCTIONS.get(name)
    if name == "remainder":  # `math` has another function of that name
        function = lambda a, b: a % b  # noqa: E731
    if function is None or method in ("at", "reduceat") or "where" in options:
        raise NotImplementedError
    if method == "__call__" and all(isinstance(x, Scalar) for x in inputs):
        return number(function(*inputs))
    if method in ("reduce", "accumulate") and len(inputs) == 2:
        options["axis"], inputs = inputs[-1], inputs[:1]
    arrays = [*map(_objects, inputs)]
    current().spend(20 + sum(array.size for array in arrays) // 2)
    elementwise = np.frompyfunc(function, ufunc.nin, 1, identity=_IDENTITIES.get(name))
    result = getattr(elementwise, method)(*arrays, **options)
    return wrap(np.asarray(result, dtype=bool) if name in elementary.PREDICATES else result)


def _reduction(ufunc: np.ufunc) -> Callable[..., Any]:
    def function(a: Any, axis: Any = None, *, dtype: Any = None, **options: Any) -> Any:
        return ufunc_call(ufunc, "reduce", a, axis=axis, **options)

    return function


def _accumulation(ufunc: np.ufunc) -> Callable[..., Any]:
    def function(a: Any, axis: Any = None, dtype: Any = None) -> Any:
        data = _objects(a)
        return ufunc_call(
            ufunc, "accumulate", Reals(data.ravel() if axis is None else data), axis=axis or 0
        )

    return function


def _filled(result: Any) -> Any:
    """NumPy pads object arrays with plain zeros."""
    if isinstance(result, tuple | list):
        return type(result)(map(_filled, result))
    objects = isinstance(result, np.ndarray) and result.dtype == object
    padded = objects and not all(isinstance(x, Scalar) for x in result.flat)
    return wrap(each(number, result) if padded else result)


def _moving(function: Callable[..., Any], several: bool = False) -> Callable[..., Any]:
    """For a function that only moves the entries of its first argument."""

    def moved(a: Any, *args: Any, **kwargs: Any) -> Any:
        kwargs.pop("dtype", None)
        if isinstance(a, np.ndarray) and a.dtype == bool:
            return function(a, *args, **kwargs)
        data = alike([data_of(part) for part in a]) if several else data_of(a)
        return _filled(function(data, *lower(args, original), **lower(kwargs, original)))

    return moved


def _on_objects(function: Callable[..., Any], arrays: int) -> Callable[..., Any]:
    """For a function that needs only the operators of the entries of its first arguments."""

    def computed(*args: Any, **kwargs: Any) -> Any:
        current().spend(sum(_objects(x).size for x in args[:arrays]))
        return _filled(function(*map(_objects, args[:arrays]), *args[arrays:], **kwargs))

    return computed


def _exact(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a function that makes only integers, whatever their type."""

    def made(*args: Any, **kwargs: Any) -> Any:
        if any(isinstance(x, Real | Reals) for x in args):
            raise NotImplementedError
        result = function(*lower(args, original), **lower(kwargs, original))
        if isinstance(result, tuple):
            return tuple(map(wrap, result))
        return result if result.dtype == bool else wrap(from_array(result, "exact"))

    return made


def _on_signs(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a function that asks only which entries are zero."""
    made = _exact(lambda *args, **kwargs: _as_arrays(function(*args, **kwargs)))
    return lambda a, *args, **kwargs: made(mask(a), *args, **kwargs)


def _any(function: Callable[..., Any]) -> Callable[..., Any]:
    """One entry that is surely not 0 settles it, whatever the others are."""
    strict = _on_signs(function)

    def made(a: Any, *args: Any, **kwargs: Any) -> Any:
        if not (args or kwargs or _is_boolean(a)):
            for entry in array(a).data.flat:
                with suppress(Undecided):
                    if entry != 0:
                        return strict([True])
        return strict(a, *args, **kwargs)

    return made


def _as_arrays(result: Any) -> Any:
    return result if isinstance(result, tuple) else np.asarray(result)


def mask(a: Any) -> Data:
    return np.asarray(a if _is_boolean(a) else array(a) != 0, dtype=bool)


def astype(a: Any, dtype: Any = None, copy: Any = True) -> Any:
    data = data_of(a)
    kind = None if dtype is None else np.dtype(original(dtype)).kind
    if kind == "b":
        return wrap(mask(a))
    if kind in ("i", "u"):
        return wrap(each(lambda x: Whole(math.trunc(x)), fine(data)))
    if kind == "c" and data.dtype == object:
        return wrap(each(lambda x: Real(acb(elementary.real(x).ball)), data))
    if kind == "f" and data.dtype == object and any(type(x) is not Real for x in data.flat):
        return wrap(each(elementary.real, data))
    return wrap(data.copy() if copy else data)


def array(a: Any, dtype: Any = None, *, copy: Any = True, order: Any = None) -> Any:
    return astype(a, dtype, copy)


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    return array(Reals(np.broadcast_to(data_of(fill_value), shape)), dtype)


def _like(fill: int) -> Callable[..., Any]:
    make = _exact(np.ones if fill else np.zeros)
    return lambda a, dtype=None: make(data_of(a).shape, dtype or array(a, copy=False).dtype)


def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    start, stop = (0, start) if stop is None else (start, stop)
    count = math.ceil((number(stop) - start) / step)
    if count > LONGEST_RANGE:  # held in floats, which unlike NumPy's integers do not wrap around
        current().spend(int(count) // 100)  # before the work, so that a long one stops at once
        return start + step * Reals(from_array(np.arange(float(count)), "exact"))
    return astype(start + step * wrap(np.arange(int(count))), dtype)


def linspace(start: Any, stop: Any, num: int = 50, endpoint: bool = True) -> Any:
    if isinstance(start, Reals) or isinstance(stop, Reals):
        raise NotImplementedError
    return start + (number(stop) - start) * (wrap(np.arange(int(num))) / max(num - endpoint, 1))


def mean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    total = ufunc_call(np.add, "reduce", a, axis=axis, keepdims=keepdims)
    return total / (data_of(a).size // data_of(total).size)


def var(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    squares = abs(array(a, float) - mean(a, axis, keepdims=True)) ** 2
    total = squares.sum(axis, keepdims=keepdims)
    return total / (squares.size // data_of(total).size - ddof)


def sort(a: Any, axis: Any = -1, kind: Any = None) -> Any:
    data = _objects(a)
    if Reals(data).dtype == int:
        return wrap(np.sort(data, axis))
    data, axis = (data.ravel(), 0) if axis is None else (data, axis)
    result = np.moveaxis(data, axis, -1).copy()
    for index in np.ndindex(result.shape[:-1]):
        for i, value in enumerate(linalg.in_order([*map(value_of, result[index])])):
            result[(*index, i)] = Real(value)
    current().spend(4 * data.size)
    return wrap(np.moveaxis(result, -1, axis))


def median(a: Any, axis: Any = None) -> Any:
    if isinstance(axis, tuple):
        raise NotImplementedError
    ordered = Reals(np.moveaxis(sort(a, axis).data, axis or 0, 0))
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    for ufunc, ends in ((np.maximum, (a_min, min)), (np.minimum, (a_max, max))):
        for end in ends:
            a = a if end is None else ufunc_call(ufunc, "__call__", a, end)
    return a


def where(condition: Any, *choices: Any) -> Any:
    if not choices:
        return _on_signs(np.nonzero)(condition)
    return wrap(np.where(mask(condition), *alike([*map(data_of, choices)])))


def isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    def close(x: Any, y: Any) -> Any:
        return x == y if elementary.any_infinite(x, y) else abs(x - y) <= atol + rtol * abs(y)

    return wrap(each(lambda x, y: Truth(close(x, y)), _objects(a), _objects(b)))


def dot(a: Any, b: Any) -> Any:
    axes = {data_of(a).ndim, data_of(b).ndim}
    return linalg.matmul(a, b) if axes <= {1, 2} else _on_objects(np.dot, 2)(a, b)


def fill_diagonal(a: Reals, value: Any) -> None:
    a[np.diag_indices(min(a.data.shape))] = value


def join(axis: int, parts: Any) -> Any:
    """`np.r_[parts]` and `np.c_[parts]`."""
    parts = parts if isinstance(parts, tuple) else (parts,)
    arrays = alike([np.atleast_1d(data_of(part)) for part in parts])
    return wrap(np.column_stack(arrays) if axis else np.concatenate(arrays))


def _entrywise(name: str) -> Callable[..., Any]:
    return lambda a: wrap(each(elementary.FUNCTIONS[name], _objects(a)))


def _named(names: str, adapt: Callable[[Any], Any]) -> dict[str, Any]:
    return {name: adapt(getattr(np, name)) for name in names.split()}


ROUTINES: dict[str, Callable[..., Any]] = {
    **_named(
        "reshape ravel transpose swapaxes moveaxis squeeze expand_dims atleast_1d atleast_2d copy "
        "flip fliplr flipud roll tile repeat diag diagonal triu tril take take_along_axis delete "
        "split array_split broadcast_to",
        _moving,
    ),
    **_named("concatenate stack vstack hstack column_stack", partial(_moving, several=True)),
    **_named("diff argsort argmax argmin", partial(_on_objects, arrays=1)),
    **_named("outer inner kron cross tensordot polyval convolve", partial(_on_objects, arrays=2)),
    **_named("zeros ones eye identity tri triu_indices tril_indices diag_indices", _exact),
    **_named("any", _any),
    **_named("all count_nonzero nonzero flatnonzero", _on_signs),
    **{f.__name__: f for f in (array, astype, full, arange, linspace, mean, var, sort, median)},
    **{f.__name__: f for f in (clip, where, isclose, dot, fill_diagonal)},
    **{name: _entrywise(name) for name in ("real", "imag")},
    **dict.fromkeys(["max", "amax"], _reduction(np.maximum)),
    **dict.fromkeys(["min", "amin"], _reduction(np.minimum)),
    **dict.fromkeys(["zeros_like", "empty_like"], _like(0)),
    "ones_like": _like(1),
    "empty": _exact(np.zeros),
    "full_like": lambda a, fill_value: full(data_of(a).shape, fill_value),
    "asarray": partial(array, copy=False),
    "sum": _reduction(np.add),
    "prod": _reduction(np.multiply),
    "cumsum": _accumulation(np.add),
    "cumprod": _accumulation(np.multiply),
    "std": lambda *args, **kwargs: np.sqrt(var(*args, **kwargs)),
    "ptp": lambda a, axis=None: array(a).max(axis) - array(a).min(axis),
    "trace": lambda a: Reals(np.diagonal(data_of(a))).sum(-1),
    "round": lambda a, decimals=0: wrap(each(lambda x: round(x, decimals), _objects(a))),
    "vdot": lambda a, b: np.conjugate(array(a)).ravel() @ array(b).ravel(),
    "append": lambda a, b: join(0, (array(a).ravel(), array(b).ravel())),
    "allclose": lambda *args, **kwargs: Truth(np.all(mask(isclose(*args, **kwargs)))),
    "einsum": lambda text, *arrays: _filled(np.einsum(text, *map(_objects, arrays))),
    "logspace": lambda start, stop, num=50: Whole(10) ** linspace(start, stop, num),
    "geomspace": lambda a, b, num=50: a * (number(b) / a) ** linspace(0, 1, num),
    "sinc": lambda a: wrap(each(lambda x: Real((x * elementary.pi()).ball.sinc()), _objects(a))),
    "shape": lambda a: Reals(data_of(a)).shape,
    "ndim": lambda a: Whole(data_of(a).ndim),
    "size": lambda a: Whole(data_of(a).size),
}

LINALG = {**linalg.ROUTINES, "multi_dot": lambda arrays: reduce(linalg.matmul, arrays)}


def _counting(function: Callable[..., int]) -> Callable[..., Any]:
    def count(*args: Any, exact: bool = False) -> Any:
        arrays = [*map(_objects, args)]
        if not all(isinstance(x, Whole) and 0 <= x <= LARGE for a in arrays for x in a.flat):
            raise NotImplementedError
        return astype(wrap(each(lambda *n: Whole(function(*n)), *arrays)), int if exact else float)

    return count


SPECIAL = {name: _counting(getattr(math, name)) for name in ("comb", "factorial", "perm")}


def _of_normal(standard: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda x, loc=0, scale=1: wrap(
        each(
            lambda x, loc, scale: standard((x - loc) / scale, scale),
            *(fine(data_of(part)) for part in (x, loc, scale)),
        )
    )


NORMAL = {  # the methods of scipy.stats.norm
    "pdf": _of_normal(
        lambda z, s: (
            elementary.FUNCTIONS["exp"](-(z**2) / 2) / (s * elementary.sqrt(2 * elementary.pi()))
        )
    ),
    "cdf": _of_normal(lambda z, s: elementary.FUNCTIONS["ndtr"](z)),
    "sf": _of_normal(lambda z, s: elementary.FUNCTIONS["ndtr"](-z)),
}


def accepts(function: Callable[..., Any], args: Any, kwargs: Any) -> bool:
    """Whether our version of a function knows every option that it is given."""
    try:
        inspect.signature(function).bind(*args, **kwargs)
    except TypeError:
        return False
    except ValueError:  # a builtin, which has no signature to ask
        pass
    return True


def attribute(x: Any, name: str, lift: Callable[[Any], Any]) -> Any:
    """An array's attribute, from NumPy's function of the same name where there is one."""
    data = data_of(x)
    if name in ("size", "ndim", "shape", "real", "imag"):
        return ROUTINES[name](x)
    if name in ("numerator", "denominator") and type(value := value_of(x)) is fmpq:
        return Whole(getattr(value, name))
    special = {
        "T": lambda: wrap(data.T),
        "dtype": lambda: Reals(data).dtype,
        "mT": lambda: wrap(data.swapaxes(-1, -2)),
        "flatten": lambda: lambda order="C": Reals(data.flatten(order)),
        "item": lambda: lambda *index: fine(data).item(*index),
        "tolist": lambda: fine(data).tolist,
        "reshape": lambda: lambda *shape, order="C": wrap(data.reshape(*shape, order=order)),
        "transpose": lambda: lambda *axes: wrap(data.transpose(*axes)),
        "sort": lambda: lambda axis=-1: x.__setitem__(..., sort(x, axis)),
        "fill": lambda: partial(x.__setitem__, ...),
    }
    if name == "flat" and data.flags.c_contiguous:  # else this is a copy, and would lose a write
        return Reals(data.ravel())
    if name in special:
        return special[name]()
    if (
        not hasattr(np.ndarray, name)
        or not hasattr(np, name)
        or name in ("partition", "put", "resize")
    ):
        raise AttributeError(name)
    return partial(lift(getattr(np, name)), x)
