"""The functions of `math` and NumPy's ufuncs, on one number at a time."""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

from flint import acb, arb, fmpq

from priorcheck.empirical.engine.reals.numbers import (
    INFINITY,
    Real,
    Truth,
    Value,
    Whole,
    ball,
    between,
    decide,
    number,
    singular,
    square_root,
    value_of,
)
from priorcheck.empirical.engine.reals.state import Undecided, current


def _on_balls(function: Callable[..., Value]) -> Callable[..., Real]:
    def call(*numbers: Any) -> Real:
        current().spend(3)
        return Real(function(*(ball(value_of(x)) for x in numbers)))

    return call


def _method(name: str) -> Callable[..., Real]:
    return _on_balls(lambda x: getattr(x, name)())


def _monotone(name: str, low: float, high: float, at_low: Value = None) -> Callable[..., Real]:
    """On [low, high]. A ball that pokes out of that is cut, since its true value may be inside."""

    def at(x: Value) -> Value:
        return singular(at_low) if at_low is not None and x == low else getattr(x, name)()

    def function(x: Value) -> Value:
        if type(x) is acb:
            return getattr(x, name)()
        if x < low or x > high:
            return singular()
        if not x.is_finite() or (x >= low and x <= high):
            return at(x)
        ends = x.lower().max(arb(low)), x.upper().min(arb(high))
        return between(*(getattr(end, name)() for end in ends))

    return _on_balls(function)


def _extreme(name: str, prefers: Callable[[Value, Value], bool]) -> Callable[[Any, Any], Any]:
    """Unlike a branch, a maximum needs no decision between two balls that overlap."""

    def function(a: Any, b: Any) -> Any:
        first, second = value_of(a), value_of(b)
        if prefers(first, second):
            return number(a)
        if prefers(second, first):
            return number(b)
        return Real(getattr(ball(first), name)(ball(second)))

    return function


maximum, minimum = _extreme("max", operator.ge), _extreme("min", operator.le)
_log, exp = _monotone("log", 0, math.inf, -INFINITY), _method("exp")


def real(x: Any) -> Real:
    return Real(value_of(x))


def sqrt(x: Any) -> Real:
    return Real(square_root(value_of(x)))


def log(x: Any, base: Any = None) -> Real:
    if base is None:
        return _log(x)
    result = _log(x) / _log(base)
    # The logarithm of an exact power must be exact, or its ceiling could not be taken.
    whole = result.value.unique_fmpz() if type(result.value) is arb else None
    if whole is not None and abs(whole) < 2000 and (real(base) ** int(whole)).value == value_of(x):
        return Real(fmpq(whole))
    return result


def sign(x: Any) -> Whole:
    return Whole(int(number(x) > 0) - int(number(x) < 0))


def hypot(*numbers: Any) -> Real:
    return sqrt(sum(abs(real(x)) ** 2 for x in numbers))


def any_infinite(*numbers: Any) -> bool:
    return any(abs(ball(value_of(x))) == INFINITY for x in numbers)


def is_close(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0) -> Any:
    if any_infinite(a, b):
        return real(a) == b
    return abs(real(a) - b) <= maximum(rel_tol * maximum(abs(real(a)), abs(real(b))), abs_tol)


def _is_infinite(x: Any) -> Truth:
    value = ball(value_of(x))
    return decide(abs(value) == INFINITY, value.is_finite())


def _is_nan(x: Any) -> Truth:
    value = ball(value_of(x))
    if value.is_finite() or abs(value) == INFINITY:
        return Truth(False)
    raise Undecided


def _part(name: str) -> Callable[[Any], Any]:
    def function(x: Any) -> Any:
        if type(value := value_of(x)) is not acb:
            return Whole(0) if name == "imag" else x
        return Real(value.conjugate() if name == "conjugate" else getattr(value, name))

    return function


def _cube_root(x: Any) -> Any:
    return sign(x) * abs(real(x)) ** Real(fmpq(1, 3))


def _times_log(x: Any, logarithm: Any) -> Any:
    return x if x == 0 else x * logarithm()


def _on_integers(function: Callable[..., int]) -> Callable[..., Whole]:
    return lambda *numbers: Whole(function(*numbers))


def pi() -> Real:
    return Real(arb.pi())


CONSTANTS: dict[str, Callable[[], Real]] = {
    "pi": pi,
    "e": lambda: exp(1),
    "tau": lambda: 2 * pi(),
    "euler_gamma": lambda: Real(arb.const_euler()),
}

_INVERSES = {
    "sin": _monotone("asin", -1, 1),
    "cos": _monotone("acos", -1, 1),
    "tan": _method("atan"),
    "sinh": _method("asinh"),
    "cosh": _monotone("acosh", 1, math.inf),
    "tanh": _monotone("atanh", -1, 1, -INFINITY),
    "tan2": _on_balls(arb.atan2),
}

# By the names that `math`, `cmath`, NumPy and scipy.special give them.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _method(name) for name in "sin cos tan sinh cosh tanh expm1 erf erfc".split()},
    **{name: _method(name) for name in ("gamma", "erfinv", "erfcinv")},
    **{prefix + name: f for name, f in _INVERSES.items() for prefix in ("a", "arc")},
    **{name: _part(name) for name in ("real", "imag", "conjugate")},
    **dict.fromkeys(
        ["lgamma", "gammaln"], _on_balls(lambda x: x.lgamma() if x > 0 else abs(x.gamma()).log())
    ),
    **dict.fromkeys(["psi", "digamma"], _method("digamma")),
    **dict.fromkeys(["absolute", "fabs"], abs),
    **dict.fromkeys(["power", "pow"], operator.pow),
    **dict.fromkeys(["radians", "deg2rad"], lambda x: x * pi() / 180),
    **dict.fromkeys(["degrees", "rad2deg"], lambda x: x * 180 / pi()),
    "exp": exp,
    "exp2": lambda x: Whole(2) ** x,
    "log": log,
    "log2": lambda x: log(x, 2),
    "log10": lambda x: log(x, 10),
    "log1p": _monotone("log1p", -1, math.inf, -INFINITY),
    "logaddexp": lambda a, b: log(exp(a) + exp(b)),
    "sqrt": sqrt,
    "cbrt": _cube_root,
    "square": lambda x: x**2,
    "hypot": hypot,
    "sign": sign,
    "copysign": lambda x, y: abs(x) if y >= 0 else -abs(x),
    "heaviside": lambda x, at_zero: at_zero if x == 0 else Whole(x > 0),
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
    "rint": round,
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "floor_divide": operator.floordiv,
    "float_power": operator.pow,
    "negative": operator.neg,
    "positive": operator.pos,
    "reciprocal": lambda x: 1 / x,
    "left_shift": operator.lshift,
    "right_shift": operator.rshift,
    **{name: _on_integers(getattr(math, name)) for name in ("gcd", "lcm")},
    "maximum": maximum,
    "minimum": minimum,
    "expit": lambda x: 1 / (1 + exp(-x)),
    "logit": lambda p: log(p / (1 - p)),
    "j0": _on_balls(lambda x: x.bessel_j(0)),
    "j1": _on_balls(lambda x: x.bessel_j(1)),
    "ndtr": lambda x: FUNCTIONS["erfc"](-x / sqrt(2)) / 2,
    "xlogy": lambda x, y: _times_log(x, lambda: log(y)),
    "entr": lambda x: _times_log(x, lambda: -log(x)),
    "rel_entr": lambda x, y: _times_log(x, lambda: log(x / y)),
}

PREDICATES: dict[str, Callable[..., Any]] = {
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "equal": operator.eq,
    "not_equal": operator.ne,
    "isnan": _is_nan,
    "isinf": _is_infinite,
    "isfinite": lambda x: ~_is_infinite(x),
    "logical_and": lambda a, b: bool(a) and bool(b),
    "logical_or": lambda a, b: bool(a) or bool(b),
    "logical_not": operator.not_,
}


MATH_ONLY: dict[str, Callable[..., Any]] = {
    **{n: _on_integers(getattr(math, n)) for n in "comb factorial isqrt perm".split()},
    "fsum": lambda terms: sum(terms, Real(fmpq(0))),
    "prod": lambda terms, start=1: reduce(operator.mul, terms, number(start)),
    "dist": lambda p, q: hypot(*(a - b for a, b in zip(p, q, strict=True))),
    "isclose": is_close,
    "ldexp": lambda x, exponent: x * Whole(2) ** exponent,
}
