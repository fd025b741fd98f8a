"""Numbers that stay exact while they can, and are balls around the true value afterwards."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any, Literal, NoReturn

import numpy as np
from flint import acb, arb, ctx, fmpq, fmpz

from priorcheck.empirical.engine.reals.state import Undecided, Unsupported, current, evaluating

Value = Any  # an fmpq, an arb or an acb

# Where a float comes from decides which real number it stands for; see `from_float`.
Origin = Literal["exact", "written", "computed", "outside"]

ROUNDING = 2.0**-40  # the relative error allowed to a float that was computed elsewhere
MOST_BITS = 2**24  # of a power that is kept as an integer
NAN, INFINITY = arb("nan"), arb("inf")


def uncertain(centre: float, error: float) -> Value:
    if not math.isfinite(centre):
        return arb(centre)
    if not math.isfinite(error):
        return NAN
    if error and not current().nudge:
        return arb(centre, error)
    shift = error * float(current().shifts()) if error else 0.0
    return fmpq(*centre.as_integer_ratio()) + fmpq(*shift.as_integer_ratio())


def is_short(x: float) -> bool:
    """Whether it has so few digits, decimal or binary, that it is unlikely to be a rounding."""
    return not math.isfinite(x) or float(f"{x:.10g}") == x or _few_bits(x)


def _few_bits(x: float) -> bool:
    return (math.frexp(x)[0] * 2**24).is_integer()


def from_float(x: float, origin: Origin = "written") -> Value:
    """A written 0.1 is one tenth. A float from outside may be what is left of any computation."""
    if origin == "exact" or not math.isfinite(x) or (not x and origin != "outside"):
        return uncertain(x, 0)
    if origin == "written" and is_short(x):
        return fmpq(*(x if _few_bits(x) else Fraction(repr(x))).as_integer_ratio())
    current().rounded = True
    error = max(ROUNDING * abs(x), float(cancelled(x)))
    return uncertain(x, error)


def cancelled(x: Any) -> Any:
    """What is left of 1 − 0.99999 has the error of 1, and shows it by ending in zero bits."""
    digits, exponent = np.frexp(np.where(np.isfinite(x), x, 1.0))
    whole = np.ldexp(digits, 53).astype(np.int64)
    last = np.where(whole, np.ldexp((whole & -whole).astype(float), exponent - 53), 2.0**-52)
    return 2 * np.minimum(last, np.where(np.abs(x) < 2.0**-20, 2.0**-30, 2.0**-52))


def value_of(x: Any) -> Value:
    """None if it is no number."""
    if type(x) is Real:
        return x.value
    if isinstance(x, int | np.integer | np.bool_ | fmpz):
        return fmpq(operator.index(x) if isinstance(x, int) else int(x))
    if isinstance(x, float | np.floating):
        return from_float(float(x))
    if isinstance(x, complex | np.complexfloating):
        return acb(arb(from_float(float(x.real))), arb(from_float(float(x.imag))))
    if isinstance(x, Fraction):
        return fmpq(int(x.numerator), int(x.denominator))
    return x if isinstance(x, fmpq | arb | acb) else None


def ball(value: Value) -> Value:
    return arb(value) if type(value) is fmpq else value


def singular(value: Value = NAN) -> Value:
    current().singular = True
    return value


def decide(yes: bool, no: bool) -> "Truth":
    if not yes and not no:
        raise Undecided
    return Truth(yes)


def between(low: Value, high: Value) -> Value:
    return ball(low).union(ball(high))


def _longest_fraction() -> int:
    return 4 * ctx.prec + 2500  # bits; the product of any two floats fits


def divide(a: Value, b: Value) -> Value:
    if b == 0:
        return singular(
            NAN if type(a) is acb else INFINITY if a > 0 else -INFINITY if a < 0 else NAN
        )
    return a / b


def square_root(x: Value) -> Value:
    if type(x) is acb:
        return x.sqrt()
    if x < 0:
        return singular()
    if type(x) is fmpq and x.p.is_square() and x.q.is_square():
        return fmpq(x.p.isqrt(), x.q.isqrt())
    x = ball(x)
    return x.sqrt() if x >= 0 or not x.is_finite() else between(fmpq(0), x.upper().sqrt())


def power(base: Value, exponent: Value) -> Value:
    if type(exponent) is fmpq and exponent.q == 1:
        if exponent < 0:
            return divide(fmpq(1), power(base, -exponent))
        if type(base) is fmpq and base.height_bits() * exponent.p <= _longest_fraction():
            return base ** int(exponent.p)
        if type(base) is arb and base.contains(0) and exponent > 0:
            top = base.abs_upper() ** exponent.p
            return between(-top if exponent.p % 2 else fmpq(0), top)
        return ball(base) ** exponent.p
    if acb in (type(base), type(exponent)):
        return acb(ball(base)) ** ball(exponent)
    if type(exponent) is fmpq and exponent.q == 2:
        return power(square_root(base), fmpq(exponent.p))
    if base < 0:
        return singular()
    if base == 0:
        return fmpq(0) if exponent > 0 else singular(INFINITY if exponent < 0 else NAN)
    if not base > 0 and exponent > 0:
        return between(fmpq(0), base.upper() ** ball(exponent))
    return ball(base) ** ball(exponent)


def floor(x: Value) -> int:
    if type(x) is fmpq:
        return int(x.floor())
    if (
        not x.is_finite()
        or not abs(x) < arb(2) ** ctx.prec
        or (whole := x.floor().unique_fmpz()) is None
    ):
        raise Undecided
    return int(whole)


def _arithmetic(operation: Callable[[Value, Value], Value], reflected: bool = False) -> Any:
    def method(self: "Real", other: Any) -> Any:
        if (value := value_of(other)) is None:
            return NotImplemented
        current().spend(1)
        result = operation(value, self.value) if reflected else operation(self.value, value)
        long = type(result) is fmpq and result.height_bits() > _longest_fraction()
        return Real(arb(result) if long else result)

    return method


def _order(holds: Callable[[Value, Value], bool], fails: Callable[[Value, Value], bool]) -> Any:
    def method(self: "Real", other: Any) -> Any:
        if (value := value_of(other)) is None:
            return NotImplemented
        return decide(holds(self.value, value), fails(self.value, value))

    return method


def _quotient(a: Value, b: Value) -> Value:
    return fmpq(floor(divide(a, b)))


def _remainder(a: Value, b: Value) -> Value:
    return a - b * _quotient(a, b)


class Scalar:
    """NumPy's scalars have the methods of arrays. `routines` says how to find those."""

    __slots__ = ()
    attribute: Callable[[Any, str], Any]
    __array_ufunc__: Any

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Scalar.attribute(self, name)


class Real(Scalar):
    """What stands in for a float, a fraction or a complex number."""

    __slots__ = ("value",)

    def __init__(self, value: Value) -> None:
        self.value = value

    @property
    def ball(self) -> Value:
        return ball(self.value)

    @property
    def midpoint(self) -> Any:
        return complex(self.value) if type(self.value) is acb else float(self.ball)

    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__, __rsub__ = _arithmetic(operator.sub), _arithmetic(operator.sub, True)
    __truediv__, __rtruediv__ = _arithmetic(divide), _arithmetic(divide, True)
    __pow__, __rpow__ = _arithmetic(power), _arithmetic(power, True)
    __floordiv__, __rfloordiv__ = _arithmetic(_quotient), _arithmetic(_quotient, True)
    __mod__, __rmod__ = _arithmetic(_remainder), _arithmetic(_remainder, True)
    __lt__, __ge__ = _order(operator.lt, operator.ge), _order(operator.ge, operator.lt)
    __gt__, __le__ = _order(operator.gt, operator.le), _order(operator.le, operator.gt)
    __eq__, __ne__ = _order(operator.eq, operator.ne), _order(operator.ne, operator.eq)

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __neg__(self) -> "Real":
        return Real(-self.value)

    def __pos__(self) -> "Real":
        return self

    def __abs__(self) -> "Real":
        return Real(abs(self.value))

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __floor__(self) -> "Whole":
        return Whole(floor(self.value))

    def __ceil__(self) -> "Whole":
        return Whole(-floor(-self.value))

    def __trunc__(self) -> "Whole":
        whole = floor(abs(self.value))
        return Whole(whole if not whole or self > 0 else -whole)

    __int__ = __trunc__

    def __round__(self, digits: int | None = None) -> Any:
        if digits is not None:
            scale = Whole(10) ** digits
            return round(self * scale) / scale
        nearest = floor(raised := self.value + fmpq(1, 2))
        return Whole(nearest - (nearest % 2 and raised == nearest))

    def __float__(self) -> NoReturn:
        raise Unsupported("it hands a number to compiled code")

    def __hash__(self) -> int:
        return hash(self.midpoint)

    def __format__(self, style: str) -> str:
        return format(self.midpoint, style)

    def __repr__(self) -> str:
        return repr(self.midpoint)

    def __deepcopy__(self, memo: Any) -> "Real":
        return self


def _integer(name: str) -> Any:
    def method(self: "Whole", *others: Any) -> Any:
        others = tuple(int(x) if isinstance(x, np.integer | np.bool_) else x for x in others)
        divides = "truediv" in name or (
            name == "__pow__" and isinstance(others[0], int) and others[0] < 0
        )
        if (
            divides
            or (name == "__rpow__" and self < 0)
            or not all(isinstance(x, int) for x in others)
        ):
            return getattr(Real(value_of(self)), name, lambda _: NotImplemented)(*others)
        if name in ("__pow__", "__rpow__") and len(others) == 1:
            base, exponent = (self, others[0]) if name == "__pow__" else (others[0], self)
            if (int(base).bit_length() - 1) * int(exponent) > MOST_BITS:
                return Real(power(value_of(base), value_of(exponent)))
        result = getattr(int, name)(self, *others)
        if result.bit_length() > 62 and evaluating():
            current().overflows = True
        return Whole(result)

    return method


class Whole(Scalar, int):
    """An integer that never overflows, and whose quotients are exact."""

    __slots__ = ()


for _name in "add sub mul truediv floordiv mod pow and or xor lshift rshift".split():
    for _method in (f"__{_name}__", f"__r{_name}__"):
        setattr(Whole, _method, _integer(_method))
for _method in ("__neg__", "__pos__", "__abs__"):
    setattr(Whole, _method, _integer(_method))


class Truth(Whole):
    """A comparison's result. It adds up like Python's booleans and inverts like NumPy's."""

    __slots__ = ()

    def __invert__(self) -> "Truth":
        return Truth(not self)

    def __and__(self, other: Any) -> Any:
        return Truth(int(self) & int(other)) if np.ndim(other) == 0 else other & bool(self)

    def __or__(self, other: Any) -> Any:
        return Truth(int(self) | int(other)) if np.ndim(other) == 0 else other | bool(self)


def number(x: Any) -> Any:
    """Any number as a `Whole` or a `Real`."""
    if isinstance(x, Scalar):
        return x
    if isinstance(x, bool | np.bool_):
        return Truth(bool(x))
    if isinstance(x, int | np.integer | fmpz):
        return Whole(x)
    if (value := value_of(x)) is None:
        raise Unsupported(f"it computes with a {type(x).__name__}")
    return Real(value)
