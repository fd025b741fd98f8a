"""Convolutions in any number of dimensions, as matrix products over patches."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from itertools import product
from typing import Any

import numpy as np

from priorcheck.kernels.exact import times
from priorcheck.kernels.layers import Linear
from priorcheck.theory.domains import Array

Sizes = tuple[int, ...]


def _twins(x: Array) -> Any:
    """Numba's copies, for float32 on the CPU. Only solvers use that, so only they wait for Numba."""
    fast = type(x) is np.ndarray and x.dtype == "f"
    return import_module("priorcheck.kernels.jit.patches") if fast else None


@dataclass(frozen=True, eq=False)
class Convolution(Linear):
    """From an image of `fine` pixels to one of `coarse` pixels, or if `transposed` its adjoint.

    Both are flat, with channels last. Along each axis, tap k of coarse pixel i is the fine pixel
    i·stride + k·dilation − padding. `weight` is groups × taps… × fine channels × coarse channels,
    with the channels of one group.
    """

    fine: Sizes
    coarse: Sizes
    stride: Sizes
    dilation: Sizes
    padding: Sizes
    transposed: bool

    @property
    def terms(self) -> int:
        return math.prod(self.weight.shape[1:-2]) * self.weight.shape[-1 if self.transposed else -2]

    def _overlaps(self, axis: int) -> Iterator[tuple[slice, slice]]:
        """For each tap, the coarse pixels at which it lies inside the fine image, and where."""
        stride = self.stride[axis]
        for tap in range(self.weight.shape[axis + 1]):
            offset = tap * self.dilation[axis] - self.padding[axis]
            first = max(-(offset // stride), 0)
            stop = max(min(-((offset - self.fine[axis]) // stride), self.coarse[axis]), first)
            start = first * stride + offset
            yield slice(first, stop), slice(start, start + (stop - first) * stride, stride)

    @cached_property
    def _taps(self) -> list[tuple[Any, Any]]:
        """Each tap's index into the patches, and into the fine image."""
        taps, every = product(*map(self._overlaps, range(len(self.fine)))), slice(None)
        return [
            ((every, *(c for c, _ in axes), every, tap), (every, *(f for _, f in axes)))
            for tap, axes in enumerate(taps)
        ]

    @cached_property
    def _pixels(self) -> Any:
        """The same as one table of coarse pixels × taps, for the Numba twins. −1 is padding."""
        image = np.arange(math.prod(self.fine)).reshape(1, *self.fine, 1)
        table = np.full((1, *self.coarse, 1, len(self._taps)), -1)
        for inside, source in self._taps:
            table[inside] = image[source]
        return table.reshape(-1, len(self._taps))

    def _mixed(self, rows: Array, backwards: bool) -> Array:
        """Pixels × groups × entries, times each group's matrix or its transpose."""
        groups, channels = len(self.weight), self.weight.shape[-1]
        matrices = [self.weight[group].reshape(-1, channels) for group in range(groups)]
        rows = rows.reshape(-1, groups, matrices[0].shape[backwards])
        parts = [times(rows[:, i], m.T if backwards else m) for i, m in enumerate(matrices)]
        return parts[0] if groups == 1 else np.stack(parts, axis=1)

    def _gather(self, x: Array) -> Array:
        groups, channels = len(self.weight), self.weight.shape[-2]
        if twins := _twins(x):
            image = np.ascontiguousarray(x).reshape(-1, math.prod(self.fine), groups, channels)
            patches = twins.gather(image, self._pixels)
        else:
            image = x.reshape(-1, *self.fine, groups, channels)
            shape = len(image), *self.coarse, groups, len(self._taps), channels
            patches = np.zeros_like(image, shape=shape, order="C")
            for inside, source in self._taps:
                patches[inside] = image[source]
        return self._mixed(patches, False).reshape(*x.shape[:-1], -1)

    def _scatter(self, x: Array) -> Array:
        groups, channels = len(self.weight), self.weight.shape[-2]
        patches = self._mixed(x, True).reshape(-1, *self.coarse, groups, len(self._taps), channels)
        if twins := _twins(patches):
            patches = patches.reshape(len(patches), -1, *patches.shape[-3:])
            image = twins.scatter(patches, self._pixels, math.prod(self.fine))
            return image.reshape(*x.shape[:-1], -1)
        image = np.zeros_like(
            patches, shape=(len(patches), *self.fine, groups, channels), order="C"
        )
        for inside, target in self._taps:
            image[target] += patches[inside]
        return image.reshape(*x.shape[:-1], -1)

    def apply(self, x: Array) -> Array:
        return self._scatter(x) if self.transposed else self._gather(x)

    def adjoint(self, back: Array) -> Array:
        return self._gather(back) if self.transposed else self._scatter(back)
