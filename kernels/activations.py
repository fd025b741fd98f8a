"""Layers that act on each entry alone. A subclass is known by its `name` wherever one is asked for."""

import math
import re
from dataclasses import astuple, dataclass, fields

import numpy as np
from flint import arb

from priorcheck.kernels.exact import EPS
from priorcheck.kernels.layers import Layer, PullBack
from priorcheck.theory.domains import Array

ACTIVATIONS: dict[str, type["Activation"]] = {}


class Activation(Layer):
    """A subclass gives its `value` and `slope`, and corrects whichever of these is wrong for it."""

    name: str
    homogeneous = False
    limits = (-math.inf, math.inf)  # of its values
    steepest = 1.0
    rounding = 8 * EPS  # of 1 + |value|

    def __init_subclass__(cls) -> None:
        ACTIVATIONS[cls.name] = cls

    def __str__(self) -> str:
        return ":".join(map(str, [self.name, *astuple(self)]))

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
        return (x > 0).astype(x.dtype)

    def enclose(self, x: Array, *weights: Array) -> Array:
        return (x + abs(x)) / 2


@dataclass(frozen=True, eq=False)
class LeakyRelu(Activation):
    leak: float
    name, homogeneous, kinked = "leaky_relu", True, True

    def value(self, x: Array) -> Array:
        return (np.maximum if self.leak <= 1 else np.minimum)(x, self.leak * x)

    def slope(self, x: Array, value: Array) -> Array:
        on = (x > 0).astype(x.dtype)
        return on + (1 - on) * self.leak

    def enclose(self, x: Array, *weights: Array) -> Array:
        return (x + abs(x) + self.leak * (x - abs(x))) / 2

    def bound(self, x: Array, radius: Array, *weights: Array) -> Array:
        return max(abs(self.leak), 1) * (radius + EPS * np.abs(x))


class Identity(Activation):
    name, homogeneous, rounding = "linear", True, 0

    def value(self, x: Array) -> Array:
        return x

    def slope(self, x: Array, value: Array) -> Array:
        return np.ones_like(x)


def _logistic(x: Array) -> Array:
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-x))


def _normal_below(x: Array) -> Array:
    from scipy.special import ndtr  # slow to import

    return ndtr(x)


class Sigmoid(Activation):
    name, limits, steepest = "sigmoid", (0, 1), 0.25

    def value(self, x: Array) -> Array:
        return _logistic(x)

    def slope(self, x: Array, value: Array) -> Array:
        return value * (1 - value)


class Tanh(Activation):
    name, limits = "tanh", (-1, 1)

    def value(self, x: Array) -> Array:
        return np.tanh(x)

    def slope(self, x: Array, value: Array) -> Array:
        return 1 - value**2


class Elu(Activation):
    name, limits = "elu", (-1, math.inf)

    def value(self, x: Array) -> Array:
        return np.maximum(x, 0) + np.expm1(np.minimum(x, 0))

    def slope(self, x: Array, value: Array) -> Array:
        return np.minimum(value, 0) + 1

    def enclose(self, x: Array, *weights: Array) -> Array:
        return (x + abs(x)) / 2 + np.expm1((x - abs(x)) / 2)


class Softplus(Activation):
    name, limits = "softplus", (0, math.inf)

    def value(self, x: Array) -> Array:
        return np.logaddexp(0, x)

    def slope(self, x: Array, value: Array) -> Array:
        return _logistic(x)

    def enclose(self, x: Array, *weights: Array) -> Array:
        return np.log1p(np.exp(x))


class Silu(Activation):
    name, limits, steepest = "silu", (-0.28, math.inf), 1.1

    def value(self, x: Array) -> Array:
        return x * _logistic(x)

    def slope(self, x: Array, value: Array) -> Array:
        return value + _logistic(x) * (1 - value)


class Gelu(Activation):
    name, limits, steepest = "gelu", (-0.17, math.inf), 1.13

    def value(self, x: Array) -> Array:
        return x * _normal_below(x)

    def slope(self, x: Array, value: Array) -> Array:
        return _normal_below(x) + x * np.exp(-x * x / 2) / math.sqrt(2 * math.pi)

    def enclose(self, x: Array, *weights: Array) -> Array:
        return x * np.frompyfunc(lambda t: (-t / arb(2).sqrt()).erfc() / 2, 1, 1)(x)


def activation(text: str, role: str = "an activation") -> Activation:
    """The one that prints as this text, such as "tanh" or "leaky_relu:0.2"."""
    found = re.fullmatch(
        r"([a-z_ -]*[a-z])(?:[:=( ]+(-?\d*\.?\d+(?:e-?\d+)?)\)?)?", str(text).lower()
    )
    kinds = {name.replace("_", ""): kind for name, kind in ACTIVATIONS.items()}
    if not found or not (kind := kinds.get(re.sub("[_ -]", "", found[1]))):
        raise ValueError(f"{role} must be one of {tuple(ACTIVATIONS)}, got {text!r}")
    if bool(fields(kind)) != bool(found[2]):
        slope = f"its slope, as in {kind.name}:0.2" if fields(kind) else "no slope"
        raise ValueError(f"{kind.name} takes {slope}, got {text!r}")
    return kind(*map(float, filter(None, found.groups()[1:])))
