"""One evaluation in ball arithmetic: its precision, and what it had to take on trust."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from priorcheck.theory.precision import precision

MOST_WORK = 1_500_000  # operations on balls, which is a few seconds


# Neither is an Exception, so that the function's own `except` clauses let them through.
class Undecided(BaseException):
    """A branch, a rounding or a rank that the balls are too wide to settle."""


class Unverified(Undecided):
    """A library call that can fail was not shown to have worked. It carries the call's name."""


class Unsupported(BaseException):
    """The function does something that ball arithmetic cannot follow."""


class Rounded(Unsupported):
    """The prover meets a float that is not known to be exact."""

    def __init__(self, x: float) -> None:
        super().__init__(f"it uses {x!r}, which is not known to be exact")


@dataclass(frozen=True)
class Tracer:
    """Gives a lifted function other things to compute with, such as formulas."""

    stand_in: Callable[[Any], Any]  # for a number or an object; NotImplemented lifts it as usual
    builtins: dict[str, Any]
    trusting: bool = (
        False  # floats are read as they print, since the caller checks that they may be
    )


@dataclass
class Evaluation:
    """With a `nudge`, each uncertain number is moved within its error instead of widened by it.

    Nudges k and −k move every number in opposite directions.
    """

    nudge: int = 0
    work: int = 0
    tracer: Tracer | None = None
    allowances: set[str] = field(default_factory=set)  # the calls that were not enclosed
    fallible: bool = False  # one of those can be simply wrong; see `fallible`
    wary: int = 0  # unless it is 0, such a call is verified, and not trusted
    attained: bool = False  # it read a minimiser's value, below which the minimum may lie
    overflows: bool = False  # it made an integer that NumPy's would not hold
    rounded: bool = False  # it read a float that some earlier computation had rounded
    borrowed: bool = False  # it read data from an enclosing scope, where anything may have made it
    sampled: bool = False  # it drew random numbers
    singular: bool = False  # it divided by 0, or left a function's domain
    outside: list[Any] = field(default_factory=list)  # numbers that it was called with
    lifted: dict[int, tuple[Any, Any]] = field(default_factory=dict)  # by id: original and copy

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > MOST_WORK:
            raise Unsupported("it takes too many operations")

    @cached_property
    def _rng(self) -> np.random.Generator:
        return np.random.default_rng(abs(self.nudge))

    def shifts(self, shape: tuple[int, ...] = ()) -> Any:
        """Numbers between ½ and 1 in size, of either sign."""
        draws = self._rng.uniform(-0.5, 0.5, shape)
        return (draws + np.copysign(0.5, draws)) * (-1 if self.nudge < 0 else 1)


_current: ContextVar[Evaluation] = ContextVar("evaluation")
current = _current.get


def evaluating() -> bool:
    return _current.get(None) is not None


def tracer() -> Tracer | None:
    return current().tracer if evaluating() else None


@contextmanager
def evaluation(bits: int, nudge: int = 0) -> Iterator[Evaluation]:
    token = _current.set(state := Evaluation(nudge))
    try:
        with precision(bits):
            yield state
    finally:
        _current.reset(token)
