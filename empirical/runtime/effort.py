"""How much work a search does, where its randomness comes from, and on how many threads."""

import functools
import hashlib
from contextlib import AbstractContextManager
from typing import Any, Literal, TypeVar, get_args

import numpy as np

from priorcheck.theory.domains import whole

Effort = Literal["quick", "normal", "thorough"]

T = TypeVar("T")


def by_effort(effort: str, quick: T, normal: T, thorough: T) -> T:
    if effort not in get_args(Effort):
        raise ValueError(f"effort must be 'quick', 'normal' or 'thorough', got {effort!r}")
    return (quick, normal, thorough)[get_args(Effort).index(effort)]


def stream(seed: int, *names: object) -> np.random.Generator:
    """Random numbers that depend on the seed and the names alone, never on the order of work."""
    digest = hashlib.sha256("\0".join(map(str, names)).encode()).digest()
    return np.random.default_rng([whole("seed", seed, 0), int.from_bytes(digest[:16])])


@functools.cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  SciPy has its own BLAS, which must be loaded to be found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def one_thread() -> AbstractContextManager[Any]:
    """Searches make many small BLAS calls, which threads slow down and round differently."""
    return _thread_pools().limit(limits=1)
