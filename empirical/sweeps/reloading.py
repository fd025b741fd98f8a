"""Workers outlive a sweep, and must not run the next with modules that were edited since."""

import importlib
import sys
import threading
from pathlib import PurePosixPath
from typing import Any

from priorcheck.empirical.sweeps.sources import is_own

_loaded: dict[str, str] = {}  # the hash of each file when this process last ran a sweep with it
_LOCK = threading.Lock()


def _forget_changed(files: dict[str, str]) -> None:
    with _LOCK:
        if files.items() <= _loaded.items():
            return
        tops = {PurePosixPath(file).parts[0].partition(".")[0] for file in files} - {"__main__"}
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in tops and module and is_own(vars(module)):
                del sys.modules[name]
        importlib.invalidate_caches()
        _loaded.update(files)


class Fresh:
    """A function that, sent to a worker, first makes it forget other versions of these files."""

    def __init__(self, function: Any, files: dict[str, str]) -> None:
        self.function, self.files = function, files
        _loaded.update(files)  # workers may be threads of this process, whose modules must stay

    def __reduce__(self) -> tuple[Any, ...]:
        # Unpickling makes the object before it reads the state, which imports the function.
        return _arrive, (self.files,), {"function": self.function}


def _arrive(files: dict[str, str]) -> Fresh:
    _forget_changed(files)
    return Fresh(None, files)
