"""A model's loss as a function of the latent, in the closed forms that exact landscapes need.

It is a network, and then a smooth function of what that puts out. The matrix and the absolute
value are two more layers, so their kinks are found like any others.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from priorcheck.empirical.priors import Generator
from priorcheck.empirical.runtime import Array
from priorcheck.kernels.activations import Activation, Identity, LeakyRelu
from priorcheck.kernels.exact import EPS, Numbers, times
from priorcheck.kernels.layers import Dense


@dataclass(frozen=True, eq=False, repr=False)
class Objective:
    """‖s − b‖² for the `network`'s output s. That is the `distance`, and the `risk` is 0 at s = 0.

    Users see the `loss`, which here, for one bit, is the risk. The methods take a batch of outputs,
    on any device. `risk` takes exact numbers too.
    """

    generator: Generator
    b: Array
    matrix: Array | None = None

    name: ClassVar[str] = "onebit"  # of the model
    last: ClassVar[Activation] = Identity()  # after the matrix
    closed = True  # whether the loss has the closed forms below
    power = 1  # the distance is a quadratic in s to this power

    @cached_property
    def network(self) -> Generator:
        G, last = self.generator, self.last
        if self.matrix is None:
            return G
        measuring = Dense(self.matrix, np.zeros_like(self.matrix[:, 0]))
        return Generator.of_layers([*G.layers, measuring, last], G.latent_dim, measuring.bias.shape)

    @cached_property
    def scale(self) -> float:
        """The distance at s = 0, against which every gap is measured."""
        return float(self.b @ self.b)

    @property
    def offset(self) -> float:
        """The distance less the risk."""
        return self.scale

    @property
    def noise(self) -> float:
        """The rounding of `distance` at a close fit."""
        return 0.0

    def fits(self, distance: float, slack: float) -> bool:
        """Whether the distance is 0, but for the `slack`."""
        return distance <= slack

    def shrinks_to_origin(self, risk: float) -> bool:
        """A cone's risk is 0 at 0, and a descent that gets no lower can only shrink towards it."""
        return risk >= -1e-14 * self.scale

    def shown(self, risk: Any) -> Any:
        """The loss, from the risk."""
        return risk

    def loss(self, signals: Array) -> Array:
        return self.risk(signals)

    def risk(self, signals: Numbers) -> Numbers:
        return (signals * (signals - 2 * self.b)).sum(axis=-1)

    def distance(self, signals: Array) -> Array:
        return ((signals - self.b) ** 2).sum(axis=-1)

    def slope(self, signals: Array) -> Array:
        """The gradient in s."""
        return 2 * (signals - self.b)

    def gradient(self, x: Array) -> Array:
        signals, pull_back = self.network.linearise(x)
        return pull_back(self.slope(signals))

    def steepness(self, length: Any) -> Any:
        """How large the terms of `slope` are, for outputs of up to this length."""
        return 2 * (length + self.scale**0.5)

    def metric(self, signal: Array, columns: Array) -> Array:
        """Gauss and Newton's, for a network with this output and Jacobian."""
        return 2 * columns.T @ columns

    def concavity(self, energies: Array) -> Array:
        """κ such that the distance at s + d is at least its tangent less κ‖d‖²/2, given ‖s‖²."""
        return 0 * energies

    def forms(self, columns: Numbers) -> tuple[Numbers, Numbers]:
        """For s = columnsᵀ·z: the matrix of the energy ‖s‖², and the vector of the gain ⟨b, s⟩."""
        return columns @ columns.swapaxes(-1, -2), columns @ self.b

    def multiple(self, signal: Array) -> float:
        """The t > 0 for which t·s fits best, or if 0 does, for which it is as large as the data."""
        energy, gain = (part.item() for part in self.forms(signal[None]))
        if not (energy > 0 and self.scale):
            return 1.0
        size = (gain if gain > 0 else (self.scale * energy**self.power) ** 0.5) / energy**self.power
        return float(size ** (1 / self.power))

    def least_risk(self) -> float:
        """Over the box to which the last activation confines s, before any allowance for rounding."""
        return float(self.risk(self.b.clip(*self.network.limits)))

    def converted(self, convert: Callable[[Array], Any]) -> Self:
        """With its arrays moved to a device, or turned into exact numbers."""
        other = replace(self, b=convert(self.b))
        vars(other).update(network=self.network.converted(convert), scale=self.scale)
        return other

    def on_plane(self, basis: Array) -> Self:
        """As a function of the coordinates along the rows of `basis`."""
        G, first = self.generator, Dense(basis.T, np.zeros(basis.shape[1]))
        sliced = Generator.of_layers([first, Identity(), *G.layers], len(basis), G.shape)
        return replace(self, generator=sliced)

    def padded(self) -> Self:
        """A function of one input, as one of two that ignores the second."""
        return self.on_plane(np.eye(2, 1))


class Distance(Objective):
    """Users see the distance itself."""

    name = "linear"

    def shown(self, risk: Any) -> Any:
        return np.maximum(risk + self.scale, 0)

    def loss(self, signals: Array) -> Array:
        return self.distance(signals)


class Folded(Distance):
    """The network ends in an absolute value."""

    name, last = "magnitude", LeakyRelu(-1.0)

    def least_risk(self) -> float:
        return float(self.risk(self.b.clip(0)))


class Quartic(Distance):
    """‖ssᵀ − M‖²/4 in Frobenius's norm, where b is the symmetric matrix M."""

    name, power = "spiked", 2

    @cached_property
    def scale(self) -> float:
        return float((self.b**2).sum() / 4)

    @property
    def noise(self) -> float:
        return 16 * EPS * self.scale

    @cached_property
    def top(self) -> float:
        """M's largest eigenvalue or 0, rounded up."""
        doubt = 8 * (len(self.b) + 16) * EPS * self.scale**0.5
        return max(float(np.linalg.eigvalsh(self.b)[-1]) + doubt, 0.0)

    def risk(self, signals: Numbers) -> Numbers:
        gains = (times(signals, self.b) * signals).sum(axis=-1)
        return ((signals * signals).sum(axis=-1) ** 2 - 2 * gains) / 4

    def distance(self, signals: Array) -> Array:
        return np.maximum(self.risk(signals) + self.scale, 0)

    def slope(self, signals: Array) -> Array:
        return (signals * signals).sum(axis=-1, keepdims=True) * signals - signals @ self.b

    def steepness(self, length: Any) -> Any:
        return length * (length**2 + 2 * self.scale**0.5)

    def metric(self, signal: Array, columns: Array) -> Array:
        along = signal @ columns
        return (signal @ signal) * columns.T @ columns + np.outer(along, along)

    def concavity(self, energies: Array) -> Array:
        return np.maximum(self.top - energies * (1 - 1e-9), 0)

    def forms(self, columns: Numbers) -> tuple[Numbers, Numbers]:
        """The gain is sᵀMs, and has a matrix too."""
        turned, pulled = columns.swapaxes(-1, -2), times(columns.reshape(-1, len(self.b)), self.b)
        return columns @ turned, pulled.reshape(columns.shape) @ turned

    def least_risk(self) -> float:
        return max(-(self.top**2) / 4, -self.scale)
