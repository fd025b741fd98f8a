"""Induction on x ↦ step(x).

If the step rises on an interval that it maps into itself, then xₙ ≤ b(n) gives
xₙ₊₁ ≤ step(b(n)). So it is enough that step(b(n)) ≤ b(n + 1), which is proved for all real n ≥ 0.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import sympy

from priorcheck.empirical.engine.prover import tracing
from priorcheck.empirical.engine.prover.cells import Range, text
from priorcheck.empirical.engine.prover.covering import covers, rises
from priorcheck.empirical.engine.prover.limits import sign_of
from priorcheck.empirical.engine.prover.terms import (
    Formula,
    Goal,
    Path,
    Sign,
    Term,
    formula_of,
    need,
    term,
)
from priorcheck.empirical.engine.prover.tracing import variables
from priorcheck.empirical.engine.reals import Unsupported
from priorcheck.theory.precision import precision
from priorcheck.theory.steps import Step

Function = Callable[[Any], Any]

ZERO, ONE, INFINITY = sympy.S.Zero, sympy.S.One, sympy.oo
X, N, T = variables(["x", "n", "t"])

# The claim's run in balls confirms each float that it hands over; see `induction.awaiting`.
trace = functools.partial(tracing.trace, trusting=True)


def _needs(paths: list[Path]) -> list[Goal]:
    return [goal for way in paths for goal in way.needs]


def _inside(value: Formula, span: Range) -> list[Formula]:
    gaps = (value - span.low, span.low), (span.high - value, span.high)
    return [gap for gap, end in gaps if end.is_finite]


def _intervals(start: Formula) -> Iterator[Range]:
    for low in dict.fromkeys((ZERO, start, ONE, -INFINITY)):
        for high in dict.fromkeys((start, ONE, ZERO, INFINITY)):
            span = Range(low, high)
            with precision(128):
                fits = low != high and all(sign_of(gap) in (0, 1) for gap in _inside(start, span))
            if fits:
                yield span


def _keeps_order(moved: Path, span: Range) -> bool:
    stays = [Goal((), Sign(gap)) for gap in _inside(moved.result, span)]
    return covers([*moved.needs, *stays], {X: span}) and rises(moved.result, X, span)


def _carries_over(step: Function, bound: Function, sign: int, span: Range) -> bool:
    def follow(copies: Any, n: Formula) -> None:
        now, then = (
            Term(sympy.together(formula_of(copies[1](Term(at))), deep=True)) for at in (n, n + 1)
        )
        edge = span.high if sign > 0 else span.low
        if edge.is_finite and sign * (now - Term(edge)) > 0:  # the interval then says more
            now = Term(edge)
        for gap in _inside(now.formula, span):
            need(gap)
        need(sign * (then.formula - formula_of(copies[0](now))))

    # With n = 1/t − 1, a bound that is tight as n grows is tight at the point t = 0.
    forms = (1 / T - 1, {T: Range(ZERO, ONE, open_low=True)}), (N, {N: Range(ZERO, INFINITY)})
    return any(
        covers(_needs(trace((step, bound), lambda copies, n=n: follow(copies, n))), domain)  # type: ignore[misc]
        for n, domain in forms
    )


def _steps(step: Function, start: Any, bound: Function, sign: int) -> Iterator[Step]:
    first, *others = trace((start, bound), lambda x: (formula_of(x[0]), formula_of(x[1](term(0)))))
    origin, relation = first.result[0], "≤" if sign > 0 else "≥"
    goals = _needs([first, *others]) + [
        Goal(tuple(way.given), Sign(sign * (way.result[1] - origin))) for way in (first, *others)
    ]
    yield Step(f"x₀ = {text(origin)} {relation} bound(0)", covers(goals, {}), "Arb")

    moved, *branches = trace(step, lambda copy: formula_of(copy(Term(X))))
    if branches:
        raise Unsupported("the step has a branch")
    spans = (span for span in _intervals(origin) if _keeps_order(moved, span))
    span = next(spans, None)
    where = span or "an interval around x₀"
    yield Step(f"x ↦ {text(moved.result)} rises, and maps {where} into itself", bool(span), "Arb")
    if span:
        formula = trace(bound, lambda copy: formula_of(copy(Term(N))))
        shown = text(formula[0].result) if len(formula) == 1 else "bound(n)"
        yield Step(
            f"step(bound(n)) {relation} bound(n + 1), so xₙ {relation} {shown} for every n ≥ 0",
            _carries_over(step, bound, sign, span),
            "Arb",
        )


def by_induction(step: Function, start: Any, bound: Function, sign: int) -> list[Step]:
    """The steps of a proof that sign·xₙ ≤ sign·bound(n) for every n ≥ 0."""
    try:
        return list(_steps(step, start, bound, sign))
    except Unsupported as reason:
        return [Step(f"the recursion can be followed (but {reason})", False, "Arb")]
