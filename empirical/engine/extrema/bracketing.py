"""`supremum` and `infimum`: a search, its witness's value in the reals, and a proof if one is had."""

import functools
import inspect
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from priorcheck.empirical.constants.bracket import Bracket, certified
from priorcheck.empirical.constants.driver import Driver, measuring
from priorcheck.empirical.engine.attack.costs import least, refuse_costly_integers
from priorcheck.empirical.engine.attack.points import Follower, Point
from priorcheck.empirical.engine.extrema.ascent import Ascent
from priorcheck.empirical.engine.extrema.bounds import proved_bound
from priorcheck.empirical.engine.extrema.values import Objective
from priorcheck.empirical.engine.interpreter import check_interpreter
from priorcheck.empirical.engine.reals import Undecided, Unsupported, takes_reals
from priorcheck.empirical.engine.reals.agreement import agrees
from priorcheck.empirical.engine.reals.foreign import original
from priorcheck.empirical.engine.reals.state import current, evaluating
from priorcheck.empirical.engine.strategies import domains as reading
from priorcheck.empirical.engine.strategies.drawing import redraw
from priorcheck.empirical.engine.strategies.internals import read
from priorcheck.empirical.engine.strategies.sets import Set
from priorcheck.empirical.runtime import Effort, stream, tape
from priorcheck.empirical.runtime.progress import shown

CHECKED = 12  # summits, and as many starts, whose values are taken in the real numbers


def _probe(objective: Objective, point: Point) -> None:
    with suppress(ValueError, ArithmeticError):  # the search reports those
        objective(**Follower(point, least, stream(0, "probe")).instance(objective.domains))


def _search(objective: Objective, driver: Driver) -> tuple[Any, str]:
    """The choices of the point whose value is best in the reals; floats may favour rounding."""
    refuse_costly_integers(objective.domains, functools.partial(_probe, objective))
    ascent = Ascent(objective, objective.domains, driver.rounds[0][1])  # one stream at any effort
    ascent.run(*driver.job.by_effort((20_000, 2), (200_000, 6), (2_000_000, 30)))
    if not ascent.starts:
        raise ascent.error or ValueError("the function has no finite value at any point drawn")
    best, choices = -math.inf, None
    for spots in (ascent.summits, ascent.starts):
        for spot in sorted(spots, key=lambda spot: -spot.height)[:CHECKED]:
            if spot.height <= best + 1e-9 * abs(spot.height):
                break
            value, _ = objective.reached(drawn := ascent.choices(spot))
            if value > best:
                best, choices = value, drawn
    if choices is None:
        raise ValueError("at the best points found, balls cannot decide the function's value")
    method = f"the best of {len(ascent.summits):,} local searches"
    if ascent.undefined:
        method += f" ({ascent.undefined:,} of {ascent.calls:,} calls gave no finite value)"
    return choices, method


def _bracket(reached: float, bound: float, point: Any, method: str, sign: int) -> Bracket:
    ends = (reached, bound) if sign > 0 else (0 - bound, 0 - reached)
    found = Bracket(*ends, point, method, infimum=sign < 0)
    return certified(found) if bound < math.inf else found


def _same_domain(first: Any, second: Any) -> bool:
    if isinstance(first, Set):
        return repr(first) == repr(second)
    ends = [sorted(map(float, reading.ends(x) or ())) for x in (first, second)]
    return tape.same(ends[0], ends[1])


def _again_in_balls(
    lifted: Callable[..., Any],
    domains: Mapping[str, Any],
    objective: Objective,
    found: Bracket,
    choices: Any,
) -> Bracket:
    """The claim's own rounding may have changed the function, so the witness is valued again."""
    current().borrowed = True
    if not all(_same_domain(objective.domains[name], original(x)) for name, x in domains.items()):
        raise Undecided
    reached = objective.in_balls(lifted, dict(found.witness), choices)[0]
    bound = found.upper if objective.sign > 0 else -found.lower
    # The proof was about the floats that the function took from the claim.
    if (
        not inspect.isfunction(f := objective.function)
        or f.__closure__
        or f.__defaults__
        or f.__kwdefaults__
        or (bound < math.inf and not agrees(f, lifted))
    ):
        bound = math.inf
    return _bracket(reached, bound, found.witness, found.method, objective.sign)


@shown("Searching")
def _extreme(
    function: Callable[..., Any], domains: Mapping[str, Any], sign: int, effort: Effort, seed: int
) -> Bracket:
    _, kept = tape.turn(_extreme)
    if evaluating():
        if not kept:
            raise Unsupported("it searches for an extreme")
        return _again_in_balls(function, domains, *kept)
    if kept:
        return kept[1]
    if not callable(function) or not domains:
        raise ValueError("give a function, and a strategy or a set for each of its arguments")
    try:
        inspect.signature(function).bind(**domains)
    except TypeError as error:
        raise ValueError(f"the domains must name the function's arguments: {error}") from None
    check_interpreter()
    for domain in domains.values():
        read(domain)  # which refuses what is no strategy
    objective, name = Objective(function, domains, sign), "supremum" if sign > 0 else "infimum"
    with measuring(name, effort, seed, "cpu") as driver, tape.paused(), np.errstate(all="ignore"):
        stored = driver.stored
        choices, method = (stored["choices"], "stored") if stored else _search(objective, driver)
        driver.record["choices"], point = choices, redraw(domains, choices)
        reached, grounds = objective.reached(choices)
        bound = proved_bound(objective, reached)
    proof = "proved by ball arithmetic" if bound < math.inf else "not proved"
    method = f"the witness is {method}, valued {grounds}; the other end is {proof}"
    tape.keep(
        _extreme, (objective, found := _bracket(reached, bound, point, method, sign), choices)
    )
    return found


@takes_reals
def supremum(
    function: Callable[..., Any], /, *, effort: Effort = "normal", seed: int = 0, **domains: Any
) -> Bracket:
    """Bracket the supremum of a function, given a strategy or one of `pc.sets` for each argument.

    The function reaches `lower` at `witness`, in the real numbers. `upper` is infinite unless it
    is proved; see docs/extrema.md.

    >>> found = pc.supremum(lambda x: 3 * x[0] + 4 * x[1], x=pc.sets.sphere(2))
    >>> round(found.lower, 6), found.upper
    (5.0, inf)
    """
    return _extreme(function, domains, 1, effort, seed)


@takes_reals
def infimum(
    function: Callable[..., Any], /, *, effort: Effort = "normal", seed: int = 0, **domains: Any
) -> Bracket:
    """The same for the infimum: `upper` is reached at `witness`, and `lower` is proved or −∞.

    >>> from hypothesis import strategies as st
    >>> round(pc.infimum(lambda t: t + 1 / t, t=st.floats(0.1, 9)).upper, 6)
    2.0
    """
    return _extreme(function, domains, -1, effort, seed)
