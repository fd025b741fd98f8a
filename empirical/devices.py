"""Where array work runs. The CPU is the default, and a missing GPU is an error, never a fallback."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal

import numpy as np

Device = Literal["cpu", "cuda"]

INSTALL = "run `pip install cupy-cuda12x` (or cupy-cuda13x, to match the driver)"

_scope: ContextVar[tuple[str, set[str]] | None] = ContextVar("device", default=None)


def library(device: str | None) -> Any:
    """NumPy or CuPy. None is the device of the claim being checked, and otherwise the CPU."""
    default, used = _scope.get() or ("cpu", set())
    if (device := default if device is None else device) == "cpu":
        return np
    if device != "cuda":
        raise ValueError(f"device must be 'cpu' or 'cuda', got {device!r}")
    try:
        import cupy

        cupy.zeros(1)  # fails without a driver or a card
    except ImportError:
        raise ValueError(f"the device cuda needs CuPy: {INSTALL}") from None
    except RuntimeError as error:
        raise ValueError(f"the device cuda needs an NVIDIA GPU and its driver, but CuPy says: {error}") from None
    used.add("cuda")
    return cupy


@contextmanager
def default_device(device: str) -> Iterator[set[str]]:
    """Make `device` the default inside, and collect the back ends that really run."""
    token = _scope.set((device, used := {"numba"}))
    try:
        yield used
    finally:
        _scope.reset(token)


def to_host(array: Any) -> np.ndarray:
    return array if isinstance(array, np.ndarray) else array.get()
