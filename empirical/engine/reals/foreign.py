"""Calls that ball arithmetic cannot follow. They run in floats, and get an allowance for error."""

import functools
import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import GeneratorType
from typing import Any

import numpy as np
from flint import acb, arb
from hypothesis.strategies import SearchStrategy

from priorcheck.empirical.engine.reals import fallible
from priorcheck.empirical.engine.reals.arrays import (
    Reals,
    boxed,
    floats,
    largest,
    uncertain_array,
    wrap,
)
from priorcheck.empirical.engine.reals.numbers import Real, Truth, Whole, number
from priorcheck.empirical.engine.reals.state import Undecided, Unsupported, Unverified, current

ALLOWANCE = 1e-9  # of the result's largest entry
ITERATIVE = 1e-6  # the same for what stops at a tolerance, and then of at least 1
PROBE = 2.0**-44  # the least relative change of the inputs, by which sensitivity is measured
SAFETY = 4  # times the change that this makes
UNDERFLOW = 1e-300

_LOOSE = {
    "minimize": 1e-3,
    "minimize_scalar": 1e-3,
    "solve_ivp": 1e-2,
}  # by default they stop early
_RANDOM = (np.random.Generator, np.random.RandomState, random.Random)

Lift = Callable[..., Any]


class Foreign:
    """A library's module, function or object, as a lifted function sees it.

    `call` replaces calling it, and `lift` is applied to whatever is read from it.
    """

    __slots__ = ("_call", "_lift", "_original")
    __array_ufunc__ = None  # so that arrays leave their operators to this class

    def __init__(self, original: Any, lift: Lift, call: Callable[..., Any] | None = None) -> None:
        self._original, self._lift, self._call = original, lift, call

    def __getattr__(self, name: str) -> Any:
        if name == "dtype" and isinstance(self._original, type):  # for `mask.astype(float)`
            return np.dtype(self._original)
        if name.startswith("__array"):
            raise AttributeError(name)
        return self._lift(getattr(self._original, name))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self._call:
            return self._call(*args, **kwargs)
        return call(self._original, args, kwargs, self._lift)

    def __getitem__(self, key: Any) -> Any:
        return self._call(key) if self._call else self._lift(self._original[lower(key, self._lift)])

    def __iter__(self) -> Iterator[Any]:
        return map(self._lift, self._original)

    def __next__(self) -> Any:
        return self._lift(next(self._original))

    def __len__(self) -> int:
        return len(self._original)

    def __bool__(self) -> bool:
        return bool(self._original)

    def __eq__(self, other: object) -> Any:
        return self._original == original(other)

    def __hash__(self) -> int:
        return hash(self._original)

    def __enter__(self) -> Any:
        return self._lift(self._original.__enter__())

    def __exit__(self, *error: Any) -> Any:
        return self._original.__exit__(*error)


def _operator(name: str) -> Callable[..., Any]:
    return lambda self, *others: call(getattr(self._original, name), others, {}, self._lift)


for _name in "add sub mul truediv matmul pow".split():
    for _method in (f"__{_name}__", f"__r{_name}__"):
        setattr(Foreign, _method, _operator(_method))


def original(x: Any) -> Any:
    return x._original if type(x) is Foreign else x


def lower(x: Any, lift: Lift, moved: list[Any] | None = None) -> Any:
    """The floats nearest to x. With `moved`, they are shifted by their errors, and listed there."""
    if isinstance(x, Whole):
        return bool(x) if type(x) is Truth else int(x)
    if isinstance(x, Reals) and x.dtype.kind == "i":
        return x.data.astype(np.int64)
    if isinstance(x, Real | Reals):
        centres, errors = floats(x.data if isinstance(x, Reals) else boxed(x))
        if moved is not None and centres.any():
            shifts = current().shifts(centres.shape)
            with np.errstate(all="ignore"):
                steps = shifts * np.maximum(errors, PROBE * np.abs(centres))
            centres = np.where(np.isfinite(centres), centres + steps, centres)
            moved.append(x)
        return centres if isinstance(x, Reals) else centres.item()
    if type(x) in (list, tuple):
        return type(x)(lower(item, lift, moved) for item in x)
    if type(x) is dict:
        return {key: lower(item, lift, moved) for key, item in x.items()}
    if type(x) is Foreign or isinstance(x, type) or not callable(x):
        return original(x)
    return lambda *args, **kwargs: lower(
        x(*lift(args, "exact"), **lift(kwargs, "exact")), lift
    )  # a callback


def rereadable(args: Any) -> list[Any]:
    return [list(x) if isinstance(x, GeneratorType | map) else x for x in args]


def name_of(function: Any) -> str:
    owner = getattr(function, "__self__", function)
    module = getattr(function, "__module__", None) or type(owner).__module__
    public = [part for part in module.split(".") if not part.startswith("_")]
    return ".".join([*public, getattr(function, "__name__", type(function).__name__)])


def allowed(
    result: Any, others: list[Any], lift: Lift, share: float, floor: float, entrywise: bool
) -> Any:
    """The result with its allowance. `others` are the results for slightly different inputs."""
    if isinstance(result, tuple | list):
        if any(len(other) != len(result) for other in others):
            raise Undecided
        parts = [
            allowed(part, [other[i] for other in others], lift, share, floor, entrywise)
            for i, part in enumerate(result)
        ]
        return result._make(parts) if hasattr(result, "_make") else type(result)(parts)
    if isinstance(result, arb | acb):
        result, *others = (Real(x).midpoint for x in (result, *others))
    if not isinstance(result, int | float | complex | np.number | np.bool_ | np.ndarray):
        if type(lifted := lift(result)) is not Foreign:
            return lifted
        return Foreign(result, lambda x: allowed(x, [], lift, share, floor, entrywise))
    array = np.asarray(result)
    if any(np.shape(other) != array.shape for other in others):
        raise Undecided
    if array.dtype.kind not in "fc":
        if not all(np.array_equal(array, other) for other in others):
            raise Undecided
        return wrap(array) if array.ndim else number(result)
    changes = [np.abs(other - array) for other in others if np.isfinite(other).all()]
    change, size = np.max([np.zeros(array.shape), *changes], axis=0), np.abs(array)
    if not entrywise:
        change, size = largest(change), largest(size)
    share = max(share, 64 * float(np.finfo(array.dtype).eps))
    errors = share * size + SAFETY * change + floor + UNDERFLOW * (array != 0 if array.ndim else 1)
    # An infinity may be an overflow, so it stands for no number at all.
    return wrap(uncertain_array(np.where(np.isfinite(array), array, np.nan), errors))


def _is_real(x: Any) -> bool:
    """Whether it is a real number or an array of them, and so cannot wrap around as integers do."""
    return isinstance(x, Real) or getattr(getattr(x, "dtype", None), "kind", "") == "f"


def _widened(x: Any) -> Any:
    """An argument with floats in place of machine integers."""
    if type(x) in (list, tuple) and x and all(type(item) is int for item in x):
        return np.array(x, dtype=float)
    whole = (isinstance(x, np.ndarray) or hasattr(x, "toarray")) and x.dtype.kind in "iu"
    return x.astype(float) if whole else x


def _entries(x: Any) -> Any:
    """A sparse matrix is judged by the sums of its rows."""
    return np.asarray(x.sum(axis=-1) if hasattr(x, "toarray") else x)


def _wraps_around(result: Any, function: Any, args: Any, kwargs: Any) -> bool:
    """Whether it gives another result when its integers are floats, which do not overflow."""
    if all(_widened(x) is x for x in args) or (result := _entries(result)).dtype.kind not in "iuf":
        return False
    again = _entries(function(*map(_widened, args), **kwargs))
    same_kind = again.shape == np.shape(result) and again.dtype.kind == "f"
    return same_kind and not np.allclose(again, result, 1e-6, 1e-6 * largest(again), True)


def call(function: Any, args: Any, kwargs: Any, lift: Lift, share: float = ALLOWANCE) -> Any:
    args, state, name = rereadable(args), current(), name_of(function)
    if fallible.may_fail(name):
        state.fallible = True
        if state.wary:
            state.allowances.add(name)
            trusted = functools.partial(_trusted, function, args, kwargs, lift, share)
            return fallible.verified(name, args, kwargs, trusted)
    return _trusted(function, args, kwargs, lift, share)


def _trusted(function: Any, args: Any, kwargs: Any, lift: Lift, share: float) -> Any:
    state, name, arguments = current(), name_of(function), (args, dict(kwargs))
    state.spend(200)

    def run(moved: list[Any] | None) -> Any:
        args, kwargs = lower(arguments, lift, moved)
        return None if moved == [] else function(*args, **kwargs)

    owner = getattr(function, "__self__", None)
    inputs = [owner, *map(original, [*args, *kwargs.values()])]
    draws = any(isinstance(x, _RANDOM) for x in inputs) or name.endswith(".rvs")
    draws |= owner is not None and name.startswith("numpy.random")
    if isinstance(owner, _RANDOM) and name.endswith(".shuffle") and len(inputs) == 2 and args:
        state.sampled, items, order = True, args[0], list(range(len(args[0])))
        function(order)
        items[:] = [items[i] for i in order] if isinstance(items, list) else items[order]
        return None
    result, others = run(None), list[Any]()
    counts = type(result) is int and name.startswith("priorcheck.theory")
    if counts and all(isinstance(x, Whole) for x in inputs[1:]):
        return Whole(result)
    if isinstance(result, SearchStrategy):  # it computes nothing until it draws
        return lift(result)
    state.sampled |= draws or "seed" in kwargs
    if isinstance(result, _RANDOM) or (isinstance(owner, _RANDOM) and result is not None):
        return lift(result, "written")  # a sample is what it is, up to its rounding
    if hasattr(type(result), "__array__") and not isinstance(result, np.ndarray | np.generic):
        raise Unsupported(f"it computes with {type(result).__module__.split('.')[0]}")
    state.allowances.add(name)
    if not draws and not all(map(_is_real, args)):
        with suppress(Exception):  # it may take only integers, as an index does
            if _wraps_around(result, function, *lower(arguments, lift)):
                raise Unverified(name)
    if result is None:  # it changed an argument in place, which was only a copy
        if any(isinstance(x, Reals | list) for x in inputs) and not name.startswith(
            "numpy.testing"
        ):
            raise ValueError(f"{name} works in place")
        return None
    for _ in range(0 if draws else 2):  # a second draw would be another sample
        try:
            if (other := run([])) is not None:
                others.append(other)
        except Exception:  # the moved input left the function's domain
            continue
    floor = 0.0
    if name.startswith(fallible.ITERATIVE_MODULES):
        share = floor = _LOOSE.get(name.rpartition(".")[2], ITERATIVE)
    elif name.startswith("numpy") and "poly" in name:  # at a double root no probe shows the error
        floor = share
    elif not others:  # nothing shows how much cancels, so the error goes with the inputs' size
        floor = share * max(
            [largest(lower(x, lift)) for x in inputs if isinstance(x, Reals)] or [0]
        )
    entrywise = isinstance(function, np.ufunc) and not function.signature
    return allowed(result, others, lift, share, floor, entrywise)
