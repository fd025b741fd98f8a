"""A bound on a recursion at every n: a counterexample among its first terms, or a proof."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from priorcheck.empirical.engine.comparisons import Comparison, at_least, at_most
from priorcheck.empirical.engine.reals import lift, takes_reals
from priorcheck.empirical.engine.reals.agreement import agrees
from priorcheck.empirical.engine.reals.state import evaluating
from priorcheck.empirical.runtime import tape
from priorcheck.theory.steps import Step

TERMS = 1000
LARGEST = 10**300  # beyond this floats overflow, and integers take too long


@dataclass
class Recursion:
    """What a claim gave `induction` in floats, and whether it gives the same in the reals."""

    given: tuple[Any, ...]
    proved: bool = False
    unrounded: bool = False


def _violation(step: Any, x: Any, bound: Any, compare: Any) -> Comparison | None:
    for n in range(TERMS):
        try:
            x = step(x) if n else x
            comparison = compare(x, bound(lift(n) if evaluating() else n), f"x_{n}")
        except (ArithmeticError, ValueError):  # the proof will not get past this either
            return None
        if comparison.status == "fails":
            return comparison
        digits = getattr(x, "denominator", 1) if not evaluating() else 1
        if not max(abs(comparison.measured.best), digits) < LARGEST:
            return None
    return None


@takes_reals
def induction(
    step: Callable[[Any], Any],
    start: Any,
    bound: Callable[[Any], Any],
    *,
    side: Literal["above", "below"] = "above",
) -> list[Comparison | Step]:
    """xₙ ≤ bound(n) for every n ≥ 0, where x₀ = start and xₙ₊₁ = step(xₙ). Return it from a claim.

    With `side="below"` it is xₙ ≥ bound(n). The claim is refuted if one of the first 1,000 terms
    breaks the bound, proved if the induction goes through, and otherwise inconclusive.

    >>> @pc.claim("decay")
    ... def decay():
    ...     return pc.induction(pc.theory.angle_map, np.pi, lambda n: 3 * np.pi / (n + 3))
    >>> pc.check(decay).verdict
    'proved'
    """
    if side not in ("above", "below"):
        raise ValueError(f"side must be 'above' or 'below', got {side!r}")
    if not callable(step) or not callable(bound):
        raise ValueError("step must be a function of x, and bound a function of n")
    # This step keeps a violation that turns out to be rounding from counting as a pass.
    unproved = Step("no early term breaks the bound", False, "Arb")
    _, kept = tape.turn(induction)
    recursion = kept or Recursion((step, start, bound, side))
    if not kept:
        tape.keep(induction, recursion)
    elif evaluating() and kept.proved:
        kept.unrounded = agrees(kept.given, (step, start, bound, side))
        if kept.unrounded:
            return [unproved]
    broken = _violation(step, start, bound, at_most if side == "above" else at_least)
    if broken is not None:
        return [broken, unproved]
    if evaluating():  # a recheck looks only for the violation
        return [unproved]
    from priorcheck.empirical.engine.prover.recursions import by_induction

    steps = by_induction(step, start, bound, 1 if side == "above" else -1)
    recursion.proved = all(each.holds for each in steps)
    return [*steps]


def awaiting(searches: tape.Tape) -> bool:
    """Whether a proof rests on floats from the claim that its run in balls has not confirmed."""
    recursions = (call[2] for call in searches.calls if call[0] is induction)
    return any(recursion.proved and not recursion.unrounded for recursion in recursions)
