"""Values inside a network. What is affine stays a sparse matrix until a layer needs it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from priorcheck.empirical.runtime import Array
from priorcheck.kernels.layers import Layer

MOST_ENTRIES = 1 << 25  # of one value, for one latent


class Unmodelled(ValueError):
    """Says what an operation is. Whoever knows its name in the user's network adds that."""

    def named(self, name: str) -> ValueError:
        return ValueError(f"{name} is {self}, which is not modelled")


def size_of(shape: Sequence[int]) -> int:
    if not 0 < (size := math.prod(shape)) <= MOST_ENTRIES:
        raise ValueError(f"a layer has shape {tuple(shape)}; it may have 1 to 2²⁵ entries")
    return size


@dataclass(frozen=True, eq=False)
class Node:
    """The output of a layer on its `input`. The latent has neither."""

    size: int
    layer: Layer | None = None
    input: "Tensor | None" = None

    def output(self, *shape: int) -> "Tensor":
        identity = sparse.eye_array(size_of([self.size]), format="csr")
        return Tensor(shape or (self.size,), {self: identity}, np.zeros(self.size))


@dataclass(frozen=True, eq=False)
class Tensor:
    """Σ matrix·node + shift, flat in the order of `shape`."""

    shape: tuple[int, ...]
    parts: dict[Node, Any]
    shift: Array
    __array_ufunc__ = None  # so that array + tensor comes here

    @property
    def size(self) -> int:
        return len(self.shift)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def mapped(self, matrix: Any, shape: Sequence[int]) -> "Tensor":
        parts = {node: (matrix @ part).tocsr() for node, part in self.parts.items()}
        return Tensor(tuple(shape), parts, matrix @ self.shift)

    def reshape(self, *shape: int) -> "Tensor":
        return Tensor(np.broadcast_to(0, self.size).reshape(shape).shape, self.parts, self.shift)

    def transpose(self, *axes: int) -> "Tensor":
        return moved(lambda x: x.transpose(axes or None), self)

    def _spread(self, other: Any) -> "Tensor":
        size_of(shape := np.broadcast_shapes(self.shape, getattr(other, "shape", ())))
        if math.prod(shape) == self.size:
            return self.reshape(*shape)
        return moved(lambda x: np.broadcast_to(x, shape), self)

    def __add__(self, other: Any) -> "Tensor":
        first, second = self._spread(other), tensor(other)._spread(self)
        parts = first.parts | {n: m + first.parts.get(n, 0) for n, m in second.parts.items()}
        return Tensor(first.shape, parts, first.shift + second.shift)

    def __mul__(self, other: Any) -> "Tensor":
        if isinstance(other, Tensor):
            raise Unmodelled("a product of two values that depend on the latent")
        factors = tensor(other)._spread(self)
        return self._spread(other).mapped(sparse.diags_array(factors.shift), factors.shape)

    def __rtruediv__(self, other: Any) -> "Tensor":
        raise Unmodelled("a division by a value that depends on the latent")

    def __truediv__(self, other: Any) -> "Tensor":
        return self * (1 / (other if isinstance(other, Tensor) else np.asarray(other, float)))

    def __sub__(self, other: Any) -> "Tensor":
        return self + other * -1.0

    def __rsub__(self, other: Any) -> "Tensor":
        return self * -1.0 + other

    __radd__, __rmul__ = __add__, __mul__


def tensor(value: Any) -> Tensor:
    if isinstance(value, Tensor):
        return value
    return Tensor(np.shape(value), {}, np.ravel(value).astype(float))


def moved(move: Callable[..., Any], *values: Any) -> Tensor:
    """What an operation that only moves entries, or pads with zeros, makes of these values.

    It is run on the entries' numbers, so one function serves every such operation.
    """
    tensors = [tensor(value) for value in values]
    stops = np.cumsum([1, *(x.size for x in tensors)])
    numbers = [np.arange(x.size).reshape(x.shape) + a for x, a in zip(tensors, stops, strict=False)]
    result = np.asarray(move(*(x.astype(float) for x in numbers)))
    size, index = size_of(result.shape), result.ravel().astype(np.intp)
    total = tensor(np.zeros(result.shape))
    for x, first in zip(tensors, stops, strict=False):
        rows = np.flatnonzero((index >= first) & (index < first + x.size))
        entries = np.ones(len(rows)), (rows, index[rows] - first)
        total += x.mapped(sparse.csr_array(entries, shape=(size, x.size)), result.shape)
    return total
