"""Explicit set-REC constants for A with N(0, 1/n) entries, from the Davidson–Szarek inequality.

On a fixed k-dimensional subspace, each extreme singular value of A is within √(k/n) + t/√n of 1
except with probability exp(−t²/2).
"""

import math

from priorcheck.theory.domains import positive, whole
from priorcheck.theory.layers import decoder_pieces


def embedding_distortion(rows: int, dim: int, failure: float, subspaces: int = 1) -> float:
    """An α with |‖Ax‖²/‖x‖² − 1| ≤ α on a union of subspaces, except with probability `failure`.

    >>> pc.theory.embedding_distortion(1000, 20, failure=0.01)
    0.548435
    """
    events = math.log(2 * whole("subspaces", subspaces)) - math.log(positive("failure", failure, 1))
    spread = (math.sqrt(whole("dim", dim)) + math.sqrt(2 * events)) / math.sqrt(whole("rows", rows))
    return spread * (2 + spread)


def embedding_rows(alpha: float, dim: int, failure: float, subspaces: int = 1) -> int:
    """The least n at which `embedding_distortion` is at most α.

    >>> pc.theory.embedding_rows(0.5, 20, failure=0.01)
    1183
    """
    spread_at_one_row = math.sqrt(1 + embedding_distortion(1, dim, failure, subspaces)) - 1
    allowed = positive("alpha", alpha) / (1 + math.sqrt(1 + alpha))
    return math.ceil((spread_at_one_row / allowed) ** 2)


def decoder_distortion(
    rows: int, latent_rows: int, channels: int, width: int, failure: float
) -> float:
    """An α for set-REC on a two-layer decoder, except with probability `failure`.

    The better of a union bound over the linear pieces, each of dimension k1·k2, and the one
    subspace of dimension d1 that holds them all. For differences, double the width.

    >>> pc.theory.decoder_distortion(400, 16, 8, 8, failure=0.1)
    0.748708
    """
    pieces = decoder_pieces(latent_rows, channels, width)
    return min(
        embedding_distortion(rows, channels * width, failure, pieces),
        embedding_distortion(rows, latent_rows, failure),
    )
