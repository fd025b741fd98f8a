"""Linear and bilinear interpolation as matrices."""

import math
from itertools import pairwise

import numpy as np

from priorcheck.theory.domains import Array, whole


def upsampler(source: int | tuple[int, int], target: int | tuple[int, int]) -> Array:
    """The matrix that resizes a signal of length `source`, or a flattened image of that shape.

    Samples sit at pixel centres and the border is repeated, as in PyTorch's
    `interpolate(..., align_corners=False)`.
    """
    if isinstance(source, tuple) and isinstance(target, tuple):
        return np.kron(*map(upsampler, source, target)).astype(np.float64)
    old, new = whole("source", source), whole("target", target)
    centres = np.clip((np.arange(new) + 0.5) * old / new - 0.5, 0, old - 1)
    return np.maximum(1 - np.abs(centres[:, None] - np.arange(old)), 0)


def interpolation_chain(source: int, target: int, layers: int) -> list[Array]:
    """Upsamplers that grow by equal factors; on square images if both sizes are squares."""
    square = all(math.isqrt(size) ** 2 == size for size in (source, target))
    ends = (math.isqrt(source), math.isqrt(target)) if square else (source, target)
    sizes = [round(size) for size in np.geomspace(*ends, layers + 1)]
    return [upsampler((a, a), (b, b)) if square else upsampler(a, b) for a, b in pairwise(sizes)]
