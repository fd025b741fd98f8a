"""Whether a violation stands when ball arithmetic cannot follow the claim. See docs/reals.md."""

import contextlib
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

import numpy as np

from priorcheck.empirical.engine.claims import Instance
from priorcheck.empirical.engine.reals.arrays import LARGE, largest
from priorcheck.empirical.engine.reals.fallible import may_fail
from priorcheck.empirical.engine.reals.numbers import ROUNDING
from priorcheck.empirical.engine.reals.users import is_users
from priorcheck.empirical.engine.trials import Trial
from priorcheck.empirical.runtime import stream

STEADY = 100  # a violation must be this many times the change that a nudge of its inputs makes
FLOAT_ALLOWANCE = 1e-6  # of the larger side, for a function that runs only in floats

_SINGLE = ("jax", "tensorflow", "keras", "cupy")  # which compute in float32 unless told otherwise
_GROWING = {*"prod cumprod pow rpow mul rmul matmul mm matrix_power linalg_matrix_power".split()}
_ROUNDING = {
    form.format(name)
    for name in "add sub mul div truediv pow matmul dot sum mean exp log sqrt cos sigmoid tanh".split()
    for form in ("{}", "__{}__", "__r{}__")
}
_NARROW = {*"float16 float32 complex64 int8 int16 int32 uint8 uint16 uint32".split()}


def _moved(value: Any, shifts: Callable[[tuple[int, ...]], Any]) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_moved(item, shifts) for item in value)
    if type(value) is dict:
        return {name: _moved(item, shifts) for name, item in value.items()}
    if (
        isinstance(value, float | complex | np.inexact | np.ndarray)
        and np.asarray(value).dtype.kind in "fc"
    ):
        share = max(ROUNDING, 16 * float(np.finfo(np.asarray(value).dtype).eps))
        return value + (value * share * shifts(np.shape(value))).astype(np.asarray(value).dtype)
    return value


def nudged(instance: Instance, sign: int) -> Instance:
    """With its floats moved by their rounding, one way or the opposite way."""
    rng = stream(0, "nudge")
    return _moved(
        instance,
        lambda shape: sign * rng.choice([-1, -0.6, 0.6, 1], size=shape or 1).reshape(shape),
    )


def cancellation(value: Any) -> float:
    """How much a formula may well magnify rounding at this input, as 1 − cos x does by 1/x²."""
    if type(value) in (list, tuple, dict):
        return max(map(cancellation, value.values() if type(value) is dict else value), default=1)
    if isinstance(value, int | np.integer):
        return float(min(abs(int(value)), 2**64))
    if not isinstance(value, float | complex | np.inexact | np.ndarray):
        return 1.0
    if (array := np.asarray(value)).dtype.kind not in "fc":
        return 1.0
    # Among very many entries some are tiny by chance.
    exponents = np.frexp(np.abs(array) if array.size <= LARGE else largest(array))[1]
    return 4.0 ** min(int(np.abs(exponents).max(initial=0)), 32)


def steady(trial: Trial, others: list[Trial | None]) -> bool:
    """Whether the violation stays, and stays nearly the same, when its inputs move by rounding."""
    if not all(other and other.status == "fails" for other in others):
        return False
    changes = [abs(other.worst.excess - trial.worst.excess) for other in others if other]
    return trial.worst.excess > STEADY * max(changes)


def is_plain(trial: Trial, tolerance: float = 0) -> bool:
    """Whether the sides, as they print, break the claim by more than rounding usually does."""
    measured, limit, relation = (
        trial.worst.measured.best,
        trial.worst.limit.best,
        trial.worst.relation,
    )
    gap = {"≤": measured - limit, "≥": limit - measured, "≈": abs(measured - limit)}[relation]
    return math.inf > gap > (tolerance or FLOAT_ALLOWANCE) * max(abs(measured), abs(limit), 1)


def stands(trial: Trial, others: list[Trial]) -> bool:
    """Whether a violation in floats is more than rounding, given trials of nearly the same inputs."""
    worst = trial.worst
    if worst.measured.kind == "integer":
        return bool(others) and all(other.status == "fails" for other in others)
    if not others or not steady(trial, [*others]) or worst.relative_excess <= FLOAT_ALLOWANCE:
        return False
    # Where nothing moves, all digits may have cancelled, or the sides be rounding alone.
    unmoved = all(other.worst.excess == worst.excess for other in others)
    return not unmoved or worst.excess > FLOAT_ALLOWANCE


@dataclass
class Calls:
    """What the user's own code called, and the names that it used."""

    libraries: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    overflows: bool = False  # PyTorch's integers wrapped around

    def _see(self, frame: FrameType, event: str, called: Any) -> None:
        if event == "c_call":
            if is_users(frame.f_globals.get("__name__")):
                self.libraries.add(f"{called.__module__}.{called.__name__}")
        elif event == "call":
            if is_users(module := frame.f_globals.get("__name__")):
                self.names.update(frame.f_code.co_names)
            elif frame.f_back and is_users(frame.f_back.f_globals.get("__name__")):
                public = (part for part in str(module).split(".") if not part.startswith("_"))
                self.libraries.add(".".join([*public, frame.f_code.co_name]))

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        before = sys.getprofile()
        sys.setprofile(self._see)
        try:
            yield
        finally:
            sys.setprofile(before)

    @property
    def uses_torch(self) -> bool:
        return any(name.startswith("torch") for name in self.libraries)

    @property
    def doubt(self) -> str:
        """What may have failed by more than a nudge can show; "" if nothing."""
        risky = [x for x in self.libraries if may_fail(x) or x.startswith(_SINGLE)]
        narrow = () if self.uses_torch else self.names & _NARROW
        return min([*risky, *narrow], default="integers that overflow" * self.overflows)


@contextlib.contextmanager
def doubled(calls: Calls, blurred: bool = False) -> Iterator[None]:
    """PyTorch computes in float64 inside, whatever types the claim asks for.

    If `blurred`, a tensor that was rounded to a narrow type earlier is moved by that rounding, and
    the result of arithmetic by its own, which shows what cancels.
    """
    import torch

    narrow, rng = (torch.float32, torch.float16, torch.bfloat16), stream(0, "doubled")

    def wide(x: Any) -> Any:
        if type(x) in (list, tuple):
            return type(x)(map(wide, x))
        if isinstance(x, torch.Tensor) and x.dtype in narrow:
            shift = torch.finfo(x.dtype).eps * (1 + 0.5 * torch.sin(1e3 * x.double())) * blurred
            return x.double() * (1 + shift)
        return torch.float64 if isinstance(x, torch.dtype) and x in narrow else x

    def is_whole(x: Any) -> bool:
        return isinstance(x, torch.Tensor) and x.dtype in (torch.int32, torch.int64)

    class Doubled(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, f: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
            f = torch.Tensor.double if f.__name__ in ("float", "half", "bfloat16") else f
            result = f(*wide(args), **{name: wide(x) for name, x in (kwargs or {}).items()})
            if f.__name__.strip("_") in _GROWING and is_whole(result):
                again = f(*(x.double() if is_whole(x) else x for x in args), **(kwargs or {}))
                calls.overflows |= not torch.allclose(again.double(), result.double())
            if blurred and f.__name__ in _ROUNDING and getattr(result, "dtype", 0) == torch.float64:
                return result * (1 + 2.0**-49 * rng.uniform(-1, 1))
            return wide(result)

    before = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        with Doubled():
            yield
    finally:
        torch.set_default_dtype(before)
