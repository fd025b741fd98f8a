"""A fixed network, as a map from latents to signals."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.priors.prior import Prior
from priorcheck.empirical.runtime import Array, real_array, stream, whole
from priorcheck.kernels.activations import ACTIVATIONS, Activation
from priorcheck.kernels.layers import Dense


class Generator(Prior):
    """G(x) = σ(W_n·relu(⋯ relu(W_1·x + b_1) ⋯) + b_n), each W of shape (out, in).

    `output` names σ: "relu", "linear", "sigmoid" or "tanh". The defaults give Equation 2 of Qiu,
    Wei and Yang, which has no biases and ends in a ReLU.

    >>> G = pc.Generator([[[1, 0], [0, 1], [-1, -1]]])
    >>> G([2, -3])
    array([2., 0., 1.])
    >>> pc.Generator.gaussian([2, 50, 200])
    Generator(2 → 50 → 200, output='relu')
    """

    point_name = "x"

    def __init__(
        self,
        weights: Sequence[ArrayLike],
        biases: Sequence[ArrayLike | None] | None = None,
        output: str = "relu",
    ) -> None:
        matrices = [real_array(f"W{i}", w, 2).copy() for i, w in enumerate(weights, 1)]
        if not matrices:
            raise ValueError("a generator needs at least one weight matrix")
        biases = [None] * len(matrices) if biases is None else biases
        if len(biases) != len(matrices):
            raise ValueError(f"got {len(biases)} biases for {len(matrices)} layers")
        if output not in ACTIVATIONS:
            raise ValueError(f"output must be one of {tuple(ACTIVATIONS)}, got {output!r}")
        self.layers, self.shape = (), matrices[0].shape[1:]
        for i, (matrix, given) in enumerate(zip(matrices, biases, strict=True), 1):
            if matrix.shape[1] != self.output_dim:
                raise ValueError(
                    f"W{i - 1} has {self.output_dim} outputs but W{i} takes {matrix.shape[1]} "
                    "inputs; each W must have shape (out, in)"
                )
            bias = np.zeros(len(matrix)) if given is None else real_array(f"b{i}", given, 1).copy()
            if len(bias) != len(matrix):
                raise ValueError(f"b{i} has {len(bias)} entries but W{i} has {len(matrix)} outputs")
            self.layers += Dense(matrix, bias), ACTIVATIONS["relu" if i < len(matrices) else output]
            self.shape = bias.shape

    @classmethod
    def gaussian(cls, widths: Sequence[int], seed: int = 0) -> "Generator":
        """The network k → d_1 → ⋯ → d_n with N(0, 1/d_i) weights, the scale of the WDC."""
        rng = stream(seed, "generator")
        sizes = [whole("each width", width) for width in widths]
        return cls([rng.normal(size=(out, into)) / np.sqrt(out) for into, out in pairwise(sizes)])

    @property
    def blocks(self) -> list[tuple[Dense, Activation]]:
        return cast(Any, list(zip(self.layers[::2], self.layers[1::2], strict=True)))

    @property
    def weights(self) -> tuple[Array, ...]:
        return tuple(dense.weight for dense, _ in self.blocks)

    @property
    def biases(self) -> tuple[Array, ...]:
        return tuple(dense.bias for dense, _ in self.blocks)

    @property
    def output(self) -> str:
        return self.blocks[-1][1].name

    @property
    def depth(self) -> int:
        return len(self.layers) // 2

    @property
    def latent_dim(self) -> int:
        return int(self.weights[0].shape[1])

    @property
    def is_relu_cone(self) -> bool:
        """Whether the exact methods apply: no biases, and a ReLU or linear output."""
        return self.is_cone and self.output in ("relu", "linear")

    def __repr__(self) -> str:
        widths = " → ".join(map(str, [self.latent_dim, *map(len, self.weights)]))
        biased = ", biases" if any(bias.any() for bias in self.biases) else ""
        return f"Generator({widths}{biased}, output={self.output!r})"

    def __call__(self, x: ArrayLike) -> Array:
        """G(x), for one latent or for a batch of them along the leading axes."""
        return self.signal(self.latents(x))

    def gradient(self, x: ArrayLike, cotangent: ArrayLike) -> Array:
        """The gradient of ⟨cotangent, G(x)⟩ in x. A unit on its kink counts as off."""
        return self.linearise(self.latents(x))[1](self.as_signal("cotangent", cotangent))

    def jacobian(self, x: ArrayLike) -> Array:
        """The output_dim × latent_dim matrix of partial derivatives."""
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
        return np.c_[self.weights[-1], self.biases[-1]] if self.output == "linear" else None

    def arguments(self) -> list[Any]:
        return [self.weights, self.biases, self.output]
