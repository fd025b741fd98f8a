"""Lets a claim be evaluated again without its searches.

While a claim runs, each constant that it measures adds its witness to a list, the tape, and each
solver its result. On replay a constant takes its witness back instead of searching, and proves its upper
bound afresh on the NumPy kernels.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from dataclasses import dataclass, field
from numbers import Number
from types import ModuleType
from typing import Any, TypeVar, cast

import numpy as np

from priorcheck.empirical.runtime.memory import within_memory
from priorcheck.empirical.runtime.progress import shown

Entry = dict[str, Any]
Call = tuple[Callable[..., Any], Any, Any]  # a search, its arguments and its result
Search = TypeVar("Search", bound=Callable[..., Any])


@dataclass
class Tape:
    """`unread` is what remains of a replay's entries. With `reused`, no search runs at all."""

    unread: list[Entry] | None = None
    reused: Sequence[Call] | None = None
    entries: list[Entry] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    notes: set[str] = field(default_factory=set)
    assumptions: set[str] = field(default_factory=set)  # of the bounds that its searches gave


_tape: ContextVar[Tape | None] = ContextVar("tape", default=None)


class running(AbstractContextManager[None]):
    """A class, since every instance enters it, and a generator is slower."""

    def __init__(self, tape: Tape | None) -> None:
        self.tape = tape

    def __enter__(self) -> None:
        self.token = _tape.set(self.tape)

    def __exit__(self, *error: object) -> None:
        _tape.reset(self.token)


def paused() -> AbstractContextManager[None]:
    return running(None)


def record(constant: str, witness: Mapping[str, Any]) -> None:
    if tape := _tape.get():
        tape.entries.append({"constant": constant, "witness": dict(witness)})


def recall(constant: str) -> Mapping[str, Any] | None:
    """The stored witness during a replay, and None otherwise."""
    if not (tape := _tape.get()) or tape.unread is None:
        return None
    if not tape.unread or tape.unread[0]["constant"] != constant:
        raise ValueError(f"the claim measures {constant} but the file has no witness for it")
    witness: Mapping[str, Any] = tape.unread.pop(0)["witness"]
    return witness


def recall_result(name: str) -> Mapping[str, Any] | None:
    """The same for a result that only its search could check, and that format 1 did not store."""
    if not (tape := _tape.get()) or tape.unread is None:
        return None
    if not tape.unread or tape.unread[0]["constant"] != name:
        tape.notes.add(f"The file holds no {name}, so it was searched for again.")
        return None
    tape.notes.add(f"The {name} was taken from the file; that a search finds it was not checked.")
    return recall(name)


def active() -> bool:
    """Whether a claim is running."""
    return _tape.get() is not None


def turn(function: Callable[..., Any]) -> tuple[int, Any]:
    """For calls that take functions, and so are matched by order: this one's number, from 1.

    If results are reused, it comes with what that call `keep`s.
    """
    if not (tape := _tape.get()):
        return 1, None
    done = sum(call[0] is function for call in tape.calls)
    if tape.reused is None:
        return done + 1, None
    if done >= len(earlier := [call for call in tape.reused if call[0] is function]):
        raise ValueError("the claim makes more searches or estimates than it did in floats")
    tape.calls.append(earlier[done])
    return done + 1, earlier[done][2]


def keep(function: Callable[..., Any], result: Any) -> None:
    if tape := _tape.get():
        tape.calls.append((function, None, result))


def replaying() -> bool:
    return (tape := _tape.get()) is not None and tape.unread is not None


def kernels() -> ModuleType:
    """The Numba kernels, or their NumPy reference during a replay."""
    if replaying():
        from priorcheck.kernels import reference

        return reference
    from priorcheck.kernels import jit

    return jit


def same(first: Any, second: Any, rtol: float = 1e-12, atol: float = 0) -> bool:
    """Equal but for rounding, which differs between machines."""
    if first is second:
        return True
    if isinstance(second, dict):
        matches = isinstance(first, dict) and first.keys() == second.keys()
        return matches and all(same(first[key], second[key], rtol, atol) for key in second)
    if isinstance(second, list | tuple):
        matches = isinstance(first, list | tuple) and len(first) == len(second)
        return matches and all(same(a, b, rtol, atol) for a, b in zip(first, second, strict=True))
    if not isinstance(second, Number | np.ndarray | np.generic):
        # By name, since ball arithmetic works on a copy of a user's class.
        if hasattr(second, "__dict__") and type(first).__name__ == type(second).__name__:
            names = getattr(second, "__dataclass_fields__", vars(second))  # not what it has cached
            return all(same(vars(first).get(x), vars(second).get(x), rtol, atol) for x in names)
        return bool(type(first) is type(second) and first == second)
    try:
        first, second = np.asarray(first), np.asarray(second)
    except ValueError:  # a ragged list is no array
        return False
    kinds = {first.dtype.kind, second.dtype.kind}
    if first.shape != second.shape or not kinds & {*"fc"} or not kinds <= {*"biufc"}:
        return bool(np.array_equal(first, second))
    scale = np.abs(np.nan_to_num(second, posinf=0, neginf=0)).max(initial=0)
    return bool(np.allclose(first, second, rtol=0, atol=rtol * scale + atol, equal_nan=True))


def search(function: Search) -> Search:
    """Marks a costly call, whose result is reused when its claim is checked in ball arithmetic."""

    @functools.wraps(function)
    @shown(function.__name__)
    @within_memory(function.__name__)
    def call(*args: Any, **kwargs: Any) -> Any:
        if not (tape := _tape.get()):
            return function(*args, **kwargs)
        tape.assumptions.update(*(getattr(x, "assumptions", ()) for x in (*args, *kwargs.values())))
        if tape.reused is None:
            tape.calls.append((function, (args, kwargs), result := function(*args, **kwargs)))
            return result
        for earlier, arguments, result in tape.reused:
            if earlier is function and same(arguments, (args, kwargs), 1e-6):
                return result
        raise ValueError(f"{function.__name__} gets other arguments than it did in floats")

    return cast(Search, call)
