"""The library functions that a proof may pass through. Any other blocks it."""

import math
import operator
import sys
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy

from priorcheck import theory
from priorcheck.empirical.engine.prover.terms import Term, formula_of, need, term
from priorcheck.empirical.engine.reals.state import Unsupported
from priorcheck.theory.domains import whole


def _total(function: Any) -> Callable[[Any], Term]:
    return lambda x: Term(function(formula_of(x)))


exp, sin, cos, atan, erf, erfc = map(
    _total, (sympy.exp, sympy.sin, sympy.cos, sympy.atan, sympy.erf, sympy.erfc)
)


def pi() -> Term:
    return Term(sympy.pi)


def _within(x: Any, low: Any, high: Any) -> Term:
    need(formula_of(x) - low)
    need(high - formula_of(x))
    return term(x)


def log(x: Any) -> Term:
    need(formula_of(x), strict=True)
    return Term(sympy.log(formula_of(x)))


def sqrt(x: Any) -> Term:
    return term(x) ** Fraction(1, 2)


def _arc(function: Any) -> Callable[[Any], Term]:
    return lambda x: Term(function(_within(x, -1, 1).formula))


def _acosh(x: Any) -> Term:
    need(formula_of(x) - 1)
    return log(x + sqrt(x * x - 1))


_INVERSES: dict[str, Callable[..., Any]] = {
    "sin": _arc(sympy.asin),
    "cos": _arc(sympy.acos),
    "tan": atan,
    "sinh": lambda x: log(x + sqrt(x * x + 1)),
    "cosh": _acosh,
    "tanh": lambda x: (log(1 + x) - log(1 - x)) / 2,
}

# By the names that `math`, NumPy and scipy.special give them. None takes `out=`, even by position.
_NAMED: dict[str, Callable[..., Any]] = {
    **{prefix + name: f for name, f in _INVERSES.items() for prefix in ("a", "arc")},
    **{"exp": exp, "log": log, "sqrt": sqrt, "sin": sin, "cos": cos, "erf": erf, "erfc": erfc},
    **dict.fromkeys(["absolute", "fabs"], abs),
    **dict.fromkeys(["power", "pow"], operator.pow),
    "tan": lambda x: sin(x) / cos(x),
    "sinh": lambda x: (exp(x) - exp(-x)) / 2,
    "cosh": lambda x: (exp(x) + exp(-x)) / 2,
    "tanh": lambda x: 1 - 2 / (exp(2 * x) + 1),
    "expm1": lambda x: exp(x) - 1,
    "exp2": lambda x: 2**x,
    "log1p": lambda x: log(1 + x),
    "log2": lambda x: log(x) / log(2),
    "log10": lambda x: log(x) / log(10),
    "logaddexp": lambda x, y: log(exp(x) + exp(y)),
    "square": lambda x: x**2,
    "hypot": lambda x, y: sqrt(x**2 + y**2),
    "sign": lambda x: term(1 if x > 0 else -1 if x < 0 else 0),
    "sinc": lambda x: sin(pi() * x) / (pi() * x) if x else term(1),
    "maximum": lambda x, y: max(x, y),
    "minimum": lambda x, y: min(x, y),
    "clip": lambda x, low, high: min(max(x, low), high),
    "where": lambda condition, x, y: x if condition else y,
    "expit": lambda x: 1 / (1 + exp(-x)),
    "ndtr": lambda x: erfc(-x / sqrt(2)) / 2,
    "xlogy": lambda x, y: x * log(y) if x or not y >= 0 else x,
}


def _angle_map(theta: Any) -> Term:
    theta = _within(theta, 0, sympy.pi)
    return Term(sympy.acos((((pi() - theta) * cos(theta) + sin(theta)) / pi()).formula))


def _angle_after(depth: Any, theta: Any = None) -> Term:
    theta = pi() if theta is None else _within(theta, 0, sympy.pi)
    for _ in range(whole("depth", depth, 0)):
        theta = _angle_map(theta)
    return theta


def _wedge(theta: Any) -> Term:
    return _within(theta, 0, sympy.pi) - sin(theta) * cos(theta)


def _flip_energy(theta: Any) -> Term:
    return 4 * _wedge(theta) / pi()


def _flip_constant(radius: Any) -> Term:
    need(formula_of(radius), strict=True)
    need(1 - formula_of(radius), strict=True)
    return sqrt(_flip_energy(_INVERSES["sin"](radius))) / radius


def _phase_error_energy(theta: Any, rows: Any, pixels: Any) -> Term:
    n, d = term(whole("rows", rows)), whole("pixels", pixels, 2)
    shared = (2 / pi()) ** 2 * (_wedge(theta) ** 2 + sin(theta) ** 4)
    return (d + 2) / n * _flip_energy(theta) + (1 - 1 / n) * shared


def _gradient_step_rate(step: Any, alpha: Any) -> Term:
    need(formula_of(step))
    need(formula_of(alpha))
    return abs(1 - term(step)) + step * alpha


# The formulas that `theory` documents. Its code is arranged for floats, with truncated series.
CLOSED_FORMS: dict[Any, Callable[..., Any]] = {
    theory.angle_map: _angle_map,
    theory.angle_after: _angle_after,
    theory.rho: lambda depth: cos(_angle_after(whole("depth", depth))),
    theory.one_minus_rho: lambda depth: 1 - cos(_angle_after(whole("depth", depth))),
    theory.flip_energy: _flip_energy,
    theory.flip_constant: _flip_constant,
    theory.phase_error_energy: _phase_error_energy,
    theory.gradient_step_rate: _gradient_step_rate,
    math.log: lambda x, base=None: log(x) if base is None else log(x) / log(base),
    math.factorial: lambda n: term(math.factorial(whole("n", n, 0, 170))),
    Fraction: lambda top, bottom=1: term(top) / bottom,
}


def traceable(function: Any) -> Callable[..., Any]:
    """What to call on terms in place of a library's function."""
    for known, closed_form in CLOSED_FORMS.items():
        if known is function:
            return closed_form
    name = getattr(function, "__name__", type(function).__name__)
    for module in ("math", "numpy", "scipy.special"):
        if name in _NAMED and getattr(sys.modules.get(module), name, None) is function:
            return lambda *numbers: _NAMED[name](*map(term, numbers))
    raise Unsupported(f"it uses {name}, which has no formula here")
