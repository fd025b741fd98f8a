"""Points of the search: the choices behind an instance, in a form that can be moved."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from priorcheck.empirical.engine.attack import sampling
from priorcheck.empirical.engine.strategies import domains, internals, nodes
from priorcheck.empirical.engine.strategies.drawing import Drawer, Shape
from priorcheck.empirical.engine.strategies.nodes import Node, Numbers, Rejected
from priorcheck.empirical.engine.strategies.sets import COPIES
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.memory import require_memory

LONGEST = 64  # items past the least, in a list of unlimited length
FAR_LONGEST, FARTHEST = 4096, 1e300  # the limits of lists and floats when a trend is followed
RETRIES = 10  # of a filter, on fresh numbers
SEED_RANGES = {2**bits - less for bits in (31, 32, 63, 64) for less in (0, 1)}


class Block(NamedTuple):
    """Numbers of one argument that were chosen together."""

    name: str
    numbers: Numbers
    values: Array

    @property
    def seed(self) -> bool:
        """Nearby seeds have nothing in common, so there is no hill to climb."""
        usual = self.numbers.low == 0 and self.numbers.high in SEED_RANGES
        return self.numbers.integer and ("seed" in self.name.lower() or usual)

    @property
    def free(self) -> bool:
        return self.values.size > 0 and self.numbers.low < self.numbers.high and not self.seed

    @property
    def fine(self) -> bool:
        """Whether it can take steps that are small beside its range."""
        wide = not self.numbers.integer or self.numbers.high - self.numbers.low > 64
        return wide and self.free

    @property
    def lone(self) -> bool:
        """Whether it is a single integer, as a size is."""
        return self.numbers.integer and self.values.size == 1

    def moved(self, values: Array) -> "Block":
        return Block(self.name, self.numbers, values)


Point = Sequence[Block]


def size_of(point: Point, fine: bool = False) -> int:
    """How many of its numbers can move, or can move finely."""
    return sum(block.values.size for block in point if (block.fine if fine else block.free))


class Follower(Drawer):
    """Draws as near to a point as the strategies allow. What it lacks is sampled in some style."""

    def __init__(
        self, point: Point, style: sampling.Style, rng: np.random.Generator, far: bool = False
    ) -> None:
        self.far = far  # whether the point may lie beyond the usual limits of the search
        self.endless: list[int] = []  # the places in `point` of the lengths that have no limit
        self.style, self.rng, self.fresh = style, rng, not point
        self.wanted: dict[str, list[Array]] = {}
        for block in point:
            self.wanted.setdefault(block.name, []).append(block.values)
        self.point: list[Block] = []
        self.choices: dict[str, list[Any]] = {}

    def _sample(self, numbers: Numbers, shape: Shape) -> Array:
        rng = self.rng
        if numbers.chance is not None:
            return (rng.random(shape) < numbers.chance).astype(float)
        if numbers.integer and Block(self.name, numbers, np.empty(0)).seed:
            if rng.random() < 0.8:
                return sampling.uniform(rng, numbers, shape)
        elif self.style in (sampling.patterned, sampling.mixed) and rng.random() < 0.2:
            # Inequalities are often tight where two arguments agree, or nearly so.
            for block in reversed(self.point[-4:]):
                if block.values.shape == shape:
                    blur = rng.normal(size=shape) * rng.choice([0, 1e-4, 1e-2, 0.1])
                    return block.values * (rng.choice([1, 1, -1]) + blur)
        return self.style(rng, numbers, shape)

    def choose(self, numbers: Numbers, shape: Shape) -> Any:
        if (size := math.prod(shape)) > 10**6:
            require_memory(COPIES * size, f"searching among arrays of shape {shape}")
        numbers = replace(numbers, far=FARTHEST) if self.far else numbers
        made = self.choices.setdefault(self.name, [])
        wanted = self.wanted.get(self.name, ())
        values = wanted[len(made)] if len(made) < len(wanted) else None
        if values is None or values.ndim != len(shape) or not values.size:
            values = self._sample(numbers, shape)
        elif values.shape != shape:
            # A size has changed: crop, or go on with copies of the entries or with zeros.
            values = values[tuple(map(slice, shape))]
            margins = [(0, new - old) for new, old in zip(shape, values.shape, strict=True)]
            modes: Any = ("wrap", "edge", "constant")
            values = np.pad(values, margins, modes[self.rng.integers(3)])
        self.point.append(Block(self.name, numbers, values := numbers.fit(values)))
        made.append(numbers.exact(values))
        return made[-1]

    def length(self, numbers: Numbers) -> int:
        if numbers.high < np.inf:
            return self.draw(numbers)
        self.endless.append(len(self.point))
        # Only a length that was asked for goes far; a fresh one would take too long.
        asked = len(self.choices.get(self.name, ())) < len(self.wanted.get(self.name, ()))
        most = numbers.low + (FAR_LONGEST if self.far and asked else LONGEST)
        return self.draw(Numbers(numbers.low, most))

    def filtered(self, node: nodes.Filtered) -> Any:
        made, style = self.choices.setdefault(self.name, []), self.style
        blocks, count = len(self.point), len(made)
        try:
            # Without retries, a long array of filtered entries would never be drawn.
            for retry in range(RETRIES if self.fresh else 0):
                value = self.draw(node.base)
                if node.condition(value):
                    return value
                del self.point[blocks:], made[count:]
                self.endless = [i for i in self.endless if i < blocks]
                self.style = (sampling.uniform, sampling.mixed)[retry % 2]
            return super().filtered(node)
        finally:
            self.style = style

    def record(self, strategies: Mapping[str, Any]) -> dict[str, list[Any]]:
        """The choices made, as `redraw` takes them."""
        return {
            name: [
                values.tolist() if values.dtype == object or values.size == 1 else values
                for values in self.choices.get(name, ())
            ]
            for name in strategies
        }


def _invert(node: Node, value: Any) -> list[tuple[Numbers, Any]]:
    match node:
        case Numbers(origin=0):
            return [(node, [value])]
        case nodes.Listed():
            matches = [bool(domains.same(value, listed)) for listed in node.values]
            return [(node.index, [np.argmax(matches)])] if node.index.high else []
        case nodes.Arrays(element=Numbers(origin=0) as element, whole=None):
            return [(element, np.atleast_1d(value))]
        case nodes.Lists(element=Numbers(origin=0) as element):
            return [(node.length, [len(value)]), (element, value)]
        case nodes.Tuples():
            return [pair for parts in map(_invert, node.parts, value) for pair in parts]
        case nodes.Filtered():
            return _invert(node.base, value)
    raise Rejected("its choices cannot be told from its value")


def locate(strategies: Mapping[str, Any], instance: Mapping[str, Any]) -> Point:
    """The point of an instance within plain strategies; empty for other strategies."""
    try:
        return [
            Block(name, numbers, np.array(values, dtype=float))
            for name, strategy in strategies.items()
            for numbers, values in _invert(internals.read(strategy), instance[name])
        ]
    except (Rejected, OverflowError):
        return []
