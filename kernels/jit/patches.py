"""A convolution's copies between images and their patches, in float32.

An image is batch × pixels × groups × channels, and its patches batch × places × groups × taps ×
channels. `pixels[place, tap]` is the pixel under that tap, or −1 in the padding.
"""

from typing import Any

import numpy as np
from numba import uint64

from priorcheck.kernels.jit.caching import njit


@njit(cache=True, nogil=True)
def gather(image: Any, pixels: Any) -> Any:
    (batch, _, groups, channels), (places, taps) = image.shape, pixels.shape
    patches = np.empty((batch, places, groups, taps, channels), np.float32)
    for i in range(batch):
        for group in range(groups):
            for place in range(places):
                for tap in range(taps):
                    pixel = pixels[place, tap]
                    if pixel < 0:
                        patches[i, place, group, tap] = 0
                    else:
                        for c in range(channels):  # an unsigned index needs no test for wrapping
                            patches[i, place, group, tap, c] = image[i, uint64(pixel), group, c]
    return patches


@njit(cache=True, nogil=True)
def scatter(patches: Any, pixels: Any, size: int) -> Any:
    batch, places, groups, taps, channels = patches.shape
    image = np.zeros((batch, size, groups, channels), np.float32)
    for i in range(batch):
        for group in range(groups):
            for place in range(places):
                for tap in range(taps):
                    pixel = pixels[place, tap]
                    if pixel >= 0:
                        for c in range(channels):
                            image[i, uint64(pixel), group, c] += patches[i, place, group, tap, c]
    return image
