"""Looking for the largest value of a function, in floats, by local searches from random starts."""

import contextlib
import copy
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, cast

import numpy as np
from scipy.optimize import minimize

from priorcheck.empirical.engine.attack.climbing import evolve
from priorcheck.empirical.engine.attack.search import Spent
from priorcheck.empirical.engine.extrema.spaces import OnSet, OnStrategy, Place
from priorcheck.empirical.engine.rechecking import ARITHMETIC_ERRORS
from priorcheck.empirical.engine.strategies.nodes import Rejected
from priorcheck.empirical.engine.strategies.sets import Set
from priorcheck.empirical.runtime import Array, progress

SAMPLES = 12  # of which the best is a start
DELTA = 1e-8  # of a finite difference


class Spot(NamedTuple):
    height: float
    places: tuple[Place, ...]


class _Steps(NamedTuple):
    """A chart for `evolve` that leaves its steps as they are."""

    size: int
    low: Array
    high: Array

    def __call__(self, step: Array) -> Array:
        return step


class _Local:
    """The height in the smooth coordinates around a spot. It keeps the best that it is asked."""

    def __init__(self, ascent: "Ascent", start: Spot, patience: float = math.inf) -> None:
        self.ascent, self.rng, self.start, self.best = ascent, ascent.rng, start, start
        parts = [s.bounds(place) for s, place in zip(ascent.spaces, start.places, strict=True)]
        self.bounds, ends = np.vstack(parts), np.cumsum([len(part) for part in parts])
        self.slices = [slice(end - len(part), end) for part, end in zip(parts, ends, strict=True)]
        self.size, (self.low, self.high) = len(self.bounds), self.bounds.T
        self.patience, self.idle = patience * (self.size + 2), 0
        self.end = ascent.calls + 30 * self.patience

    @property
    def height(self) -> float:
        return self.best.height

    def __call__(self, step: Array) -> float:
        parts = zip(self.ascent.spaces, self.start.places, self.slices, strict=True)
        spot = self.ascent.visit(tuple(s.moved(place, step[part]) for s, place, part in parts))
        self.idle = 0 if self.ascent.beats(spot, self.best) else self.idle + 1
        if spot.height > self.height:
            self.best = spot
        if self.idle > self.patience or self.ascent.calls > self.end:
            raise Spent
        return spot.height

    def loss(self, step: Array) -> tuple[float, Array]:
        slope, unit = np.zeros(self.size), self.ascent.unit
        if not np.isfinite(step).all() or (height := self(step)) == -math.inf:
            return 1.0, slope  # a modest rise makes the line search step back
        for i in range(self.size):
            near = step.copy()
            near[i] += (shift := DELTA if step[i] + DELTA <= self.high[i] else -DELTA)
            slope[i] = (height - self(near)) / shift / unit
        return (self.start.height - height) / unit, np.where(np.isfinite(slope), slope, 0)


class Ascent:
    """More `work`, counted in calls of the function, only continues the same search."""

    def __init__(
        self, height: Callable[..., float], domains: Mapping[str, Any], rng: np.random.Generator
    ) -> None:
        self.height, self.names, self.rng = height, list(domains), rng
        self.spaces = [
            OnSet(domain, rng) if isinstance(domain, Set) else OnStrategy(name, domain, rng)
            for name, domain in domains.items()
        ]
        self.calls = self.undefined = 0
        self.unit = 0.0  # a typical difference of heights
        self.error: Exception | None = None
        self.starts, self.summits = list[Spot](), list[Spot]()

    def choices(self, spot: Spot) -> dict[str, list[Any]]:
        parts = zip(self.names, self.spaces, spot.places, strict=True)
        return {name: space.choices(place) for name, space, place in parts}

    def visit(self, places: tuple[Place, ...]) -> Spot:
        self.calls += 1
        if any(place.value is Rejected for place in places):
            return Spot(-math.inf, places)
        try:
            values = (copy.copy(place.value) for place in places)
            height = self.height(**dict(zip(self.names, values, strict=True)))
        except ARITHMETIC_ERRORS as error:
            height, self.error = math.nan, error
        self.undefined += not math.isfinite(height)
        return Spot(height if math.isfinite(height) else -math.inf, places)

    def beats(self, spot: Spot, other: Spot, share: float = 1e-9) -> bool:
        return spot.height > other.height + share * self.unit

    def _slide(self, spot: Spot, steps: int) -> Spot:
        if (local := _Local(self, spot)).size:
            options = {"ftol": 1e-11, "gtol": 1e-6, "maxfun": steps, "maxcor": 30}
            start = np.zeros(local.size)
            minimize(
                local.loss, start, jac=True, method="L-BFGS-B", bounds=local.bounds, options=options
            )
        return local.best

    def _jump(self, spot: Spot) -> Spot:
        for i, space in enumerate(self.spaces):
            for group in space.jumps(spot.places[i]):
                rivals = [self.visit((*spot.places[:i], x, *spot.places[i + 1 :])) for x in group]
                rival = max(rivals, key=lambda rival: rival.height, default=spot)
                if rival.height > -math.inf and self.beats(
                    rival := self._slide(rival, 12), spot, 1e-6
                ):
                    return rival
        return spot

    def _polish(self, spot: Spot) -> Spot:
        """Slopes stop at a kink, which an evolution strategy can follow."""
        local: Any = _Local(self, spot, patience=25)
        with contextlib.suppress(Spent):
            if 0 < local.size <= 100:
                evolve(local, cast(Any, _Steps(local.size, local.low, local.high)))
        return local.best

    def _climb(self, spot: Spot) -> Spot:
        spot = self._slide(spot, 200)
        for _ in range(100):
            if (higher := self._jump(spot)) is spot:
                break
            spot = higher
        record = max(self.summits, key=lambda summit: summit.height, default=None)
        if record is None or self.beats(spot, record, 1e-6):
            spot = self._polish(self._slide(spot, 200))
        return spot

    def _settled(self, repeats: int) -> bool:
        """Whether the starts keep leading to summits that are known."""
        heights = np.sort([summit.height for summit in self.summits])
        kinds = 1 + np.count_nonzero(np.diff(heights) > 1e-5 * self.unit)
        return len(heights) >= repeats * (kinds + 1)

    def run(self, work: int, repeats: int) -> None:
        while self.calls < work and not self._settled(repeats):
            progress.report(
                "Searching for the extreme", f"{self.calls:,} of at most {work:,} calls"
            )
            # The best of many samples would favour the same few summits.
            count = SAMPLES if len(self.starts) % 2 == 0 else 1
            spots = [self.visit(tuple(s.start() for s in self.spaces)) for _ in range(count)]
            if not (spots := [spot for spot in spots if spot.height > -math.inf]):
                if self.calls > 2000 and not self.starts:
                    return
                continue
            heights = np.array([spot.height for spot in spots])
            self.unit = self.unit or float(np.median(abs(heights - np.median(heights))))
            self.unit = self.unit or float(abs(heights).max()) or 1.0
            self.starts.append(spots[heights.argmax()])
            self.summits.append(self._climb(self.starts[-1]))
