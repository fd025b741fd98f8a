"""Lets a claim be evaluated again without its searches.

While a claim runs, each constant that it measures leaves its witness on a tape. On replay the
constant takes that witness back instead of searching, and proves its upper bound afresh on the
NumPy kernels. No stored value is ever trusted.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType
from typing import Any

Entry = dict[str, Any]

_written: ContextVar[list[Entry] | None] = ContextVar("written", default=None)
_stored: ContextVar[Iterator[Entry] | None] = ContextVar("stored", default=None)


@contextmanager
def running(stored: list[Entry] | None = None) -> Iterator[list[Entry]]:
    """Collect the witnesses of the constants measured inside; with `stored`, replay those."""
    entries: list[Entry] = []
    written, reading = _written.set(entries), _stored.set(None if stored is None else iter(stored))
    try:
        yield entries
    finally:
        _written.reset(written)
        _stored.reset(reading)


def record(constant: str, witness: Mapping[str, Any]) -> None:
    if (entries := _written.get()) is not None:
        entries.append({"constant": constant, "witness": dict(witness)})


def recall(constant: str) -> Mapping[str, Any] | None:
    """The stored witness during a replay, and None otherwise."""
    if (stored := _stored.get()) is None:
        return None
    entry = next(stored, None)
    if entry is None or entry["constant"] != constant:
        raise ValueError(f"the claim measures {constant} but the file has no witness for it")
    witness: Mapping[str, Any] = entry["witness"]
    return witness


def replaying() -> bool:
    return _stored.get() is not None


def kernels() -> ModuleType:
    """The Numba kernels, or their NumPy reference during a replay."""
    if replaying():
        from priorcheck.kernels import reference

        return reference
    from priorcheck.kernels import jit

    return jit
