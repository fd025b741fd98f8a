"""Layers that act on each entry alone. A subclass is known by its `name` wherever one is asked for."""

import math

import numpy as np

from priorcheck.kernels.exact import EPS
from priorcheck.kernels.layers import Layer, PullBack
from priorcheck.theory.domains import Array

ACTIVATIONS: dict[str, "Activation"] = {}


class Activation(Layer):
    """A subclass gives its `value` and `slope`, and corrects whichever of these is wrong for it."""

    name: str
    homogeneous = False
    kinked = False  # linear on each side of 0
    limits = (-math.inf, math.inf)  # of its values
    steepest = 1.0
    rounding = 8 * EPS  # of 1 + |value|

    def __init_subclass__(cls) -> None:
        ACTIVATIONS[cls.name] = cls()

    def value(self, x: Array) -> Array:
        raise NotImplementedError

    def slope(self, x: Array, value: Array) -> Array:
        raise NotImplementedError

    def forward(self, x: Array, *weights: Array) -> Array:
        return self.value(x)

    def linearise(self, x: Array, *weights: Array) -> tuple[Array, PullBack]:
        value = self.value(x)
        return value, lambda back: (back * self.slope(x, value),)

    def push_forward(self, x: Array, columns: Array) -> Array:
        return self.slope(x, self.value(x))[:, None] * columns

    def bound(self, x: Array, radius: Array, *weights: Array) -> Array:
        return self.steepest * radius + self.rounding * (1 + np.abs(self.value(x)))


class Relu(Activation):
    name, homogeneous, kinked, limits, rounding = "relu", True, True, (0, math.inf), 0

    def value(self, x: Array) -> Array:
        return np.maximum(x, 0)

    def slope(self, x: Array, value: Array) -> Array:
        """A unit on its kink counts as off."""
        return (x > 0).astype(float)

    def enclose(self, x: Array, *weights: Array) -> Array:
        return (x + abs(x)) / 2


class Identity(Activation):
    name, homogeneous, rounding = "linear", True, 0

    def value(self, x: Array) -> Array:
        return x

    def slope(self, x: Array, value: Array) -> Array:
        return np.ones_like(x)


class Sigmoid(Activation):
    name, limits, steepest = "sigmoid", (0, 1), 0.25

    def value(self, x: Array) -> Array:
        return np.exp(-np.logaddexp(0, -x))

    def slope(self, x: Array, value: Array) -> Array:
        return value * (1 - value)

    def enclose(self, x: Array, *weights: Array) -> Array:
        return 1 / (1 + np.exp(-x))


class Tanh(Activation):
    name, limits = "tanh", (-1, 1)

    def value(self, x: Array) -> Array:
        return np.tanh(x)

    def slope(self, x: Array, value: Array) -> Array:
        return 1 - value**2
