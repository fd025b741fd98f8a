"""sweep.json: which experiment a folder holds, and whether another run may add to it."""

import hashlib
import json
from pathlib import Path
from typing import Any

from priorcheck.empirical.runtime.files import to_json, write_atomically
from priorcheck.empirical.sweeps.fingerprints import Fingerprint

FORMAT = 2


def _change(stored: dict[str, Any], code: Fingerprint, stale: list[str]) -> str:
    if "files" not in stored:
        return "by an earlier priorcheck, which kept no hashes of your files"
    if edited := sorted({name for name, _ in stored["files"].items() ^ code.files.items()}):
        return f"before {', '.join(edited[:5])} changed"
    if stale:
        return f"before the data in {', '.join(stale[:5])} changed"
    if code.state not in stored["states"]:
        return "before the function, or a function or value that it uses, changed"
    return ""


def claim(
    path: Path,
    header: dict[str, Any],
    code: Fingerprint | None,
    same_code: str | None,
    empty: bool,
    stale: list[str],
) -> None:
    """Writes the header, unless the folder's trials may be of something else."""
    try:
        stored = dict(json.loads(path.read_bytes())) if path.exists() else {"format": 1, **header}
    except (ValueError, TypeError):
        raise ValueError(f"{path} is not a sweep's; choose another folder") from None
    for key, value in {"format": 1 if stored.get("format") == 1 else FORMAT, **header}.items():
        if stored.get(key) != value:
            raise ValueError(
                f"{path.parent} holds another experiment ({key} {stored.get(key)!r}, not "
                f"{value!r}); choose another folder"
            )
    record = {"format": FORMAT, **header}
    if code:
        change = _change(stored, code, stale)
        # It names what is stored, so one that is left in a script cannot excuse the next edit.
        key = hashlib.sha256(json.dumps(stored, sort_keys=True).encode()).hexdigest()[:8]
        if change and not empty and same_code != key:
            raise ValueError(
                f"{path.parent} holds trials made {change}; choose another folder, or if the trial "
                f'still computes the same, resume with --same-code {key} (same_code="{key}")'
            )
        new = {**record, "files": code.files, "states": [code.state], "follows": key}
        record = new if change else stored
    write_atomically(path, to_json(record))


def allow(path: Path, state: str) -> None:
    """Trials may fill a cache or count their calls, which does not make them another experiment."""
    stored = json.loads(path.read_bytes())
    if state not in stored["states"]:
        write_atomically(path, to_json({**stored, "states": [*stored["states"], state]}))
