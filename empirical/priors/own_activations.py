"""An activation from a user's own file. What it says of itself is tested before any bound uses it."""

import math
import re
from typing import Any

import numpy as np
from flint import arb

from priorcheck.kernels import activations
from priorcheck.kernels.activations import ACTIVATIONS
from priorcheck.theory.domains import Array

STEP = 1e-6
_SIZES = np.r_[np.linspace(0, 12, 6001)[1:] * (math.e / 2.7), np.geomspace(1e-4, 300, 2000)]
GRID = np.sort(np.r_[-_SIZES, _SIZES])  # it misses the round numbers, where kinks are


class Activation(activations.Activation):
    """Subclass it for an activation of your own, and give the class as `hidden=` or `output=`.

    A subclass has two NumPy methods that act on each entry, `value(x)` and `slope(x, value)`, and:

    name: lower-case letters and underscores. It then works wherever an activation is named.
    steepest: a bound on |slope| everywhere. Certified bounds rest on it.
    limits: optionally, the ends between which all values lie.
    rising: optionally True, if it never falls.
    curvature: optionally, bounds on −f″ and on f″ everywhere, which make brackets tighter.

    All of these are tested on a grid at first use, and a wrong one is an error.

    >>> class Softsign(pc.Activation):
    ...     name, steepest, limits = "softsign", 1, (-1, 1)
    ...     def value(self, x): return x / (1 + abs(x))
    ...     def slope(self, x, value): return 1 / (1 + abs(x)) ** 2
    >>> pc.Generator([[[3.0]]], output=Softsign)([1])
    array([0.75])
    """

    steepest = math.nan
    rounding = 1e-13  # a user's formula may take more steps than ours

    def __init__(self) -> None:
        if "_tested" not in vars(kind := type(self)):
            with np.errstate(all="ignore"):
                if fault := self._fault():
                    raise ValueError(f"the activation {kind.__name__} {fault}")
            kind._tested = True  # type: ignore[attr-defined]
        ACTIVATIONS[self.name] = kind  # a worker may have got the class without running its file

    @property
    def assumption(self) -> str:
        return f"the activation {self.name} has the bounds that it states, which were only sampled"

    def enclose(self, x: Array, *weights: Array) -> Array:
        """Its own code need not run on balls, so it runs at their centres."""
        centres = x.astype(float)
        values = self.value(centres)
        radii = self.steepest * abs(x - centres) + self.rounding * (1 + np.abs(values))
        return np.frompyfunc(lambda v, r: arb(v, r.upper()), 2, 1)(values, radii)

    def _fault(self) -> str:
        if not re.fullmatch("[a-z_]*[a-z]", str(getattr(self, "name", ""))):
            return "needs a name of lower-case letters and underscores"
        if not self.steepest >= 0:
            return "needs steepest, a bound on the size of its slope"
        if self.kinked or self.homogeneous:
            return (
                "cannot be kinked or homogeneous: the exact methods know only ReLUs, leaky or not"
            )
        try:
            before, values, after = (self.value(GRID + step) for step in (-STEP, 0, STEP))
            slopes = self.slope(GRID, values)
        except NotImplementedError:
            return "needs the methods value(x) and slope(x, value)"
        if np.shape(values) != GRID.shape or np.shape(slopes) != GRID.shape:
            return "must give an array of its input's shape, from value and from slope"
        gaps, noise = np.diff(GRID), 1e-9 * (1 + np.abs(values))
        ahead, behind = (after - values) / STEP, (values - before) / STEP
        chords, bends = np.diff(values) / gaps, np.diff(slopes) / gaps
        slack = 1e-9 + 1e-14 * (1 + np.abs(values[1:])) / gaps
        wrong: dict[str, Any] = {
            "is not finite": ~np.isfinite(values + slopes),
            "has a slope that differences of its value do not confirm": (
                np.abs(slopes - (ahead + behind) / 2)
                > np.abs(ahead - behind) + 1e-6 * np.abs(slopes) + 10 * noise
            ),
            f"is steeper than {self.steepest:g}": np.abs(chords) > self.steepest + slack,
            f"leaves its limits {self.limits}": (values < self.limits[0])
            | (values > self.limits[1]),
            "is said to be rising, but falls": self.rising & (chords < -slack),
            f"bends more than its curvature {self.curvature}": (
                (-bends > self.curvature[0] + slack) | (bends > self.curvature[1] + slack)
            ),
        }
        faults = (
            f"{text} near x = {GRID[at.argmax()]:.3g}" for text, at in wrong.items() if at.any()
        )
        return next(faults, "")
