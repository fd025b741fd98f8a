"""What stands in for a float while a function is traced: a formula in its arguments."""

import math
import operator
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NoReturn

import sympy
from flint import fmpq

from priorcheck.empirical.engine.reals.numbers import Real, from_float, is_short
from priorcheck.empirical.engine.reals.state import Unsupported, current

Formula = Any  # a SymPy expression

LARGEST = 400  # nodes in a formula
HIGHEST = 40  # the largest numerator or denominator of an exponent
CONSTANTS = {math.pi: sympy.pi, math.e: sympy.E, math.tau: 2 * sympy.pi}


@dataclass(frozen=True)
class Sign:
    """formula ≥ 0, or formula > 0 if it is strict."""

    formula: Formula
    strict: bool = False

    def __invert__(self) -> "Sign":
        return Sign(-self.formula, not self.strict)

    def at(self, values: dict[Any, Formula]) -> "Sign":
        return Sign(self.formula.xreplace(values), self.strict)


@dataclass(frozen=True)
class Goal:
    """Wherever all of `given` hold, so must `sign`."""

    given: tuple[Sign, ...]
    sign: Sign


@dataclass
class Path:
    """One way through the branches. Past its `choices` it takes each first branch."""

    choices: list[bool]
    taken: int = 0
    given: list[Sign] = field(default_factory=list)
    needs: list[Goal] = field(default_factory=list)  # for each operation to be defined
    result: Any = None

    def decide(self, sign: Sign) -> bool:
        if sign.formula.is_Rational:
            return bool(sign.formula > 0 if sign.strict else sign.formula >= 0)
        if sign in self.given or ~sign in self.given:
            return sign in self.given
        if self.taken == len(self.choices):
            self.choices.append(True)
        choice = self.choices[self.taken]
        self.taken += 1
        if self.taken > 12:
            raise Unsupported("it takes too many branches")
        self.given.append(sign if choice else ~sign)
        return choice


path: ContextVar[Path] = ContextVar("path")


def need(formula: Formula, strict: bool = False) -> None:
    """SymPy cancels x/x at once, so what an operation needs is noted before it is done."""
    path.get().needs.append(Goal(tuple(path.get().given), Sign(formula, strict)))


def written(x: float) -> Formula | None:
    """The number that a float was written for; None if it may be a rounding."""
    if abs(x) in CONSTANTS:
        return CONSTANTS[abs(x)] * (1 if x > 0 else -1)
    return formula_of(Real(from_float(x))) if math.isfinite(x) and is_short(x) else None


def formula_of(x: Any) -> Formula:
    if type(x) is Term:
        return x.formula
    if type(x) is Real and type(x.value) is fmpq:
        return sympy.Rational(int(x.value.p), int(x.value.q))
    if isinstance(x, int | Fraction):
        return sympy.Rational(int(x.numerator), int(x.denominator))
    raise Unsupported(f"it computes with a {type(x).__name__} that is not known exactly")


def size(formula: Formula) -> int:
    return sum(1 for _ in sympy.preorder_traversal(formula))


def _divide(a: Formula, b: Formula) -> Formula:
    need(b**2, strict=True)
    return a / b


def _power(base: Formula, exponent: Formula) -> Formula:
    if exponent.is_Rational and max(abs(exponent.p), exponent.q) <= HIGHEST:
        if not exponent.is_Integer:
            need(base, strict=bool(exponent < 0))
        elif exponent < 0:
            need(base**2, strict=True)
        return base**exponent
    if exponent.is_Integer:
        raise Unsupported("it takes too high a power")
    if Term(base) > 0:
        return sympy.exp(exponent * sympy.log(base))
    need(base)
    need(exponent)
    return sympy.Integer(not Term(exponent) > 0)


def _binary(operation: Callable[[Formula, Formula], Formula]) -> tuple[Any, Any]:
    return (
        lambda self, other: Term(operation(self.formula, formula_of(other))),
        lambda self, other: Term(operation(formula_of(other), self.formula)),
    )


def _order(direction: int, strict: bool) -> Any:
    return lambda self, other: _truth(
        path.get().decide(Sign(direction * (self.formula - formula_of(other)), strict))
    )


def _truth(holds: bool) -> "Outcome":
    return Outcome(sympy.Integer(holds))


class Term:
    """A comparison of terms is a branch, of which the tracer follows both sides."""

    __slots__ = ("formula",)

    def __init__(self, formula: Formula) -> None:
        current().spend(1000)
        huge = formula.is_Rational and max(abs(formula.p), formula.q).bit_length() > 4000
        if huge or size(formula) > LARGEST:
            raise Unsupported("its formula is too large")
        self.formula = formula

    __add__, __radd__ = _binary(operator.add)
    __sub__, __rsub__ = _binary(operator.sub)
    __mul__, __rmul__ = _binary(operator.mul)
    __truediv__, __rtruediv__ = _binary(_divide)
    __pow__, __rpow__ = _binary(_power)
    __gt__, __ge__ = _order(1, True), _order(1, False)
    __lt__, __le__ = _order(-1, True), _order(-1, False)

    def __eq__(self, other: object) -> Any:
        return self >= other and self <= other

    def __ne__(self, other: object) -> Any:
        return _truth(not self == other)

    def __bool__(self) -> bool:
        return self.formula != 0 if self.formula.is_Rational else bool(self != 0)

    def __neg__(self) -> "Term":
        return Term(-self.formula)

    def __pos__(self) -> "Term":
        return self

    def __abs__(self) -> "Term":
        return self if self >= 0 else -self

    def __repr__(self) -> NoReturn:
        raise Unsupported("it turns a number into text")


class Outcome(Term):
    """A comparison's result. Python and NumPy add and invert those differently, so neither goes."""

    __slots__ = ()

    def __add__(self, other: Any) -> Term:
        if isinstance(other, Outcome | bool):
            raise Unsupported("it adds booleans")
        return Term(self.formula + formula_of(other))

    __radd__ = __add__

    def __mul__(self, other: Any) -> Term:
        if isinstance(other, Outcome | bool):
            return self & other
        return Term(self.formula * formula_of(other))

    __rmul__ = __mul__

    def __and__(self, other: Any) -> "Outcome":
        return _truth(bool(self) and truth_of(other))

    def __or__(self, other: Any) -> "Outcome":
        return _truth(bool(self) or truth_of(other))


def truth_of(x: Any) -> bool:
    if not isinstance(x, Outcome | bool):
        raise Unsupported(f"it takes a {type(x).__name__} for a boolean")
    return bool(x)


def term(x: Any) -> Term:
    return Term(formula_of(x))
