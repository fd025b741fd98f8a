"""Open boxes with exact ends, and where to cut them. A poor cut costs work and nothing else."""

import functools
import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy
from flint import arb

from priorcheck.empirical.engine.prover.enclosures import Box, Interval, between, ends, evaluate
from priorcheck.empirical.engine.prover.terms import Formula, written

Cell = dict[Any, tuple[Formula, Formula]]

_SHARES = {
    1: (1e-4, 0.01, 0.07, 0.16, 0.27, 0.38, 0.49, 0.61, 0.72, 0.83, 0.93, 0.99, 0.9999),
    2: (0.002, 0.23, 0.52, 0.79, 0.998),
    3: (0.01, 0.47, 0.99),
}


@dataclass(frozen=True)
class Range:
    low: Formula
    high: Formula
    open_low: bool = False
    open_high: bool = False

    def closed_ends(self) -> list[Formula]:
        pairs = (self.low, self.open_low), (self.high, self.open_high)
        return [end for end, left_out in pairs if end.is_finite and not left_out]

    def __str__(self) -> str:
        closed = self.closed_ends()
        first, last = "[" if self.low in closed else "(", "]" if self.high in closed else ")"
        return f"{first}{_end_text(self.low)}, {_end_text(self.high)}{last}"


def text(formula: Formula) -> str:
    if formula in (sympy.oo, -sympy.oo):
        return "∞" if formula > 0 else "-∞"
    if formula.is_Rational and formula.q > 1 and written(near := float(formula)) == formula:
        return repr(near)
    plain = re.sub(r"\bpi\b", "π", re.sub(r"\bE\b", "e", str(formula)))
    return plain.replace("**", "^").replace("*", "·")


def _end_text(end: Formula) -> str:
    """A widened end has a long fraction, which is shown to 12 digits."""
    return f"{float(end):.12g}" if end.is_Rational and max(abs(end.p), end.q) > 1e12 else text(end)


@functools.lru_cache(maxsize=2000)
def _around(end: Formula) -> Interval:
    return (float(end),) * 2 if end.is_infinite else ends(evaluate(end, {}))


def box_of(cell: Cell) -> Box:
    return {x: (_around(low)[0], _around(high)[1]) for x, (low, high) in cell.items()}


def without(cell: Cell, x: Any) -> Cell:
    return {y: span for y, span in cell.items() if y != x}


def _spread(low: float, high: float, share: float) -> float:
    if math.isfinite(high - low):
        return low + share * (high - low)
    if math.isinf(low) and math.isinf(high):
        return math.tan(math.pi * (share - 0.5) * 0.99)
    far = share / (1.01 - share)
    return low + far * (1 + abs(low)) if math.isfinite(low) else high - far * (1 + abs(high))


def samples(cell: Cell) -> Iterator[dict[Any, float]]:
    shares = _SHARES.get(len(cell), ())
    axes = [  # each axis has its own, to keep off the diagonals
        [_spread(*span, share ** (1 + i / 7)) for share in shares]
        for i, span in enumerate(box_of(cell).values())
    ]
    return (dict(zip(cell, point, strict=True)) for point in itertools.product(*axes))


def value_at(formula: Formula, point: dict[Any, float]) -> Any:
    return evaluate(formula, {x: arb(at) for x, at in point.items()})


def _simple(x: float) -> Iterator[Formula]:
    """Short formulas for numbers that are very near x."""
    forms = [(x, lambda r: r), (x / math.pi, lambda r: r * sympy.pi)]
    forms.append((x * x, lambda r: sympy.sqrt(r) * (1 if x > 0 else -1)))
    if x > 0:
        forms.append((math.log(x), sympy.exp))
    if abs(x) < 7:
        forms.append((math.exp(x), sympy.log))
    for most in (100, 10_000):
        for value, form in forms[: None if most == 100 else 1]:
            ratio = Fraction(value).limit_denominator(most)
            if abs(ratio - value) <= 1e-12 * (1 + abs(value)) and (ratio or form is not sympy.log):
                yield form(sympy.Rational(ratio))


def _inside(cell: Cell, x: Any, cut: Formula) -> bool:
    return _around(cell[x][0])[1] < _around(cut)[0] and _around(cut)[1] < _around(cell[x][1])[0]


def root(formula: Formula, cell: Cell) -> tuple[Any, Formula] | None:
    """A place with a short formula at which a function of one variable seems to change sign."""
    if len(formula.free_symbols) != 1:
        return None
    (x,) = formula.free_symbols
    places = [point[x] for point in samples({x: cell[x]})]
    values = [value_at(formula, {x: at}) for at in places]
    for (a, first), (b, second) in itertools.pairwise(zip(places, values, strict=True)):
        if first * second < 0:
            for _ in range(52):
                middle = (a + b) / 2
                a, b = (middle, b) if value_at(formula, {x: middle}) * first > 0 else (a, middle)
            for cut in _simple(a):
                if _inside(cell, x, cut):
                    return x, cut
    return None


def middle(cell: Cell, depth: int) -> tuple[Any, Formula] | None:
    x = list(cell)[depth % len(cell)]
    low, high = box_of(cell)[x]
    width = min(high - low, 1.0)
    centre = 0.0 if low < 0 < high else between(low, high)
    cut = sympy.Rational(Fraction(centre).limit_denominator(math.ceil(4 / max(width, 1e-30))))
    return (x, cut) if _inside(cell, x, cut) else None


# Each part of a cell is a substitution, and the cell of the variables that remain.
Part = tuple[dict[Any, Formula], Cell]


def cut_at(cell: Cell, x: Any, cut: Formula) -> list[Part]:
    """The wall, and the two sides of it."""
    low, high = cell[x]
    sides: list[Part] = [({}, {**cell, x: span}) for span in ((low, cut), (cut, high))]
    return [({x: cut}, without(cell, x)), *sides]


def cut_diagonally(formula: Formula, cell: Cell) -> list[Part] | None:
    """If it vanishes where two variables are equal: that wall, and each side of it as a box."""
    for x, y in itertools.combinations(cell, 2):
        if cell[x] != cell[y] or not {x, y} <= formula.free_symbols:
            continue
        if not all(
            abs(value_at(formula, {**p, y: p[x]})) < 1e-40 for p in samples(without(cell, y))
        ):
            continue
        low, parts = cell[x][0], [({y: x}, without(cell, y))]
        for large, small in ((x, y), (y, x)):
            share = sympy.Symbol(f"{small.name}'")
            lesser = low + share * (large - low) if low.is_finite else large - share
            span = sympy.S.Zero, sympy.S.One if low.is_finite else sympy.oo
            parts.append(({small: lesser}, {share: span, **without(cell, small)}))
        return parts
    return None
