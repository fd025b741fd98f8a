"""Decoders and matrices that probe the differences of images, for Corollary 1."""

from collections.abc import Iterator
from functools import cache

import numpy as np

import priorcheck as pc

from ..shared.instances import decoder
from ..shared.internals import Array, Instance, gaussian_matrix


def fans(rng: np.random.Generator) -> Iterator[Instance]:
    """Rows that fan out, so that the four neurons can all switch in different places."""
    for _ in range(40):
        W1, other = rng.integers(-9, 10, size=(2, 2, 2))
        yield {"Z": np.c_[np.arange(-9, 10, 2), rng.integers(1, 10, 10)], "W1": W1, "other": other}


def collision(rng: np.random.Generator) -> tuple[pc.Decoder, Array]:
    """A decoder with 16 pixels, and a unit difference of two images that is far from any image."""
    D = pc.Decoder.plain(rng.normal(size=(16, 2)), [1], [np.eye(16)])
    images = np.maximum(rng.normal(size=(200, 2)) @ D.latent.T, 0)
    images = images[images.any(axis=1)]
    images /= np.linalg.norm(images, axis=1, keepdims=True)
    differences = images[1:] - images[:-1]
    differences /= np.linalg.norm(differences, axis=1, keepdims=True) + 1e-300
    overlaps = np.where(differences.any(axis=1), np.abs(differences @ images.T).max(axis=1), 1)
    return D, differences[overlaps.argmin()]


def blind_spots(rng: np.random.Generator) -> Iterator[Instance]:
    """15 × 16 matrices whose kernel is a difference, scaled to have the least α on images."""
    for _ in range(8):
        D, difference = collision(rng)
        A = np.linalg.svd(difference[None])[2][1:]
        found = pc.rec(A, D)
        yield {"A": A * np.sqrt(2 / (found.gamma.lower + found.beta.upper)), "D": D}


@cache
def wide_constant(seed: int) -> tuple[Array, pc.Decoder, float]:
    rng = np.random.default_rng(seed)
    A, D = gaussian_matrix(rng, 15, 16), decoder(rng, 8, [2, 1], 16)
    return A, D, pc.rec(A, pc.Decoder.plain(D.latent, [2], D.upsamplers)).upper
