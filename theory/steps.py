"""Machine-checked steps of a proof. A step that does not go through proves and refutes nothing."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Step:
    statement: str
    holds: bool
    tool: str


def identity(statement: str, left: Any, right: Any) -> Step:
    """SymPy reduces left − right, scalars or matrices, to 0."""
    import sympy

    difference = sympy.simplify(left - right)
    entries = difference if isinstance(difference, sympy.MatrixBase) else [difference]
    return Step(statement, all(entry == 0 for entry in entries), "SymPy")


def nonnegative(statement: str, factors: list[Any], variable: Any, low: Any, high: Any) -> Step:
    """Every factor has a minimum of at least 0 on [low, high]."""
    import sympy

    minima = [sympy.minimum(factor, variable, sympy.Interval(low, high)) for factor in factors]
    return Step(statement, all(least.is_nonnegative for least in minima), "SymPy")


def tends_to(statement: str, expression: Any, variable: Any, point: Any, value: Any) -> Step:
    """The limit is `value`; at a finite point it is taken from above."""
    import sympy

    limit = sympy.limit(expression, variable, point)
    return Step(statement, limit == value or sympy.simplify(limit - value) == 0, "SymPy")
