"""Gradient steps and linear pieces of a decoder's range, for Corollary 2."""

from collections.abc import Iterator

import numpy as np

import priorcheck as pc

from ..shared.instances import decoder, weights
from ..shared.internals import Array, Instance, gaussian_matrix


def gradient_step(rng: np.random.Generator, rows: int, pixels: int) -> Instance:
    D = decoder(rng, 16, [2, 1], pixels)
    A = gaussian_matrix(rng, rows, pixels)
    return {"A": A, "D": D, "w": weights(rng, D), "w_true": weights(rng, D), "eta": 1.0}


def step_ratio(
    A: Array, D: pc.Decoder, w: list[Array], w_true: list[Array], eta: float
) -> tuple[float, pc.Bracket]:
    """‖(I − ηAᵀA)h‖/‖h‖, and the constant on differences."""
    h = D(w) - D(w_true)
    ratio = np.linalg.norm(h - eta * (A @ h) @ A) / np.linalg.norm(h)
    return float(ratio), pc.rec(A, D, "differences")


def compressive_steps(rng: np.random.Generator) -> Iterator[Instance]:
    return (gradient_step(rng, 160, 256) for _ in range(8))


def piece_matrix(D: pc.Decoder, rng: np.random.Generator) -> Array:
    """B = U·[P_1·Z ⋯ P_k2·Z], for the sign patterns of Gaussian weights."""
    patterns = D.latent @ rng.normal(size=D.shapes[0]) > 0
    return D.upsamplers[0] @ np.hstack([on[:, None] * D.latent for on in patterns.T])


def on_a_piece(seed: int) -> tuple[Array, Array, float]:
    """A, an orthonormal basis of one piece of the range, and A's constant on that piece."""
    rng = np.random.default_rng(seed)
    A = gaussian_matrix(rng, 40, 64)
    basis = np.linalg.qr(piece_matrix(whitened_decoder(rng, 4, 2), rng))[0]
    return A, basis, float(np.abs(np.linalg.svd(A @ basis, compute_uv=False) ** 2 - 1).max())


def worst_directions(rng: np.random.Generator) -> Iterator[Instance]:
    """The eigenvectors of AᵀA on one piece, of which one attains α."""
    A, basis, _ = on_a_piece(0)
    return ({"seed": 0, "eta": 1.0, "coordinates": v} for v in np.linalg.svd(A @ basis)[2])


def whitened_decoder(rng: np.random.Generator, side: int, channels: int) -> pc.Decoder:
    latent = np.linalg.qr(rng.normal(size=(side**2, channels)))[0]
    return pc.Decoder.plain(latent, [channels], [pc.upsampler((side, side), (2 * side, 2 * side))])
