"""Running a user's Python file for what it defines, with the same random numbers every time."""

import contextlib
import pickle
import random
import runpy
import secrets
import sys
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from priorcheck.empirical.runtime.effort import one_thread

_SEED = 0x5EED  # not `--seed`: what the file draws is part of its statements, and of every replay

_rerun = set[str]()  # the modules beside a file that draws, which must draw again with it


def _global_states() -> bytes:
    torch = sys.modules.get("torch")
    states = np.random.get_state(), random.getstate()  # noqa: NPY002
    return pickle.dumps((states, torch and torch.get_rng_state().tolist()))


def _seed_globals(seed: int) -> None:
    np.random.seed(seed)  # noqa: NPY002
    random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def _run_seeded(path: Path) -> tuple[dict[str, Any], bool]:
    """The file's names, and whether it drew numbers that no generator of its own had seeded."""
    while _rerun:
        sys.modules.pop(_rerun.pop(), None)
    _seed_globals(_SEED)
    before, entropy = _global_states(), random.Random(_SEED).getrandbits
    # Where `default_rng()` and its like get a seed.
    with mock.patch("numpy.random.bit_generator.randbits", side_effect=entropy) as asked:
        names = runpy.run_path(str(path), run_name="priorcheck_script")
    if not (moved := _global_states() != before):
        _seed_globals(secrets.randbits(32))  # or a resumed sweep could repeat its first draws
    return names, asked.called or moved


def _lies_in(folder: Path, module: str) -> bool:
    file, top = getattr(sys.modules[module], "__file__", None) or "", module.split(".")[0]
    beside = Path(file) == folder / f"{top}.py" or Path(file).is_relative_to(folder / top)
    return beside and file.endswith(".py") and top != "priorcheck"


def run_script(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise ValueError(f"no such file: {path}")
    if str(folder := path.resolve().parent) not in sys.path:
        sys.path.insert(0, str(folder))  # its neighbours import as they would for a script
    try:
        with contextlib.redirect_stdout(sys.stderr), one_thread():
            for _ in range(2):  # a library may draw while it is first imported
                known = sys.modules.keys() - _rerun
                names, drew = _run_seeded(path)
                imported = sys.modules.keys() - known if drew else set()
                _rerun.update(name for name in imported if _lies_in(folder, name))
                if imported <= _rerun:
                    break
            return names
    except (Exception, SystemExit) as error:
        raise ValueError(f"{path} raised {type(error).__name__}: {error}") from error


def defined_in(reference: str) -> Any:
    """What "file.py:name" names."""
    file, _, name = reference.rpartition(":")
    if name not in (names := run_script(Path(file))):
        raise ValueError(f"{file} defines no {name!r}")
    return names[name]
