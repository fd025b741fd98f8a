"""Writing files so that an interruption leaves the old one or the new one, never half."""

import csv
import io
import json
import math
import os
import tempfile
import uuid
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np


def require_writable(folder: Path) -> None:
    """Tries it, since permissions do not tell of a read-only or full disk. Leaves nothing behind."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    try:
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as probe:
            probe.write(b"0")
    except OSError as error:
        raise ValueError(f"cannot write in {folder}: {error.strerror}") from None


def write_together(contents: Mapping[Path, str | bytes | None]) -> None:
    """Every file is drafted before any is replaced, so a full disk changes none. None deletes."""
    drafts = {path: path.with_name(f".{uuid.uuid4().hex}.part") for path in contents}

    def replace() -> None:
        for path, draft in drafts.items():
            if contents[path] is None:
                path.unlink(missing_ok=True)
            elif draft.exists():
                os.replace(draft, path)

    try:
        for path, content in contents.items():
            if content is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                drafts[path].write_bytes(content.encode() if isinstance(content, str) else content)
        try:
            replace()
        except KeyboardInterrupt:
            replace()
            raise
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes) -> None:
    write_together({path: content})


def plain(value: Any) -> Any:
    """`value` in JSON's types. JSON has no NaN or infinity, so those become strings."""
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def to_json(value: Any) -> str:
    return json.dumps(plain(value), indent=1, allow_nan=False) + "\n"


def to_csv(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def cell(value: Any) -> Any:
        formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if formula else value

    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerows(map(cell, row) for part in ([header], rows) for row in part)
    return buffer.getvalue()
