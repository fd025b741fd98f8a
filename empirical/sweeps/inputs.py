"""The data files that a trial reads, and whether they are still as it found them.

Python tells an audit hook of every file that it opens. A compiled library opens files unseen, so
h5py is made to tell, and the files that the trial's code names count whether or not they are read.
"""

import contextlib
import glob
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from priorcheck.empirical.runtime.extras import require
from priorcheck.empirical.sweeps.sources import installed

# A file's name, or a pattern of names, and its digest. None marks a file that the trials write.
Inputs = dict[str, str | None]
Stamp = tuple[int, int, int] | None

ABSENT, UNSTEADY = "absent", "changed while the trials ran"
LARGEST_HASHED = 1 << 30  # bytes; a larger file is known by its size and its date
_CODE = (".py", ".pyc", ".nbi", ".nbc")  # with Numba's cache; `sources` follows the user's code
_COMPILED_READERS = (".safetensors", ".onnx", ".nc", ".parquet", ".feather", ".arrow")


@dataclass(eq=False)
class _Watch:
    run: str
    opened: dict[str, Stamp] = field(default_factory=dict)
    writable: dict[str, str] = field(default_factory=dict)  # with the digest that each had
    outputs: set[str] = field(default_factory=set)  # opened for writing alone
    listed: set[str] = field(default_factory=set)

    def note(self, name: str, flags: int) -> None:
        if name not in self.opened:
            self.opened[name] = _stamp(name)
        if flags & (os.O_WRONLY | os.O_TRUNC):
            self.outputs.add(name)
        elif flags & os.O_RDWR and name not in self.writable:
            self.writable[name] = _digest(name, self.run) if os.path.isfile(name) else ABSENT


_watches: list[_Watch] = []  # each hears every thread, since a trial may read through a pool


def _stamp(name: str) -> Stamp:
    try:
        found = os.stat(name)
    except (OSError, ValueError):
        return None
    return found.st_size, found.st_mtime_ns, found.st_ino


def _opened(path: Any, flags: int = os.O_RDWR) -> None:
    if isinstance(path, str | bytes | os.PathLike):
        for watch in tuple(_watches):
            watch.note(os.path.normpath(os.fsdecode(path)), flags)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watches:
        return
    if event == "open":
        _opened(arguments[0], arguments[2])
    elif event == "sqlite3.connect":
        _opened(arguments[0])
    elif event == "os.rename":
        _opened(arguments[1], os.O_WRONLY)
    elif event == "subprocess.Popen":
        for word in arguments[1][1:]:
            _opened(word)
    elif event in ("os.listdir", "os.scandir") and not isinstance(arguments[0], int):
        for watch in tuple(_watches):
            watch.listed.add(os.path.normpath(os.fsdecode(arguments[0] or ".")))


@cache
def _listen() -> None:
    sys.addaudithook(_hear)
    if find_spec("h5py"):
        h5f = require("h5py", "watching HDF5 files").h5f

        def telling(name: bytes, flags: int = h5f.ACC_RDWR, *more: Any, **options: Any) -> Any:
            _opened(name, os.O_RDWR if flags & h5f.ACC_RDWR else os.O_RDONLY)
            return silent(name, flags, *more, **options)

        silent, h5f.open = h5f.open, telling


@lru_cache(1 << 16)
def _content(name: str, stamp: Stamp, run: str) -> str:
    """Once in each run, since a quick edit can leave the stamp as it was."""
    with open(name, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(name: str, run: str) -> str:
    if (stamp := _stamp(name)) is None:
        matches = sorted(map(os.path.basename, glob.glob(name))) if "*" in name else []
        return hashlib.sha256(repr(matches).encode()).hexdigest() if matches else ABSENT
    with contextlib.suppress(OSError):
        if stamp[0] <= LARGEST_HASHED:
            return _content(name, stamp, run)
    return str(stamp[:2])


@lru_cache(1 << 16)
def _is_data(name: str) -> bool:
    path = Path(name)
    system = path.parts[:2] in (("/", "proc"), ("/", "sys")) or "__pycache__" in path.parts
    return not (system or name.endswith(_CODE) or installed(path))


@contextlib.contextmanager
def watching(named: Iterable[str] | None, run: str) -> Iterator[Inputs]:
    """Fills the dict, when the block ends, with the files that it read and those `named`."""
    if named is None:  # nothing is stored, or the trial is one of ours
        yield {}
        return
    _listen()
    watch, found = _Watch(run), Inputs()
    stamps = {name: _stamp(name) for name in named}
    _watches.append(watch)
    try:
        yield found
    finally:
        _watches.remove(watch)
    for name, before in (watch.opened | stamps).items():
        after, was = _stamp(name), watch.writable.get(name)
        if not _is_data(name) or (after and not os.path.isfile(name)):
            continue
        if not after:  # a scratch file counts for nothing, but a file that was looked for does
            if not (before or was or name in watch.outputs):
                found[name] = ABSENT
        elif name in watch.outputs or (was and was != _digest(name, run)):
            found[name] = None
        elif before != after and not was:  # opening it for writing may have changed its date
            found[name] = UNSTEADY if before and name in watch.opened else None
        else:
            found[name] = _digest(name, run)
            # In a folder that was listed, one more file like this one would have been read too.
            for folder in watch.listed and watch.listed.intersection(map(str, Path(name).parents)):
                depth = len(Path(name).relative_to(folder).parts)
                pattern = os.path.join(glob.escape(folder), *"*" * depth) + Path(name).suffix
                found[pattern] = found.get(pattern) or _digest(pattern, run)


def named_files(texts: Iterable[str], home: str) -> list[str]:
    """The files that these strings name, alone or joined to a folder among them or to `home`."""
    texts = {os.path.expanduser(text) for text in texts if len(text) < 4096 and "\0" not in text}
    folders = {"", home, *filter(os.path.isdir, texts | {*map(os.path.dirname, texts)})}
    found = set[str]()
    for text in (text for text in texts if "." in text):
        exact = [*filter(os.path.isfile, (os.path.join(folder, text) for folder in folders))]
        found.update(exact)
        if not exact and text.endswith(_COMPILED_READERS):  # the end of a name that is computed
            ending = "*." + text.rpartition(".")[2]
            found.update(*(glob.glob(os.path.join(glob.escape(x), ending)) for x in folders))
    distinct = {os.path.abspath(name): name for name in sorted(found, key=len, reverse=True)}
    return sorted(filter(_is_data, map(os.path.normpath, distinct.values())))


def survey(known: Inputs, then: str, now: str, run: str) -> tuple[Inputs, list[str]]:
    """Today's digests, and the files that differ. The sweep ran in the folder `then`, not `now`.

    A copy of a project may read its own copy of a file or the first one, so both are looked at.
    """
    today, stale = Inputs(), []
    for name, digest in known.items():
        if digest:
            moved = os.path.join(now, os.path.relpath(name, then)) if os.path.isabs(name) else name
            places = {place: _digest(place, run) for place in (name, os.path.normpath(moved))}
            found = {x: y for x, y in places.items() if y != ABSENT} or {name: ABSENT}
            stale += [place for place in found if found[place] != digest]
            today |= found
    return today, sorted(set(stale))
