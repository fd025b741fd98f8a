"""A PyTorch module, followed through the operations that it sends to PyTorch's dispatcher."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from priorcheck.empirical.priors.tracing import operations as ops
from priorcheck.empirical.priors.tracing.chains import Chain, chain, compare
from priorcheck.empirical.priors.tracing.tensors import Node, Tensor, Unmodelled, moved, size_of
from priorcheck.empirical.runtime import Array, whole
from priorcheck.empirical.runtime.extras import require

_MOVES = (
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
        ops.convolve(x, weight, stride, sides, dilation, groups, transposed), None, bias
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


_RULES: dict[str, Callable[..., Tensor]] = {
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


def _follow(torch: Any, traced: dict[int, tuple[Any, Tensor]]) -> Any:
    """A mode that enters into `traced` whatever is computed from what is there."""
    from torch.utils._python_dispatch import TorchDispatchMode
    from torch.utils._pytree import tree_leaves, tree_map_only

    def ours(value: Any) -> Any:
        return traced[id(value)][1] if id(value) in traced else value.cpu().double().numpy()

    def moves(function: Any, first: Any, rest: Sequence[Any], named: Any, count: int) -> Any:
        def part(which: int, *numbers: Array) -> Any:
            given = [torch.from_numpy(x) for x in numbers]
            with torch.no_grad():
                made = function(given if isinstance(first, list) else given[0], *rest, **named)
            return tree_leaves(made)[which].numpy()

        values = [ours(value) for value in tree_leaves(first)]
        rest = tree_map_only(torch.Tensor, torch.Tensor.cpu, rest)
        return [moved(lambda *x, i=i: part(i, *x), *values) for i in range(count)]

    written: dict[int | None, Any] = {}  # holding each keeps its address from being used again

    def memory(value: Any) -> int | None:
        dense = isinstance(value, torch.Tensor) and value.layout == torch.strided
        return value.untyped_storage().data_ptr() if dense else None

    class Following(TorchDispatchMode):
        def __torch_dispatch__(
            self, function: Any, _: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            named, name = kwargs or {}, function.overloadpacket.__name__.removesuffix("_")
            if torch.Tag.nondeterministic_seeded in function.tags:
                raise Unmodelled(f"random ({name})")
            result = function(*args, **named)
            if name.endswith("_like") or name.startswith("new_"):  # these read only a shape
                return result
            # A write in place changes every view of that memory, but is traced for only one.
            if any(memory(x) in written and id(x) not in traced for x in tree_leaves(args)):
                raise Unmodelled("a use of values that were changed in place through another view")
            if not any(id(value) in traced for value in tree_leaves((args, named))):
                return result
            outputs = tree_leaves(result)
            if name == "_to_copy" and result.is_floating_point():
                found = [ours(args[0])]
            elif name in _MOVES and not (name == "constant_pad_nd" and any(args[2:])):
                found = moves(function, args[0], args[1:], named, len(outputs))
            elif name in _RULES and not named.get("rounding_mode"):
                found = [_RULES[name](*tree_map_only(torch.Tensor, ours, args), **named)]
            else:
                raise Unmodelled(f"the operator {name.strip('_')}")
            if function.overloadpacket.__name__.endswith("_") and name not in _MOVES:
                written[place := memory(result)] = result
                for key in [key for key, (x, _) in traced.items() if memory(x) == place]:
                    del traced[key]
            traced.update({id(x): (x, y) for x, y in zip(outputs, found, strict=False)})
            return result

    return Following()


def _culprit(error: BaseException, module: Any) -> str:
    """The innermost part of the module that was running."""
    names, found, trace = {id(m): n for n, m in module.named_modules()}, module, error.__traceback__
    while trace:
        found = this if id(this := trace.tb_frame.f_locals.get("self")) in names else found
        trace = trace.tb_next
    return f"a step of {names[id(found)] or 'the module'} ({type(found).__name__})"


def trace_module(module: Any, latent_shape: int | Sequence[int]) -> Chain:
    torch = require("torch", "Generator.from_torch")
    if not isinstance(module, torch.nn.Module):
        raise ValueError(f"from_torch takes a torch.nn.Module, got {type(module).__name__}")
    for name, part in module.named_modules():
        if getattr(part, "training", False):
            raise ValueError(
                f"{name or 'the module'} ({type(part).__name__}) is in training mode; call .eval()"
            )
    shape = (1, *(whole("each side of latent_shape", side) for side in np.ravel(latent_shape)))
    like = next((p for p in module.parameters() if p.is_floating_point()), torch.zeros(1))

    def run(latent: Any) -> Any:
        try:
            output = module(latent)
            if isinstance(output, torch.Tensor):
                return output.clone()  # a use like any other, so that it is checked
        except Unmodelled as error:
            raise error.named(_culprit(error, module)) from None
        except (RuntimeError, TypeError, IndexError) as error:
            raise ValueError(
                f"the module fails on one latent, of shape {shape}: {error}"
            ) from error
        raise ValueError(f"the module must return one tensor, got {type(output).__name__}")

    def given(latent: Array) -> Any:
        return torch.tensor(latent.reshape(shape)).to(like)

    latent = Node(size_of(shape)).output(*shape)
    # Without cuDNN a GPU computes in full precision, and with the same operations as a CPU.
    with torch.inference_mode(False), torch.no_grad(), torch.backends.cudnn.flags(enabled=False):
        probe = given(np.ones(shape))
        traced = {id(probe): (probe, latent)}
        with _follow(torch, traced):
            output = run(probe)
        found = chain(latent, traced.get(id(output), (None, None))[1])
        compare(found, lambda x: run(given(x)).cpu().double().numpy(), torch.finfo(like.dtype).eps)
    return found
