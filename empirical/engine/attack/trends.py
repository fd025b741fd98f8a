"""What a claim does beyond the longest lists and the most extreme numbers that the attack draws.

The best instances are stretched step by step. If the room then shrinks at a pace that does not let
up, the claim would break further out than floats or memory can follow.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from priorcheck.empirical.engine.attack import sampling
from priorcheck.empirical.engine.attack.points import FAR_LONGEST, FARTHEST, Block, Follower, Point
from priorcheck.empirical.engine.attack.scores import APART, NOTHING, Goal, scores
from priorcheck.empirical.engine.attack.search import Search, Visit
from priorcheck.empirical.engine.rechecking import run_in_floats
from priorcheck.empirical.engine.strategies.nodes import EXACT, Rejected

UNABATED = 0.95  # of the step before; a logarithm gives 1, and a limit is approached with less
LENGTHS = 16, 64, 256, 1024, FAR_LONGEST
SHARES = 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1  # of the most extreme exponent

Stretch = Callable[[float], Point]


def _longer(visit: Visit, length: float) -> Point:
    """Lists of numbers repeat their entries. The follower draws the items of any other."""
    point = list(visit.point)
    for i in visit.endless:
        items = point[i + 1 : i + 2]
        if items and items[0].name == point[i].name and items[0].values.size == point[i].values[0]:
            size = int(point[i].numbers.low + length)
            point[i + 1] = items[0].moved(np.resize(items[0].values, size))
        point[i] = point[i].moved(np.array([point[i].numbers.low + length], float))
    return point


def _is_unbounded(block: Block) -> bool:
    return block.free and max(-block.numbers.low, block.numbers.high) > 1e307


def _huge(block: Block) -> np.ndarray:
    return (np.abs(block.values) > 1e9) & _is_unbounded(block)


def _tiny(block: Block) -> np.ndarray:
    return (np.abs(block.values) < 1e-20) & (block.values != 0) & (not block.numbers.integer)


def _scaled(visit: Visit, chosen: Callable[[Block], np.ndarray], share: float) -> Point:
    def scaled(block: Block) -> Block:
        far = EXACT if block.numbers.integer else FARTHEST if chosen is _huge else 1 / FARTHEST
        return block.moved(
            np.where(chosen(block), np.sign(block.values) * far**share, block.values)
        )

    return [scaled(block) for block in visit.point]


def _best(visits: list[Visit], goal: Goal) -> Visit | None:
    ranked = sorted(visits, key=lambda visit: goal(visit.scores), reverse=True)
    return next((visit for visit in ranked if Goal()(visit.scores) > NOTHING), None)


def _stretches(visits: list[Visit]) -> Iterator[tuple[str, Stretch, tuple[float, ...]]]:
    """For each way to go far, the best instances that already lean that way."""
    scored = [visit for visit in visits if visit.scores]
    long = [v for v in scored if v.endless and any(v.point[i].values[0] >= 16 for i in v.endless)]
    for goal in (Goal(0), Goal(1)):
        if best := _best(long, goal):
            name = best.point[best.endless[0]].name
            yield f"{name} gets longer", partial(_longer, best), LENGTHS
        if best := _best(scored, goal):
            for chosen, words in ((_huge, "grows"), (_tiny, "nears 0")):
                if names := [block.name for block in best.point if chosen(block).any()]:
                    yield f"{names[0]} {words}", partial(_scaled, best, chosen), SHARES


def _heights(search: Search, stretch: Stretch, steps: tuple[float, ...]) -> list[list[float]]:
    """The scores in both views, for as long as one rises and floats hold the values."""
    heights: list[list[float]] = []
    for step in steps:
        follower = Follower(point := stretch(step), sampling.generic, search.rng, far=True)
        try:
            trial = run_in_floats(search.attempts.claim, follower.instance(search.strategies))
        except Rejected:
            break
        if trial.status == "fails":
            search.visit(follower.point if follower.point else point, far=True)
        height = [Goal(view)(scores(trial)) for view in (0, 1)]
        if trial.status not in ("holds", "open") or not NOTHING < height[0] < 0:
            return heights if trial.status == "nan" else []
        if heights and height[0] <= heights[-1][0] and height[1] <= heights[-1][1]:
            return []
        heights.append(height)
    return heights


def _unabated(heights: list[list[float]]) -> bool:
    if len(heights) < 3:
        return False
    for view, values in enumerate(np.transpose(heights[-3:])):
        first, second = np.diff(values)
        ratio = view == 1 or np.abs(values).max() < APART
        if ratio and first > 1e-9 * abs(values[0]) and second >= UNABATED * first:
            return True
    return False


def _limits(visits: list[Visit]) -> str:
    """How far the attack went, where the domain goes further."""
    longest: dict[str, float] = {}
    largest: dict[str, float] = {}
    for visit in visits:
        for block in (visit.point[i] for i in visit.endless):
            longest[block.name] = max(longest.get(block.name, 0), block.values[0])
        for block in filter(_is_unbounded, visit.point):
            largest[block.name] = max(largest.get(block.name, 0), np.abs(block.values).max())
    parts = [f"{name} up to {length:,.0f} items" for name, length in longest.items()]
    parts += [f"{name} up to a size of {size:.0e}" for name, size in largest.items()]
    return f"The domain is unbounded; the attack tried {' and '.join(parts)}." * bool(parts)


def follow_trends(search: Search) -> tuple[str, str]:
    """A sentence on how far the attack went, and one on a trend that it could not follow, if any."""
    trends: list[str] = []

    def follow() -> None:
        for words, stretch, steps in _stretches(search.visits):
            if _unabated(_heights(search, stretch, steps)):
                trends.append(words)

    with np.errstate(all="ignore"):
        search.spend("followed", math.inf, follow)
    trend = trends and (
        f"No violation was found, but the room keeps shrinking as {trends[0]}, at a pace that "
        "would break the claim beyond the sizes that can be tried."
    )
    return _limits(search.visits), trend or ""
