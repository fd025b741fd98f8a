"""Proofs of inequalities in a few real variables. docs/proofs.md gives the rules.

Imports run down this list: recursions, covering, signs, tangency, limits, cells, enclosures, tracing,
functions, terms.
"""

from priorcheck.empirical.engine.prover.covering import upper_bound

__all__ = ["upper_bound"]
