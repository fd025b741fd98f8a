"""All that depends on how this Python compiles. `engine/interpreter.py` checks it before a verdict."""

import dis
import re
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

from priorcheck.empirical.engine.reals.state import Unsupported

# A handler is a branch that is not followed, and a store may change what the next call does.
_BLOCKING = {
    *("PUSH_EXC_INFO", "MATCH_CLASS"),
    *("STORE_GLOBAL", "STORE_SUBSCR", "STORE_SLICE", "STORE_ATTR"),
}


def within(code: CodeType) -> Iterator[CodeType]:
    """The code, and that of all functions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from within(constant)


def names_in(code: CodeType) -> list[str]:
    return list(dict.fromkeys(name for part in within(code) for name in part.co_names))


def _inline_integer(step: dis.Instruction) -> int | None:
    """From Python 3.14 on, a small integer is part of its instruction, and is no constant."""
    if step.opname == "LOAD_SMALL_INT":
        return step.arg
    if step.opname == "LOAD_COMMON_CONSTANT" and re.fullmatch(r"-?\d+", step.argrepr):
        return int(step.argrepr)
    return None


def with_numbers(code: CodeType, read: Callable[[Any], Any]) -> CodeType:
    """For code without a source: a copy in which every number x is `read(x)`."""

    def constant(x: Any) -> Any:
        if isinstance(x, CodeType):
            return with_numbers(x, read)
        if type(x) in (tuple, frozenset) and not all(isinstance(item, str) for item in x):
            return type(x)(map(constant, x))
        return read(x) if type(x) in (int, float, complex) else x

    constants, steps = [*map(constant, code.co_consts)], bytearray(code.co_code)
    places: dict[int, int] = {}
    for step in dis.get_instructions(code):
        if (integer := _inline_integer(step)) is not None:
            if places.setdefault(integer, len(constants)) == len(constants):
                constants.append(read(integer))
            if places[integer] > 255:
                raise Unsupported("it has no source, and too many constants")
            steps[step.offset : step.offset + 2] = dis.opmap["LOAD_CONST"], places[integer]
    return code.replace(co_code=bytes(steps), co_consts=tuple(constants))


def folded(code: CodeType) -> Any:
    """The constant that an expression was compiled to, or None if it is computed as it runs."""
    steps = [*dis.get_instructions(code)]
    loads = [step.argval for step in steps if step.opcode in dis.hasconst]
    computes = any(step.opname.startswith(("BINARY", "UNARY", "CALL")) for step in steps)
    return loads[0] if len(loads) == 1 and not computes else None


def spelt_out(code: CodeType) -> Iterator[tuple[float, bool]]:
    """Each float that the code loads, and whether its text was too short to hide a rounding."""
    for step in dis.get_instructions(code):
        if step.opcode in dis.hasconst and type(x := step.argval) is float:
            first, last, start, end = step.positions or (None,) * 4
            known = first == last and start is not None and end is not None
            room = len(f"{x:.10g}") + 2 if abs(x) < 1e10 else 5
            yield x, known and end - start <= room  # type: ignore[operator]


def admit(code: CodeType) -> None:
    """Raises unless the prover can follow every way through the code."""
    for part in within(code):
        harmless = False
        for step in dis.get_instructions(part):
            outer = step.opname == "STORE_DEREF" and step.argval in part.co_freevars
            # Terms are not identical to True or to each other where floats and booleans are.
            identity = step.opname == "IS_OP" and not harmless
            private = step.opname in ("LOAD_ATTR", "LOAD_METHOD") and step.argval.startswith("_")
            if outer or identity or private or step.opname in _BLOCKING:
                raise Unsupported("it handles errors, changes state or looks inside an object")
            # Python itself asks whether `all`, `any` and `tuple` are the built-in ones.
            common = step.opname == "LOAD_COMMON_CONSTANT" and step.argrepr not in ("True", "False")
            harmless = (common and _inline_integer(step) is None) or (
                step.opname == "LOAD_CONST" and step.argval is None
            )
