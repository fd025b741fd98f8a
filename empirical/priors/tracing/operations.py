"""What the frameworks' operations do to a tensor. Images are batch × channels × pixels…"""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from priorcheck.empirical.priors.tracing.tensors import (
    Node,
    Tensor,
    Unmodelled,
    moved,
    size_of,
)
from priorcheck.empirical.runtime import Array, real_array
from priorcheck.kernels.activations import LeakyRelu, activation
from priorcheck.kernels.convolution import Convolution
from priorcheck.kernels.layers import Dense

SELU = 1.6732632423543772, 1.0507009873554805  # its α and its scale
FAR = 1024  # subtracting a larger limit and adding it again would round a value's digits away


def _picked(x: Tensor) -> tuple[Any, Any]:
    """The node and the matrix, if each entry of x is at most one entry of one node."""
    (node, matrix), *others = x.parts.items()
    return (None, None) if others or np.diff(matrix.indptr).max() > 1 else (node, matrix)


def folded(x: Tensor) -> Tensor:
    """The same values, with scales and shifts moved into the layer that they follow."""
    node, matrix = _picked(x)
    if isinstance(layer := node and node.layer, Dense):
        layer = Dense(matrix @ layer.weight, matrix @ layer.bias + x.shift)
        return Node(x.size, layer, node.input).output(*x.shape)
    if not isinstance(layer, Convolution) or x.size != node.size:
        return x
    if not np.array_equal(np.sort(matrix.indices), np.arange(x.size)):
        return x
    order = sparse.csr_array((np.ones(x.size), matrix.indices, matrix.indptr), matrix.shape)
    scales, groups = order.T @ matrix.data, len(layer.weight)
    channels = scales.reshape(-1, groups, layer.weight.shape[-2 if layer.transposed else -1])
    if (channels != channels[0]).any():
        return x
    each = channels[0].reshape(groups, *[1] * len(layer.fine), 1, -1)
    weight = layer.weight * (each.swapaxes(-1, -2) if layer.transposed else each)
    layer = replace(layer, weight=weight, bias=scales * layer.bias + order.T @ x.shift)
    return Node(x.size, layer, node.input).output().mapped(order, x.shape)


def activate(x: Tensor, name: str) -> Tensor:
    if name == "linear":
        return x
    node, matrix = _picked(x := folded(x))
    copies = node and matrix.nnz == x.size >= node.size and (matrix.data == 1).all()
    if copies and not x.shift.any():  # then the copying can wait, and may cancel
        return Node(node.size, activation(name), node.output()).output().mapped(matrix, x.shape)
    return Node(x.size, activation(name), x).output(*x.shape)


def plain(name: str) -> Callable[[Tensor], Tensor]:
    return lambda x: activate(x, name)


def gelu(x: Tensor, approximate: str = "none") -> Tensor:
    if approximate != "none":
        raise Unmodelled("an approximate GELU")
    return activate(x, "gelu")


def leak(x: Tensor, slopes: Any) -> Tensor:
    first, *others = np.unique(slopes).astype(float)
    if others:
        return x * slopes + activate(x, "relu") * (1 - np.asarray(slopes, float))
    if first == np.float32(first):  # files hold 0.2 as 0.20000000298
        first = float(str(np.float32(first)))
    return activate(x, str(LeakyRelu(float(first))) if first else "relu")


def clip(x: Tensor, low: Any, high: Any) -> Tensor:
    low = low if low is None or high is None else np.minimum(low, high)  # the upper end wins
    if low is None or np.all(low < -1e38):
        below = x
    elif np.any(low < -FAR):
        below = x + activate(low - x, "relu")
    else:
        below = activate(x - low, "relu") + low
    return below if high is None or np.all(high > 1e38) else below - activate(x - high, "relu")


def elu(x: Tensor, alpha: float, scale: float = 1) -> Tensor:
    smooth = activate(x, "elu")
    return (smooth if alpha == 1 else smooth * alpha + activate(x, "relu") * (1 - alpha)) * scale


def dense(x: Tensor, weight: Any) -> Tensor:
    """W, of shape (out, in), along the last axis."""
    weight = real_array("a dense layer's weight", weight, 2)
    if x.shape[-1] != weight.shape[1]:
        raise ValueError(f"a layer with {weight.shape[1]} inputs gets values of shape {x.shape}")
    shape = (*x.shape[:-1], len(weight))
    if x.size > x.shape[-1]:
        rows = x.reshape(1, -1, x.shape[-1]).transpose(0, 2, 1)
        mixed = convolve(rows, weight[..., None], [1], [0, 0], [1])
        return mixed.transpose(0, 2, 1).reshape(*shape)
    bias, (node, matrix) = np.zeros(len(weight)), _picked(x := folded(x))
    if node:
        weight, bias, x = weight @ matrix, weight @ x.shift, node.output()
        # The product through a bottleneck would be rounded to full rank.
        if isinstance(node.layer, Dense) and node.size >= min(len(weight), node.input.size):
            weight, bias, x = (
                weight @ node.layer.weight,
                bias + weight @ node.layer.bias,
                node.input,
            )
    return Node(len(weight), Dense(np.ascontiguousarray(weight), bias), x).output(*shape)


def matmul(left: Any, right: Any) -> Tensor:
    if isinstance(left, Tensor) and isinstance(right, Tensor):
        return left * right
    if (right if isinstance(left, Tensor) else left).ndim != 2:
        raise Unmodelled("a product with a constant that is no matrix")
    if isinstance(left, Tensor):
        return dense(left, right.T)
    swap = [*range(right.ndim)[:-2], *range(right.ndim)[-2:][::-1]]
    return dense(right.transpose(*swap), left).transpose(*swap)


def by_channel(values: Any, x: Tensor, axis: int = 1) -> Array:
    return np.reshape(values, (-1, *[1] * (x.ndim - 1 - axis % x.ndim))).astype(float)


def _before_upsampling(x: Tensor) -> tuple[Tensor, int] | None:
    """The image whose pixels x repeats along every axis, and how often."""
    node, matrix = _picked(x)
    if node and matrix.nnz == x.size > node.size:
        entries = np.reshape([matrix.indices, matrix.data, x.shift], (3, *x.shape[1:]))
        for scale in (s for s in (4, 3, 2) if not any(side % s for side in x.shape[2:])):
            first: Any = np.ix_(*(np.arange(side) // scale * scale for side in x.shape[2:]))
            if np.array_equal(entries[np.s_[...,] + first], entries):
                kept = (..., *[slice(None, None, scale)] * len(first))
                return moved(operator.itemgetter(kept), x), scale
    return None


def _repeated(weight: Array, groups: int, scale: int) -> Array:
    """The transposed convolution that does what an upsampling and this convolution do."""
    for axis in range(2, weight.ndim):
        taps = weight.shape[axis]
        sums = sum(np.eye(taps, taps + scale - 1, shift) for shift in range(scale))
        weight = np.moveaxis(np.moveaxis(np.flip(weight, axis), axis, -1) @ sums, -1, axis)
    turned = weight.reshape(groups, -1, *weight.shape[1:]).swapaxes(1, 2)
    return turned.reshape(-1, *turned.shape[2:])


def convolve(
    x: Tensor,
    weight: Any,
    stride: Any,
    padding: Any,
    dilation: Any,
    *,
    groups: int = 1,
    transposed: bool = False,
) -> Tensor:
    """`weight` is laid out as PyTorch's. `padding` lists each axis's start, then each one's end."""
    weight = real_array("a convolution's weight", weight)
    (batch, channels, *given), taps, rank = x.shape, np.array(weight.shape[2:]), weight.ndim - 2
    sides = weight.shape[1] * groups, len(weight)
    if (batch, channels, len(given)) != (1, sides[transposed], rank):
        raise ValueError(f"a convolution of shape {weight.shape} gets values of shape {x.shape}")
    (before, after), reach = np.reshape(padding, (2, rank)), (taps - 1) * dilation
    if not transposed and max(*stride, *dilation) == 1 and (small := _before_upsampling(x)):
        edges, fewer = [*(reach - before), *(reach - after)], _repeated(weight, groups, small[1])
        return convolve(
            small[0], fewer, [small[1]] * rank, edges, dilation, groups=groups, transposed=True
        )
    if transposed:
        made = (np.array(given) - 1) * stride + reach + 1 - before - after
    else:
        made = (given + before + after - reach - 1) // stride + 1
    shape = (1, *made.clip(0).tolist(), sides[not transposed])
    weight = weight.reshape(groups, -1, *weight.shape[1:]).transpose(0, *range(3, rank + 3), 2, 1)
    fine, coarse = map(math.prod, (made, given) if transposed else (given, made))
    if max(stride) == 1 and coarse * sides[0] > fine * sides[1]:  # unroll the smaller patches
        weight = np.flip(weight, tuple(range(1, rank + 1))).swapaxes(-1, -2)
        transposed, before = not transposed, reach - before
    images = (made, given) if transposed else (given, made)
    sizes: Any = [tuple(map(int, values)) for values in (*images, stride, dilation, before)]
    sizes.append(bool(transposed))
    layer = Convolution(weight.copy(), np.zeros(size_of(shape)), *sizes)
    node = Node(len(layer.bias), layer, x.transpose(0, *range(2, rank + 2), 1))
    return node.output(*shape).transpose(0, rank + 1, *range(1, rank + 1))


def same_padding(x: Tensor, taps: Any, stride: Any, dilation: Any, transposed: bool) -> list[int]:
    """That which multiplies or divides each side by the stride. An odd one goes at the end."""
    given, reach = np.array(x.shape[2:]), (np.array(taps) - 1) * dilation
    total = reach + 1 - stride if transposed else (reach - (given - 1) % stride).clip(0)
    before = total.clip(0) // 2
    return [*before, *(total - before)]


def normalise(x: Tensor, mean: Any, variance: Any, floor: float, axis: int = 1) -> Tensor:
    """A batch norm at inference, before its gain and offset."""
    return (x - by_channel(mean, x, axis)) / np.sqrt(by_channel(variance, x, axis) + floor)


def resample(x: Tensor, axis: int, places: Array) -> Tensor:
    """Linear interpolation at these places along an axis, with the border repeated."""
    before, (length, *after) = x.shape[:axis], x.shape[axis:]
    size_of(shape := (*before, len(places), *after))
    taps = np.maximum(1 - np.abs(places.clip(0, length - 1)[:, None] - np.arange(length)), 0)
    rows = sparse.kron(sparse.eye_array(math.prod(before)), sparse.csr_array(taps), "csr")
    return x.mapped(sparse.kron(rows, sparse.eye_array(math.prod(after)), "csr"), shape)


def centres(length: int, scale: float) -> Array:
    """Where the centres of `length` pixels lie in an image that many times coarser."""
    return (np.arange(length) + 0.5) / scale - 0.5


def concatenate(values: Sequence[Any], axis: int) -> Tensor:
    return moved(lambda *parts: np.concatenate(parts, axis), *values)
