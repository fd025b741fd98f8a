"""A worst-case constant of a user's own, with their search and their bound."""

import math
from collections.abc import Iterable, Mapping
from copy import deepcopy
from typing import Any

import numpy as np

from priorcheck.empirical.constants.bracket import Bracket
from priorcheck.empirical.constants.driver import measuring
from priorcheck.empirical.engine.extrema.values import ends_of
from priorcheck.empirical.engine.reals import Unsupported, lift
from priorcheck.empirical.engine.reals.state import current, evaluating
from priorcheck.empirical.runtime import Effort, progress, tape

ROUNDING = 1e-12  # of a value, by which it may pass a bound that it attains


class Quantity:
    """Subclass it for a worst-case constant of your own. `bracket()` then measures it.

    value(**witness): the number at one witness. It returns NaN for a point that is not allowed.
    search(rng): yields candidate witnesses, each a dict of numbers and arrays.
    bound(): optionally, a number that no value passes. It is your theorem, and is not checked.
    infimum: set it to True if the worst value is the least.

    In a claim, the witness is stored, valued again in the real numbers, and replayed without the
    search. The bracket can refute or support the claim, but is not `certified`, so it proves none.

    >>> class Gain(pc.Quantity):
    ...     def __init__(self, A): self.A = np.array(A)
    ...     def value(self, x): return np.linalg.norm(self.A @ x) / np.linalg.norm(x)
    ...     def search(self, rng): return ({"x": x} for x in np.eye(self.A.shape[1]))
    ...     def bound(self): return np.linalg.norm(self.A)
    >>> print(Gain([[3, 0], [0, 4]]).bracket())
    [4, 5]
    """

    infimum = False

    def value(self, *args: Any, **witness: Any) -> float:
        raise ValueError(f"{type(self).__name__} needs a method value")

    def search(self, rng: np.random.Generator) -> Iterable[Mapping[str, Any]]:
        raise ValueError(f"{type(self).__name__} needs a method search")

    def bound(self) -> float:
        return -math.inf if self.infimum else math.inf

    def bracket(self, *, effort: Effort = "normal", seed: int = 0) -> Bracket:
        """The best witness found, and your bound.

        effort: "quick", "normal" or "thorough" run the search 1, 2 or 3 times, with fresh numbers.
        seed: fixes those numbers.
        """
        _, kept = tape.turn(Quantity.bracket)
        if evaluating():
            return _in_balls(self, kept)
        found = kept or _measured(self, effort, seed)
        if not kept:
            tape.keep(Quantity.bracket, found)
        return found


def _between(quantity: Quantity, reached: float, bound: float, witness: Any) -> Bracket:
    """From the value and the bound of the quantity or, for an infimum, of its negative."""
    name, sign = type(quantity).__name__, -1 if quantity.infimum else 1
    if reached > bound + ROUNDING * abs(bound):
        raise ValueError(
            f"the bound {sign * bound:.17g} of {name} is wrong: a witness has {sign * reached:.17g}"
        )
    ends = sorted([sign * reached + 0.0, sign * max(bound, reached) + 0.0])
    method = f"the search and the bound of {name}, which is not checked"
    return Bracket(ends[0], ends[1], witness, method, infimum=quantity.infimum)


@progress.shown("Searching")
def _measured(quantity: Quantity, effort: Effort, seed: int) -> Bracket:
    sign, best, witness = -1 if quantity.infimum else 1, -math.inf, dict[str, Any]()
    with measuring(type(quantity).__name__, effort, seed, "cpu") as driver, tape.paused():
        found = (x for _, rng in driver.rounds for x in quantity.search(rng))
        for candidate in found if driver.stored is None else [driver.stored]:
            if not isinstance(candidate, Mapping):
                raise ValueError(f"a search yields dicts of arguments, got {candidate!r:.60}")
            if best < (value := sign * float(quantity.value(**candidate))) < math.inf:
                best, witness = value, deepcopy(dict(candidate))  # a search may move it in place
        if best == -math.inf:
            raise ValueError(f"{type(quantity).__name__} has no finite value at any candidate")
        driver.record |= witness
        return _between(quantity, best, sign * float(quantity.bound()), witness)


def _in_balls(quantity: Quantity, found: Bracket | None) -> Bracket:
    """Floats may have favoured the witness, and the claim's own rounding may have changed it all."""
    if found is None:
        raise Unsupported("it measures a quantity")
    current().borrowed, sign = True, -1 if quantity.infimum else 1
    with tape.paused():
        reached = ends_of(quantity.value(**lift(dict(found.witness), "computed")), sign)[0]
    bound = -found.lower if quantity.infimum else found.upper
    return _between(quantity, reached, max(bound, reached), found.witness)
