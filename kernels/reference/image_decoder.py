"""The image decoder of Appendix C, its gradient, and Adam on the squared distance to a target.

A hidden block is a 1 × 1 convolution, a ReLU, an affine batch norm and a bilinear enlargement; the
output is a 1 × 1 convolution and a sigmoid.

`layout` has one row (height, width, channels) for the latent, one for each hidden layer and one
for the image. The first two have the same size, and each later side is at most twice the one
before. `weights` is W_1, γ_1, β_1, W_2, …, W_L flattened, each W being inputs × outputs. The latent
and the image are flattened from height × width × channels.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from priorcheck.kernels.reference.adam import adam
from priorcheck.theory.domains import Array

Layout = NDArray[np.int64]

VARIANCE_FLOOR = 1e-5


def shapes(layout: Layout) -> list[tuple[int, ...]]:
    """The shapes of W_1, γ_1, β_1, W_2, …, W_L."""
    found = list[tuple[int, ...]]()
    for into, out in pairwise(layout[:, 2].tolist()):
        found += [(into, out), (out,), (out,)]
    return found[:-2]


def split(layout: Layout, weights: Array) -> list[Array]:
    parts = np.split(weights, np.cumsum([np.prod(shape) for shape in shapes(layout)]))
    return [part.reshape(shape) for part, shape in zip(parts, shapes(layout), strict=False)]


def interpolation(source: int, target: int) -> Array:
    """target × source, with samples at pixel centres and the border repeated."""
    centres = np.clip((np.arange(target) + 0.5) * source / target - 0.5, 0, source - 1)
    return np.maximum(1 - np.abs(centres[:, None] - np.arange(source)), 0)


def _resize(down: Array, across: Array, planes: Array) -> Array:
    """`planes` is pixels × channels, after any batch axes."""
    *batch, _, channels = planes.shape
    tall = down @ planes.reshape(*batch, down.shape[1], -1)
    return (across @ tall.reshape(*batch, len(down), -1, channels)).reshape(*batch, -1, channels)


def linearise(
    layout: Layout, latent: Array, weights: Array
) -> tuple[Array, Callable[[Array], Array]]:
    """The image, and the map from a cotangent, or a batch of them, to its gradient."""
    *hidden, last = split(layout, weights)
    signal, tape = latent.reshape(-1, layout[0, 2]), []
    for block, (small, large) in enumerate(pairwise(layout[1:])):
        matrix, gain, offset = hidden[3 * block : 3 * block + 3]
        rectified = np.maximum(signal @ matrix, 0)
        spread = np.sqrt(rectified.var(axis=0) + VARIANCE_FLOOR)
        normal = (rectified - rectified.mean(axis=0)) / spread
        down, across = map(interpolation, small[:2], large[:2])
        tape.append((signal, matrix, (rectified > 0) * gain / spread, normal, down, across))
        signal = _resize(down, across, gain * normal + offset)
    image = expit(signal @ last)

    def pull_back(cotangent: Array) -> Array:
        batch = cotangent.shape[:-1]
        back = cotangent.reshape(*batch, *image.shape) * image * (1 - image)
        gradients, above = [signal.T @ back], last
        for below, matrix, slope, normal, down, across in reversed(tape):
            back = _resize(down.T, across.T, back @ above.T)
            offset, gain = (part.sum(axis=-2, keepdims=True) for part in (back, back * normal))
            back = slope * (back - (offset + normal * gain) / len(normal))
            gradients, above = [below.T @ back, gain, offset, *gradients], matrix
        return np.concatenate([part.reshape(*batch, -1) for part in gradients], axis=-1)

    return image.ravel(), pull_back


def descend(
    layout: Layout,
    latent: Array,
    weights: Array,
    moments: Array,
    targets: Array,
    done: int,
    rates: Array,
) -> tuple[Array, Array]:
    """One Adam step per entry of `rates` on the mean of (image − target)², for a batch of runs.

    `weights` (runs × p) and `moments` (runs × 2 × p) change in place, and `done` counts the steps
    that those moments have seen. Returns each run's last image, and its loss before each step.
    """
    images, losses = np.empty_like(targets), np.empty((len(targets), len(rates)))
    for run, target in enumerate(targets):
        for step, rate in enumerate(rates):
            image, pull_back = linearise(layout, latent, weights[run])
            losses[run, step] = np.mean((image - target) ** 2)
            gradient = pull_back(2 * (image - target) / len(target))
            weights[run] -= rate * adam(moments[run], gradient, done + step + 1)
        images[run] = linearise(layout, latent, weights[run])[0]
    return images, losses
