"""What every reader checks before it reads, and how it reports a damaged file."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

FilePath = str | os.PathLike[str]

MAX_BYTES = 2 << 30  # of a file, and of its arrays once unpacked


class Refusal(ValueError):
    """An error that already names its cause in the user's terms."""


def check_size(path: FilePath, size: float, limit: int = 0) -> None:
    if size > (limit := limit or MAX_BYTES):
        raise Refusal(
            f"{path} takes {size / 2**20:,.0f} MiB, past the limit of {limit >> 20:,} MiB"
        )


@contextmanager
def reading(path: Path) -> Iterator[None]:
    if not path.is_file():
        raise Refusal(f"no such file: {path}")
    check_size(path, path.stat().st_size)
    sys.audit("open", path, "r", 0)  # for a sweep, which cannot hear a compiled reader open it
    try:
        yield
    except Refusal:
        raise
    except Exception as error:  # each format's library has its own exceptions for a damaged file
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        if "pickle" in cause or "Weights only" in cause:
            cause = "it is damaged, or holds Python objects that could run code; save arrays only"
        raise Refusal(f"cannot read {path}: {cause}") from error
