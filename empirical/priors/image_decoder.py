"""The decoder of the Net-PGD paper's experiments, with batch norm and a sigmoid."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.runtime.effort import stream
from priorcheck.kernels.reference import image_decoder as kernel
from priorcheck.theory.domains import Array, real_array, whole

LatentKind = Literal["uniform", "gaussian", "hadamard"]

MAX_SIDE, MAX_CHANNELS = 2048, 512


@dataclass(frozen=True, eq=False, repr=False)
class ImageDecoder:
    """Appendix C of Jagatap and Hegde, as a map from weights to images with values in (0, 1).

    Build one with `Decoder.for_image`, and call it on [W_1, γ_1, β_1, W_2, …, W_L], where γ and β
    belong to a batch norm. The image is flattened from `shape`, row by row.
    """

    shape: tuple[int, ...]
    layout: kernel.Layout
    latent: Array

    point_name = "weights"
    is_cone = False

    @property
    def channels(self) -> tuple[int, ...]:
        """k_1 … k_L."""
        return tuple(self.layout[:-1, 2].tolist())

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        return kernel.shapes(self.layout)

    @property
    def output_dim(self) -> int:
        return math.prod(self.shape)

    def __repr__(self) -> str:
        sizes = (" × ".join(map(str, shape)) for shape in (self.layout[0, :2], self.shape))
        return f"ImageDecoder({' → '.join(sizes)}, channels {self.channels})"

    def __call__(self, weights: Sequence[ArrayLike]) -> Array:
        """The image, as a vector."""
        return self.linearise(self.flatten(weights))[0]

    def gradient(self, weights: Sequence[ArrayLike], cotangent: ArrayLike) -> list[Array]:
        """The gradient of ⟨cotangent, x⟩ in each array. A unit on its kink counts as off."""
        cotangent = real_array("cotangent", cotangent).ravel()
        if len(cotangent) != self.output_dim:
            raise ValueError(f"cotangent has {len(cotangent)} entries for {self.output_dim} pixels")
        return self.unflatten(self.linearise(self.flatten(weights))[1](cotangent))

    def jacobian(self, weights: Sequence[ArrayLike]) -> Array:
        """Pixels × weights, the columns in the order of `flatten`."""
        pull_back, size = self.linearise(self.flatten(weights))[1], self.output_dim
        blocks = (np.eye(min(32, size - first), size, first) for first in range(0, size, 32))
        return np.vstack([pull_back(block) for block in blocks])

    def random_weights(self, seed: int = 0) -> list[Array]:
        """PyTorch's initial weights: each W uniform within ±1/√inputs, γ = 1 and β = 0."""
        return self.unflatten(self.start(stream(seed, "weights")))

    def flatten(self, weights: Sequence[ArrayLike]) -> Array:
        arrays = [real_array(f"array {i} of the weights", part) for i, part in enumerate(weights)]
        if (shapes := [array.shape for array in arrays]) != self.shapes:
            raise ValueError(f"the weights must have shapes {self.shapes}, got {shapes}")
        return np.concatenate([array.ravel() for array in arrays])

    def unflatten(self, flat: Array) -> list[Array]:
        return kernel.split(self.layout, flat)

    def linearise(self, flat: Array) -> tuple[Array, Callable[[Array], Array]]:
        """The image, and the map from a cotangent to its gradient."""
        return kernel.linearise(self.layout, self.latent, flat)

    def start(self, rng: np.random.Generator) -> Array:
        parts = []
        for into, out in self.shapes[::3]:
            parts += [rng.uniform(-1, 1, into * out) / math.sqrt(into), np.ones(out), np.zeros(out)]
        return np.concatenate(parts[:-2])


def _default_channels(height: int, width: int) -> tuple[int, ...]:
    """The paper's two networks, and past their sizes wider and deeper ones on a small latent."""
    side = math.sqrt(height * width)
    if side < 45:
        return 15, 15, 10
    if side < 90:
        return 120, 15, 15, 10
    return 120, *[32] * (round(math.log2(side / 12)) - 1), 16


def _latent(rng: np.random.Generator, kind: str, pixels: int, channels: int) -> Array:
    """Uniform on [0, 0.1) as in the authors' code; the other kinds have the same variance."""
    if kind == "uniform":
        return 0.1 * rng.random((pixels, channels))
    if kind == "gaussian":
        return rng.normal(scale=0.1 / math.sqrt(12), size=(pixels, channels))
    if kind != "hadamard":
        raise ValueError(f"latent must be 'uniform', 'gaussian' or 'hadamard', got {kind!r}")
    order = 1 << (max(pixels, channels) - 1).bit_length()
    rows, columns = rng.permutation(order)[:pixels], rng.permutation(order)[:channels]
    return (-1.0) ** np.bitwise_count(rows[:, None] & columns) * 0.1 / math.sqrt(12)


def for_image(
    shape: Sequence[int], channels: Sequence[int] | None, latent: LatentKind, seed: int
) -> ImageDecoder:
    if np.ndim(shape) != 1 or len(shape) < 2 or tuple(shape[2:]) not in ((), (1,), (3,)):
        raise ValueError(f"an image's shape is (height, width) or (height, width, 3), got {shape}")
    height, width = (whole("each side of the image", side, 1, MAX_SIDE) for side in shape[:2])
    channels = _default_channels(height, width) if channels is None else channels
    if np.ndim(channels) != 1 or len(channels) < 2:
        raise ValueError("channels must list k1 and at least one hidden width")
    counts = [whole("each channel count", count, 1, MAX_CHANNELS) for count in channels]
    sizes = [(-(-height >> halvings), -(-width >> halvings)) for halvings in range(len(counts))]
    if math.prod(sizes[-1]) < 2:
        raise ValueError(
            f"a {height} × {width} image is too small for {len(counts) - 1} hidden layers"
        )
    layout = np.c_[[sizes[-1], *sizes[::-1]], [*counts, math.prod(shape[2:])]].astype(np.int64)
    code = _latent(stream(seed, "image decoder"), latent, math.prod(sizes[-1]), counts[0])
    return ImageDecoder(tuple(map(int, shape)), layout, code)
