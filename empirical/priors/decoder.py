"""An untrained decoder, as a map from its weights to images."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.priors.image_decoder import for_image
from priorcheck.empirical.priors.prior import Untrained
from priorcheck.empirical.runtime import Array, real_array, stream, whole
from priorcheck.empirical.runtime.memory import require_memory
from priorcheck.kernels.activations import Relu
from priorcheck.kernels.layers import Flatten, Layer, Mix, interpolation


def upsampler(source: int | tuple[int, int], target: int | tuple[int, int]) -> Array:
    """The matrix that resizes a signal of length `source`, or a flattened image of that shape.

    Entry (i, j) is max(1 − |c_i − j|, 0) for c_i = (i + ½)·source/target − ½, with the border
    repeated, as in PyTorch's `interpolate(..., align_corners=False)`.

    >>> pc.upsampler(2, 4) @ [0, 1]
    array([0.  , 0.25, 0.75, 1.  ])
    """
    cause = f"an upsampler from {source} to {target}"
    if isinstance(source, tuple) and isinstance(target, tuple):
        sides = [*map(upsampler, source, target)]
        require_memory(3 * math.prod(side.size for side in sides), cause)
        return np.kron(*sides).astype(np.float64)
    require_memory(3 * whole("source", source) * whole("target", target), cause)
    return interpolation(whole("source", source), whole("target", target))


class Decoder(Untrained):
    """x = Z_L·W_L with Z_{l+1} = U_l·relu(Z_l·W_l): Equation 3 of Jagatap and Hegde.

    Build one with `Decoder.plain` or `Decoder.random`, and call it on [W_1, …, W_L], where W_l is
    k_l × k_{l+1} and W_L is k_L × 1. `Decoder.for_image` gives the network of their experiments.

    >>> D = pc.Decoder.plain([[1], [-1]], [1], [[[1, 0], [0, 1], [1, 1]]])
    >>> D([[[2]], [[3]]])
    array([6., 0., 6.])
    """

    for_image = staticmethod(for_image)

    def __init__(self, latent: Array, widths: Sequence[int], upsamplers: Sequence[Array]) -> None:
        self.widths, self.upsamplers = tuple(widths), tuple(upsamplers)
        self.channels = (latent.shape[1], *widths)
        layers: list[Layer] = [Mix(*self.channels[:2])]
        for shape, U in zip(pairwise([*widths, 1]), upsamplers, strict=True):
            layers += Relu(), Mix(*shape, U)
        super().__init__(latent, [*layers, Flatten()], (len(U),))

    @classmethod
    def plain(
        cls, latent: ArrayLike, widths: Sequence[int], upsamplers: Sequence[ArrayLike]
    ) -> "Decoder":
        """From Z_1 (d_1 × k_1), the widths k_2 … k_L, and U_1 … U_{L−1} (each d_{l+1} × d_l)."""
        if np.ndim(widths) != 1 or not len(widths) or len(widths) != len(upsamplers):
            raise ValueError("widths and upsamplers must be lists with one entry per hidden layer")
        Z = real_array("Z", latent, 2).copy()
        matrices = [real_array(f"U{i}", U, 2).copy() for i, U in enumerate(upsamplers, 1)]
        for i, (below, U) in enumerate(pairwise([Z, *matrices]), 1):
            if U.shape[1] != (rows := len(below)):
                raise ValueError(f"U{i} has {U.shape[1]} columns but its input has {rows} rows")
        return cls(Z, [whole("each width", k) for k in widths], matrices)

    @classmethod
    def random(
        cls, latent_rows: int, channels: Sequence[int], pixels: int, seed: int = 0
    ) -> "Decoder":
        """A decoder with Z uniform on [0, 1), channels k_1 … k_L, and linear interpolation.

        It grows by equal factors, bilinearly if `latent_rows` (d_1) and `pixels` (d) are squares.
        """
        if len(channels) < 2:
            raise ValueError("channels must list k1 and at least one hidden width")
        ends = whole("latent_rows", latent_rows), whole("pixels", pixels)
        square = all(math.isqrt(size) ** 2 == size for size in ends)
        sides = np.geomspace(*(map(math.isqrt, ends) if square else ends), len(channels))  # type: ignore[call-overload]
        sizes: list[Any] = [(round(side),) * 2 if square else round(side) for side in sides]
        shape = latent_rows, whole("each channel count", channels[0])
        require_memory(3 * math.prod(shape), f"a latent of shape {shape}")
        latent = stream(seed, "decoder").random(shape)
        return cls.plain(latent, channels[1:], [upsampler(*pair) for pair in pairwise(sizes)])

    def __repr__(self) -> str:
        rows = " → ".join(str(len(matrix)) for matrix in (self.latent, *self.upsamplers))
        return f"Decoder(rows {rows}, channels {self.channels})"

    def start(self, rng: np.random.Generator) -> Array:
        """On a positive Z most neurons are linear or dead, so each starts near a row's kink."""
        hidden, parts = self.latent, []
        for U, shape in zip(self.upsamplers, self.shapes, strict=False):
            matrix = rng.normal(size=shape)
            if shape[0] > 1:
                rows = hidden[rng.integers(len(hidden), size=shape[1])].T
                matrix -= 0.99 * rows * (rows * matrix).sum(0) / ((rows * rows).sum(0) + 1e-300)
            parts.append(matrix.ravel())
            hidden = U @ np.maximum(hidden @ matrix, 0)
        return np.concatenate([*parts, rng.normal(size=self.widths[-1])])

    def span(self) -> Array:
        return self.upsamplers[-1]

    def in_basis(self, basis: Array | None) -> "Decoder":
        """With the coordinates in an orthonormal basis of its span for pixels; None for the pixels."""
        *earlier, last = self.upsamplers
        return Decoder(
            self.latent, self.widths, [*earlier, last if basis is None else basis.T @ last]
        )

    def backward_cost(self) -> int:
        return sum(matrix.size for matrix in self.upsamplers) * max(self.widths)

    def arguments(self) -> list[Any]:
        return [self.latent, self.widths, self.upsamplers]

    def jacobian(self, weights: Sequence[ArrayLike]) -> Array:
        """A large image takes a backward pass for each column of the last upsampler, not each row."""
        *earlier, U = self.upsamplers
        if len(U) <= max(U.shape[1], 512):
            return super().jacobian(weights)
        return U @ Decoder(self.latent, self.widths, [*earlier, np.eye(U.shape[1])]).jacobian(
            weights
        )
