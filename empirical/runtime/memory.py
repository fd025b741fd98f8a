"""Refusing a size that cannot fit, before any of it is allocated."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

CONTAINER_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"
SMALL = 1 << 16  # floats, which are not worth asking the system about


@cache
def installed() -> float:
    """Bytes of memory, or a container's share of them; ∞ where the system does not say."""
    found = [math.inf]
    with suppress(AttributeError, ValueError, OSError):
        found.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for path in CONTAINER_LIMITS:
        with suppress(ValueError, OSError):
            found.append(int(Path(path).read_text()))
    return min(size for size in found if size > 0)


def allowed() -> float:
    """Bytes that the process may still take under `ulimit -v` and `ulimit -d`."""
    left = math.inf
    with suppress(ImportError):  # Windows has no such limits
        import resource

        for kind, column in ((resource.RLIMIT_AS, 0), (resource.RLIMIT_DATA, 5)):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                with suppress(OSError):  # only Linux says how many pages it holds
                    pages = int(Path("/proc/self/statm").read_text().split()[column])
                    limit -= pages * resource.getpagesize()
                left = min(left, max(limit, 0))
    return left


def require_memory(floats: float, cause: str) -> None:
    """`cause` names what would hold that many float64 numbers at once."""
    if floats < SMALL:
        return
    for size, limit in (
        (installed(), "this machine has"),
        (allowed(), "the process's limit (ulimit) leaves"),
    ):
        if 8 * floats > size:
            raise ValueError(
                f"{cause} needs about {min(floats, 1e300) / 2**27:,.1f} GiB of memory, "
                f"but {limit} {size / 2**30:,.1f}"
            )


@contextmanager
def within_memory(cause: str) -> Iterator[None]:
    """The same refusal for work whose needs show only as it goes. It is a decorator too."""
    try:
        yield
    except MemoryError as error:
        raise ValueError(f"{cause} needs more memory than the process can get. {error}") from None
