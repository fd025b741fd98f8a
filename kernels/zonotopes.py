"""Where a generator's signals, or its derivatives, lie for a whole box of latents.

docs/boxes.md has the argument. Every array has a batch of boxes first.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from priorcheck.kernels.exact import EPS
from priorcheck.kernels.layers import Layer, Linear
from priorcheck.kernels.wiring import Beside, Taps, reweighted, unwrapped
from priorcheck.theory.domains import Array

MOST_SYMBOLS = 128  # that one layer adds
WIDEST_FOLLOWED = 2048  # in a wider layer, splitting the box costs less than following the errors
ENTRYWISE = 150  # what an activation costs for each entry, in products
SLACK = 1 + 1e-9  # covers the rounding of sums of up to 10⁶ positive terms

Relax = Callable[[Any, Array, Array], tuple[Array, Array, Array]]


def dot(first: Array, second: Array) -> Array:
    return np.einsum("...i,...i", first, second)


@dataclass(frozen=True)
class Zonotope:
    """centre + Σ ηᵢ·symbols[i] + e, for |ηᵢ| ≤ 1 and |e| ≤ radius.

    The first symbols are the box's own. `trail` has each layer's adjoint, and its share of e.
    """

    centre: Array
    symbols: Array
    radius: Array
    trail: Sequence[tuple[Callable[[Array], Array], Array]] = field(default=())

    def spread(self) -> Array:
        """How far each entry can be from the centre."""
        return (np.abs(self.symbols).sum(axis=1) + self.radius) * SLACK

    def reach(self, direction: Array) -> Array:
        """A bound on |⟨direction, e⟩|. Errors that are traced back to their layers can cancel."""
        direct, traced = dot(np.abs(direction), self.radius), np.zeros(len(direction))
        if not self.trail:
            return direct * SLACK
        for adjoint, error in reversed(self.trail):
            traced, direction = traced + dot(np.abs(direction), error), adjoint(direction)
        return np.minimum(direct, traced + 1e-7 * direct) * SLACK


def adjoint_of(layer: Any) -> Callable[[Array], Array]:
    if not isinstance(layer, Beside):
        return layer.adjoint
    inner = adjoint_of(layer.layer)
    return lambda back: np.hstack([inner(back[:, : -layer.kept]), back[:, -layer.kept :]])


def _products(layer: Linear) -> int:
    return layer.weight.size * (
        20 if isinstance(layer, Taps) else math.prod(getattr(layer, "coarse", ()))
    )


class Enclosing:
    """A chain of layers, prepared for zonotopes. `work` counts the products made so far."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers, self.work = layers, 0.0
        linear = {i: x for i, x in enumerate(layers) if isinstance(unwrapped(x), Linear)}
        self._unbiased = {i: reweighted(x, lambda w: w, 0) for i, x in linear.items()}
        self._sizes = {i: reweighted(x, np.abs, 0) for i, x in linear.items()}
        self.linear: list[Any] = [unwrapped(x) for x in linear.values()]
        self._row_sums: dict[int, Array] = {}
        self._mixing = [i for i, x in linear.items() if not isinstance(unwrapped(x), Taps)]

    def signals(self, box: Zonotope) -> Zonotope:
        return self._through(box, lambda activation, x, radius: activation.relax(x, radius), True)

    def slopes(self, box: Zonotope) -> list[tuple[Array, Array]]:
        """For each activation, bounds on its units' slopes within the box."""
        found = []

        def relax(activation: Any, x: Array, radius: Array) -> Any:
            wider = radius + 2 * EPS * (np.abs(x) + radius) + 1e-300
            found.append(activation.slopes(x - wider, x + wider))
            return activation.relax(x, radius)

        self._through(box, relax, True)
        return found

    def changes(self, box: Zonotope, steps: Zonotope) -> Zonotope:
        """(G(z + t·u) − G(z))/t, for u among the `steps` and both latents in the box."""
        ranges: Iterator[tuple[Array, Array]] = iter(self.slopes(box))

        def relax(activation: Any, x: Array, radius: Array) -> Any:
            least, most = next(ranges)
            slope = (least + most) / 2
            doubt = (most - least) / 2 + 4 * EPS * np.maximum(np.abs(least), np.abs(most))
            return slope * x, slope, doubt * (np.abs(x) + radius) * SLACK

        return self._through(steps, relax, False)

    def _through(self, z: Zonotope, relax: Relax, biased: bool) -> Zonotope:
        z = Zonotope(z.centre, z.symbols, z.radius, [(lambda back: back, z.radius)])
        for i in range(len(self.layers)):
            z = self._linear(i, z, biased) if i in self._sizes else self._activated(i, z, relax)
        return z

    def _linear(self, i: int, z: Zonotope, biased: bool) -> Zonotope:
        layer: Any = self.layers[i]
        own: Any = unwrapped(layer)
        if i not in self._row_sums:
            self._row_sums[i] = self._sizes[i].forward(np.ones(z.centre.shape[1]))
        rows = self._unbiased[i].forward(np.concatenate([z.centre[:, None], z.symbols], axis=1))
        terms = np.abs(z.centre) + np.abs(z.symbols).sum(axis=1)
        unit, bias = (own.terms + 4) * EPS, own.bias * biased
        bias, radius = np.pad(bias, (0, rows.shape[-1] - len(bias))), z.radius + unit * terms
        rounding = unit * np.abs(bias) + 1e-300
        radius = (self._sizes[i].forward(radius) + rounding) * SLACK
        self.work += len(rows) * (rows.shape[1] + 2) * _products(own)
        rounding = rounding + unit * terms.max(axis=1, keepdims=True) * self._row_sums[i]
        return Zonotope(
            rows[:, 0] + bias, rows[:, 1:], radius, [*z.trail, (adjoint_of(layer), rounding)]
        )

    def _activated(self, i: int, z: Zonotope, relax: Relax) -> Zonotope:
        layer, spread = self.layers[i], z.spread()
        own = slice(layer.inputs if isinstance(layer, Beside) else None)
        centre, slope, error = z.centre.copy(), np.ones_like(spread), np.zeros_like(spread)
        centre[:, own], slope[:, own], error[:, own] = relax(
            unwrapped(layer), z.centre[:, own], spread[:, own]
        )
        error += 2 * EPS * np.abs(slope) * spread
        symbols = slope[:, None] * z.symbols
        if sum(later > i for later in self._mixing) > 1 and error.shape[1] <= WIDEST_FOLLOWED:
            symbols = np.concatenate([symbols, _followed(error, spread)], axis=1)
        self.work += error.size * (ENTRYWISE * 10 + ENTRYWISE * symbols.shape[1])
        trail = [*z.trail, (lambda back: back * slope, error)]
        return Zonotope(centre, symbols, (np.abs(slope) * z.radius + error) * SLACK, trail)


def _followed(error: Array, spread: Array) -> Array:
    """Takes the largest errors out of `error`, as symbols, where they are few."""
    counts = (error > 1e-4 * spread).sum(axis=1)
    # With many more, the box is too large for any bound, or the activation is smooth.
    count = int(counts[counts <= np.clip(error.shape[1] // 4, 16, MOST_SYMBOLS)].max(initial=0))
    units = np.argsort(-error, axis=1)[:, :count]
    largest, boxes = np.take_along_axis(error, units, 1), np.arange(len(error))[:, None]
    symbols = np.zeros((*units.shape, error.shape[1]))
    symbols[boxes, np.arange(count), units], error[boxes, units] = largest, 0
    return symbols


def box(centres: Array, halves: Array) -> Zonotope:
    """Wider by the rounding of one product in each of its numbers."""
    symbols = halves[:, :, None] * np.eye(centres.shape[1])
    return Zonotope(centres, symbols, 2 * EPS * (np.abs(centres) + halves))


def difference(first: Zonotope, second: Zonotope, shared: int) -> Zonotope:
    """The first `shared` symbols stand for the same numbers in both."""
    a, b = first.symbols, second.symbols
    common = a[:, :shared] - b[:, :shared]
    sizes = np.abs(first.centre) + np.abs(second.centre) + np.abs(common).sum(axis=1)
    symbols = np.concatenate([common, a[:, shared:], b[:, shared:]], axis=1)
    radius = (first.radius + second.radius + EPS * sizes) * SLACK
    return Zonotope(first.centre - second.centre, symbols, radius)
