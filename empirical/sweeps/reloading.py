"""Workers outlive a sweep, and must not run the next with the code or data that they loaded for it."""

import importlib
import sys
import threading
from pathlib import PurePosixPath
from typing import Any

from priorcheck.empirical.sweeps.sources import is_own

_runs: set[str] = set()  # those that this process has taken part in
_LOCK = threading.Lock()


class Fresh:
    """A function that, sent to a worker, first makes it forget these files' modules, once a run."""

    def __init__(self, function: Any, files: list[str], run: str) -> None:
        self.function, self.files, self.run = function, files, run
        _runs.add(run)  # workers may be threads of this process, whose modules must stay

    def __reduce__(self) -> tuple[Any, ...]:
        # Unpickling makes the object before it reads the state, which imports the function.
        return _arrive, (self.files, self.run), {"function": self.function}


def _arrive(files: list[str], run: str) -> Fresh:
    with _LOCK:
        if files and run not in _runs:
            tops = {PurePosixPath(x).parts[0].partition(".")[0] for x in files} - {"__main__"}
            for name, module in list(sys.modules.items()):
                if name.partition(".")[0] in tops and module and is_own(vars(module)):
                    del sys.modules[name]
            importlib.invalidate_caches()
        return Fresh(None, files, run)
