"""sweep.json: which experiment a folder holds, and whether another run may add to it."""

import hashlib
import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from priorcheck.empirical.runtime.files import to_json, write_atomically
from priorcheck.empirical.sweeps.fingerprints import Fingerprint
from priorcheck.empirical.sweeps.grids import Value

FORMAT = 3
TRIAL = "the function"  # among the things whose code is hashed, a user's own trial
METHOD = "the method {}"  # and each method of an experiment of ours

Header = dict[str, Any]


def read(path: Path, header: Header) -> Header:
    """In today's format. It fails if the folder holds another experiment than `header` describes."""
    if not path.exists():
        return {"format": FORMAT, **header, "shared_instances": True, "code": {}}
    try:
        stored = dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise ValueError(f"{path} is not a sweep's; choose another folder") from None
    if stored.get("format") in (1, 2):  # every parameter went into a trial's seed
        hashes = {key: stored.pop(key, None) for key in ("files", "states")}
        if own := "identity" not in header:  # format 1 had a hash of a user's function there
            stored.pop("identity", None)
        stored |= {
            "format": FORMAT,
            "shared_instances": False,
            "code": {TRIAL: hashes} if own else {},
        }
    for key, value in {"format": FORMAT, "identity": None, **header}.items():
        if stored.get(key) != value:
            raise ValueError(
                f"{path.parent} holds another experiment ({key} {stored.get(key)!r}, not "
                f"{value!r}); choose another folder"
            )
    return stored


def forget_unused(stored: Header, points: Collection[tuple[Value, ...]]) -> None:
    """Code that gave no value may be mended freely. The `points` are those that have values."""
    names, code = stored["parameters"], stored["code"]
    used = {METHOD.format(x[names.index("method")]) for x in points if "method" in names}
    for name in [*code]:
        if not points or (name.startswith(METHOD.format("")) and name not in used):
            del code[name]


def _change(name: str, stored: Header, code: Fingerprint) -> str:
    if stored["files"] is None:
        return "by an earlier priorcheck, which kept no hashes of your files"
    if edited := sorted({file for file, _ in stored["files"].items() ^ code.files.items()}):
        return f"before {', '.join(edited[:5])} changed"
    if code.state not in stored["states"]:
        return f"before {name}, or a function or value that it uses, changed"
    return ""


def renewed(
    stored: Header, codes: Mapping[str, Fingerprint], stale: list[str], same_code: str | None
) -> tuple[Header, str]:
    """The header with today's hashes, and why the stored trials may be of something else."""
    code, change = dict(stored["code"]), ""
    for name, today in codes.items():
        if name not in code or (edit := _change(name, code[name], today)):
            change = change or (edit if name in code else "")
            code[name] = {"files": today.files, "states": [today.state]}
    if stale and not change:
        change = f"before the data in {', '.join(stale[:5])} changed"
    if not change:
        return {**stored, "code": code}, ""
    # It names what is stored, so one that is left in a script cannot excuse the next edit.
    key = hashlib.sha256(json.dumps(stored, sort_keys=True).encode()).hexdigest()[:8]
    return {**stored, "code": code, "follows": key}, (same_code != key) * (
        f"holds trials made {change}; choose another folder, or if the trial "
        f'still computes the same, resume with --same-code {key} (same_code="{key}")'
    )


def allow(path: Path, header: Header, states: Mapping[str, str]) -> None:
    """Trials may fill a cache or count their calls, which does not make them another experiment."""
    for name, state in states.items():
        if state not in (known := header["code"][name]["states"]):
            known.append(state)
            write_atomically(path, to_json(header))
