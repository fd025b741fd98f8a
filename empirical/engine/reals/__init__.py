"""Running an unchanged Python function on real numbers instead of floats.

`lift` copies a function so that its numbers are exact fractions, or Arb balls that contain the
true value. docs/reals.md says what is enclosed, and what gets an allowance instead.

    with evaluation(bits=128):
        ball = lift(lambda t: (1 - math.cos(t)) / t**2)(lift(1e-9, "exact")).ball

Imports run down this list: agreement, lifting, origins, sources, bytecode, routines, foreign,
fallible, linalg, arrays, elementary, numbers, state.
"""

from priorcheck.empirical.engine.reals.lifting import lift, takes_reals
from priorcheck.empirical.engine.reals.state import Evaluation, Undecided, Unsupported, evaluation

__all__ = ["Evaluation", "Undecided", "Unsupported", "evaluation", "lift", "takes_reals"]
