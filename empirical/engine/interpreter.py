"""Whether exact evaluation works on this Python. A new version must fail here, not in a verdict."""

import functools
import platform
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from flint import fmpq

from priorcheck.empirical.engine.reals import Unsupported, bytecode, evaluation, sources
from priorcheck.empirical.engine.reals.lifting import lift_function
from priorcheck.empirical.engine.reals.numbers import Scalar, value_of

# Every way to hold a number that a compiler might treat apart: each must arrive as a real number.
_NUMBERS = """
def probe():
    yield from (0, 1, -1)
    yield 0; yield 1; yield 2; yield -1; yield -5; yield 255; yield 256; yield 10**20
    yield 0.0; yield 1.0; yield -1.0; yield 0.5
    yield from [0, 1, 2, 0.5]
    for x in {0, 1, 2}: yield x
    yield (lambda: 1)(); yield (lambda x=1: x)(); yield [1 for _ in "a"][0]
    yield len("ab"); yield sum(1 for _ in "ab"); yield int("1"); yield [*range(2)][1]
"""
_UNFOLLOWED = (
    "try: f()\n except E: pass",
    "with x: pass",
    "global y; y = x",
    "x[0] = 1",
    "x[:1] = x",
    "x.y = 1",
    "x._y",
    "x._y()",
    "return x is True",
    "return x is y",
    "match x:\n  case float(): pass",
    "def g():\n  nonlocal x; x = 1",
)


_folded: Any = lambda: (1 - 1e-20, (1 / 3, 2**-70)[0])  # noqa: E731


def _defined(text: str) -> Any:
    names: dict[str, Any] = {}
    exec(text, names)
    return names["probe"]


def _faults() -> Iterator[str]:
    with evaluation(64):
        if not all(isinstance(x, Scalar) for x in lift_function(_defined(_NUMBERS))()):
            yield "a number stays a float or a machine integer"
        exact = [value_of(1 - Fraction(1, 10**20)), fmpq(1, 3)]
        if sources.named(_folded.__code__) and [*map(value_of, lift_function(_folded)())] != exact:
            yield "a folded constant is not read from the source"
        hidden = lift_function(_defined("def probe(): return 1-1e-20"))()
        if type(value_of(hidden)) is fmpq:
            yield "a folded constant without a source is taken as exact"
    for text in _UNFOLLOWED:
        try:
            bytecode.admit(_defined(f"def probe(x):\n {text}").__code__)
        except Unsupported:
            continue
        yield f"the prover does not notice {text!r}"


@functools.cache
def check_interpreter() -> None:
    try:
        faults = [*_faults()]
    except (Exception, Unsupported) as error:
        faults = [f"{type(error).__name__}: {error}"]
    if faults:
        raise RuntimeError(
            f"priorcheck cannot evaluate claims exactly on Python {platform.python_version()} "
            f"({faults[0]}), so it gives no verdict. Use Python 3.11 to 3.15, or a newer priorcheck."
        )
