"""A PyTorch module, followed through the operations that it sends to PyTorch's dispatcher."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from priorcheck.empirical.priors.tracing.chains import Chain, chain, compare
from priorcheck.empirical.priors.tracing.tensors import Node, Tensor, Unmodelled, moved, size_of
from priorcheck.empirical.priors.tracing.torch_operators import MOVES, RULES
from priorcheck.empirical.runtime import Array, whole
from priorcheck.empirical.runtime.extras import require

# These hand out a tensor's values or memory, or replace them, without the dispatcher.
_UNSEEN = (
    "numpy tolist __array__ __dlpack__ __cuda_array_interface__ __reduce_ex__ __deepcopy__ "
    "data_ptr storage untyped_storage apply_ map_ map2_ item __float__ __bool__"
).split()


class _Trace:
    """The tensors that depend on the latent, and what each is in terms of it."""

    def __init__(self, torch: Any) -> None:
        self.torch = torch
        self.found: dict[int, tuple[Any, Tensor, Any]] = {}  # by id: itself, its meaning, its state
        self.memory: dict[int | None, Any] = {}  # holding each keeps its address from being reused

    def _address(self, x: Any) -> int | None:
        dense = x.layout == self.torch.strided and x.numel()
        return x.untyped_storage().data_ptr() if dense else None

    def _state(self, x: Any) -> tuple[Any, ...]:
        return self._address(x), x.shape, hash(self._array(x).tobytes())

    def _array(self, x: Any) -> Array:
        return np.array(x.detach().cpu().double().numpy())

    def enter(self, x: Any, meaning: Tensor) -> None:
        self.found[id(x)] = x, meaning, self._state(x)
        if address := self._address(x):
            self.memory[address] = x

    def follows(self, x: Any) -> bool:
        """Whether x depends on the latent. It is refused if it may do so in a way that was not seen."""
        if not isinstance(x, self.torch.Tensor):
            return False
        if id(x) not in self.found and self._address(x) in self.memory:
            raise Unmodelled("a use of values through another view, or after a write through one")
        if id(x) in self.found and self.found[id(x)][2] != self._state(x):
            raise Unmodelled("a use of values that were changed outside PyTorch's operators")
        return id(x) in self.found

    def _meaning(self, x: Any) -> Any:
        return self.found[id(x)][1] if id(x) in self.found else self._array(x)

    def _moves(self, function: Any, first: Any, rest: Sequence[Any], named: Any, count: int) -> Any:
        from torch.utils._pytree import tree_leaves, tree_map_only

        def part(which: int, *numbers: Array) -> Any:
            given = [self.torch.from_numpy(x.copy()) for x in numbers]
            made = function(given if isinstance(first, list) else given[0], *rest, **named)
            return tree_leaves(made)[which].numpy()

        rest = tree_map_only(self.torch.Tensor, self.torch.Tensor.cpu, rest)
        return [moved(lambda *x, i=i: part(i, *x), *tree_leaves(first)) for i in range(count)]

    def step(self, function: Any, args: Sequence[Any], named: dict[str, Any]) -> Any:
        """Runs an operator, and enters whatever it computes from what is here."""
        from torch.utils._pytree import tree_leaves, tree_map_only

        name = function.overloadpacket.__name__.removesuffix("_")
        if self.torch.Tag.nondeterministic_seeded in function.tags:
            raise Unmodelled(f"random ({name})")
        writes = function._schema.is_mutable
        by_shape = not writes and (name.endswith("_like") or name.startswith("new_"))
        if by_shape or not [x for x in tree_leaves((args, named)) if self.follows(x)]:
            return function(*args, **named)
        if "out" in named or function._overloadname == "dtype":
            raise Unmodelled(f"the operator {name} with {'out' if writes else 'dtype'}=")
        given = tree_map_only(self.torch.Tensor, self._meaning, args)  # before any is written over
        outputs = tree_leaves(result := function(*args, **named))
        if name == "_to_copy" and result.is_floating_point():
            found = [given[0]]
        elif name in MOVES and not (name == "constant_pad_nd" and any(args[2:])):
            found = self._moves(function, given[0], args[1:], named, len(outputs))
        elif name in RULES and not named.get("rounding_mode"):
            found = [RULES[name](*given, **named)]
        else:
            raise Unmodelled(f"the operator {name.strip('_')}")
        if writes and name not in MOVES:  # it changes every view, but is traced for only one
            place = self._address(result)
            self.found = {key: x for key, x in self.found.items() if x[2][0] != place}
        for x, meaning in zip(outputs, found, strict=False):
            self.enter(x, meaning)
        return result

    def guard(self, method: Any, args: Sequence[Any]) -> None:
        """Refuses a method that would read or write traced values behind the dispatcher's back."""
        from torch.utils._pytree import tree_leaves

        name, tensor = getattr(method, "__name__", ""), self.torch.Tensor
        if name == "__set__" and method.__self__ is tensor.data:
            what = "an assignment to .data"
        elif name in ("tensor", "as_tensor", "asarray", "new_tensor"):
            what, args = (
                f"torch.{name} on a list of tensors",
                [x for x in args if isinstance(x, list | tuple)],
            )
        elif name in _UNSEEN:
            what = f"a call of .{name}()"
        else:
            return
        if any(
            isinstance(x, tensor) and self._address(x) in self.memory for x in tree_leaves(args)
        ):
            raise Unmodelled(what)

    @contextmanager
    def following(self) -> Iterator[None]:
        from torch.utils._python_dispatch import TorchDispatchMode

        trace, torch = self, self.torch

        class Operators(TorchDispatchMode):
            def __torch_dispatch__(
                self, function: Any, _: Any, args: Any = (), kwargs: Any = None
            ) -> Any:
                with torch._C.DisableTorchFunction():
                    return trace.step(function, args, kwargs or {})

        class Methods(torch.overrides.TorchFunctionMode):  # type: ignore[name-defined]
            def __torch_function__(
                self, function: Any, _: Any, args: Any = (), kwargs: Any = None
            ) -> Any:
                trace.guard(function, args)
                return function(*args, **kwargs or {})

        with Methods(), Operators():
            yield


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
        (trace := _Trace(torch)).enter(probe := given(np.ones(shape)), latent)
        with trace.following():
            output = run(probe)
        found = chain(latent, trace.found.get(id(output), (None, None))[1])
        compare(found, lambda x: run(given(x)).cpu().double().numpy(), torch.finfo(like.dtype))
    return found
