"""From a for-all claim to goals for the prover, and from its proof to a finding."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NoReturn

from flint import arb

from priorcheck.empirical.engine import comparisons
from priorcheck.empirical.engine.claims import Claim
from priorcheck.empirical.engine.findings import Finding
from priorcheck.empirical.engine.instances import real_end
from priorcheck.empirical.engine.reals import Unsupported, evaluation, takes_reals
from priorcheck.empirical.engine.reals.state import Rounded, evaluating
from priorcheck.empirical.engine.strategies.internals import read
from priorcheck.empirical.engine.strategies.nodes import End, Numbers
from priorcheck.theory.steps import Step

MOST_VARIABLES = 3
LONGEST = 200  # characters of a formula that a finding shows


@dataclass(frozen=True)
class _Relation:
    """A comparison of terms, which holds if all of `room` are at least 0."""

    sides: tuple[Any, str, Any, Any]  # and last the tolerance
    room: list[Any]
    exactly: list[Any]  # the same with no tolerance

    def __bool__(self) -> NoReturn:
        raise Unsupported("it branches on a comparison")


def _relation(symbol: str, directions: tuple[int, ...]) -> Any:
    from priorcheck.empirical.engine.prover.terms import term

    def compare(measured: Any, limit: Any, label: str = "", *, rtol: Any = 0, atol: Any = 0) -> Any:
        measured, limit = term(measured), term(limit)
        exactly = [direction * (limit - measured) for direction in directions]
        if not (rtol >= 0 and atol >= 0):
            raise Unsupported("a tolerance is negative")
        # A share of the larger side is not used: the goal is then stronger, and has no branches.
        room = [gap + atol for gap in exactly]
        sides = measured.formula, symbol, limit.formula, term(atol).formula
        return _Relation(sides, room, [] if rtol or atol or directions[1:] else exactly)

    return compare


def _assume(condition: Any) -> None:
    from priorcheck.empirical.engine.prover.terms import truth_of
    from priorcheck.empirical.engine.prover.tracing import Excluded

    if isinstance(condition, _Relation) and not condition.exactly:
        raise Unsupported("it assumes a comparison with a tolerance")
    if not (condition.exactly[0] >= 0 if isinstance(condition, _Relation) else truth_of(condition)):
        raise Excluded


def _relations(result: Any) -> Iterator[_Relation]:
    if isinstance(result, _Relation):
        yield result
    elif isinstance(result, list | tuple) and result:
        for item in result:
            yield from _relations(item)
    else:
        raise Unsupported("it returns something other than comparisons")


def _end(end: End, outwards: int, function: Any) -> Any:
    """As a formula. An end that is not known exactly is moved outwards."""
    import sympy

    if end.given is None:
        return outwards * sympy.oo
    with evaluation(128):
        if type(value := real_end(end.given, function).value) is arb:
            for constant, formula in ((arb.pi(), sympy.pi), (arb.const_e(), sympy.E)):
                share = Fraction(float(value / constant)).limit_denominator(12)
                if (
                    share
                    and abs(value * share.denominator / constant - share.numerator) < 2.0**-110
                ):
                    return sympy.Rational(share) * formula
            moved = float(value.upper() if outwards > 0 else value.lower())
            return sympy.Rational(math.nextafter(moved, outwards * math.inf))
    return sympy.Rational(int(value.p), int(value.q))


def domain_of(strategies: Mapping[str, Any], function: Any) -> Any:
    """The real numbers that the function's strategies stand for; None unless the prover takes them."""
    found = {name: read(strategy) for name, strategy in strategies.items()}
    ends = {x: node.ends for x, node in found.items() if isinstance(node, Numbers) and node.ends}
    if not 0 < len(ends) == len(found) <= MOST_VARIABLES:
        return None
    # SymPy takes a while to import, so only a claim that may be proved waits for it.
    from priorcheck.empirical.engine.prover import cells, tracing

    ranges = [
        cells.Range(_end(low, -1, function), _end(high, 1, function), low.open, high.open)
        for low, high in ends.values()
    ]
    return dict(zip(tracing.variables([*ends]), ranges, strict=True))


def prove(claim: Claim) -> tuple[str, list[Step]] | None:
    """The domain in words and what holds on it, or None if there is no proof."""
    try:
        return _prove(claim)
    except Unsupported:
        return None


def _prove(claim: Claim) -> tuple[str, list[Step]] | None:
    if (domain := domain_of(claim.forall or {}, claim.body)) is None:
        return None
    from priorcheck.empirical.engine.prover import cells, covering, terms, tracing

    known = {
        comparisons.at_most: _relation("≤", (1,)),
        comparisons.at_least: _relation("≥", (-1,)),
        comparisons.close_to: _relation("=", (1, -1)),
        comparisons.assume: _assume,
    }
    paths = tracing.trace(
        claim.body, lambda copy: [*_relations(copy(**covering.arguments(domain)))], known
    )
    goals = [goal for way in paths for goal in way.needs]
    statements = []
    for way in paths:
        given = " and ".join(
            f"{cells.text(sign.formula)} {'>' if sign.strict else '≥'} 0" for sign in way.given
        )
        for relation in way.result or ():
            goals += [terms.Goal(tuple(way.given), terms.Sign(x.formula)) for x in relation.room]
            left, symbol, right, atol = relation.sides
            within = f" to within {cells.text(atol)}" if atol != 0 else ""
            statements.append(
                f"{cells.text(left)} {symbol} {cells.text(right)}{within}"
                + f" where {given}" * bool(given)
            )
    if not statements or not covering.covers(goals, domain):
        return None
    extent = ", ".join(f"{x.name} in {span}" for x, span in domain.items())
    if any(way.result is None for way in paths):
        extent += " that meet the hypotheses"
    return extent, [Step(text, True, "Arb") for text in dict.fromkeys(statements)]


@takes_reals
def lemma(statement: str, body: Callable[..., Any], **forall: Any) -> Step:
    """A for-all claim as one step of a longer proof."""
    if evaluating():  # a recheck takes the steps from the run in floats
        return Step(statement, False, "Arb")
    return Step(statement, prove(Claim("lemma", body, forall)) is not None, "Arb")


def upgraded(claim: Claim, finding: Finding) -> Finding:
    """A finding that survived the attack, as `proved` if the prover covers the claim's domain."""
    try:
        if finding.verdict != "supported" or not (proof := _prove(claim)):
            return finding
    except Rounded as reason:
        hint = (
            f"No proof was tried, since {reason}. Compute it inside the function, or as a Fraction."
        )
        return replace(finding, method=f"{finding.method} {hint}")
    except Unsupported:
        return finding
    extent, steps = proof
    short = len(steps) == 1 and len(steps[0].statement) <= LONGEST
    summary = f"{steps[0].statement if short else 'Every comparison holds'} for all real {extent}."
    method = "Ball arithmetic covers the domain, with exact values where the sides meet."
    if "π" in extent:
        method += " An end written with math.pi is read as that multiple of π, not as its float."
    return replace(finding, verdict="proved", summary=summary, method=method, steps=steps)
