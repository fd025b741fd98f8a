"""Arb has one precision for the whole process, so threads take turns at ball arithmetic."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flint import ctx

ARB_LOCK = threading.RLock()  # whoever holds it sees no other thread's precision


@contextmanager
def precision(bits: int) -> Iterator[None]:
    with ARB_LOCK, ctx.workprec(bits):
        yield
