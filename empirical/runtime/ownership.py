"""Which files in a folder are ours to replace. Its JSON record holds their hashes, and its own."""

import hashlib
import json
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from priorcheck.empirical.runtime.files import plain, require_writable, to_json, write_together

Record = dict[str, Any]


def content_hash(content: str | bytes) -> str:
    data = content.encode() if isinstance(content, str) else content
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()  # Git may change line ends


def _seal(record: Record) -> str:
    return content_hash(json.dumps({**plain(record), "sha256": None}, sort_keys=True))


def not_ours(path: Path) -> ValueError:
    return ValueError(
        f"{path} was not written by priorcheck, or was edited since; "
        "move it away, or choose another --out"
    )


def is_our_figure(content: bytes) -> bool:
    """For a figure without a hash. Matplotlib dates an SVG or a PDF, unless it draws for us."""
    marks = b"<dc:date>", b"/CreationDate", b"inkscape"
    return b"Matplotlib" in content and not any(mark in content for mark in marks)


class Owned:
    """A folder as it is now. `adopt` names our files beside a record of format 1, with no hashes."""

    def __init__(
        self, folder: Path, name: str, latest: int, adopt: Callable[[Record], Iterable[str]]
    ) -> None:
        self.folder, self.path = folder, folder / name
        self.record: Record = {}
        self.hashes: dict[str, str] = {}
        if not self.path.exists():
            return
        try:
            self.record = record = json.loads(self.path.read_bytes())
            newer = record.get("versions", record)["priorcheck"] and record["format"] > latest
            if "sha256" not in record and record["format"] == 1:
                present = [name for name in adopt(record) if (folder / name).is_file()]
                self.hashes = {name: content_hash((folder / name).read_bytes()) for name in present}
            elif not newer:
                if record["sha256"] != _seal(record):
                    raise ValueError
                self.hashes = record["files"]
        except (ValueError, TypeError, KeyError, AttributeError):
            raise not_ours(self.path) from None
        if newer:
            raise ValueError(f"{self.path} is from a later priorcheck; choose another --out")

    def _free(self, name: str) -> bool:
        if not (path := self.folder / name).exists():
            return True
        return path.is_file() and content_hash(path.read_bytes()) == self.hashes.get(name)

    def require(self, names: Iterable[str]) -> None:
        """Fail, before the work, unless each of these can be written and would cost nobody a file."""
        paths = {name: self.folder / name for name in names}
        for place in sorted({self.folder, *(path.parent for path in paths.values())}):
            require_writable(place)
        for name, path in paths.items():
            if not self._free(name):
                raise not_ours(path)

    def write(self, record: Record, files: Mapping[str, str | bytes | None]) -> None:
        """All or nothing. None deletes. A file that was edited during the work stays as it is."""
        hashes, changes = dict(self.hashes), dict[Path, str | bytes | None]()
        for name, content in files.items():
            if not self._free(name):
                if content is None:
                    continue
                print(f"{self.folder / name} was edited, so ours is {name}.new", file=sys.stderr)
                name += ".new"
            changes[self.folder / name] = content
            hashes[name] = "" if content is None else content_hash(content)
        record = {
            **record,
            "files": {name: hashes[name] for name in sorted(hashes) if hashes[name]},
        }
        write_together(changes | {self.path: to_json({**record, "sha256": _seal(record)})})
