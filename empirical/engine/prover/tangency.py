"""Taylor's theorem at an end where a function of one variable vanishes, perhaps to a high order."""

import functools
from typing import Any

import sympy
from flint import arb, arb_series

from priorcheck.empirical.engine.prover.enclosures import evaluate, program
from priorcheck.empirical.engine.prover.limits import sign_of
from priorcheck.empirical.engine.prover.terms import Formula

TERMS = 9

Series = list[Formula]


def _times(a: Series, b: Series) -> Series:
    return [sympy.expand(sum(a[i] * b[k - i] for i in range(k + 1))) for k in range(len(a))]


def _composed(outer: Formula, u: Any, inner: Series) -> Series:
    total = [sympy.S.Zero] * len(inner)
    power = [sympy.S.One, *total[1:]]
    for k in range(len(inner)):
        coefficient = outer.xreplace({u: inner[0]})
        total = [sum_ + coefficient * part for sum_, part in zip(total, power, strict=True)]
        outer, power = outer.diff(u) / (k + 1), _times(power, [sympy.S.Zero, *inner[1:]])
    return total


def _exact_series(formula: Formula, end: Formula, terms: int) -> Series:
    zeros, u, values = [sympy.S.Zero] * terms, sympy.Dummy(), list[Series]()
    for name, places, detail in program(formula):
        operands = [values[i] for i in places]
        ratio = sympy.Rational(int(detail.p), int(detail.q)) if name in ("number", "power") else 0
        if name == "variable":
            series = [end, sympy.S.One, *zeros]
        elif name in ("number", "pi"):
            series = [sympy.pi if name == "pi" else ratio, *zeros]
        elif name == "add":
            series = [sympy.Add(*column) for column in zip(*operands, strict=True)]
        elif name == "mul":
            series = functools.reduce(_times, operands)
        else:
            outer = u**ratio if name == "power" else getattr(sympy, name)(u)
            series = _composed(outer, u, operands[0])
        values.append(series[:terms])
    return values[-1]


def _coefficients(formula: Formula, x: Any, at: Any, inwards: int) -> list[Any] | None:
    series = evaluate(formula, {x: arb_series([at, inwards], prec=TERMS + 1)})
    if type(series) is arb or series.prec <= TERMS:
        return None
    return [series[k] for k in range(TERMS + 1)]


def positive_beside(
    formula: Formula, x: Any, end: Formula, inwards: int, room: float
) -> Formula | None:
    """A point within `room` of the end, up to and at which it is positive; if it is 0 at the end."""
    at = evaluate(end, {})
    if not (near := _coefficients(formula, x, at, inwards)):
        return None
    order = next((k for k in range(TERMS) if not near[k].contains(0)), 0)
    if not order or not near[order] > 0:
        return None
    for halvings in range(1, 16):
        width = sympy.Rational(1, 2**halvings)
        if not width < room / 2:
            continue
        step = arb(0).union(evaluate(width, {}))
        if not (far := _coefficients(formula, x, at + inwards * step, inwards)):
            continue
        quotient = functools.reduce(
            lambda rest, c: c + step * rest, near[order:TERMS][::-1], far[TERMS]
        )
        if quotient > 0:
            vanishes = all(sign_of(c) == 0 for c in _exact_series(formula, end, order))
            return end + inwards * width if vanishes else None
    return None
