"""The inequalities that a claim returns, and the hypotheses that it assumes."""

import sys
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from types import CodeType, FrameType
from typing import Any

import numpy as np

from priorcheck.empirical.engine.estimates.comparing import compare_estimates
from priorcheck.empirical.engine.estimates.estimate import Estimate
from priorcheck.empirical.engine.reals import arrays, takes_reals
from priorcheck.empirical.engine.reals.foreign import Foreign
from priorcheck.empirical.engine.reals.numbers import Real, Truth
from priorcheck.empirical.engine.reals.state import evaluating
from priorcheck.empirical.engine.sides import Comparison, Status, compare_floats, compare_reals
from priorcheck.empirical.runtime import within

__all__ = ["Comparison", "assume", "at_least", "at_most", "close_to", "vacuous_unless"]


@dataclass(slots=True)
class Observed:
    """What one call of a claim assumed, and if its `code` is given, its local variables."""

    code: CodeType | None = None
    premises: list[Status] = field(default_factory=list)
    variables: dict[str, Any] = field(default_factory=dict)


observed: ContextVar[Observed | None] = ContextVar("observed", default=None)


def _note_variables() -> None:
    if (seen := observed.get()) and seen.code:
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_code is not seen.code:
            frame = frame.f_back
        seen.variables = dict(frame.f_locals) if frame else {}


def _joint(parts: list[Comparison]) -> Comparison:
    """All of them at once, shown by the worst."""
    worst = max(parts, key=lambda part: part.severity)
    tied = worst.status == "holds" and any(part.status == "tied" for part in parts)
    sides = {"measured": worst.measured, "limit": worst.limit}
    for name, side in sides.items():  # a proof is as weak as its weakest entry
        kinds = {getattr(part, name).kind for part in parts}
        weakest = next(
            k for k in ("unproved", "float", "exact", "integer", "certified") if k in kinds
        )
        sides[name] = replace(side, kind=weakest)  # type: ignore[arg-type]
    if noise := worst.noise:  # the two halves of `close_to`
        noises = [part.noise for part in parts if part.noise]
        surprise, caveat = max(n.surprise for n in noises), max(n.caveat for n in noises)
        noise = replace(noise, surprise=surprise, caveat=caveat)
    return replace(
        worst,
        noise=noise,
        measured=sides["measured"],
        limit=sides["limit"],
        status="tied" if tied else worst.status,
        strictly=all(part.strictly for part in parts),
        excluded=any(part.excluded for part in parts),
        delicate=any(part.delicate for part in parts),
    )


def _entries(side: Any) -> Any:
    if isinstance(side, arrays.Reals):
        return arrays.fine(side.data)
    if isinstance(side, list | tuple) and evaluating():
        return np.array([_entries(item).tolist() for item in side], dtype=object)
    return (
        arrays.boxed(side) if isinstance(side, Foreign | Real) else np.asarray(side, dtype=object)
    )


def _telling(small: Any, large: Any) -> tuple[Any, Any]:
    """Of many floats, the few that decide the comparison."""
    sides = np.asarray(small), np.asarray(large)
    kinds = {side.dtype.kind for side in sides}
    if "f" not in kinds or not kinds <= {*"fiu"} or np.broadcast(*sides).size < 8:
        return small, large
    small, large = (side.ravel() for side in np.broadcast_arrays(*sides))
    with np.errstate(all="ignore"):
        excess, scale = small - large, np.maximum(np.abs(small), np.abs(large))
        relative = np.where(scale == 0, -np.inf, excess / scale)
    chosen = [*{excess.argmax(), excess.argmin(), relative.argmax(), scale.argmin()}]
    return small[chosen], large[chosen]


def _telling_reals(small: Any, large: Any, rtol: float) -> tuple[Any, Any]:
    """The same for an array that is held as centres and errors."""
    if not any(
        isinstance(x, arrays.Reals) and x.data.dtype == arrays.COARSE for x in (small, large)
    ):
        return small, large
    sides = np.broadcast_arrays(*(arrays.coarse(arrays.data_of(x)) for x in (small, large)))
    low, high = (side.ravel() for side in sides)
    scale = np.maximum(np.abs(low["centre"]), np.abs(high["centre"]))
    excess, error = low["centre"] - high["centre"] - rtol * scale, low["error"] + high["error"]
    chosen = [*{(excess - error).argmax(), (excess + error).argmax(), scale.argmax()}]
    return arrays.Reals(low[chosen]), arrays.Reals(high[chosen])


def _ordered(small: Any, large: Any, rtol: Any, atol: Any, label: str) -> Comparison:
    _note_variables()
    if rtol or atol:
        rtol, atol = (
            within(name, x.midpoint if isinstance(x, Real) else x)
            for name, x in (("rtol", rtol), ("atol", atol))
        )
    if isinstance(small, Estimate) or isinstance(large, Estimate):
        return compare_estimates(small, large, rtol or 0.0, atol or 0.0, label)
    compare = compare_reals if evaluating() else compare_floats
    if isinstance(small, float | int | Real) and isinstance(large, float | int | Real):
        return compare(small, large, rtol or 0.0, atol or 0.0, label)
    if compare is compare_floats and not (rtol and atol):
        small, large = _telling(small, large)
    elif compare is compare_reals:
        small, large = _telling_reals(small, large, rtol or 0.0)
    pairs = np.broadcast(_entries(small), _entries(large))
    if not pairs.size:
        raise ValueError("cannot compare empty arrays")
    parts = [compare(a, b, rtol or 0.0, atol or 0.0, label) for a, b in pairs]
    return _joint(parts) if parts[1:] else parts[0]


@takes_reals
def at_most(
    measured: Any, limit: Any, label: str = "", *, rtol: float = 0, atol: float = 0
) -> Comparison:
    """measured ≤ limit in the real numbers, for numbers, brackets, estimates, balls or arrays.

    Rounding needs no tolerance. Any that you give is part of the statement: the comparison then
    fails only by more than `rtol` of the larger side plus `atol`.

    >>> print(pc.at_most(0.3, 0.25, "error"))
    error = 0.3 > 0.25
    """
    return _ordered(measured, limit, rtol, atol, label)


@takes_reals
def at_least(
    measured: Any, limit: Any, label: str = "", *, rtol: float = 0, atol: float = 0
) -> Comparison:
    """measured ≥ limit; see `at_most`.

    >>> print(pc.at_least([2, 3], 1))
    2 ≥ 1
    """
    mirror = _ordered(limit, measured, rtol, atol, label)
    return replace(mirror, measured=mirror.limit, relation="≥", limit=mirror.measured)


@takes_reals
def close_to(
    measured: Any, limit: Any, label: str = "", *, rtol: float = 1e-9, atol: float = 0
) -> Comparison:
    """|measured − limit| ≤ `rtol` of the larger side plus `atol`; see `at_most`.

    >>> print(pc.close_to(22 / 7, 3.14159))
    3.14286 ≠ 3.14159
    """
    both = [
        compare(measured, limit, label, rtol=rtol, atol=atol) for compare in (at_most, at_least)
    ]
    return replace(_joint(both), relation="≈")


class Unmet(Exception):
    """The instance does not meet the claim's hypotheses."""


class Vacuous(Exception):
    """No instance can. Carries the comparison that shows it."""


@takes_reals
def assume(condition: Comparison | bool | np.bool_) -> None:
    """State a hypothesis. An instance that misses it is counted and set aside.

    A counterexample must surely meet it, so an inequality gets no tolerance, and an equality
    that holds only to within the tolerance is undecided.

    >>> pc.assume(pc.at_most(1, 2))
    """
    status: Status = "holds"
    if isinstance(condition, Comparison):
        missed = condition.status == "fails" if condition.relation == "≈" else condition.excluded
        if condition.status == "nan":
            status = "nan"
        elif not condition.strictly:
            status = "fails" if missed else "tied" if condition.status == "tied" else "open"
    elif not isinstance(condition, bool | np.bool_ | Truth):
        raise ValueError(
            f"can only assume a comparison or a boolean, got {type(condition).__name__}"
        )
    elif not condition:
        status = "fails"
    if seen := observed.get():
        seen.premises.append(status)
    if status in ("nan", "fails"):
        raise Unmet


@takes_reals
def vacuous_unless(condition: Comparison) -> None:
    """In a claim without arguments, state what any instance of its hypotheses would need.

    condition: a comparison. If it fails, the claim's verdict is "vacuous".

    >>> pc.check(pc.claim("wide")(lambda: pc.vacuous_unless(pc.at_most(10**30, 2**64)))).verdict
    'vacuous'
    """
    if condition.status == "fails":
        raise Vacuous(condition)
