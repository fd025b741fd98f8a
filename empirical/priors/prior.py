"""A chain of layers, as a map from one flat point to a signal. Searches and solvers see only this."""

import copy
import math
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, islice, repeat
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import norm  # unlike NumPy's, it does not underflow

from priorcheck.empirical.runtime import Array, real_array, stream
from priorcheck.empirical.runtime.memory import require_memory, within_memory
from priorcheck.kernels.exact import Numbers, balls
from priorcheck.kernels.layers import Layer
from priorcheck.theory.precision import precision

BITS = (128, 600)  # for signals that cancel in float64
UNDERFLOW = 1e-300  # covers what a layer loses to it, which later layers can magnify
JACOBIAN_BLOCK = 1 << 22  # pixels × cotangents at once


class Prior:
    """A point is what varies, in the form that users give it. `flatten` makes it one vector."""

    layers: tuple[Layer, ...]
    shape: tuple[int, ...]  # of a signal, before it is flattened
    point_name: str
    is_image = False  # then its pixels lie in [0, 1], and a fused kernel moves it in float32
    channels: tuple[int, ...] = (1,)

    def flatten(self, point: Any) -> Array:
        raise NotImplementedError

    def unflatten(self, flat: Array) -> Any:
        raise NotImplementedError

    def start(self, rng: np.random.Generator) -> Array:
        """A random flat point."""
        raise NotImplementedError

    def jacobian(self, point: Any) -> Array:
        raise NotImplementedError

    def arguments(self) -> list[Any]:
        """From which the class builds it again, in a witness file."""
        raise NotImplementedError

    def _inputs(self, flat: Array) -> tuple[Array, Iterator[tuple[Layer, Sequence[Array]]]]:
        """The first layer's input, and each layer with its free weights."""
        return flat, zip(self.layers, repeat(()))

    @property
    def output_dim(self) -> int:
        return math.prod(self.shape)

    @property
    def is_cone(self) -> bool:
        """Whether the positive multiples of a signal are signals."""
        return all(layer.homogeneous for layer in self.layers)

    def signal(self, flat: Array) -> Array:
        """At one flat point, or at a batch of them."""
        x, layers = self._inputs(flat)
        for layer, weights in layers:
            x = layer.forward(x, *weights)
        return x

    def linearise(self, flat: Array) -> tuple[Array, Callable[[Array], Array]]:
        """The signal, and the map from a cotangent, or a batch of them, to its gradient."""
        (x, layers), pull_backs = self._inputs(flat), []
        for layer, weights in layers:
            x, pull_back = layer.linearise(x, *weights)
            pull_backs.append(pull_back)

        def gradient(back: Array) -> Array:
            batch, parts = back.shape[:-1], list[Array]()
            for pull_back in reversed(pull_backs):
                back, *own = pull_back(back)
                if own:
                    parts[:0] = [part.reshape(*batch, -1) for part in own]
            return np.concatenate(parts, axis=-1) if parts else back

        return x, gradient

    def as_signal(self, name: str, value: ArrayLike) -> Array:
        shaped = self.is_image or np.shape(value) == self.shape
        signal = real_array(name, value, None if shaped else 1).ravel()
        if len(signal) != self.output_dim:
            raise ValueError(
                f"{name} has {len(signal)} entries but G has {self.output_dim} outputs"
            )
        return signal

    def rounding(self, flat: Array) -> float:
        """A bound on the norm of the float64 error in the signal."""
        x, layers = self._inputs(flat)
        radius = np.zeros_like(x)
        for layer, weights in layers:
            x, radius = layer.forward(x, *weights), layer.bound(x, radius, *weights) + UNDERFLOW
        return float(np.hypot.reduce(radius))

    def enclose(self, flat: Array) -> Numbers:
        x, layers = self._inputs(balls(flat))
        for layer, weights in layers:
            x = layer.enclose(x, *weights)
        return x

    def accurate_signal(self, *points: Array) -> Array:
        """The signal at one flat point, or the difference of those at two, to 1e-10 of its norm.

        It is 0 if even balls cannot tell it from cancellation.
        """
        signal = np.subtract.reduce([self.signal(point) for point in points])
        if sum(map(self.rounding, points)) <= 1e-10 * norm(signal):
            return signal
        for bits in BITS:
            with precision(bits):
                enclosure = np.subtract.reduce([self.enclose(point) for point in points])
            signal = enclosure.astype(float)
            if max(float(entry.rad()) for entry in enclosure) <= 1e-16 * np.abs(signal).max():
                return signal
        return np.zeros_like(signal)

    def span(self) -> Array | None:
        """A matrix whose range holds every signal; None if only the whole space is known to."""
        return None

    def start_near(self, rng: np.random.Generator, size: Any) -> Array:
        """A random flat point, fit to start the search for a signal of about that norm.

        For a vector of norms, a row for each, all from the one draw.
        """
        flats = np.tile(flat := self.start(rng), (*np.shape(size), 1))
        if self.is_cone and (found := np.linalg.norm(self.signal(flat))):
            flats[..., -self._parts(flat)[-1].size :] *= np.asarray(size / found)[..., None]
        return flats

    def units(self, flat: Array) -> Array:
        """The size of each entry's array, so that Adam's steps suit a cone of any scale."""
        if not self.is_cone:
            return np.ones_like(flat)
        parts = [part.reshape(*flat.shape[:-1], -1) for part in self._parts(flat)]
        sizes = np.sqrt(np.stack([np.mean(part**2, axis=-1) for part in parts], axis=-1))
        return np.where(sizes, sizes, 1).repeat([part.shape[-1] for part in parts], axis=-1)

    def _parts(self, flat: Array) -> list[Array]:
        return [flat]

    def backward_cost(self) -> int:
        """Products for each row of the Jacobian, where that takes a backward pass."""
        return 0

    def converted(self, convert: Callable[[Array], Any]) -> Self:
        """With its fixed arrays moved to a device, or turned into exact numbers."""
        other = copy.copy(self)
        other.layers = tuple(layer.converted(convert) for layer in self.layers)
        return other


class Untrained(Prior):
    """A fixed `latent` of pixels × channels. Its point is the list of the layers' weights."""

    point_name = "weights"

    def __init__(self, latent: Array, layers: Sequence[Layer], shape: tuple[int, ...]) -> None:
        self.latent, self.layers, self.shape = latent, tuple(layers), shape
        self.shapes = [shape for layer in layers for shape in layer.shapes]
        self._stops = [0, *accumulate(map(math.prod, self.shapes))]
        require_memory(3 * self._stops[-1], f"a decoder with {self._stops[-1]:,} weights")

    @within_memory("this image")
    def __call__(self, weights: Sequence[ArrayLike]) -> Array:
        """The image, as a vector."""
        return self.signal(self.flatten(weights))

    @within_memory("this gradient")
    def gradient(self, weights: Sequence[ArrayLike], cotangent: ArrayLike) -> list[Array]:
        """The gradient of ⟨cotangent, x⟩ in each array of weights. A unit on its kink is off."""
        pull_back = self.linearise(self.flatten(weights))[1]
        return self.unflatten(pull_back(self.as_signal("cotangent", cotangent)))

    def jacobian(self, weights: Sequence[ArrayLike]) -> Array:
        """Pixels × weights, the columns in the order of `flatten`."""
        require_memory(2 * self.output_dim * self._stops[-1], f"a Jacobian of {self}")
        pull_back, size = self.linearise(self.flatten(weights))[1], self.output_dim
        rows = max(JACOBIAN_BLOCK // size, 32)
        blocks = (np.eye(min(rows, size - first), size, first) for first in range(0, size, rows))
        return np.vstack([pull_back(block) for block in blocks])

    def random_weights(self, seed: int = 0) -> list[Array]:
        return self.unflatten(self.start(stream(seed, "weights")))

    def flatten(self, weights: Sequence[ArrayLike]) -> Array:
        arrays = [real_array(f"array {i} of the weights", x) for i, x in enumerate(weights, 1)]
        if (shapes := [array.shape for array in arrays]) != self.shapes:
            raise ValueError(f"the weights must have shapes {self.shapes}, got {shapes}")
        return np.concatenate([array.ravel() for array in arrays])

    def unflatten(self, flat: Array) -> list[Array]:
        places = zip(self._stops, self._stops[1:], self.shapes, strict=False)
        return [flat[..., a:b].reshape(*flat.shape[:-1], *shape) for a, b, shape in places]

    _parts = unflatten

    def _inputs(self, flat: Array) -> tuple[Array, Iterator[tuple[Layer, Sequence[Array]]]]:
        weights = iter(self.unflatten(flat))
        return self.latent, ((x, [*islice(weights, len(x.shapes))]) for x in self.layers)

    def converted(self, convert: Callable[[Array], Any]) -> Self:
        other = super().converted(convert)
        other.latent = convert(self.latent)
        return other


def refuse_module(value: object) -> None:
    if hasattr(value, "named_modules"):
        raise ValueError(
            "a PyTorch module does not know its input: pass Generator.from_torch(module, latent_shape)"
        )


def check_prior(prior: object) -> Prior:
    refuse_module(prior)
    if not isinstance(prior, Prior):
        raise ValueError(f"the prior must be a Decoder or a Generator, got {type(prior).__name__}")
    return prior
