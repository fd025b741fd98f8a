"""Drawing an instance from its strategies, as a function of the numbers chosen on the way.

The choices are, for each argument, a list of arrays in the order in which they were asked for.
The search moves choices and never values, so every instance is one that the strategies can give.
"""

import contextlib
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from priorcheck.empirical.engine.claims import Instance
from priorcheck.empirical.engine.strategies import internals, nodes
from priorcheck.empirical.engine.strategies.nodes import Node, Numbers, Rejected

Shape = tuple[int, ...]
DEPTH = 30  # of a recursive strategy


class Drawer:
    """Draws one instance. A subclass says where the numbers come from."""

    name: str  # of the argument being drawn
    handed_back: int  # how many draws Hypothesis has asked for; it is slow about them

    def choose(self, numbers: Numbers, shape: Shape) -> Any:
        """An array of members of `numbers`."""
        raise NotImplementedError

    def length(self, numbers: Numbers) -> int:
        return self.draw(numbers)

    def filtered(self, node: nodes.Filtered) -> Any:
        value = self.draw(node.base)
        if not node.condition(value):
            raise Rejected(f"a filter rejects the choices for {self.name}")
        return value

    def instance(self, strategies: Mapping[str, Any]) -> Instance:
        self._run: Callable[[nodes.Opaque], Any] | None = None
        self._depth = self.handed_back = 0
        instance = {}
        with contextlib.ExitStack() as self._stack:
            for self.name, strategy in strategies.items():
                instance[self.name] = self.draw(internals.read(strategy))
        return instance

    def draw(self, node: Node) -> Any:
        match node:
            case Numbers():
                return self.choose(node, (1,)).item()
            case nodes.Arrays():
                return self._opaque(node.whole) if node.whole else self._array(node)
            case nodes.Listed():
                return node.values[self.draw(node.index) if node.index.high else 0]
            case nodes.OneOf():
                return self.draw(node.branches[self.draw(node.index)])
            case nodes.Tuples():
                return tuple(map(self.draw, node.parts))
            case nodes.Lists():
                return node.kind(self._items(node.element, (self.length(node.length),)))
            case nodes.Filtered():
                return self.filtered(node)
            case nodes.FlatMapped():
                return self.draw(node.expand(self.draw(node.base)))
        return self._opaque(node)

    def _items(self, element: Node, shape: Shape) -> list[Any]:
        if isinstance(element, Numbers):
            return self.choose(element, shape).ravel().tolist()
        if isinstance(element, nodes.Listed):
            return [element.values[i] for i in self._items(element.index, shape)]
        return [self.draw(element) for _ in range(math.prod(shape))]

    def _array(self, node: nodes.Arrays) -> Any:
        if isinstance(node.element, Numbers):
            return (
                self.choose(node.element, node.shape or (1,)).astype(node.dtype).reshape(node.shape)
            )
        items = self._items(node.element, node.shape or (1,))
        array = np.array(items, dtype=node.dtype)
        if array.tolist() != items:
            raise Rejected(f"an array of {node.dtype} cannot hold the entries of {self.name}")
        return array.reshape(node.shape)

    def _part(self, node: Node) -> Any:
        self.handed_back += 1
        return self.draw(node)

    def _opaque(self, node: nodes.Opaque) -> Any:
        # One run of Hypothesis serves the whole instance, whose arguments may share a value.
        self._run = self._run or self._stack.enter_context(internals.running(self._part))
        self._depth += 1
        try:
            if self._depth > DEPTH:
                raise Rejected(f"the choices for {self.name} nest too deeply")
            return self._run(node)
        finally:
            self._depth -= 1


class Stored(Drawer):
    def __init__(self, choices: Mapping[str, list[Any]]) -> None:
        self.left = {name: list(reversed(arrays)) for name, arrays in choices.items()}

    def choose(self, numbers: Numbers, shape: Shape) -> Any:
        if not self.left[self.name]:
            raise Rejected(f"there are too few choices for {self.name}")
        values = np.array(self.left[self.name].pop(), dtype=object)
        if values.size != math.prod(shape) or not all(value in numbers for value in values.flat):
            raise Rejected(f"a choice for {self.name} is outside its strategy")
        return values.reshape(shape) if numbers.integer else values.reshape(shape).astype(float)


def redraw(strategies: Mapping[str, Any], choices: Any) -> Instance:
    """The instance that the strategies give for these choices. ValueError if they give none."""
    named = isinstance(choices, Mapping) and choices.keys() == strategies.keys()
    if not named or not all(isinstance(arrays, list) for arrays in choices.values()):
        raise Rejected("the choices must be a list for each of the claim's arguments")
    drawer = Stored(choices)
    instance = drawer.instance(strategies)
    if any(drawer.left.values()):
        raise Rejected("there are more choices than the strategies take")
    return instance
