"""Between a prior's flat signals and images: rows × columns (× 3), with pixels from 0 to 1."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from priorcheck.empirical.runtime import Array


@dataclass(frozen=True)
class Frame:
    """`grid` is the image's shape, or () for a signal that is not known to be an image."""

    grid: tuple[int, ...] = ()
    colours_first: bool = False
    limits: tuple[float, float] | None = None  # the values of black and white, if the prior has any

    @classmethod
    def of(cls, prior: Any) -> "Frame":
        """For a prior, or the shape that a baseline takes in its place."""
        if callable(prior) and not hasattr(prior, "shape"):  # a user's projection
            return cls()
        sides = tuple(side for side in getattr(prior, "shape", prior) if side > 1)
        low, high = getattr(prior, "limits", (0, 1 if getattr(prior, "is_image", 0) else math.inf))
        limits = (low, high) if 0 < high - low < math.inf else None
        if len(sides) == 2 or sides[2:] == (3,):
            return cls(sides, False, limits)
        if len(sides) == 3 and sides[0] == 3:
            return cls((*sides[1:], 3), True, limits)
        return cls((), False, limits)

    def coloured(self, image: Array) -> Array:
        """A grey image suits a prior in colour, but not the other way round."""
        if image.ndim == 3 and len(self.grid) == 2:
            raise ValueError("the image is in colour, but the prior makes grey ones")
        return np.dstack([image] * 3) if image.ndim < len(self.grid) else image

    def signal(self, image: Array) -> Array:
        low, high = self.limits or (0, 1)
        return low + (high - low) * (np.moveaxis(image, 2, 0) if self.colours_first else image)

    def image(self, signal: Array) -> Array:
        low, high = self.limits or (0, 1)
        if self.colours_first:
            signal = np.moveaxis(signal.reshape(3, *self.grid[:2]), 0, 2)
        return (signal.reshape(self.grid or -1) - low) / (high - low)
