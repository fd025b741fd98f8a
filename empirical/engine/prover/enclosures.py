"""Bounds on a formula over a box, by intervals and by Taylor forms in ball arithmetic."""

import functools
import math
import operator
from collections.abc import Mapping
from typing import Any

import sympy
from flint import arb, arb_series, fmpq

from priorcheck.empirical.engine.prover.terms import Formula

Interval = tuple[float, float]
Box = Mapping[Any, Interval]

BITS = 256
ANYTHING: Interval = (-math.inf, math.inf)
NAN = arb("nan")

# Each one's domain, and its limits at the two ends of that.
_MONOTONE = {
    "exp": (ANYTHING, (0, math.inf)),
    "log": ((0, math.inf), ANYTHING),
    "atan": (ANYTHING, (-1.5707963267948968, 1.5707963267948968)),
    "asin": ((-1, 1), (-1.5707963267948968, 1.5707963267948968)),
    "acos": ((-1, 1), (3.1415926535897936, 0)),
    "erf": (ANYTHING, (-1, 1)),
    "erfc": (ANYTHING, (2, 0)),
}
_FUNCTIONS = {getattr(sympy, name): name for name in (*_MONOTONE, "sin", "cos")}


@functools.lru_cache(maxsize=2000)
def program(formula: Formula) -> list[tuple[str, list[int], Any]]:
    """Its distinct operations in order, each with the places of its operands."""
    places: dict[Formula, int] = {}
    steps: list[tuple[str, list[int], Any]] = []

    def visit(node: Formula) -> int:
        step: tuple[str, tuple[Formula, ...], Any]
        if node not in places:
            if node.is_Symbol:
                step = "variable", (), node
            elif node.is_Rational:
                step = "number", (), fmpq(int(node.p), int(node.q))
            elif node is sympy.pi:
                step = "pi", (), None
            elif node is sympy.E:
                step = "exp", (sympy.S.One,), None
            elif node.is_Add or node.is_Mul:
                step = "add" if node.is_Add else "mul", node.args, None
            elif node.is_Pow and node.exp.is_Rational:
                step = "power", (node.base,), fmpq(int(node.exp.p), int(node.exp.q))
            elif node.is_Pow:
                logarithm = sympy.log(node.base, evaluate=False)
                step = "exp", (sympy.Mul(node.exp, logarithm, evaluate=False),), None
            elif node.func in _FUNCTIONS:
                step = _FUNCTIONS[node.func], node.args, None
            else:
                raise ArithmeticError(f"no enclosure of {node.func}")
            steps.append((step[0], [*map(visit, step[1])], step[2]))
            places[node] = len(steps) - 1
        return places[node]

    try:
        visit(formula)
    except ArithmeticError:
        return []
    return steps


def _smooth(name: str, x: Any, exponent: Any) -> Any:
    """On a ball or a series. It raises unless the function is analytic on all of the ball."""
    value = x if type(x) is arb else x[0]
    if name == "power" and exponent.q == 1:
        if exponent < 0 and value.contains(0):
            raise ArithmeticError
        product = functools.reduce(operator.mul, [x] * abs(int(exponent.p)))
        return product if exponent > 0 else 1 / product
    outside = (name in ("power", "log") and not value > 0) or (
        name in ("asin", "acos") and not abs(value) < 1
    )
    if outside or not value.is_finite():
        raise ArithmeticError
    return (x.log() * arb(exponent)).exp() if name == "power" else getattr(x, name)()


def evaluate(formula: Formula, point: Mapping[Any, Any]) -> Any:
    """At balls or power series; NaN if it may be singular there."""
    values: list[Any] = []
    try:
        for name, places, detail in program(formula):
            operands = [values[i] for i in places]
            if name == "variable":
                values.append(point[detail])
            elif name in ("number", "pi"):
                values.append(arb.pi() if name == "pi" else arb(detail))
            elif name in ("add", "mul"):
                values.append(functools.reduce(getattr(operator, name), operands))
            else:
                values.append(_smooth(name, operands[0], detail))
    except (ArithmeticError, ValueError):
        return NAN
    return values[-1] if values else NAN


def _down(x: float) -> float:
    return math.nextafter(x, -math.inf)


def _up(x: float) -> float:
    return math.nextafter(x, math.inf)


def ends(ball: Any) -> Interval:
    if not ball.is_finite():
        return ANYTHING
    low, high = float(ball.lower()), float(ball.upper())
    return (low if ball >= low else _down(low)), (high if ball <= high else _up(high))


def _plus(x: float, y: float) -> Interval:
    total = x + y
    exact = total - x == y and total - y == x  # taking away the larger one never rounds
    return (total, total) if exact else (_down(total), _up(total))


def _sum(a: Interval, b: Interval) -> Interval:
    return _plus(a[0], b[0])[0], _plus(a[1], b[1])[1]


def _times(x: float, y: float) -> Interval:
    if not x or not y:
        return 0.0, 0.0
    if abs(x) == 1 or abs(y) == 1:
        return x * y, x * y
    low, high = _down(x * y), _up(x * y)
    return (max(low, 0.0), high) if (x > 0) == (y > 0) else (low, min(high, 0.0))


def _product(a: Interval, b: Interval) -> Interval:
    corners = [_times(x, y) for x in a for y in b]
    return min(low for low, _ in corners), max(high for _, high in corners)


def _power(x: Interval, exponent: Any) -> Interval:
    def at(end: float) -> Interval:
        if end in (0, math.inf):
            return (0.0, 0.0) if (end == 0) == (exponent > 0) else (_down(math.inf), math.inf)
        low, high = ends(arb(end) ** exponent)
        return max(low, 0.0), high

    parts = []
    if x[1] > 0 or x[0] == 0:
        parts += [at(max(x[0], 0.0)), at(x[1])]
    if x[0] < 0 and exponent.q == 1:
        mirrored = [at(max(-x[1], 0.0)), at(-x[0])]
        parts += [(-b, -a) for a, b in mirrored] if exponent.p % 2 else mirrored
    elif x[1] == 0:
        parts.append(at(0.0))
    return (min(a for a, _ in parts), max(b for _, b in parts)) if parts else ANYTHING


def _monotone(name: str, x: Interval) -> Interval:
    (low, high), limits = _MONOTONE[name]
    if x[1] < low or x[0] > high or (name == "log" and x[1] == 0):
        return ANYTHING
    values: list[float] = []
    for end in x:
        inner = low < end < high
        values += ends(getattr(arb(end), name)()) if inner else [limits[end >= high]]
    if name == "asin":  # its limits are rounded outwards, which is inwards for a single point
        values += [1.57 * math.copysign(1, end) for end in x if abs(end) >= 1]
    elif name == "acos" and x[1] <= -1:
        values.append(3.14)
    return max(min(values), min(limits)), min(max(values), max(limits))


def _wave(name: str, x: Interval) -> Interval:
    if not x[1] - x[0] < 7 or abs(x[0]) > 1e15:
        return -1.0, 1.0
    values = [value for end in x for value in ends(getattr(arb(end), name)())]
    first, last = (arb(end) / arb.pi() - (0.5 if name == "sin" else 0) for end in x)
    for turn in range(math.floor(float(first)) - 1, math.ceil(float(last)) + 2):
        if not (first > turn or last < turn):
            values.append(-1.0 if turn % 2 else 1.0)
    return max(min(values), -1.0), min(max(values), 1.0)


def natural(formula: Formula, box: Box) -> Interval:
    """Holds every value that it takes where it is defined. The box may be unbounded."""
    values: list[Interval] = []
    for name, places, detail in program(formula):
        operands = [values[i] for i in places]
        if name == "variable":
            values.append(box[detail])
        elif name in ("number", "pi"):
            values.append(ends(arb.pi() if name == "pi" else arb(detail)))
        elif name in ("add", "mul"):
            values.append(functools.reduce(_sum if name == "add" else _product, operands))
        elif name == "power":
            values.append(_power(operands[0], detail))
        else:
            values.append((_monotone if name in _MONOTONE else _wave)(name, operands[0]))
    return values[-1] if values else ANYTHING


def taylor(formula: Formula, box: Box) -> Interval:
    """From the centre it moves one variable at a time, by Taylor's theorem with remainder."""
    if not all(math.isfinite(high - low) for low, high in box.values()):
        return ANYTHING
    order = 7 if len(box) == 1 else 2
    point = {x: (arb(low) + arb(high)) / 2 for x, (low, high) in box.items()}
    total = ends(evaluate(formula, point))
    for x, (low, high) in box.items():
        whole = arb(low).union(arb(high))
        step = ends(whole - point[x])
        near, far = (
            evaluate(formula, {**point, x: arb_series([at, 1], prec=order + 1)})
            for at in (point[x], whole)
        )
        if type(near) is arb or type(far) is arb or min(near.prec, far.prec) <= order:
            return ANYTHING
        for k in range(1, order + 1):
            coefficient = ends(far[k] if k == order else near[k])
            total = _sum(total, _product(coefficient, _power(step, fmpq(k))))
        point[x] = whole
    return total


def enclose(formula: Formula, box: Box) -> Interval:
    box = {x: box[x] for x in box if x in formula.free_symbols}
    first, second = natural(formula, box), taylor(formula, box)
    return max(first[0], second[0]), min(first[1], second[1])


def halves(box: Box) -> list[Box]:
    x = max(box, key=lambda x: box[x][1] - box[x][0])
    low, high = box[x]
    middle = between(low, high)
    return [{**box, x: (low, middle)}, {**box, x: (middle, high)}]


def between(low: float, high: float) -> float:
    """The middle; on a half-line, a point that moves out as it is cut again."""
    if math.isfinite(low) and math.isfinite(high):
        return low / 2 + high / 2
    if low < 0 < high:
        return 0.0
    return 2 * low + 1 if math.isfinite(low) else 2 * high - 1
