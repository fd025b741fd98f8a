"""A fixed network, as a map from latents to signals."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.priors.prior import Prior, refuse_module
from priorcheck.empirical.runtime import Array, real_array, stream, whole
from priorcheck.empirical.runtime.memory import require_memory, within_memory
from priorcheck.kernels.activations import Activation, Named, activation
from priorcheck.kernels.layers import Dense, Layer, Linear
from priorcheck.kernels.wiring import Taps, unwrapped


class Generator(Prior):
    """G(x) = σ(W_n·relu(⋯ relu(W_1·x + b_1) ⋯) + b_n), each W of shape (out, in).

    `output` names σ, such as "linear", "sigmoid" or "tanh". `hidden` replaces the ReLUs, as in
    "leaky_relu:0.2". Either may be a subclass of `pc.Activation`. The defaults give Equation 2 of
    Qiu, Wei and Yang, which has no biases and ends in a ReLU. Any other network comes from
    `from_torch` or `load_generator`. Its signals are flat too, in the order of `shape`.

    >>> G = pc.Generator([[[1, 0], [0, 1], [-1, -1]]])
    >>> G([2, -3])
    array([2., 0., 1.])
    >>> pc.Generator.gaussian([2, 50, 200])
    Generator(2 → 50 → 200, output='relu')
    """

    point_name = "x"
    latent_dim: int

    def __init__(
        self,
        weights: Sequence[ArrayLike],
        biases: Sequence[ArrayLike | None] | None = None,
        output: Named = "relu",
        hidden: Named | Sequence[Named] = "relu",
    ) -> None:
        matrices = [real_array(f"W{i}", w, 2).copy() for i, w in enumerate(weights, 1)]
        if not matrices:
            raise ValueError("a generator needs at least one weight matrix")
        biases = [None] * len(matrices) if biases is None else biases
        if len(biases) != len(matrices):
            raise ValueError(f"got {len(biases)} biases for {len(matrices)} layers")
        names = hidden.split(",") if isinstance(hidden, str) else hidden
        names = names if isinstance(names, Sequence) else [names]
        between = [activation(name, "hidden") for name in names]
        between *= len(matrices) - 1 if len(between) == 1 else 1
        if len(between) != len(matrices) - 1:
            raise ValueError(f"got {len(names)} hidden activations for {len(matrices)} layers")
        between.append(activation(output, "output"))
        self.layers, self.shape = (), matrices[0].shape[1:]
        self.latent_dim = self.output_dim
        for i, (matrix, given) in enumerate(zip(matrices, biases, strict=True), 1):
            if matrix.shape[1] != self.output_dim:
                raise ValueError(
                    f"W{i - 1} has {self.output_dim} outputs but W{i} takes {matrix.shape[1]} "
                    "inputs; each W must have shape (out, in)"
                )
            bias = np.zeros(len(matrix)) if given is None else real_array(f"b{i}", given, 1).copy()
            if len(bias) != len(matrix):
                raise ValueError(f"b{i} has {len(bias)} entries but W{i} has {len(matrix)} outputs")
            self.layers += Dense(matrix, bias), between[i - 1]
            self.shape = bias.shape

    @classmethod
    def gaussian(cls, widths: Sequence[int], seed: int = 0) -> "Generator":
        """The network k → d_1 → ⋯ → d_n with N(0, 1/d_i) weights, the scale of the WDC."""
        rng = stream(seed, "generator")
        sizes = [whole("each width", width) for width in widths]
        require_memory(3 * sum(a * b for a, b in pairwise(sizes)), f"a network of widths {sizes}")
        return cls([rng.normal(size=(out, into)) / np.sqrt(out) for into, out in pairwise(sizes)])

    @classmethod
    def of_layers(cls, layers: Sequence[Layer], inputs: int, shape: Sequence[int]) -> "Generator":
        self = cls.__new__(cls)
        self.layers, self.latent_dim, self.shape = tuple(layers), inputs, tuple(shape)
        return self

    @staticmethod
    @within_memory("reading the module")
    def from_torch(module: Any, latent_shape: int | Sequence[int]) -> "Generator":
        """What a PyTorch module in `eval()` mode computes on one latent of this shape.

        The two are compared on latents of many sizes. The result keeps no tie to the module.

        >>> from torch import nn
        >>> module = nn.Sequential(nn.ConvTranspose2d(5, 1, 4), nn.Tanh()).eval()
        >>> pc.Generator.from_torch(module, latent_shape=(5, 1, 1))
        Generator(5 → 16 as 1 × 4 × 4, convolutions, biases, output='tanh')
        """
        from priorcheck.empirical.priors.tracing.pytorch import trace_module

        return Generator.of_layers(*trace_module(module, latent_shape))

    @property
    def is_dense(self) -> bool:
        """Whether it is dense layers and activations in turn, as the constructor builds them."""
        kinds = [Dense, Activation] * self.depth
        return len(kinds) == len(self.layers) and all(map(isinstance, self.layers, kinds))

    @property
    def is_relu(self) -> bool:
        """Whether it is dense with ReLUs between, as in the papers."""
        return self.is_dense and set(self.hidden) <= {"relu"}

    @property
    def is_relu_cone(self) -> bool:
        """Whether the exact methods apply: no biases either, and a ReLU or linear output."""
        return self.is_relu and self.is_cone and self.output in ("relu", "linear")

    @property
    def is_relu_throughout(self) -> bool:
        """Whether it is the network of the one-bit theorems, which ends in a ReLU too."""
        return self.is_relu_cone and self.output == "relu"

    @property
    def blocks(self) -> list[tuple[Dense, Activation]]:
        if not self.is_dense:
            raise ValueError(
                f"{self} is not a chain of dense layers, so it has no list of matrices"
            )
        return cast(Any, list(zip(self.layers[::2], self.layers[1::2], strict=True)))

    @property
    def weights(self) -> tuple[Array, ...]:
        return tuple(dense.weight for dense, _ in self.blocks)

    @property
    def biases(self) -> tuple[Array, ...]:
        return tuple(dense.bias for dense, _ in self.blocks)

    def _all(self, kind: Any) -> list[Any]:
        return [layer for layer in map(unwrapped, self.layers) if isinstance(layer, kind)]

    @property
    def _ending(self) -> tuple[Activation | None, Sequence[Any]]:
        """The last activation, if all that follows only moves, mixes and scales; and those layers."""
        body = list(self.layers)
        while body and isinstance(body[-1], Taps):
            body.pop()
        last = body[-1] if body and isinstance(body[-1], Activation) else None
        return last, self.layers[len(body) :]

    @property
    def output(self) -> str:
        return str(self._ending[0] or "linear")

    @property
    def hidden(self) -> list[str]:
        found = [str(layer) for layer in self._all(Activation)]
        return found[:-1] if self._ending[0] else found

    @property
    def limits(self) -> tuple[float, float]:
        """Between which every entry of every signal lies."""
        last, rest = self._ending
        low, high = (last or Activation).limits
        if rest and not np.isfinite([low, high]).all():
            return Activation.limits
        for taps in rest:
            ends = np.sort([low * taps.weight, high * taps.weight], axis=0).sum(axis=1) + taps.bias
            low, high = ends.min(), ends.max()
        return float(low), float(high)

    @property
    def assumptions(self) -> set[str]:
        """What a certified bound on it takes on trust."""
        return {x.assumption for x in self._all(Activation) if hasattr(x, "assumption")}

    @property
    def depth(self) -> int:
        return len(self._all(Linear)) - len(self._all(Taps))

    @property
    def width(self) -> int:
        """The most entries that a layer puts out."""
        return max([self.latent_dim, *(len(layer.bias) for layer in self._all(Linear))])

    @property
    def has_biases(self) -> bool:
        return not all(layer.homogeneous for layer in self._all(Linear))

    def __repr__(self) -> str:
        sizes = [len(layer.bias) for layer in self._all(Linear) if not isinstance(layer, Taps)]
        sizes += [self.output_dim] * (sizes[-1:] != [self.output_dim])
        parts = [" → ".join(map(str, [self.latent_dim, *sizes]))]
        parts[0] += f" as {' × '.join(map(str, self.shape))}" * (len(self.shape) > 1)
        parts += ["convolutions"] * (self.depth > len(self._all(Dense)))
        parts += ["biases"] * self.has_biases
        if (hidden := ",".join(dict.fromkeys(self.hidden))) not in ("", "relu"):
            parts.append(f"hidden={hidden!r}")
        return f"Generator({', '.join(parts)}, output={self.output!r})"

    @within_memory("a batch of this size")
    def __call__(self, x: ArrayLike) -> Array:
        """G(x), for one latent or for a batch of them along the leading axes."""
        return self.signal(self.latents(x))

    @within_memory("a batch of this size")
    def gradient(self, x: ArrayLike, cotangent: ArrayLike) -> Array:
        """The gradient of ⟨cotangent, G(x)⟩ in x. A unit on its kink counts as off."""
        return self.linearise(self.latents(x))[1](self.as_signal("cotangent", cotangent))

    def jacobian(self, x: ArrayLike) -> Array:
        """The output_dim × latent_dim matrix of partial derivatives."""
        require_memory(2 * self.latent_dim * self.width, f"a Jacobian of {self}")
        x, columns = self.flatten(x), np.eye(self.latent_dim)
        for layer in self.layers:
            x, columns = layer.forward(x), layer.push_forward(x, columns)
        return columns

    def latents(self, x: ArrayLike, name: str = "x") -> Array:
        x = real_array(name, x)
        if x.shape[-1:] != (self.latent_dim,):
            raise ValueError(f"{name} must have {self.latent_dim} entries, got shape {x.shape}")
        return x

    def flatten(self, x: ArrayLike, name: str = "x") -> Array:
        return self.latents(real_array(name, x, 1), name)

    def unflatten(self, flat: Array) -> Array:
        return flat.copy()

    def start(self, rng: np.random.Generator) -> Array:
        return rng.normal(size=self.latent_dim)

    def span(self) -> Array | None:
        affine = self.is_dense and self.output == "linear"
        return np.c_[self.weights[-1], self.biases[-1]] if affine else None

    def arguments(self) -> list[Any]:
        if self.is_dense and len(self.shape) == 1:
            return [self.weights, self.biases, self.output, self.hidden or "relu"]
        return [self.layers, self.latent_dim, self.shape]


def check_generator(generator: object) -> Generator:
    refuse_module(generator)
    if not isinstance(generator, Generator):
        raise ValueError(
            f"this needs a Generator, with fixed weights; got {type(generator).__name__}"
        )
    return generator
