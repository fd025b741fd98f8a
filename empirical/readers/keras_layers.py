"""What each Keras layer that is modelled does, from its class, its config and its variables."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from priorcheck.empirical.priors.tracing import operations as ops
from priorcheck.empirical.priors.tracing.tensors import Tensor, Unmodelled, moved
from priorcheck.empirical.readers.keras_calls import Config, admitted, is_official, leaves

INERT = (
    "InputLayer Identity Dropout SpatialDropout1D SpatialDropout2D SpatialDropout3D AlphaDropout "
    "GaussianNoise GaussianDropout ActivityRegularization"
).split()
_FUNCTIONS: dict[str, Callable[[Tensor], Tensor]] = {
    **{name: ops.plain(name) for name in "linear relu sigmoid tanh elu softplus silu gelu".split()},
    "swish": ops.plain("silu"),
    "leaky_relu": lambda x: ops.leak(x, 0.2),
    "selu": lambda x: ops.elu(x, *ops.SELU),
    "relu6": lambda x: ops.clip(x, 0, 6),
}
_ARITHMETIC = {
    "Add": operator.add,
    "Subtract": operator.sub,
    "Multiply": operator.mul,
    **dict.fromkeys(["Divide", "TrueDivide"], operator.truediv),
}


def variables_of(kind: str, config: Config) -> list[str]:
    """All that a layer may have, in the order in which Keras saves them."""
    if kind == "Dense" or kind.startswith("Conv"):
        return ["kernel", "bias"][: 1 + config.get("use_bias", True)]
    if kind == "BatchNormalization":
        learnt = ["gamma"] * config.get("scale", True) + ["beta"] * config.get("center", True)
        return [*learnt, "moving_mean", "moving_variance"]
    return ["alpha"] * (kind == "PReLU")


def _activated(x: Tensor, value: Any) -> Tensor:
    if isinstance(value, dict) and value["class_name"] != "function":  # a layer
        if variables_of(value["class_name"], value["config"]):
            raise Unmodelled(f"a layer whose activation is a {value['class_name']}")
        return apply(value["class_name"], value["config"], {}, admitted(value, x))
    name = value["config"] if isinstance(value, dict) else value or "linear"
    if isinstance(value, dict) and not is_official(value.get("module")):
        raise Unmodelled(f"a layer with your own function {name}")
    if isinstance(value, dict) and name == "gelu" and "activations" not in value["module"]:
        raise Unmodelled(f"a layer with {value['module']}.gelu, an approximate GELU")
    if name not in _FUNCTIONS:
        raise Unmodelled(f"the activation {name}")
    return _FUNCTIONS[name](x)


def _convolution(x: Tensor, config: Config, weights: Config, transposed: bool) -> Tensor:
    *taps, _, _ = (kernel := weights["kernel"]).shape
    stride, dilation = np.array(config["strides"]), np.array(config.get("dilation_rate", 1))
    dilation, padding = np.broadcast_to(dilation, len(taps)), config["padding"]
    reach = (np.array(taps) - 1) * dilation
    if transposed and (extra := config.get("output_padding")) is not None:
        before = (reach + 1) // 2 * (padding == "same")
        sides = [*before, *(before - extra)]
        if padding == "same":  # Keras's back ends put the odd pixel on different sides
            raise Unmodelled("a transposed convolution with both padding='same' and output_padding")
    elif padding == "same":
        sides = ops.same_padding(x, taps, stride, dilation, transposed)
    else:
        sides = [*reach * (padding == "causal"), *(reach + 1 - stride).clip(None, 0) * transposed]
    kernel = kernel.transpose(-1, -2, *range(len(taps)))
    y = ops.convolve(
        x, kernel, stride, sides, dilation, groups=config.get("groups", 1), transposed=transposed
    )
    return y + ops.by_channel(weights.get("bias", 0), y)


def _upsampling(x: Tensor, config: Config) -> Tensor:
    if (mode := config.get("interpolation", "nearest")) not in ("nearest", "bilinear"):
        raise Unmodelled(f"a {mode} upsampling")
    for axis, scale in enumerate(np.ravel(config["size"]), 2):
        places = ops.centres(x.shape[axis] * scale, scale)
        x = ops.resample(x, axis, places.round() if mode == "nearest" else places)
    return x


def _on_image(kind: str, config: Config, weights: Config, x: Tensor) -> Tensor:
    if kind.startswith("Conv"):
        return _convolution(x, config, weights, kind.endswith("Transpose"))
    if kind.startswith("UpSampling"):
        return _upsampling(x, config)
    edges = np.reshape(config["cropping" if "Crop" in kind else "padding"], (-1, 2))
    if kind.startswith("ZeroPadding"):
        return moved(lambda a: np.pad(a, [(0, 0), (0, 0), *edges]), x)
    return moved(lambda a: a[(..., *(slice(i, -j or None) for i, j in edges))], x)


def _relu(x: Tensor, config: Config) -> Tensor:
    if config.get("threshold"):
        raise Unmodelled("a ReLU with a threshold")
    return ops.clip(ops.leak(x, config.get("negative_slope") or 0), None, config.get("max_value"))


def _operation(kind: str, config: Config, x: Any, *others: Any) -> Tensor | None:
    """One of keras.ops, if it is. Some have a layer's name and another meaning."""
    match kind:
        case _ if kind in _ARITHMETIC:
            return reduce(_ARITHMETIC[kind], others, x)
        case "Relu" | "Relu6" | "Sigmoid" | "Tanh" | "Softplus" | "Silu" | "Selu":
            return _FUNCTIONS[kind.lower()](x)
        case "LeakyRelu" if "negative_slope" in config:
            return ops.leak(x, config["negative_slope"])
        case "Negative":
            return x * -1
        case "Reshape" if "newshape" in config:
            return x.reshape(*np.ravel(config["newshape"]))
        case "Average" if "axis" in config:
            raise Unmodelled("the operation Average")
    return None


def apply(kind: str, config: Config, weights: Config, *inputs: Any) -> Tensor:
    if "trainable" not in config and (found := _operation(kind, config, *inputs)):
        return found
    x, first = inputs[0], config.get("data_format") == "channels_first"
    family = kind.removesuffix("Transpose").removesuffix("D").rstrip("123")
    if family in ("Conv", "UpSampling", "ZeroPadding", "Cropping"):
        order = range(x.ndim) if first else [0, x.ndim - 1, *range(1, x.ndim - 1)]
        x = _on_image(kind, config, weights, x.transpose(*order)).transpose(*np.argsort(order))
        return _activated(x, config.get("activation"))
    match kind:
        case "Dense":
            x = ops.dense(x, weights["kernel"].T) + weights.get("bias", 0)
            return _activated(x, config["activation"])
        case "BatchNormalization":
            (axis,) = np.ravel(config["axis"])
            statistics = weights["moving_mean"], weights["moving_variance"], config["epsilon"]
            x = ops.normalise(x, *statistics, axis) * ops.by_channel(
                weights.get("gamma", 1), x, axis
            )
            return x + ops.by_channel(weights.get("beta", 0), x, axis)
        case "Activation":
            return _activated(x, config["activation"])
        case "ReLU":
            return _relu(x, config)
        case "LeakyReLU":
            return ops.leak(x, config.get("negative_slope", config.get("alpha")))
        case "PReLU":
            return ops.leak(x, weights["alpha"])
        case "ELU":
            return ops.elu(x, config["alpha"])
        case "Reshape":
            return x.reshape(1, *config["target_shape"])
        case "Flatten":
            return (x.transpose(0, *range(2, x.ndim), 1) if first else x).reshape(1, -1)
        case "Permute":
            return x.transpose(0, *config["dims"])
        case "Rescaling":
            return x * next(leaves(config["scale"])) + next(leaves(config["offset"]))
        case "Concatenate":
            return ops.concatenate(inputs, config["axis"])
        case "Add" | "Average" if len({getattr(x, "ndim", 0) for x in inputs} - {0}) == 1:
            return reduce(operator.add, inputs) / (len(inputs) if kind == "Average" else 1)
        case "Subtract" | "Multiply":
            return reduce(_ARITHMETIC[kind], inputs)
        case _ if kind in INERT:
            return x
    raise Unmodelled(f"a layer of class {kind}")
