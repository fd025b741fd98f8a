"""One process at a time compiles or loads a kernel.

Numba's disk cache has no lock of its own, and workers that fill it at the same moment can leave it
in a state that crashes them (numba/numba#4807 and #10128). With the lock, one compiles and the
others load its result.
"""

from pathlib import Path

from filelock import FileLock
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from priorcheck.kernels.jit.flips import best_flip_prefix


class _CacheLock(event.Listener):
    def __init__(self) -> None:
        self.lock = FileLock(Path(best_flip_prefix.stats.cache_path) / "compile.lock")

    def on_start(self, _: object) -> None:
        self.lock.acquire()

    def on_end(self, _: object) -> None:
        self.lock.release()


_registered = False


def share_cache_safely() -> None:
    global _registered
    if _registered or best_flip_prefix.stats.cache_path is None:
        return
    with global_compiler_lock:  # so that no compilation is half-way when the listener joins
        if not _registered:
            event.register("numba:compiler_lock", _CacheLock())
            _registered = True
