"""From a for-all claim to goals for the prover, and from its proof to a finding."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NoReturn

from priorcheck.empirical.engine import comparisons
from priorcheck.empirical.engine.claims import Claim
from priorcheck.empirical.engine.findings import Finding
from priorcheck.empirical.engine.reals import Unsupported, takes_reals
from priorcheck.empirical.engine.reals.state import evaluating
from priorcheck.empirical.engine.strategies.internals import read
from priorcheck.empirical.engine.strategies.nodes import Numbers
from priorcheck.theory.steps import Step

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


def box_of_floats(strategies: Mapping[str, Any]) -> dict[str, tuple[float, float]] | None:
    box = {}
    for name, strategy in strategies.items():
        if not isinstance(node := read(strategy), Numbers) or node.integer:
            return None
        box[name] = node.low, node.high
    return box if 0 < len(box) <= 3 else None


def prove(claim: Claim) -> tuple[str, list[Step]] | None:
    """The domain in words and what holds on it, or None if there is no proof."""
    if (box := box_of_floats(claim.forall or {})) is None:
        return None
    # SymPy takes a while to import, so only a claim that may be proved waits for it.
    from priorcheck.empirical.engine.prover import cells, covering, terms, tracing

    known = {
        comparisons.at_most: _relation("≤", (1,)),
        comparisons.at_least: _relation("≥", (-1,)),
        comparisons.close_to: _relation("=", (1, -1)),
        comparisons.assume: _assume,
    }
    try:
        domain = covering.read_domain(box)
        paths = tracing.trace(
            claim.body, lambda copy: [*_relations(copy(**covering.arguments(domain)))], known
        )
    except Unsupported:
        return None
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
    if finding.verdict != "supported" or not (proof := prove(claim)):
        return finding
    extent, steps = proof
    short = len(steps) == 1 and len(steps[0].statement) <= LONGEST
    summary = f"{steps[0].statement if short else 'Every comparison holds'} for all real {extent}."
    method = "Ball arithmetic covers the domain, with exact values where the sides meet."
    if "π" in extent:
        method += " An end written with math.pi is read as that multiple of π, not as its float."
    return replace(finding, verdict="proved", summary=summary, method=method, steps=steps)
