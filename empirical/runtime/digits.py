"""Numbers as text. A bound stays a bound: lower ones round down and upper ones up."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context


def _directed(value: float, digits: int, rounding: str) -> str:
    if not math.isfinite(value):
        return str(value)
    return f"{float(Context(digits, rounding).create_decimal(repr(float(value)))) + 0:.{digits}g}"


def down(value: float, digits: int = 4) -> str:
    return _directed(value, digits, ROUND_FLOOR)


def up(value: float, digits: int = 4) -> str:
    return _directed(value, digits, ROUND_CEILING)


def interval(lower: float, upper: float, digits: int = 4) -> str:
    if lower == upper:
        return f"{lower:.{digits}g}"
    return f"[{down(lower, digits)}, {up(upper, digits)}]"
