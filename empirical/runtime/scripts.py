"""Running a user's Python file for what it defines."""

import contextlib
import runpy
import sys
from pathlib import Path
from typing import Any


def run_script(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise ValueError(f"no such file: {path}")
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.insert(0, folder)  # its neighbours import as they would for a script
    try:
        with contextlib.redirect_stdout(sys.stderr):
            return runpy.run_path(str(path), run_name="priorcheck_script")
    except Exception as error:
        raise ValueError(f"{path} raised {type(error).__name__}: {error}") from error
