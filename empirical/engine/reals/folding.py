"""Python turns `1 - 1e-20` into 1.0 as it compiles. The source says which number was meant."""

import ast
import dis
import functools
import linecache
import operator
import re
import types
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from priorcheck.empirical.engine.reals.numbers import Real, between, is_short, number, value_of
from priorcheck.empirical.engine.reals.state import current

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}


def _evaluate(node: Any, read: Callable[[Any], Any]) -> Any:
    if isinstance(node, ast.Constant):
        return read(node.value)
    operation = _OPERATORS[type(node.op)]
    operands = [node.operand] if isinstance(node, ast.UnaryOp) else [node.left, node.right]
    return operation(*(_evaluate(operand, read) for operand in operands))


def _expression(lines: list[str], load: dis.Instruction) -> ast.expr:
    """As it was written, or if the source is gone or says something else, as it was compiled."""
    try:
        first, last, start, end = load.positions  # type: ignore[misc]
        span = [line.encode() for line in lines[first - 1 : last]]  # type: ignore[operator]
        span[-1] = span[-1][:end]
        node = ast.parse(b"(" + b"".join(span)[start:] + b")", mode="eval").body
        if _evaluate(node, operator.pos) == load.argval:
            return node
    except (ArithmeticError, AttributeError, LookupError, SyntaxError, TypeError, ValueError):
        pass
    return ast.Constant(load.argval)


@functools.lru_cache(maxsize=1000)
def _expressions(code: types.CodeType, file: str) -> dict[int | None, list[ast.expr]]:
    found: dict[int | None, list[ast.expr]] = {}
    for load in dis.get_instructions(code):
        if load.opcode in dis.hasconst and type(load.argval) is float:
            found.setdefault(load.arg, []).append(_expression(linecache.getlines(file), load))
    return found


def unfolded(code: types.CodeType) -> dict[int | None, Real]:
    """The code's folded floats, by their places among its constants."""
    numbers = {}
    for place, nodes in _expressions(code, code.co_filename).items():
        if all(isinstance(node, ast.Constant) for node in nodes):
            continue
        value, *others = (value_of(_evaluate(node, number)) for node in nodes)
        for other in others:  # expressions that round to one float share its place
            if other == value:
                continue
            value, current().rounded = between(value, other), True
        numbers[place] = Real(value)
    return numbers


def traced(code: types.CodeType, read: Callable[[Any], Any]) -> dict[int | None, Any]:
    """The same for a tracer, whose `read` gives its numbers. They are formulas, and not balls."""
    numbers = {}
    for place, nodes in _expressions(code, code.co_filename).items():
        # Integers are read as floats too, so that 2 ** (1 / 2) stays a formula.
        first, *others = (_evaluate(node, lambda x: read(1.0) * read(x)) for node in nodes)
        current().rounded |= any(other.formula != first.formula for other in others)
        numbers[place] = first
    return numbers


def _has_float(constant: Any) -> bool:
    return any(map(_has_float, constant)) if type(constant) is tuple else type(constant) is float


def _loses_digits(lines: list[str], load: dis.Instruction) -> bool:
    """Whether a literal is not the short number that it compiles to, as 1e-400 is not 0."""
    first, last, start, end = load.positions  # type: ignore[misc]
    if not (span := [line.encode() for line in lines[(first or 1) - 1 : last]]):
        return False
    span[-1] = span[-1][:end]
    source = b"".join(span)[start:].decode(errors="ignore").replace("_", "")
    literals = re.findall(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", source)
    return any(
        is_short(x := float(text)) and Decimal(text) not in (Decimal(x), Decimal(repr(x)))
        for text in literals
        if not text.isdigit()
    )


def may_hide_rounding(code: types.CodeType) -> bool:
    """Whether a float that cannot be read again takes more room in the source than its digits."""
    lines = linecache.getlines(code.co_filename)
    for load in dis.get_instructions(code):
        if load.opcode not in dis.hasconst or not load.positions:
            continue
        first, last, start, end = load.positions
        if _has_float(load.argval) and _loses_digits(lines, load):
            return True
        if type(load.argval) is tuple and _has_float(load.argval):
            span = "".join(lines[(first or 1) - 1 : last])
            folded = re.search(r"[\d.)]\s*[-+*/%]", span.encode()[start:].decode(errors="ignore"))
            if folded or not lines:
                return True
        elif type(load.argval) is float and not hasattr(_expression(lines, load), "lineno"):
            if first != last or start is None or end is None:
                return True
            if end - start > len(repr(load.argval)) + 2:
                return True
    return False
