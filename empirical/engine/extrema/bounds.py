"""The end of an extreme's bracket that only a proof can give."""

import math

from priorcheck.empirical.engine.extrema.values import Objective
from priorcheck.empirical.engine.proving import domain_of
from priorcheck.empirical.engine.reals import Unsupported

GAPS = (1e-9, 1e-6, 1e-3)  # above the witness's value, as shares of it


def proved_bound(objective: Objective, reached: float) -> float:
    """A number that the objective never exceeds; ∞ where the prover does not reach."""
    if (domain := domain_of(objective.domains, objective.function)) is None:
        return math.inf
    import sympy

    from priorcheck.empirical.engine.prover import covering, terms, tracing

    function, sign = objective.function, objective.sign
    bound = covering.upper_bound(function, domain, sign=sign)
    bound = math.inf if bound is None else bound
    # Enclosures stay wide at a removable singularity or on a half-line, which a proof can cover.
    try:
        paths = tracing.trace(
            function, lambda copy: sign * terms.formula_of(copy(**covering.arguments(domain)))
        )
    except Unsupported:
        return bound
    needs, size = [goal for way in paths for goal in way.needs], abs(reached) or 1
    for gap in reversed(GAPS):
        if bound > reached + 2 * gap * size:
            limit = sympy.Rational(trial := reached + gap * size)
            below = [terms.Goal(tuple(way.given), terms.Sign(limit - way.result)) for way in paths]
            if not covering.covers([*needs, *below], domain):
                break
            bound = trial
    return bound
