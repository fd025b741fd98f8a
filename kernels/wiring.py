"""Layers that carry values around, so that a network with skip links is still one chain."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from priorcheck.kernels.layers import Layer, Linear, PullBack
from priorcheck.theory.domains import Array

Index = NDArray[np.intp]


def _table(matrix: Any) -> tuple[Array, Index]:
    """The entries of each row of a sparse matrix and their columns, filled up with zeros."""
    matrix = matrix.tocsr()
    counts = np.diff(matrix.indptr)
    used = np.arange(max(counts.max(), 1)) < counts[:, None]
    weight, index = np.zeros(used.shape), np.zeros(used.shape, np.intp)
    weight[used], index[used] = matrix.data, matrix.indices
    return weight.T.copy(), index.T.copy()


def _summed(weight: Array, index: Index, x: Array) -> Array:
    total = np.take(x, index[0], axis=-1) * weight[0]
    for tap in range(1, len(weight)):
        total += np.take(x, index[tap], axis=-1) * weight[tap]
    return total


@dataclass(frozen=True, eq=False)
class Taps(Linear):
    """Output j is Σ_t weight[t, j]·x[index[t, j]] + bias[j]. The adjoint has its own two tables.

    That covers transposes, slices, padding, upsampling, sums, and constant shifts and scales.
    """

    index: Index
    back_weight: Array
    back_index: Index

    @classmethod
    def of(cls, matrix: Any, bias: Array) -> Self:
        weight, index = _table(matrix)
        return cls(weight, bias, index, *_table(matrix.T))

    @property
    def terms(self) -> int:
        return len(self.weight)

    def apply(self, x: Array) -> Array:
        return _summed(self.weight, self.index, x)

    def adjoint(self, back: Array) -> Array:
        return _summed(self.back_weight, self.back_index, back)


@dataclass(frozen=True, eq=False)
class Beside(Layer):
    """A layer on the first `inputs` entries, while the last `kept` pass by it."""

    layer: Layer
    inputs: int
    kept: int

    @property
    def homogeneous(self) -> bool:
        return self.layer.homogeneous

    @property
    def kinked(self) -> Any:
        return (np.arange(self.inputs + self.kept) < self.inputs) & self.layer.kinked

    def _own(self, x: Array) -> Array:
        return x[..., : -self.kept]

    def _joined(self, own: Array, x: Array) -> Array:
        return np.concatenate([own, x[..., -self.kept :]], axis=-1)

    def linearise(self, x: Array, *weights: Array) -> tuple[Array, PullBack]:
        own, pull_back = self.layer.linearise(self._own(x))
        return self._joined(own, x), lambda b: (self._joined(pull_back(self._own(b))[0], b),)

    def push_forward(self, x: Array, columns: Array) -> Array:
        own = self.layer.push_forward(self._own(x), columns[: self.inputs])
        return self._joined(own.T, columns.T).T

    def enclose(self, x: Array, *weights: Array) -> Array:
        return self._joined(self.layer.enclose(self._own(x)), x)

    def bound(self, x: Array, radius: Array, *weights: Array) -> Array:
        return self._joined(self.layer.bound(self._own(x), self._own(radius)), radius)

    def converted(self, convert: Callable[[Array], Any]) -> Self:
        return replace(self, layer=self.layer.converted(convert))


def unwrapped(layer: Layer) -> Layer:
    return layer.layer if isinstance(layer, Beside) else layer


def reweighted(layer: Any, change: Callable[[Array], Array], share: float) -> Any:
    """A linear layer with that function of each weight, and this share of each bias's size."""
    if isinstance(layer, Beside):
        return replace(layer, layer=reweighted(layer.layer, change, share))
    return replace(layer, weight=change(layer.weight), bias=share * np.abs(layer.bias))
