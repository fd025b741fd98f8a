"""One argument of a function, as a place that a search can move smoothly or by jumps."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from priorcheck.empirical.engine.attack import climbing, sampling
from priorcheck.empirical.engine.attack.points import Follower, Point
from priorcheck.empirical.engine.strategies.nodes import Rejected
from priorcheck.empirical.engine.strategies.sets import Set
from priorcheck.empirical.runtime import Array


class Place(NamedTuple):
    """The argument's `value`, which is `Rejected` if a filter refuses it, and its coordinates."""

    value: Any
    raw: Any
    choices: Any = None


class OnSet:
    def __init__(self, domain: Set, rng: np.random.Generator) -> None:
        self.domain, self.rng = domain, rng

    def _at(self, raw: Array) -> Place:
        return Place(self.domain.member(raw), raw)

    def choices(self, place: Place) -> list[Any]:
        return [place.raw / np.abs(place.raw).max()]

    def start(self) -> Place:
        raw = self.rng.normal(size=self.domain.shape)
        if self.domain.nonzero:
            raw[self.rng.permutation(len(raw))[self.domain.nonzero :]] = 0
        return self._at(raw / np.linalg.norm(raw))

    def bounds(self, place: Place) -> Array:
        """The least and the largest step in each coordinate that moves smoothly."""
        return np.tile([-np.inf, np.inf], (np.count_nonzero(place.raw), 1))

    def moved(self, place: Place, step: Array) -> Place:
        raw = place.raw.copy()
        raw[raw != 0] += step
        return self._at(raw)

    def jumps(self, place: Place) -> Iterator[list[Place]]:
        """Groups of rivals. For a sparse vector, each moves one entry to every free position."""
        raw = place.raw / np.linalg.norm(place.raw)
        support, free = np.flatnonzero(raw), np.flatnonzero(raw == 0)
        for i in support[np.argsort(abs(raw[support]))] if self.domain.nonzero else ():
            size, rows = max(abs(raw[i]), 0.7 / len(support) ** 0.5), np.arange(2 * len(free))
            rivals = np.tile(raw, (len(rows), 1))
            rivals[:, i] *= len(support) < self.domain.nonzero
            rivals[rows, np.repeat(free, 2)] = size * (-1.0) ** rows
            yield [self._at(rival) for rival in rivals]


class OnStrategy:
    """Any other strategy, moved by its choices as the attack moves it."""

    def __init__(self, name: str, strategy: Any, rng: np.random.Generator) -> None:
        self.name, self.strategies, self.rng = name, {name: strategy}, rng

    def _at(self, point: Point, style: sampling.Style = sampling.generic) -> Place:
        follower = Follower(point, style, self.rng)
        try:
            return Place(follower.instance(self.strategies)[self.name], follower.point, follower)
        except Rejected:
            return Place(Rejected, follower.point)

    def choices(self, place: Place) -> list[Any]:
        return place.choices.record(self.strategies)[self.name]

    def start(self) -> Place:
        styles = (*sampling.STYLES, *[sampling.uniform] * 5)
        return self._at((), styles[self.rng.integers(len(styles))])

    def _smooth(self, place: Place) -> Iterator[tuple[int, Array, float]]:
        """Each block of floats, with its unit of length."""
        for i, block in enumerate(place.raw):
            if block.free and not block.numbers.integer:
                low, high = sampling.window(block.numbers)
                size = abs(block.values).max()
                yield i, block.values, min(max(high - low, size), 8 * size + 1)

    def bounds(self, place: Place) -> Array:
        rows = [
            (np.array(place.raw[i].numbers.box) - values.reshape(-1, 1)) / unit
            for i, values, unit in self._smooth(place)
        ]
        return np.vstack([np.empty((0, 2)), *rows])

    def moved(self, place: Place, step: Array) -> Place:
        point = list(place.raw)
        for i, values, unit in self._smooth(place):
            part, step = step[: values.size], step[values.size :]
            point[i] = point[i].moved(values + unit * part.reshape(values.shape))
        return self._at(point)

    def jumps(self, place: Place) -> Iterator[list[Place]]:
        count = min(10 + 4 * sum(block.values.size for block in place.raw), 200)
        yield [self._at(climbing.mutated(self.rng, place.raw)) for _ in range(count)]
