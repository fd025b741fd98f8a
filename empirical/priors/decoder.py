"""An untrained decoder, as a map from its weights to images."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.priors.image_decoder import ImageDecoder, LatentKind, for_image
from priorcheck.empirical.priors.upsampling import interpolation_chain
from priorcheck.empirical.runtime.effort import stream
from priorcheck.kernels import balls
from priorcheck.kernels.exact import EPS
from priorcheck.kernels.reference import decoder as kernel
from priorcheck.theory.domains import Array, real_array, whole


@dataclass(frozen=True, eq=False, repr=False)
class Decoder:
    """x = Z_L·W_L with Z_{l+1} = U_l·relu(Z_l·W_l): Equation 3 of Jagatap and Hegde.

    Build one with `Decoder.plain` or `Decoder.random`, and call it on [W_1, …, W_L], where W_l is
    k_l × k_{l+1} and W_L is k_L × 1.
    """

    latent: Array
    widths: tuple[int, ...]
    upsamplers: tuple[Array, ...]

    point_name = "weights"
    is_cone = True

    @classmethod
    def plain(
        cls, latent: ArrayLike, widths: Sequence[int], upsamplers: Sequence[ArrayLike]
    ) -> "Decoder":
        """From Z_1 (d_1 × k_1), the widths k_2 … k_L, and U_1 … U_{L−1} (each d_{l+1} × d_l)."""
        if np.ndim(widths) != 1 or not len(widths) or len(widths) != len(upsamplers):
            raise ValueError("widths and upsamplers must be lists with one entry per hidden layer")
        matrices = [real_array("Z", latent, 2).copy()]
        for i, value in enumerate(upsamplers, 1):
            matrices.append(real_array(f"U{i}", value, 2).copy())
            if matrices[i].shape[1] != len(matrices[i - 1]):
                raise ValueError(
                    f"U{i} has {matrices[i].shape[1]} columns but its input has "
                    f"{len(matrices[i - 1])} rows"
                )
        return cls(matrices[0], tuple(whole("each width", k) for k in widths), tuple(matrices[1:]))

    @classmethod
    def random(
        cls, latent_rows: int, channels: Sequence[int], pixels: int, seed: int = 0
    ) -> "Decoder":
        """A decoder with Z uniform on [0, 1), channels k_1 … k_L, and linear interpolation.

        The interpolation is bilinear if `latent_rows` (d_1) and `pixels` (d) are both squares.
        """
        if len(channels) < 2:
            raise ValueError("channels must list k1 and at least one hidden width")
        shape = whole("latent_rows", latent_rows), whole("each channel count", channels[0])
        upsamplers = interpolation_chain(latent_rows, whole("pixels", pixels), len(channels) - 1)
        return cls.plain(stream(seed, "decoder").random(shape), channels[1:], upsamplers)

    @staticmethod
    def for_image(
        shape: Sequence[int],
        channels: Sequence[int] | None = None,
        *,
        latent: LatentKind = "uniform",
        seed: int = 0,
    ) -> ImageDecoder:
        """Appendix C's network for images of shape (height, width) or (height, width, 3).

        Each hidden layer doubles the sides, or nearly. By default the channels k_1 … k_L are the
        paper's at its two sizes. `latent` says how Z is drawn.
        """
        return for_image(shape, channels, latent, seed)

    @property
    def shapes(self) -> list[tuple[int, int]]:
        """The shapes of W_1 … W_L."""
        return list(pairwise((self.latent.shape[1], *self.widths, 1)))

    @property
    def output_dim(self) -> int:
        return len(self.upsamplers[-1])

    def __repr__(self) -> str:
        rows = " → ".join(str(len(matrix)) for matrix in (self.latent, *self.upsamplers))
        return f"Decoder(rows {rows}, channels {(self.latent.shape[1], *self.widths)})"

    def __call__(self, weights: Sequence[ArrayLike]) -> Array:
        """The image, as a vector."""
        return self.linearise(self.flatten(weights))[0]

    def gradient(self, weights: Sequence[ArrayLike], cotangent: ArrayLike) -> list[Array]:
        """The gradient of ⟨cotangent, x⟩ in each W. A unit on its kink counts as off."""
        cotangent = real_array("cotangent", cotangent, 1)
        if len(cotangent) != self.output_dim:
            raise ValueError(f"cotangent has {len(cotangent)} entries for {self.output_dim} pixels")
        return self.unflatten(self.linearise(self.flatten(weights))[1](cotangent))

    def jacobian(self, weights: Sequence[ArrayLike]) -> Array:
        """Pixels × weights, the columns in the order of `flatten`."""
        matrices = self.unflatten(self.flatten(weights))
        inputs = kernel.forward(self.latent, self.upsamplers, matrices)[1]
        return kernel.jacobian(self.upsamplers, matrices, inputs)

    def random_weights(self, seed: int = 0) -> list[Array]:
        """Gaussian weights, with every neuron on for some pixels and off for others."""
        return self.unflatten(self.start(stream(seed, "weights")))

    # Searches see any prior as a map from one flat vector, through the methods below.

    def flatten(self, weights: Sequence[ArrayLike]) -> Array:
        matrices = [real_array(f"W{i}", matrix) for i, matrix in enumerate(weights, 1)]
        if (shapes := [matrix.shape for matrix in matrices]) != self.shapes:
            raise ValueError(f"the weights must have shapes {self.shapes}, got {shapes}")
        return np.concatenate([matrix.ravel() for matrix in matrices])

    def unflatten(self, flat: Array) -> list[Array]:
        shapes = self.shapes
        stops = accumulate(rows * columns for rows, columns in shapes)
        return [
            flat[..., stop - r * c : stop].reshape(*flat.shape[:-1], r, c)
            for stop, (r, c) in zip(stops, shapes, strict=True)
        ]

    def linearise(self, flat: Array) -> tuple[Array, Callable[[Array], Array]]:
        """The image, and the map from a cotangent to its gradient."""
        weights = self.unflatten(flat)
        image, inputs = kernel.forward(self.latent, self.upsamplers, weights)

        def pull_back(cotangent: Array) -> Array:
            gradients = kernel.pull_back(self.upsamplers, weights, inputs, cotangent)
            return np.concatenate(
                [part.reshape(*part.shape[:-2], -1) for part in gradients], axis=-1
            )

        return image, pull_back

    def start(self, rng: np.random.Generator) -> Array:
        """On a positive Z most neurons are linear or dead, so each starts near a row's kink."""
        hidden, parts = self.latent, []
        for upsampler, shape in zip(self.upsamplers, self.shapes, strict=False):
            matrix = rng.normal(size=shape)
            if shape[0] > 1:
                rows = hidden[rng.integers(len(hidden), size=shape[1])].T
                matrix -= 0.99 * rows * (rows * matrix).sum(0) / ((rows * rows).sum(0) + 1e-300)
            parts.append(matrix.ravel())
            hidden = upsampler @ np.maximum(hidden @ matrix, 0)
        return np.concatenate([*parts, rng.normal(size=self.widths[-1])])

    def span(self) -> Array:
        """A matrix whose range holds every image."""
        return self.upsamplers[-1]

    def rounding(self, flat: Array) -> float:
        """A bound on the norm of the float64 error in the image."""
        upsamplers = [np.abs(matrix) for matrix in self.upsamplers]
        size = kernel.forward(np.abs(self.latent), upsamplers, self.unflatten(np.abs(flat)))[0]
        terms = sum(matrix.shape[1] for matrix in upsamplers) + sum(k for k, _ in self.shapes)
        return terms * EPS * float(np.hypot.reduce(size))

    def enclose(self, flat: Array) -> balls.Balls:
        return balls.decoder_signal(self.latent, self.upsamplers, self.unflatten(flat))
