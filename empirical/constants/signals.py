"""Evaluating a witness so that cancellation cannot pass for a signal."""

import numpy as np
from flint import ctx
from numpy.typing import ArrayLike
from scipy.linalg import norm  # unlike NumPy's, it does not underflow

from priorcheck.empirical.priors import Prior
from priorcheck.kernels import balls
from priorcheck.theory.domains import LARGEST_ENTRY, Array, real_array


def sensing_matrix(value: ArrayLike, prior: Prior) -> Array:
    matrix = real_array("A", value, 2)
    if 0 < np.abs(matrix).max() < 1 / LARGEST_ENTRY:
        raise ValueError(f"every entry of A is under {1 / LARGEST_ENTRY:g}; rescale it")
    if not isinstance(prior, Prior):
        raise ValueError(f"the prior must be a Decoder or a Generator, got {type(prior).__name__}")
    if matrix.shape[1] != prior.output_dim:
        raise ValueError(
            f"A has {matrix.shape[1]} columns but the prior's signals have {prior.output_dim} entries"
        )
    return matrix


def accurate_signal(prior: Prior, points: list[Array]) -> Array:
    """The signal at one flat point, or the difference of those at two, to 1e-10 of its norm."""
    signs = (1, -1)[: len(points)]
    signal = np.sum([s * prior.linearise(p)[0] for s, p in zip(signs, points, strict=True)], axis=0)
    if sum(map(prior.rounding, points)) <= 1e-10 * norm(signal):
        return signal
    with ctx.workprec(balls.BITS):
        enclosure = np.sum(
            [s * prior.enclose(p) for s, p in zip(signs, points, strict=True)], axis=0
        )
    signal = enclosure.astype(float)
    resolved = max(float(entry.rad()) for entry in enclosure) <= 1e-16 * np.abs(signal).max()
    return signal if resolved else np.zeros_like(signal)
