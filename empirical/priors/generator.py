"""A fixed ReLU network, as a map from latents to signals."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.runtime.effort import stream
from priorcheck.kernels import balls
from priorcheck.kernels.exact import EPS
from priorcheck.kernels.reference import generator as kernel
from priorcheck.theory.domains import Array, real_array, whole


class Generator:
    """G(x) = σ(W_n·relu(⋯ relu(W_1·x + b_1) ⋯) + b_n), each W of shape (out, in).

    `output` names σ: "relu", "linear", "sigmoid" or "tanh". The defaults give Equation 2 of Qiu,
    Wei and Yang, which has no biases and ends in a ReLU.
    """

    point_name = "x"

    def __init__(
        self,
        weights: Sequence[ArrayLike],
        biases: Sequence[ArrayLike | None] | None = None,
        output: str = "relu",
    ) -> None:
        self.weights = tuple(real_array(f"W{i}", w, 2).copy() for i, w in enumerate(weights, 1))
        if not self.weights:
            raise ValueError("a generator needs at least one weight matrix")
        for i, (first, second) in enumerate(pairwise(self.weights), 1):
            if second.shape[1] != len(first):
                raise ValueError(
                    f"W{i} has {len(first)} outputs but W{i + 1} takes {second.shape[1]} inputs; "
                    "each W must have shape (out, in)"
                )
        biases = [None] * self.depth if biases is None else biases
        if len(biases) != self.depth:
            raise ValueError(f"got {len(biases)} biases for {self.depth} layers")
        self.biases = tuple(
            np.zeros(len(matrix)) if bias is None else real_array(f"b{i}", bias, 1).copy()
            for i, (matrix, bias) in enumerate(zip(self.weights, biases, strict=True), 1)
        )
        for i, (matrix, bias) in enumerate(zip(self.weights, self.biases, strict=True), 1):
            if len(bias) != len(matrix):
                raise ValueError(f"b{i} has {len(bias)} entries but W{i} has {len(matrix)} outputs")
        if output not in kernel.ACTIVATIONS:
            raise ValueError(f"output must be one of {kernel.ACTIVATIONS}, got {output!r}")
        self.output = output
        self.layers = (self.weights, self.biases, ("relu",) * (self.depth - 1) + (output,))

    @classmethod
    def gaussian(cls, widths: Sequence[int], seed: int = 0) -> "Generator":
        """The network k → d_1 → ⋯ → d_n with N(0, 1/d_i) weights, the scale that the WDC assumes."""
        rng = stream(seed, "generator")
        sizes = [whole("each width", width) for width in widths]
        return cls([rng.normal(size=(out, into)) / np.sqrt(out) for into, out in pairwise(sizes)])

    @property
    def depth(self) -> int:
        return len(self.weights)

    @property
    def latent_dim(self) -> int:
        return int(self.weights[0].shape[1])

    @property
    def output_dim(self) -> int:
        return len(self.weights[-1])

    @property
    def is_cone(self) -> bool:
        """Whether G(t·x) = t·G(x) for t > 0."""
        return self.output in ("relu", "linear") and not any(bias.any() for bias in self.biases)

    def __repr__(self) -> str:
        widths = " → ".join(map(str, [self.latent_dim, *map(len, self.weights)]))
        biased = ", biases" if any(bias.any() for bias in self.biases) else ""
        return f"Generator({widths}{biased}, output={self.output!r})"

    def __call__(self, x: ArrayLike) -> Array:
        """G(x), for one latent or for a batch of them along the leading axes."""
        return kernel.forward(*self.layers, self.latents(x))[0]

    def gradient(self, x: ArrayLike, cotangent: ArrayLike) -> Array:
        """The gradient of ⟨cotangent, G(x)⟩ in x. A unit on its kink counts as off."""
        return self.linearise(self.latents(x))[1](self.signal("cotangent", cotangent))

    def jacobian(self, x: ArrayLike) -> Array:
        """The output_dim × latent_dim matrix of partial derivatives."""
        return kernel.jacobian(self.weights, kernel.forward(*self.layers, self.flatten(x))[1])

    def latents(self, x: ArrayLike, name: str = "x") -> Array:
        x = real_array(name, x)
        if x.shape[-1:] != (self.latent_dim,):
            raise ValueError(f"{name} must have {self.latent_dim} entries, got shape {x.shape}")
        return x

    def signal(self, name: str, value: ArrayLike) -> Array:
        value = real_array(name, value, 1)
        if len(value) != self.output_dim:
            raise ValueError(f"{name} has {len(value)} entries but G has {self.output_dim} outputs")
        return value

    # Searches see any prior as a map from one flat vector, through the methods below.

    def flatten(self, x: ArrayLike) -> Array:
        return self.latents(real_array("x", x, 1))

    def unflatten(self, flat: Array) -> Array:
        return flat.copy()

    def linearise(self, flat: Array) -> tuple[Array, Callable[[Array], Array]]:
        """The signal, and the map from a cotangent to its gradient."""
        signal, slopes = kernel.forward(*self.layers, flat)
        return signal, lambda cotangent: kernel.pull_back(self.weights, slopes, cotangent)

    def start(self, rng: np.random.Generator) -> Array:
        return rng.normal(size=self.latent_dim)

    def span(self) -> Array | None:
        """A matrix whose range holds every signal; None if only the whole space is known to."""
        return np.c_[self.weights[-1], self.biases[-1]] if self.output == "linear" else None

    def rounding(self, flat: Array) -> float:
        """A bound on the norm of the float64 error in the signal."""
        size = np.abs(flat)
        for matrix, bias in zip(self.weights, self.biases, strict=True):
            size = np.abs(matrix) @ size + np.abs(bias)
        terms = sum(matrix.shape[1] + 4 for matrix in self.weights)
        return terms * EPS * float(np.hypot.reduce(size + (self.output == "sigmoid")))

    def enclose(self, flat: Array) -> balls.Balls:
        return balls.generator_signal(*self.layers, flat)
