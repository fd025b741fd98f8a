"""Exact values: whether a constant is 0, and what a function of one variable tends to."""

import functools
from typing import Any

import sympy

from priorcheck.empirical.engine.prover.enclosures import evaluate, program
from priorcheck.empirical.engine.prover.terms import Formula, size

SMALL = 60  # nodes; SymPy's heavier methods are given no more


def sign_of(constant: Formula) -> int | None:
    """None if neither balls nor identities decide it."""
    value = evaluate(constant, {})
    if value > 0 or value < 0:
        return 1 if value > 0 else -1
    if constant == 0 or value == 0:
        return 0
    if not value.is_finite() or size(constant) > 4 * SMALL:
        return None
    if sympy.cancel(sympy.expand(constant)) == 0:
        return 0
    waves = size(constant) <= SMALL and constant.has(sympy.sin, sympy.cos)
    return (
        0
        if waves and sympy.expand(constant.rewrite([sympy.sin, sympy.cos], sympy.exp)) == 0
        else None
    )


def _is_real(constant: Formula) -> bool:
    return bool(program(constant)) and evaluate(constant, {}).is_finite()


def _by_continuity(formula: Formula, x: Any, end: Formula) -> Formula | None:
    """Substitutes from the leaves up, and stops at any part that is not surely a real number."""
    if not formula.has(x) or formula == x:
        value = formula.xreplace({x: end})
    else:
        parts = [_by_continuity(part, x, end) for part in formula.args]
        if any(part is None for part in parts):
            return None
        if formula.is_Pow and not formula.exp.is_Rational and sign_of(parts[0]) != 1:
            return None
        value = formula.func(*parts)
    if not _is_real(value):
        return None
    return sympy.S.Zero if value.is_Add and sign_of(value) == 0 else value


@functools.lru_cache(maxsize=500)
def _of_term(formula: Formula, x: Any, end: Formula, inwards: int) -> Formula | None:
    if (value := _by_continuity(formula, x, end)) is not None:
        return value
    if size(formula) > SMALL or formula.has(sympy.sin, sympy.cos, sympy.asin, sympy.acos):
        return None  # SymPy's limits are least reliable at waves and branch points
    t = sympy.Dummy(positive=True)
    moved = formula.xreplace({x: -inwards * t if end.is_infinite else end + inwards / t})
    try:
        value = sympy.limit(moved, t, sympy.oo)
    except Exception:  # SymPy gives up in many ways
        return None
    # Its answer must also agree with the function far along the way.
    near = evaluate(moved, {t: evaluate(sympy.Integer(10**24), {})})
    if value in (sympy.oo, -sympy.oo):
        return value if (near > 10 if value > 0 else near < -10) else None
    agrees = not value.free_symbols and abs(near - evaluate(value, {})) < 1e-9
    return value if agrees else None


def limit(formula: Formula, x: Any, end: Formula, inwards: int) -> Formula | None:
    """Its limit, perhaps infinite, as x nears the end from the side `inwards`; or None."""
    parts = [_of_term(part, x, end, inwards) for part in sympy.Add.make_args(formula)]
    if any(part is None for part in parts):
        return None
    total = sympy.Add(*parts)
    return _of_term(formula, x, end, inwards) if total is sympy.nan else total
