"""Layers that act on each entry alone. A subclass is known by its `name` wherever one is asked for."""

import math
import re
from dataclasses import astuple, dataclass, fields
from typing import Any

import numpy as np
from flint import arb

from priorcheck.kernels.exact import EPS
from priorcheck.kernels.layers import Layer, PullBack
from priorcheck.theory.domains import Array

ACTIVATIONS: dict[str, type["Activation"]] = {}


def _key(name: str) -> str:
    return re.sub("[_ -]", "", name)


class Activation(Layer):
    """A subclass gives its `value` and `slope`, and corrects whichever of these is wrong for it."""

    name: str
    homogeneous = False
    limits = (-math.inf, math.inf)  # of its values
    steepest = 1.0
    rising = False
    curvature = (math.inf, math.inf)  # bounds on −f″ and on f″, away from a kink
    rounding = 8 * EPS  # of 1 + |value|

    def __init_subclass__(cls) -> None:
        if not isinstance(name := vars(cls).get("name"), str):
            return
        for known, kind in ACTIVATIONS.items():
            if kind.__module__ == __name__ and _key(known) == _key(name):
                raise ValueError(f"the activation {known} is built in; give yours another name")
        ACTIVATIONS[name] = cls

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

    def bends(self, low: Array, high: Array) -> tuple[Any, Any]:
        """`curvature`, on these intervals."""
        return self.curvature

    def slopes(self, low: Array, high: Array) -> tuple[Array, Array]:
        """Bounds on the slope of every chord within these intervals."""
        # An end that overflowed to NaN could be anywhere.
        low, high = np.fmin(np.fmax(low, -1e300), 1e300), np.fmax(np.fmin(high, 1e300), -1e300)
        left, right = (self.slope(x, self.value(x)) for x in (low, high))
        if self.kinked:
            return np.minimum(left, right), np.maximum(left, right)
        down, up = (bend * (high - low + 1e-300) for bend in self.bends(low, high))
        least, most = np.maximum(left - down, right - up), np.minimum(left + up, right + down)
        slack, top = 4 * self.rounding * (1 + np.abs(low) + np.abs(high)), self.steepest
        return np.maximum(least - slack, 0 if self.rising else -top), np.minimum(most + slack, top)

    def relax(self, x: Array, radius: Array) -> tuple[Array, Array, Array]:
        """v, s and e with |f(t) − v − s·(t − x)| ≤ e wherever |t − x| ≤ radius, rounding included.

        s is the chord's slope. The rest is extreme at an end or the kink, but for curvature.
        """
        radius = radius + 2 * EPS * (np.abs(x) + radius) + 1e-300
        low, high = x - radius, x + radius
        left, right = self.value(low), self.value(high)
        slope = (right - left) / (high - low)
        rests = [left - slope * (low - x), right - slope * (high - x)]
        least, most = np.minimum(*rests), np.maximum(*rests)
        size = np.maximum(np.abs(left), np.abs(right))
        if self.kinked:
            corner = np.where((low < 0) & (high > 0), slope * x, least)
            least, most = np.minimum(least, corner), np.maximum(most, corner)
        else:
            down, up = (bend * 0.51 * radius * radius for bend in self.bends(low, high))
            least, most = least - up, most + down
            flat = left, right
            if not self.rising:
                flat = left - 2 * self.steepest * radius, left + 2 * self.steepest * radius
            bent = most - least < flat[1] - flat[0]  # else a constant does better
            least, most = np.where(bent, least, flat[0]), np.where(bent, most, flat[1])
            slope = slope * bent
        slack = 8 * EPS * (size + np.abs(slope) * radius) + self.rounding * (1 + size)
        return (least + most) / 2, slope, np.abs(most - least) * (0.5 + 8 * EPS) + slack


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
    name, homogeneous, kinked, rounding = "leaky_relu", True, True, 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "steepest", max(abs(self.leak), 1))

    def value(self, x: Array) -> Array:
        return (np.maximum if self.leak <= 1 else np.minimum)(x, self.leak * x)

    def slope(self, x: Array, value: Array) -> Array:
        on = (x > 0).astype(x.dtype)
        return on + (1 - on) * self.leak

    def enclose(self, x: Array, *weights: Array) -> Array:
        return (x + abs(x) + self.leak * (x - abs(x))) / 2

    def bound(self, x: Array, radius: Array, *weights: Array) -> Array:
        return self.steepest * (radius + EPS * np.abs(x))


class Identity(Activation):
    name, homogeneous, rounding = "linear", True, 0
    rising, curvature = True, (0, 0)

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


def _bends_of_an_s(low: Array, high: Array, scale: float) -> tuple[Array, Array]:
    """A sigmoid is convex left of 0 and concave right of it, and |σ″(x)| ≤ exp(−|x|)."""
    nearest = np.maximum(np.maximum(low, -high), 0)
    size = np.minimum(np.exp(-scale * nearest) + 1e-300, 0.0963)
    return size * (high > 0), size * (low < 0)


class Sigmoid(Activation):
    name, limits, steepest, rising = "sigmoid", (0, 1), 0.25, True

    def value(self, x: Array) -> Array:
        return _logistic(x)

    def slope(self, x: Array, value: Array) -> Array:
        return value * (1 - value)

    def bends(self, low: Array, high: Array) -> tuple[Any, Any]:
        return _bends_of_an_s(low, high, 1)


class Tanh(Activation):
    name, limits, rising = "tanh", (-1, 1), True

    def value(self, x: Array) -> Array:
        return np.tanh(x)

    def slope(self, x: Array, value: Array) -> Array:
        return 1 - value**2

    def bends(self, low: Array, high: Array) -> tuple[Any, Any]:
        down, up = _bends_of_an_s(low, high, 2)  # tanh x = 2σ(2x) − 1
        return 8 * down, 8 * up


class Elu(Activation):
    name, limits, rising, curvature = "elu", (-1, math.inf), True, (0, 1)

    def value(self, x: Array) -> Array:
        return np.maximum(x, 0) + np.expm1(np.minimum(x, 0))

    def slope(self, x: Array, value: Array) -> Array:
        return np.minimum(value, 0) + 1

    def enclose(self, x: Array, *weights: Array) -> Array:
        return (x + abs(x)) / 2 + np.expm1((x - abs(x)) / 2)


class Softplus(Activation):
    name, limits, rising, curvature = "softplus", (0, math.inf), True, (0, 0.25)

    def value(self, x: Array) -> Array:
        return np.logaddexp(0, x)

    def slope(self, x: Array, value: Array) -> Array:
        return _logistic(x)

    def enclose(self, x: Array, *weights: Array) -> Array:
        return np.log1p(np.exp(x))


class Silu(Activation):
    name, limits, steepest = "silu", (-0.28, math.inf), 1.1
    curvature = (0.04, 0.5)

    def value(self, x: Array) -> Array:
        return x * _logistic(x)

    def slope(self, x: Array, value: Array) -> Array:
        return value + _logistic(x) * (1 - value)


class Gelu(Activation):
    name, limits, steepest = "gelu", (-0.17, math.inf), 1.13
    curvature = (0.11, 0.8)

    def value(self, x: Array) -> Array:
        return x * _normal_below(x)

    def slope(self, x: Array, value: Array) -> Array:
        return _normal_below(x) + x * np.exp(-x * x / 2) / math.sqrt(2 * math.pi)

    def enclose(self, x: Array, *weights: Array) -> Array:
        return x * np.frompyfunc(lambda t: (-t / arb(2).sqrt()).erfc() / 2, 1, 1)(x)


Named = str | Activation | type[Activation]


def activation(text: Named, role: str = "an activation") -> Activation:
    """The one that prints as this text, such as "tanh" or "leaky_relu:0.2"; or the one given."""
    if isinstance(text, Activation):
        return text
    if isinstance(text, type) and issubclass(text, Activation):
        return text()
    found = re.fullmatch(
        r"([a-z_ -]*[a-z])(?:[:=( ]+(-?\d*\.?\d+(?:e-?\d+)?)\)?)?", str(text).strip().lower()
    )
    kinds = {_key(name): kind for name, kind in ACTIVATIONS.items()}
    if not found or not (kind := kinds.get(_key(found[1]))):
        raise ValueError(f"{role} must be one of {tuple(ACTIVATIONS)}, got {text!r}")
    if bool(fields(kind)) != bool(found[2]):
        slope = f"its slope, as in {kind.name}:0.2" if fields(kind) else "no slope"
        raise ValueError(f"{kind.name} takes {slope}, got {text!r}")
    return kind(*map(float, filter(None, found.groups()[1:])))
