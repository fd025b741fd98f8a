"""The decoder of the Net-PGD paper's experiments, with batch norm and a sigmoid."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from priorcheck.empirical.priors.prior import Untrained
from priorcheck.empirical.runtime import Array, real_array, stream, whole
from priorcheck.empirical.runtime.memory import require_memory
from priorcheck.kernels.activations import Relu, Sigmoid
from priorcheck.kernels.layers import BatchNorm, Bilinear, Flatten, Layer, Mix, interpolation

LatentKind = Literal["uniform", "gaussian", "hadamard"]

MAX_SIDE, MAX_CHANNELS = 2048, 512


class ImageDecoder(Untrained):
    """Appendix C of Jagatap and Hegde, as a map from weights to images with values in (0, 1).

    Build one with `Decoder.for_image`, and call it on [W_1, γ_1, β_1, W_2, …, W_L], where γ and β
    belong to a batch norm. The image is flattened from `shape`, row by row. `layout` has a row
    (height, width, channels) for the latent, for each hidden layer and for the image.
    """

    is_image = True

    def __init__(self, shape: Sequence[int], layout: ArrayLike, latent: ArrayLike) -> None:
        self.layout = np.asarray(layout, np.int64)
        self.channels = tuple(self.layout[:-1, 2].tolist())
        layers: list[Layer] = [Mix(*self.channels[:2])]
        for small, large in pairwise(self.layout[1:].tolist()):
            enlargement = Bilinear(*map(interpolation, small[:2], large[:2]))
            layers += Relu(), BatchNorm(small[2]), Mix(small[2], large[2], enlargement)
        super().__init__(real_array("Z", latent, 2), [*layers, Flatten(), Sigmoid()], tuple(shape))

    def __repr__(self) -> str:
        sizes = (" × ".join(map(str, shape)) for shape in (self.layout[0, :2], self.shape))
        return f"ImageDecoder({' → '.join(sizes)}, channels {self.channels})"

    def start(self, rng: np.random.Generator) -> Array:
        """PyTorch's initial weights: each W uniform within ±1/√inputs, γ = 1 and β = 0."""
        parts = []
        for into, out in self.shapes[::3]:
            parts += [rng.uniform(-1, 1, into * out) / math.sqrt(into), np.ones(out), np.zeros(out)]
        return np.concatenate(parts[:-2])

    def start_near(self, rng: np.random.Generator, size: Any) -> Array:
        """A nearly flat image, darker than the signal: a sigmoid loses stray light only slowly."""
        last = self.unflatten(flat := self.start(rng))[-1]
        levels = np.clip(0.55 * np.ravel(size) / math.sqrt(self.output_dim), 0.01, 0.5)
        last *= 0.25
        logits = np.tile(np.log(levels / (1 - levels)), (last.shape[1], 1))
        flats = np.tile(flat, (len(levels), 1))
        self.unflatten(flats)[-2][:] = np.linalg.lstsq(last.T, logits, rcond=0.1)[0].T
        return flats.reshape(*np.shape(size), -1)

    def backward_cost(self) -> int:
        return 1000 * self.output_dim

    def arguments(self) -> list[Any]:
        return [self.shape, self.layout, self.latent]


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
    shape: Sequence[int],
    channels: Sequence[int] | None = None,
    *,
    latent: LatentKind = "uniform",
    seed: int = 0,
) -> ImageDecoder:
    """Appendix C's network for images of shape (height, width) or (height, width, 3).

    Each hidden layer doubles the sides, or nearly. By default the channels k_1 … k_L are the
    paper's at its two sizes. `latent` says how Z is drawn.

    >>> pc.Decoder.for_image((28, 28))
    ImageDecoder(7 × 7 → 28 × 28, channels (15, 15, 10))
    """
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
    layout = np.c_[[sizes[-1], *sizes[::-1]], [*counts, math.prod(shape[2:])]]
    require_memory(3 * math.prod(sizes[-1]) * counts[0], f"a latent of {counts[0]} channels")
    code = _latent(stream(seed, "image decoder"), latent, math.prod(sizes[-1]), counts[0])
    return ImageDecoder(tuple(map(int, shape)), layout, code)
