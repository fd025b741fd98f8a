"""Writing files so that an interruption leaves the old one or the new one, never half."""

import csv
import io
import json
import math
import os
import uuid
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np


def write_atomically(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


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
