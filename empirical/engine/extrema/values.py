"""A number that a function surely reaches at a point, in the real numbers."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from numbers import Real
from typing import Any

import numpy as np
from flint import arb, fmpq

from priorcheck.empirical.engine import rechecking, unenclosed
from priorcheck.empirical.engine.claims import Instance
from priorcheck.empirical.engine.comparisons import Unmet
from priorcheck.empirical.engine.estimates.drawing import ESTIMATING
from priorcheck.empirical.engine.instances import drawn_instance
from priorcheck.empirical.engine.reals import Undecided, Unsupported, arrays, evaluation, numbers
from priorcheck.empirical.engine.reals.fallible import DEEP
from priorcheck.empirical.engine.strategies.drawing import redraw
from priorcheck.empirical.engine.trials import Grounds
from priorcheck.empirical.runtime import tape


def ends_of(result: Any, sign: int) -> tuple[float, float]:
    """Floats on either side of sign·result, for a result of ball arithmetic."""
    value = numbers.value_of(arrays.fine(arrays.data_of(result)).item())
    if not isinstance(value, arb | fmpq):
        raise Unsupported("on balls it gives no real number")
    if not (ball := numbers.ball(sign * value)).is_finite():
        raise Undecided
    low, high = float(ball.lower()), float(ball.upper())
    return (
        low if ball >= low else math.nextafter(low, -math.inf),
        high if ball <= high else math.nextafter(high, math.inf),
    )


class Objective:
    """`sign` times the function, on its domains."""

    def __init__(self, function: Callable[..., Any], domains: Mapping[str, Any], sign: int) -> None:
        self.function, self.domains, self.sign = function, domains, sign

    def __call__(self, **point: Any) -> float:
        value = self.function(**point)
        if isinstance(value, np.ndarray) and not value.ndim:
            value = value.item()
        if not isinstance(value, float | Real | np.bool_):
            raise ValueError(f"the function must return one real number, got {value!r:.60}")
        return self.sign * float(value)

    def _arguments(self, point: Instance, choices: Any) -> Instance:
        return drawn_instance(self.domains, deepcopy(point), choices, self.function)

    def in_balls(
        self, lifted: Callable[..., Any], point: Instance, choices: Any
    ) -> tuple[float, float]:
        """Floats on either side of the value, inside an evaluation in ball arithmetic."""
        with tape.paused(), np.errstate(all="ignore"):
            result = lifted(**self._arguments(point, choices))
        return ends_of(result, self.sign)

    def _in_floats(self, point: Instance) -> float:
        """With the allowances that a claim gets when balls cannot follow it."""
        value, changes = self(**deepcopy(point)), [0.0]
        for sign in (1, -1):
            try:
                moved = self(**unenclosed.nudged(point, sign))
            except rechecking.ARITHMETIC_ERRORS:
                continue
            changes += [abs(moved - value)] * math.isfinite(moved)
        share = max(unenclosed.FLOAT_ALLOWANCE, 2.0**-48 * unenclosed.cancellation(point))
        return value - share * abs(value) - unenclosed.STEADY * max(changes)

    def reached(self, choices: Any) -> tuple[float, Grounds]:
        """−∞ if balls cannot tell."""
        low, grounds, fallible = self._trusted(choices)
        if fallible:  # the search is drawn to just the points at which a library fails
            with evaluation(grounds.bits) as state, suppress(Undecided, Unsupported):
                state.wary, point = DEEP, redraw(self.domains, choices)
                if self.in_balls(rechecking.lifted_body(self.function), point, choices)[1] < low:
                    return -math.inf, grounds
        return low, grounds

    def _trusted(self, choices: Any) -> tuple[float, Grounds, bool]:
        low, point = -math.inf, redraw(self.domains, choices)
        for bits in rechecking.PRECISIONS[:2]:
            with evaluation(bits) as state:
                try:
                    low, high = self.in_balls(rechecking.lifted_body(self.function), point, choices)
                except (Undecided, Unmet):
                    continue
                except (Unsupported, Exception) as error:  # the user's code, on unexpected numbers
                    obstacle = rechecking.obstacle_of(error)
                    break
            if high - low <= 1e-9 * abs(low) or bits > rechecking.PRECISIONS[0]:
                return low, Grounds(bits, sorted(state.allowances)), state.fallible
        else:
            return low, Grounds(bits, sorted(state.allowances)), state.fallible
        if obstacle == ESTIMATING:  # a search would find its luckiest error
            raise ValueError("the function makes an estimate; state that as a claim with forall=")
        return self._in_floats(point), Grounds(0, obstacle=obstacle), False
