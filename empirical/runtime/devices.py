"""Where array work runs. The CPU is the default, and a missing GPU is an error, never a fallback."""

import copy
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal, TypeVar

import numpy as np

from priorcheck.empirical.runtime.effort import one_thread
from priorcheck.theory.domains import whole

Device = Literal["cpu", "cuda"]

T = TypeVar("T")

LAUNCH_ENTRIES = 1 << 28
CROWD = 64  # on a GPU a search climbs from this many points for each start, and keeps the best
CROWD_ENTRIES = 1 << 25  # in one of that crowd's arrays, at most

INSTALL = "run `pip install cupy-cuda12x` (or cupy-cuda13x, to match the driver)"

_scope: ContextVar[tuple[str, set[str]] | None] = ContextVar("device", default=None)


def require_device(device: str | None) -> Any:
    """NumPy or CuPy. None is the device of the claim being checked, and otherwise the CPU."""
    if device is None:
        device = (_scope.get() or ("cpu",))[0]
    if device == "cpu":
        return np
    if device != "cuda":
        raise ValueError(f"device must be 'cpu' or 'cuda', got {device!r}")
    try:
        import cupy

        cupy.zeros(1)  # fails without a driver or a card
    except ImportError:
        raise ValueError(f"the device cuda needs CuPy: {INSTALL}") from None
    except RuntimeError as error:
        raise ValueError(
            f"the device cuda needs an NVIDIA GPU and its driver, but CuPy says: {error}"
        ) from None
    return cupy


def library(device: str | None) -> Any:
    """The same, for work that really runs there: the finding being checked records it."""
    if (xp := require_device(device)) is not np and (scope := _scope.get()):
        scope[1].add("cuda")
    return xp


@contextmanager
def default_device(device: str) -> Iterator[set[str]]:
    """Make `device` the default inside, and collect the GPUs that really work."""
    token = _scope.set((device, used := set[str]()))
    try:
        yield used
    finally:
        _scope.reset(token)


def on_device(xp: Any, value: Any) -> Any:
    """A copy of a prior, or of nested tuples, with every array moved by `xp`."""
    if xp is np:
        return value
    if isinstance(value, np.ndarray):
        return xp.asarray(value)
    if isinstance(value, tuple):
        return tuple(on_device(xp, item) for item in value)
    if hasattr(value, "__dict__"):
        value = copy.copy(value)
        vars(value).update({name: on_device(xp, item) for name, item in vars(value).items()})
    return value


def launch_size(entries: int) -> int:
    """How many problems go to the GPU at once, if each has this many entries."""
    return max(LAUNCH_ENTRIES // entries, 1)


def in_threads(function: Callable[[Any], T], items: Iterable[Any], jobs: int | None) -> list[T]:
    """A batch on the CPU. Threads are enough, since the fused kernels release the GIL."""
    import joblib

    workers = joblib.cpu_count() if jobs is None else whole("jobs", jobs)
    with one_thread():
        return list(
            joblib.Parallel(workers, backend="threading")(map(joblib.delayed(function), items))
        )


def to_host(array: Any) -> np.ndarray:
    return array if isinstance(array, np.ndarray) else array.get()
