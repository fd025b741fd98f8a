"""What each of PyTorch's operators that is modelled does."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from priorcheck.empirical.priors.tracing import operations as ops
from priorcheck.empirical.priors.tracing.tensors import Tensor, Unmodelled

MOVES = (
    "view _unsafe_view reshape _reshape_alias squeeze unsqueeze permute transpose t slice select "
    "expand repeat flip roll cat stack split split_with_sizes unsafe_split unbind index "
    "_unsafe_index index_select pixel_shuffle pixel_unshuffle clone alias detach constant_pad_nd "
    "reflection_pad1d reflection_pad2d replication_pad1d replication_pad2d upsample_nearest1d "
    "upsample_nearest2d upsample_nearest3d _upsample_nearest_exact1d _upsample_nearest_exact2d"
).split()


def _shifted(x: Tensor, gain: Any, offset: Any) -> Tensor:
    x = x if gain is None else x * ops.by_channel(gain, x)
    return x if offset is None else x + ops.by_channel(offset, x)


def _convolution(x: Tensor, weight: Any, bias: Any, *options: Any) -> Tensor:
    if not isinstance(weight, np.ndarray):
        raise Unmodelled("a convolution whose weights depend on the latent")
    stride, padding, dilation, transposed, extra, groups, *_ = options
    stride, padding, dilation, extra = (
        np.broadcast_to(values, weight.ndim - 2) for values in (stride, padding, dilation, extra)
    )
    sides = [*padding, *(padding - extra)]
    return _shifted(
        ops.convolve(x, weight, stride, sides, dilation, groups=groups, transposed=transposed),
        None,
        bias,
    )


def _batch_norm(x: Tensor, gain: Any, offset: Any, mean: Any, variance: Any, *rest: Any) -> Tensor:
    if mean is None or rest[0] is True:
        raise Unmodelled("a normalisation by its own input's statistics")
    return _shifted(ops.normalise(x, mean, variance, rest[-1]), gain, offset)


def _interpolate(x: Tensor, size: Sequence[int], corners: bool, *scales: float | None) -> Tensor:
    for axis, (length, scale) in enumerate(zip(size, [*scales, *[None] * 3], strict=False), 2):
        if length != (given := x.shape[axis]):
            places = ops.centres(length, scale or length / given)
            x = ops.resample(x, axis, np.linspace(0, given - 1, length) if corners else places)
    return x


def _softplus(x: Tensor, beta: float = 1, threshold: float = 20) -> Tensor:
    if threshold < 20:  # past it PyTorch gives x, which at 20 is off by 2e-9
        raise Unmodelled("a softplus with a threshold under 20")
    return ops.activate(x * beta, "softplus") / beta


RULES: dict[str, Callable[..., Tensor]] = {
    **{name: ops.plain(name) for name in ("relu", "sigmoid", "tanh", "silu")},
    **dict.fromkeys(["convolution", "_convolution"], _convolution),
    **dict.fromkeys(["native_batch_norm", "_native_batch_norm_legit_no_training"], _batch_norm),
    **dict.fromkeys(["upsample_linear1d", "upsample_bilinear2d"], _interpolate),
    **dict.fromkeys(["mm", "mv"], ops.matmul),
    "addmm": lambda bias, a, b, beta=1, alpha=1: ops.matmul(a, b) * alpha + bias * beta,
    "add": lambda a, b, alpha=1: a + b * alpha,
    "sub": lambda a, b, alpha=1: a - b * alpha,
    "rsub": lambda a, b, alpha=1: b - a * alpha,
    "mul": operator.mul,
    "div": operator.truediv,
    "neg": lambda x: x * -1,
    "abs": lambda x: ops.leak(x, -1),
    "leaky_relu": lambda x, slope=0.01: ops.leak(x, slope),
    "_prelu_kernel": ops.leak,
    "elu": lambda x, alpha=1, scale=1, inner=1: ops.elu(x * inner, alpha, scale),
    "softplus": _softplus,
    "gelu": ops.gelu,
    "hardtanh": lambda x, low=-1, high=1: ops.clip(x, low, high),
    "clamp": lambda x, low=None, high=None: ops.clip(x, low, high),
    "clamp_min": lambda x, low: ops.clip(x, low, None),
}
