"""Gaussian matrices on a decoder's range, for Lemma 1 and Corollary 1."""

import math
from functools import cache

import numpy as np

import priorcheck as pc

from ..shared.internals import Array, Instance, gaussian_matrix

PIXELS = 1024


def sensed_decoder(rng: np.random.Generator, n: int, d1: int, channels: list[int]) -> Instance:
    """A Gaussian n × 1024 matrix and a decoder, in an orthonormal basis Q of the range of U.

    α depends on A only through AQ, which is Gaussian too and has d1 columns.
    """
    latent = rng.random((d1, channels[0]))
    return {
        "A": gaussian_matrix(rng, n, d1),
        "D": pc.Decoder.plain(latent, channels[1:], [_triangle(d1)]),
    }


@cache
def _triangle(d1: int) -> Array:
    """QᵀU, for the bilinear U from a square of d1 pixels."""
    return np.linalg.qr(pc.upsampler((math.isqrt(d1),) * 2, (math.isqrt(PIXELS),) * 2)).R


def distortions(rng: np.random.Generator, size: int, n: int) -> Array:
    """α of Gaussian matrices with n rows on a plane, from Bartlett's form of their Gram matrices."""
    first, second = rng.chisquare(n, size), rng.chisquare(n - 1, size)
    trace = first + second + rng.normal(size=size) ** 2
    return np.abs(trace / (2 * n) - 1) + np.sqrt((trace**2 - 4 * first * second).clip(0)) / (2 * n)
