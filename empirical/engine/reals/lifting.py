"""Copies of functions, and of all that they can reach, that compute with real numbers.

A copy is compiled from the original's source, or failing that has its bytecode. Its numbers, globals
and closure are replaced, and the original is never touched.
"""

import ast
import builtins
import enum
import functools
import math
import sys
import types
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np
from flint import acb, arb, ctx, fmpq, fmpz

from priorcheck.empirical.engine.reals import (
    bytecode,
    elementary,
    foreign,
    origins,
    routines,
    sources,
)
from priorcheck.empirical.engine.reals.arrays import (
    LARGE,
    Reals,
    data_of,
    each,
    fine,
    from_array,
    wrap,
)
from priorcheck.empirical.engine.reals.foreign import Foreign, original
from priorcheck.empirical.engine.reals.numbers import (
    ROUNDING,
    Origin,
    Real,
    Scalar,
    Truth,
    Whole,
    between,
    from_float,
    is_short,
    number,
    value_of,
)
from priorcheck.empirical.engine.reals.state import (
    Rounded,
    Undecided,
    Unsupported,
    current,
    evaluation,
    tracer,
)
from priorcheck.empirical.engine.reals.users import is_users

F = TypeVar("F", bound=Callable[..., Any])

# These only pass their arguments around, or combine them with operators.
_TRANSPARENT = (
    "bisect builtins collections copy dataclasses functools heapq itertools operator typing".split()
)
_CONSTANTS = {getattr(np, name, math.tau): exact for name, exact in elementary.CONSTANTS.items()}


def takes_reals(function: F) -> F:
    """Marks a library function that is to be called with real numbers as they are."""
    function.takes_reals = True  # type: ignore[attr-defined]
    return function


def _literal(text: str) -> Any:
    """A number as it is written. One with more than ten digits was copied from a computation."""
    if text.endswith("/1"):
        exact = Fraction(text)
    elif type(x := ast.literal_eval(text)) is not float or x in _CONSTANTS or not is_short(x):
        return lift(x, "written")
    elif abs((decimal := Decimal(text.replace("_", ""))).adjusted()) > 5000:
        raise Unsupported(f"it uses the number {text}")
    else:
        exact = Fraction(decimal)
    return lift(1.0, "written") * number(exact) if tracer() else number(exact)


def _constant(x: Any) -> Any:
    """Of code without a source, which may have been folded."""
    return _from_outside(x) if type(x) is float else lift(x, "written")


def _namespace(code: types.CodeType, names: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _outside(names[name], names, name) if name in names else _literal(name[1:])
        for name in bytecode.names_in(code)
        if name.startswith(sources.LITERAL) or (name in names and not name.startswith("__"))
    }


def _evaluated(expression: origins.Expression) -> Any:
    code = expression.source.compiled(ast.Expression(expression.node), named=True)
    return eval(code, {"__builtins__": BUILTINS, **_namespace(code, expression.namespace)})


def meaning(x: Any, found: list[origins.Expression] | None) -> Any:
    """The reals that a float or an array stands for, given all that may have made it, or None."""
    if found is None:
        return None
    with evaluation(ctx.prec, current().nudge) as state, np.errstate(all="ignore"):
        try:
            first, *others = [*map(_evaluated, found)] or [lift(x, "written")]
        except (Undecided, Unsupported, ArithmeticError, TypeError, ValueError):
            return None
        for other in others:
            if not _identical(first, other):
                first, state.rounded = Real(between(value_of(first), value_of(other))), True
    current().rounded |= state.rounded
    if state.allowances or state.singular:
        return None
    return elementary.real(first) if isinstance(x, float) else first


def _identical(first: Any, second: Any) -> bool:
    """Equal, or enclosed alike, as two copies of π are."""
    a, b = value_of(first), value_of(second)
    if type(a) is arb and type(b) is arb:
        return bool(a.overlaps(b) and abs(a - b) <= abs(a).upper() * arb(2) ** (8 - ctx.prec))
    return bool(a == b)


def _from_outside(x: float, found: list[origins.Expression] | None = None) -> Any:
    """A float is exact only where it is known to be. The prover takes no other."""
    if any(x is constant for constant in origins.CONSTANTS) or not math.isfinite(x):
        return lift(x, "written")
    known = meaning(x, found or origins.expressions(x, search=is_short(x)))
    if not tracer():
        return Real(from_float(float(x), "outside")) if known is None else known
    if known is not None and type(known.value) is fmpq:
        return lift(1.0, "written") * known
    if known is not None and abs(x) in _CONSTANTS and _identical(abs(known), _CONSTANTS[abs(x)]()):
        return lift(x, "written")
    raise Rounded(float(x))


def _named(x: Any, namespace: dict[str, Any], name: str) -> Any:
    """Equal constants are one object, so a name tells more than the object does."""
    if isinstance(x, float) and not ((tracing := tracer()) and tracing.trusting):
        return _from_outside(x, origins.assigned(x, namespace, name))
    known = meaning(x, origins.assigned(x, namespace, name)) if type(x) in (int, Fraction) else None
    if known is not None and not _identical(known, x):  # int(0.3 / 0.1) is 2, and means 3
        if tracer():
            raise Rounded(float(x))
        return known
    return lift(x)


def _outside(x: Any, namespace: dict[str, Any], name: str) -> Any:
    state, lifted = current(), _named(x, namespace, name)
    exact = isinstance(x, Fraction | arb | fmpq | fmpz | types.ModuleType | str | None)
    constant = type(x) is float and x in _CONSTANTS
    state.borrowed |= not (exact or constant or callable(x))
    return lifted


def lift_function(function: types.FunctionType) -> Any:
    if tracer():
        bytecode.admit(function.__code__)
    origins.note_module(function.__globals__)
    if not (code := sources.named(function.__code__)):
        origins.note_code(function.__code__)
        code = bytecode.with_numbers(function.__code__, _constant)
    known = tracing.builtins if (tracing := tracer()) else BUILTINS
    namespace: dict[str, Any] = {"__builtins__": known, "__name__": function.__module__}
    cells = tuple(types.CellType() for _ in function.__closure__ or ())
    copy = types.FunctionType(code, namespace, function.__name__, None, cells)
    current().lifted[id(function)] = function, copy  # before what it refers to, which may be itself
    copy.__defaults__ = lift(function.__defaults__)
    copy.__kwdefaults__ = {
        name: _named(x, function.__globals__, f"{function.__code__.co_qualname}.{name}")
        for name, x in (function.__kwdefaults__ or {}).items()
    }
    namespace |= _namespace(code, function.__globals__)
    for cell, old in zip(cells, function.__closure__ or (), strict=True):
        try:
            contents = old.cell_contents
        except ValueError:  # a name that is not bound yet
            continue
        cell.cell_contents = _outside(contents, {}, "")
    return copy


def _class(cls: type) -> type:
    """The copy is no subclass of the original, or `super()` would run a method twice."""
    bases = tuple(lift(base) if is_users(base.__module__) else base for base in cls.__bases__)
    if id(cls) in current().lifted:  # a base's method names it
        return current().lifted[id(cls)][1]
    members = {
        name: member
        for name, member in vars(cls).items()
        if name not in ("__slots__", "_abc_impl")
        and not isinstance(member, types.MemberDescriptorType | types.GetSetDescriptorType)
    }
    copy = type(cls)(cls.__name__, bases, members)
    current().lifted[id(cls)] = cls, copy
    for name, member in members.items():
        if isinstance(member, property):
            setattr(copy, name, property(lift(member.fget), lift(member.fset)))
        elif isinstance(member, staticmethod | classmethod) and name != "__new__":
            setattr(copy, name, type(member)(lift(member.__func__)))
        elif isinstance(member, types.FunctionType | int | float | np.ndarray):
            setattr(copy, name, lift(member))
    return copy


def _instance(x: Any, origin: Origin) -> Any:
    if isinstance(x, tuple):
        return tuple.__new__(lift(type(x)), lift(tuple(x), origin))
    copy = object.__new__(lift(type(x)))
    current().lifted[id(x)] = x, copy
    current().borrowed = True
    vars(copy).update(lift(dict(vars(x)), origin))
    return copy


def _exactly(function: Any, *args: Any, **kwargs: Any) -> Any:
    """Fractions and FLINT's types lose nothing, so they are called as they are."""

    def unwrapped(x: Any) -> Any:
        if type(x) is not Real:
            return int(x) if isinstance(x, Whole) else original(x)
        return x.value

    if function is Fraction and not isinstance(args[0], str):
        return elementary.real(args[0]) / (args[1] if args[1:] else 1)
    return lift(function(*map(unwrapped, args), **kwargs))


def _preferring(ours: Callable[..., Any], theirs: Any, share: float) -> Callable[..., Any]:
    def call(*args: Any, out: Any = None, **kwargs: Any) -> Any:
        args = tuple(foreign.rereadable(args))
        try:
            if not routines.accepts(ours, args, kwargs):
                raise NotImplementedError
            result = ours(*args, **kwargs)
        except (NotImplementedError, TypeError, AttributeError):  # options or types that ours lacks
            result = foreign.call(theirs, args, kwargs, lift, share)
        if out is None:
            return result
        out = out[0] if isinstance(out, tuple) else out
        out[...] = result
        return out

    return call


def _ufunc(ufunc: np.ufunc, method: str) -> Callable[..., Any]:
    theirs = ufunc if method == "__call__" else getattr(ufunc, method)
    share = ROUNDING if hasattr(np, ufunc.__name__) else foreign.ALLOWANCE
    everywhere = _preferring(functools.partial(routines.ufunc_call, ufunc, method), theirs, share)

    def call(*args: Any, out: Any = None, where: Any = None, **kwargs: Any) -> Any:
        for x in args:  # such as an estimate, which has arithmetic of its own
            if getattr(type(x), "takes_reals", False) and out is None:
                return x.__array_ufunc__(ufunc, method, *args, **kwargs)
        if out is None or where is None:
            return everywhere(*args, out=out, **kwargs)
        out = out[0] if isinstance(out, tuple) else out
        chosen = np.broadcast_to(routines.mask(where), out.shape)
        parts = (wrap(np.broadcast_to(data_of(x), chosen.shape)[chosen]) for x in args)
        out[chosen] = everywhere(*parts, **kwargs)
        return out

    return call if method == "__call__" else everywhere


def _replacement(x: Any) -> Callable[..., Any] | None:
    """What to call in place of a library's function; None if it must run in floats."""
    name, owner = getattr(x, "__name__", ""), getattr(x, "__self__", None)
    if isinstance(x, np.ufunc):
        return _ufunc(x, "__call__")
    if isinstance(owner, np.ufunc):
        return _ufunc(owner, name)
    if x is np.r_ or x is np.c_:
        return functools.partial(routines.join, x is np.c_)
    if x is np.vectorize:
        return lambda f, **_: lambda *arrays: wrap(each(f, *(fine(data_of(a)) for a in arrays)))
    if isinstance(x, type) and issubclass(x, np.number):
        return lambda value: routines.astype(value, x)
    if x is Fraction or foreign.name_of(x).startswith("flint"):
        return functools.partial(_exactly, x)
    if name in routines.NORMAL and type(owner).__name__ == "norm_gen":
        return _preferring(routines.NORMAL[name], x, foreign.ALLOWANCE)
    tables: list[tuple[str, Any]] = [
        ("math", elementary.FUNCTIONS | elementary.PREDICATES | elementary.MATH_ONLY),
        ("numpy.linalg", routines.LINALG),
        ("numpy", routines.ROUTINES),
        (
            "scipy.linalg",
            {name: routines.LINALG[name] for name in ("det", "inv", "solve", "svdvals", "norm")},
        ),
        ("scipy.special", routines.SPECIAL),
    ]
    for module, table in tables:
        if name in table and getattr(sys.modules.get(module), name, None) is x:
            ours = _preferring(table[name], x, ROUNDING if module == "numpy" else foreign.ALLOWANCE)
            return routines.or_logical(ours, x) if name in routines.LOGICAL else ours
    return None


def _object(x: Any, origin: Origin) -> Any:
    module = x.__name__ if isinstance(x, types.ModuleType) else getattr(x, "__module__", None)
    if getattr(x, "takes_reals", None) is True:
        return x
    if isinstance(x, types.FunctionType) and is_users(x.__globals__.get("__name__")):
        return lift_function(x)
    if isinstance(x, functools.partial):
        return functools.partial(lift(x.func), *lift(x.args), **lift(x.keywords))
    if isinstance(x, types.MethodType) and is_users(module):
        return types.MethodType(lift(x.__func__), lift(x.__self__))
    if isinstance(x, np.vectorize):
        return lift(np.vectorize)(lift(x.pyfunc))
    for inner in ("py_func", "body", "__wrapped__"):  # Numba's functions, claims and caches
        wrapped = vars(x).get(inner) if hasattr(x, "__dict__") and callable(x) else None
        if isinstance(wrapped, types.FunctionType) and is_users(wrapped.__module__):
            copy = lambda *args, **kwargs: lift(wrapped)(*args, **kwargs)  # noqa: B023, E731
            return functools.cache(copy) if hasattr(x, "cache_info") else copy
    if isinstance(x, type) and issubclass(x, BaseException | enum.Enum):
        return x
    if isinstance(x, type) and is_users(module):
        return _class(x)
    if is_users(type(x).__module__):
        return _instance(x, origin)
    if callable(x) and (module or "").lstrip("_") in _TRANSPARENT:
        return _SWAPPED.get(getattr(x, "__name__", ""), x) if module == "builtins" else x
    replacement = (
        _replacement(x) if callable(x) or isinstance(x, type(np.r_) | type(np.c_)) else None
    )
    return Foreign(x, lift, replacement)


def _array(x: np.ndarray, origin: Origin) -> Any:
    if x.dtype == bool:
        return x.copy()
    if origin == "outside" and x.dtype == float and x.size <= LARGE:
        known = meaning(x, origins.expressions(x, search=all(map(is_short, x.flat))))
        if known is not None:
            return routines.astype(known, float)
    return wrap(from_array(x, origin))


def lift(x: Any, origin: Origin = "outside") -> Any:
    """x as a lifted function sees it. `origin` says which reals its floats stand for."""
    if x is None or x is ... or isinstance(x, bool | str | bytes | slice | np.dtype | enum.Enum):
        return x
    if isinstance(x, Scalar | Reals | Foreign):
        return x
    tracing = tracer()
    if origin == "outside" and isinstance(x, float) and not (tracing and tracing.trusting):
        return _from_outside(x)
    if tracing and (stand_in := tracing.stand_in(x)) is not NotImplemented:
        return stand_in
    if isinstance(x, float | np.floating):
        if origin == "written" and x in _CONSTANTS:
            return _CONSTANTS[float(x)]()
        if isinstance(x, float):
            return Real(from_float(float(x), origin))
    if isinstance(x, np.inexact | complex) and (origin != "written" or isinstance(x, np.floating)):
        return wrap(from_array(np.asarray(x), origin))
    if isinstance(x, int | complex | np.number | np.bool_ | Fraction | arb | acb | fmpq | fmpz):
        return number(x)
    if type(x) in (tuple, set, frozenset):
        return type(x)(lift(item, origin) for item in x)
    # One copy of each, so that two names for one array still see each other's changes.
    lifted = current().lifted
    if id(x) not in lifted:
        current().spend(10)
        if type(x) is list:
            lifted[id(x)] = x, []
            lifted[id(x)][1].extend(lift(item, origin) for item in x)
        elif isinstance(x, dict) and type(x).__module__ in ("builtins", "collections"):
            lifted[id(x)] = x, x.copy()
            for key, item in x.items():
                lifted[id(x)][1][key] = lift(item, origin)
        elif isinstance(x, np.ndarray):
            lifted[id(x)] = x, _array(x, origin)
        else:
            lifted[id(x)] = x, _object(x, origin)
    return lifted[id(x)][1]


def _extreme(builtin: Any, pair: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def function(*args: Any, **options: Any) -> Any:
        items = list(args[0] if len(args) == 1 else args)
        if "key" in options or not items or not all(isinstance(x, Scalar | float) for x in items):
            return builtin(items, **options)
        return functools.reduce(pair, items)

    return function


def _sorted(items: Any, *, key: Any = None, reverse: bool = False) -> list[Any]:
    items = list(items)
    if key or not items or not all(type(x) is Real for x in items):
        return sorted(items, key=key, reverse=reverse)
    return list(routines.sort(items))[:: -1 if reverse else 1]


def _isinstance(x: Any, classes: Any) -> bool:
    stand_ins = {Real: 0.0, Reals: np.zeros(1), Truth: True}
    classes = tuple(map(original, classes)) if isinstance(classes, tuple) else original(classes)
    return isinstance(stand_ins.get(type(x), original(x)), classes)


def _float(x: Any = 0) -> Real:
    if not isinstance(x, str):
        return elementary.real(fine(data_of(x)).item())
    return _literal(f"{Decimal(x):e}") if math.isfinite(float(x)) else lift(float(x))


def _int(x: Any = 0, *base: int) -> Whole:
    return Whole(int(x, *base) if isinstance(x, str) else math.trunc(fine(data_of(x)).item()))


_SWAPPED: dict[str, Any] = {
    "float": Foreign(float, lift, _float),
    "int": Foreign(int, lift, _int),
    "complex": Foreign(complex, lift, lambda x=0, y=0: x + y * number(1j)),
    "range": Foreign(range, lift, lambda *ends: Foreign(range(*ends), lift)),
    "len": lambda x: Whole(len(x)),
    "sum": lambda terms, start=0: sum(terms, number(start) if isinstance(start, int) else start),
    "enumerate": lambda items, start=0: ((Whole(i), x) for i, x in enumerate(items, start)),
    "max": _extreme(max, elementary.maximum),
    "min": _extreme(min, elementary.minimum),
    "sorted": _sorted,
    "isinstance": _isinstance,
    "print": lambda *args, **kwargs: None,
    "__import__": lambda *args: lift(__import__(*args)),
}
BUILTINS = vars(builtins) | _SWAPPED


def _attribute(x: Any, name: str) -> Any:
    try:
        return routines.attribute(x, name, lift)
    except AttributeError:
        if type(x) is not Real or not hasattr(x.ball, name):
            raise
        return functools.partial(_exactly, getattr(x.ball, name))


def _array_ufunc(self: Any, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    return _ufunc(ufunc, method)(*inputs, **options)


Scalar.attribute = staticmethod(_attribute)
Scalar.__array_ufunc__ = Reals.__array_ufunc__ = _array_ufunc
