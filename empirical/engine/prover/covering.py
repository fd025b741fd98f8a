"""Covers a domain, with its walls and corners, for every path of a traced function."""

import heapq
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import sympy

from priorcheck.empirical.engine.prover import cells, enclosures
from priorcheck.empirical.engine.prover.cells import Cell, Part, Range, box_of
from priorcheck.empirical.engine.prover.signs import Prover
from priorcheck.empirical.engine.prover.terms import Formula, Goal, Sign, Term, formula_of
from priorcheck.empirical.engine.prover.tracing import trace
from priorcheck.empirical.engine.reals import Unsupported
from priorcheck.theory.precision import precision

Domain = Mapping[Any, Range]

MOST_CUTS = 16


def _parts(domain: Domain) -> Iterator[Part]:
    """Corners, edges, walls and the inside, each as an open cell."""
    choices = [[*span.closed_ends(), *[None] * (span.low != span.high)] for span in domain.values()]
    for choice in itertools.product(*choices):
        fixed = {x: end for x, end in zip(domain, choice, strict=True) if end is not None}
        yield fixed, {x: (span.low, span.high) for x, span in domain.items() if x not in fixed}


def _on_part(prover: Prover, goal: Goal, part: Part, cuts: int) -> bool:
    change, cell = part
    sign, given = goal.sign.at(change), []
    for condition in (each.at(change) for each in goal.given):
        if prover.holds(~condition, cell):
            return True
        if not prover.holds(condition, cell):
            given.append(condition)
    if sign in given or prover.holds(sign, cell):
        return True
    if (
        not given
        or not cell
        or cuts >= MOST_CUTS
        or _seems_false(prover, Goal(tuple(given), sign), cell)
    ):
        return False
    for condition in given:
        prover.spend(condition.formula, 100)
        cut = cells.root(condition.formula, cell)
        parts = cells.cut_at(cell, *cut) if cut else cells.cut_diagonally(condition.formula, cell)
        if parts:
            break
    else:
        if not (cut := cells.middle(cell, cuts)):
            return False
        parts = cells.cut_at(cell, *cut)
    return all(_on_part(prover, Goal(tuple(given), sign), each, cuts + 1) for each in parts)


def _seems_false(prover: Prover, goal: Goal, cell: Cell) -> bool:
    prover.spend(goal.sign.formula, 20)
    return any(
        all(cells.value_at(sign.formula, point) > 0 for sign in (~goal.sign, *goal.given))
        for point in cells.samples(cell)
    )


def _attempt(proof: Callable[[Prover], bool]) -> bool:
    try:
        with precision(enclosures.BITS):
            return proof(Prover())
    except Exception:  # the work is spent, or SymPy gave up, which it does in many ways
        return False


def covers(goals: Iterable[Goal], domain: Domain) -> bool:
    """Whether every goal is proved on all of the domain, within a fixed amount of work.

    Among the goals must be all that their formulas need in order to be defined.
    """
    pairs = itertools.product(dict.fromkeys(goals), _parts(domain))
    return _attempt(lambda prover: all(_on_part(prover, goal, part, 0) for goal, part in pairs))


def rises(formula: Formula, x: Any, span: Range) -> bool:
    """Whether it is proved never to fall between the ends of the range."""
    cell, slope = {x: (span.low, span.high)}, formula.diff(x)
    return _attempt(
        lambda prover: (
            all(prover.analytic(part, cell) for part in (formula, slope))
            and prover.holds(Sign(slope), cell)
        )
    )


def arguments(domain: Domain) -> dict[str, Term]:
    return {x.name: Term(x) for x in domain}


def upper_bound(
    function: Callable[..., Any],
    domain: Domain,
    *,
    sign: int = 1,
    rtol: float = 1e-9,
    boxes: int = 600,
) -> float | None:
    """A number that sign·function(**point) surely does not exceed on the domain, or None.

    It is refined until it is within `rtol` of a value taken, or has used its `boxes`.
    """
    try:
        paths = trace(function, lambda copy: sign * formula_of(copy(**arguments(domain))))
    except Unsupported:
        return None
    if not covers((goal for way in paths for goal in way.needs), domain):
        return None
    order, best = itertools.count(), -math.inf

    def entry(part: enclosures.Box) -> tuple[float, int, enclosures.Box]:
        nonlocal best
        centre, top = {x: enclosures.between(*span) for x, span in part.items()}, -math.inf
        for way in paths:
            if all(enclosures.natural(s.formula, part)[1] >= 0 for s in way.given):
                top = max(top, enclosures.enclose(sympy.S(way.result), part)[1])
                if all(cells.value_at(s.formula, centre) >= 0 for s in way.given):
                    best = max(best, enclosures.ends(cells.value_at(way.result, centre))[0])
        return -top, next(order), part

    with precision(enclosures.BITS):
        heap = [entry(box_of({x: (span.low, span.high) for x, span in domain.items()}))]
        for _ in range(boxes // 2):
            if math.isfinite(best) and -heap[0][0] - best <= rtol * abs(best):
                break
            for half in enclosures.halves(heapq.heappop(heap)[2]):
                heapq.heappush(heap, entry(half))
    return -heap[0][0] if math.isfinite(heap[0][0]) else None
