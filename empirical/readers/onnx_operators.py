"""What each ONNX operator that is modelled does. Attributes are keywords, so none goes unread."""

import operator
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from priorcheck.empirical.priors.tracing import operations as ops
from priorcheck.empirical.priors.tracing.tensors import Tensor, Unmodelled, moved, size_of

# These only move the entries of their first input, or for Concat of all.
MOVES = (
    "Identity Reshape Flatten Squeeze Unsqueeze Transpose Slice Split Gather Expand Tile Concat Pad "
    "DepthToSpace SpaceToDepth"
).split()
_ROUNDINGS: dict[str, Callable[[Any], Any]] = {
    "floor": np.floor,
    "ceil": np.ceil,
    "round_prefer_floor": lambda x: np.ceil(x - 0.5),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5),
}


def _gemm(
    a: Any,
    b: Any,
    c: Any = None,
    *,
    alpha: float = 1,
    beta: float = 1,
    transA: int = 0,
    transB: int = 0,
) -> Tensor:
    product = ops.matmul(a.transpose() if transA else a, b.transpose() if transB else b) * alpha
    return product if c is None else product + c * beta


def _convolution(transposed: bool) -> Callable[..., Tensor]:
    def run(
        x: Tensor,
        weight: Any,
        bias: Any = None,
        *,
        auto_pad: str = "NOTSET",
        group: int = 1,
        kernel_shape: Any = None,
        strides: Any = 1,
        dilations: Any = 1,
        pads: Any = 0,
        output_padding: Any = 0,
        output_shape: Any = None,
    ) -> Tensor:
        if isinstance(weight, Tensor):
            raise Unmodelled("a convolution whose weights depend on the latent")
        taps = np.array(weight.shape[2:])
        strides, dilations = (np.broadcast_to(v, len(taps)) for v in (strides, dilations))
        before, after = np.broadcast_to(pads, 2 * len(taps)).reshape(2, -1)
        if output_shape or auto_pad.startswith("SAME"):
            total = np.reshape(ops.same_padding(x, taps, strides, dilations, transposed), (2, -1))
            total = total.sum(axis=0) + output_padding
            if output_shape:
                total += x.shape[2:] * strides - output_shape[-len(taps) :]
            before = total.clip(0) // 2 if auto_pad == "SAME_UPPER" else (total.clip(0) + 1) // 2
            after = total - before
        sides = [*before, *(after - output_padding)]
        y = ops.convolve(x, weight, strides, sides, dilations, groups=group, transposed=transposed)
        return y if bias is None else y + ops.by_channel(bias, y)

    return run


def _batch_norm(
    x: Tensor, *arrays: Any, epsilon: float = 1e-5, training_mode: int = 0, **unused: Any
) -> Tensor:
    if training_mode:
        raise Unmodelled("a batch norm in training mode")
    gain, offset, mean, variance = arrays
    normal = ops.normalise(x, mean, variance, epsilon)
    return normal * ops.by_channel(gain, x) + ops.by_channel(offset, x)


def _places(rule: str, length: int, made: int, scale: Fraction, kind: type) -> Any:
    """Where an output's pixels lie in its input. In float64, whole and half places are exact."""
    i: Any = np.arange(size_of([made]), dtype=kind)
    times, over = (scale.denominator, scale.numerator) if kind is float else (1, kind(scale))
    centres = (i + 0.5) * times / over
    return {
        "half_pixel": centres - 0.5,
        "pytorch_half_pixel": (centres - 0.5) * (made > 1),
        "tf_half_pixel_for_nn": centres,
        "align_corners": i * (length - 1) / max(made - 1, 1),
        "asymmetric": i * times / over,
    }.get(rule)


def _resize(
    x: Tensor,
    *given: Any,
    mode: str = "nearest",
    coordinate_transformation_mode: str = "half_pixel",
    nearest_mode: str = "round_prefer_floor",
    axes: Any = None,
    keep_aspect_ratio_policy: str = "stretch",
    antialias: int = 0,
    **unused: Any,  # they act on cubic interpolation and on crops
) -> Tensor:
    if len(given) == 1:  # before opset 11
        given, coordinate_transformation_mode, nearest_mode = (None, *given), "asymmetric", "floor"
    scales: Any = given[1]
    sizes: Any = (*given, None)[2]
    if mode == "cubic" or keep_aspect_ratio_policy != "stretch":
        raise Unmodelled(f"a {mode} resizing")
    for i, axis in enumerate(np.mod(axes or range(x.ndim), x.ndim)):
        length, by_scale = x.shape[axis], sizes is None or not sizes.size
        made = int(length * scales[i]) if by_scale else int(sizes[i])
        if (scale := Fraction(float(scales[i]) if by_scale else made / length)) == 1 or not axis:
            continue
        rule, meant = coordinate_transformation_mode, scale.limit_denominator(1 << 14)
        places = _places(rule, length, made, meant, float)  # a file holds 6/5 as 1.20000005
        if places is None or (antialias and scale < 1):
            raise Unmodelled(f"a resizing by {rule} or with antialiasing")
        if mode == "nearest":
            rough = _places(rule, length, made, scale, np.float32)
            places, rough = _ROUNDINGS[nearest_mode](np.clip([places, rough], 0, length - 1))
            if (places != rough).any():
                raise Unmodelled(f"a Resize from {length} to {made} whose pixels rounding decides")
        x = ops.resample(x, axis, places)
    return x


def _dropout(x: Tensor, ratio: Any = None, training: Any = False, **unused: Any) -> Tensor:
    if training:
        raise Unmodelled("a dropout in training mode")
    return x


def _cast(x: Tensor, *, to: int, saturate: int = 1) -> Tensor:
    if to not in (1, 10, 11, 16):  # the floats
        raise Unmodelled("a Cast to whole or short numbers")
    return x


def _cast_like(x: Tensor, like: Any, saturate: int = 1) -> Tensor:
    from onnx.helper import np_dtype_to_tensor_dtype

    return x if isinstance(like, Tensor) else _cast(x, to=np_dtype_to_tensor_dtype(like.dtype))


def _upsample(x: Tensor, scales: Any, mode: str = "nearest") -> Tensor:
    return _resize(x, scales, mode=mode)


def _max(x: Any, y: Any) -> Tensor:
    x, y = (x, y) if isinstance(x, Tensor) else (y, x)
    return ops.activate(x - y, "relu") + y if isinstance(y, Tensor) else ops.clip(x, y, None)


def _min(x: Any, y: Any) -> Tensor:
    x, y = (x, y) if isinstance(x, Tensor) else (y, x)
    return x - ops.activate(x - y, "relu") if isinstance(y, Tensor) else ops.clip(x, None, y)


RULES: dict[str, Callable[..., Tensor]] = {
    **{name: ops.plain(name.lower()) for name in ("Relu", "Sigmoid", "Tanh", "Softplus")},
    "Add": operator.add,
    "Sub": operator.sub,
    "Mul": operator.mul,
    "Div": operator.truediv,
    "Sum": lambda *terms: reduce(operator.add, terms),
    "Mean": lambda *terms: reduce(operator.add, terms) / len(terms),
    "Neg": lambda x: x * -1,
    "Abs": lambda x: ops.leak(x, -1),
    "Max": _max,
    "Min": _min,
    "MatMul": ops.matmul,
    "Gemm": _gemm,
    "Conv": _convolution(False),
    "ConvTranspose": _convolution(True),
    "BatchNormalization": _batch_norm,
    "Resize": _resize,
    "Upsample": _upsample,
    "LeakyRelu": lambda x, alpha=0.01: ops.leak(x, alpha),
    "PRelu": ops.leak,
    "Elu": lambda x, alpha=1: ops.elu(x, alpha),
    "Selu": lambda x, alpha=ops.SELU[0], gamma=ops.SELU[1]: ops.elu(x, alpha, gamma),
    "Gelu": ops.gelu,
    "Clip": lambda x, min=None, max=None: ops.clip(x, min, max),
    "Dropout": _dropout,
    "Cast": _cast,
    "CastLike": _cast_like,
}


def move(
    op: str, evaluate: Callable[..., Any], values: list[Any], options: dict[str, Any]
) -> Tensor:
    """One of `MOVES`, which `evaluate` runs on arrays."""
    data, rest = (values, []) if op == "Concat" else (values[:1], values[1:])
    if any(isinstance(value, Tensor) for value in rest):
        raise Unmodelled(f"a {op} by values that depend on the latent")
    if op == "Pad" and np.any([*rest, None, None][1] or options.get("value")):
        raise Unmodelled("a padding with a constant other than 0")
    return moved(lambda *numbers: evaluate(*numbers, *rest), *data)
