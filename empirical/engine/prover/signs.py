"""Proves the sign of an analytic formula on an open cell.

Samples only choose which rule to try. Each rule's docstring says why it is sound.
"""

import contextlib
import functools
import itertools
import math
from collections.abc import Iterator
from typing import Any

import sympy

from priorcheck.empirical.engine.prover import cells, enclosures
from priorcheck.empirical.engine.prover.cells import Cell, box_of, without
from priorcheck.empirical.engine.prover.enclosures import program
from priorcheck.empirical.engine.prover.limits import limit, sign_of
from priorcheck.empirical.engine.prover.tangency import positive_beside
from priorcheck.empirical.engine.prover.terms import Formula, Sign, size

WORK = 120_000  # operations on balls; SymPy's steps are charged by the size of their formulas
SYMBOLIC = 40  # for each node
MOST_DERIVATIVES, MOST_CUTS, MOST_BOXES = 12, 8, 120
LARGEST, FACTORED = 1500, 160  # nodes

_ISOLATED = sympy.log, sympy.atan, sympy.erf, sympy.erfc


class Spent(Exception):
    """The proof ran out of work."""


def _guards(formula: Formula) -> Iterator[Formula]:
    """Where all of these are positive, it is analytic. Inner ones come first."""
    for node in dict.fromkeys(sympy.postorder_traversal(formula)):
        if node.is_Pow and not node.exp.is_Integer:
            yield node.base
        elif node.is_Pow and node.exp < 0:
            yield node.base**2
        elif node.func is sympy.log:
            yield node.args[0]
        elif node.func in (sympy.asin, sympy.acos):
            yield from (1 - node.args[0], 1 + node.args[0])


def _degree(formula: Formula) -> int:
    """About how high a degree it has once multiplied out."""
    if formula.is_Pow and formula.exp.is_Rational:
        return abs(formula.exp.p) * _degree(formula.base)
    if formula.func is sympy.exp:
        return abs(sympy.Rational(formula.args[0].as_coeff_Mul()[0]).p) + max(
            (abs(r.p) + r.q - 2 for r in formula.atoms(sympy.Rational)), default=0
        )
    if formula.is_Add or formula.is_Mul:
        return (max if formula.is_Add else sum)(map(_degree, formula.args))
    return 0 if formula.is_Rational else 1


@functools.lru_cache(maxsize=500)
def _factors(formula: Formula) -> tuple[Formula, ...]:
    top, bottom = sympy.fraction(sympy.together(formula, deep=True))
    atoms = top.atoms(sympy.Function, sympy.Symbol)
    if size(top) <= FACTORED and _degree(top) <= 14 and len(atoms) <= 6:
        with contextlib.suppress(sympy.polys.polyerrors.BasePolynomialError):
            top = sympy.factor(top)
    return (*sympy.Mul.make_args(top), *(1 / part for part in sympy.Mul.make_args(bottom)))


def _is_half(exponent: Formula) -> bool:
    return bool(exponent.is_Rational and exponent.q == 2)


def _invertible(formula: Formula) -> Iterator[Formula]:
    """The parts that derivatives do not wear away, and an inverse function may remove."""
    for node in dict.fromkeys(sympy.preorder_traversal(formula)):
        if not node.free_symbols:
            continue
        if (node.is_Pow and _is_half(node.exp)) or node.func in (sympy.acos, sympy.asin):
            yield node
        elif node.func is sympy.exp and not formula.has(sympy.erf, sympy.erfc):
            slope = node.args[0].diff(min(node.free_symbols, key=str))
            yield from [node] if slope.free_symbols else []


def _settles(bounds: tuple[float, float], strict: bool) -> bool:
    return bounds[0] > 0 if strict else bounds[0] >= 0


class Prover:
    """It counts its `work`, and raises `Spent` at the limit."""

    def __init__(self, most: int = WORK) -> None:
        self.work, self.most = 0, most
        self._known: dict[Any, bool] = {}

    def spend(self, formula: Formula, times: int) -> None:
        self.work += times * (len(program(formula)) + 1)
        if self.work > self.most:
            raise Spent

    def holds(self, sign: Sign, cell: Cell) -> bool:
        """Whether it holds at each point of the open cell where its formula is defined."""
        formula = sign.formula
        cell = {x: span for x, span in cell.items() if x in formula.free_symbols}
        if cell and self._plain(formula, cell, sign.strict):
            return True
        if cell and self.guess(formula, cell) not in (0, 1):
            return False
        # SymPy splits roots and logarithms of products only for variables known to be positive.
        twins = {x: sympy.Symbol(x.name, positive=True) for x in cell if box_of(cell)[x][0] >= 0}
        formula, cell = formula.xreplace(twins), {twins.get(x, x): s for x, s in cell.items()}
        return self.analytic(formula, cell) and self._positive(formula, cell, sign.strict)

    def analytic(self, formula: Formula, cell: Cell) -> bool:
        return bool(program(formula)) and all(
            self._positive(guard, cell, True) for guard in _guards(formula)
        )

    def guess(self, formula: Formula, cell: Cell) -> int | None:
        """The sign that samples show: 0 if they all may be 0, and None if it changes."""
        seen = set()
        for point in cells.samples(cell):
            self.spend(formula, 1)
            value = cells.value_at(formula, point)
            seen |= {1} if value > 0 else {-1} if value < 0 else set()
            if len(seen) > 1:
                return None
        return seen.pop() if seen else 0

    def _plain(self, formula: Formula, cell: Cell, strict: bool) -> bool:
        self.spend(formula, 2)
        return _settles(enclosures.natural(formula, box_of(cell)), strict)

    def _positive(
        self, f: Formula, cell: Cell, strict: bool, depth: int = 0, cuts: int = 0
    ) -> bool:
        """f > 0 or f ≥ 0 on the cell, where it is known to be analytic."""
        cell = {x: span for x, span in cell.items() if x in f.free_symbols}
        if not cell:
            self.spend(f, SYMBOLIC)
            return sign_of(f) in ((1,) if strict else (0, 1))
        key = f, tuple(cell.items()), strict
        if key not in self._known:
            self._known[key] = False  # so that no argument goes in a circle
            self._known[key] = self._by_rules(f, cell, strict, depth, cuts)
        return self._known[key]

    def _by_rules(self, f: Formula, cell: Cell, strict: bool, depth: int, cuts: int) -> bool:
        if self._plain(f, cell, strict):
            return True
        if not program(f) or size(f) > LARGEST or self.guess(f, cell) not in (0, 1):
            return False
        product = f.is_Mul or f.is_Pow or f.func in (sympy.exp, sympy.erfc)
        if product and self._by_factors(sympy.Mul.make_args(f), cell, strict, depth, cuts):
            return True
        if self._by_boxes(f, cell, strict) or self._by_tangency(f, cell, strict, depth, cuts):
            return True
        if self._by_isolating(f, cell, strict, depth, cuts):
            return True
        self.spend(f, 3 * SYMBOLIC)
        factors = _factors(f)
        varying = [part for part in factors if part.free_symbols]
        if (
            (len(varying) != 1 or varying[0].is_Pow or size(varying[0]) < size(f) - 4)
            and all(self.analytic(factor, cell) for factor in factors)
            and self._by_factors(factors, cell, strict, depth, cuts)
        ):
            return True
        return (
            self._by_discriminant(f, cell, strict)
            or self._by_inverse(f, cell, strict, depth, cuts)
            or self._by_slope(f, cell, strict, depth, cuts)
            or self._by_cuts(f, cell, strict, depth, cuts)
        )

    def _by_boxes(self, f: Formula, cell: Cell, strict: bool) -> bool:
        """Enclosures cover the closed cell. That cannot work if it is 0 at a corner."""
        box = box_of(cell)
        if not all(math.isfinite(high - low) for low, high in box.values()):
            return False
        corners = (dict(zip(box, at, strict=True)) for at in itertools.product(*box.values()))
        if not all(cells.value_at(f, corner) > 1e-13 for corner in corners):
            return False
        pending = [box]
        for _ in range(MOST_BOXES * len(cell) ** 2):
            box = pending.pop()
            self.spend(f, 6 * len(cell))
            if not _settles(enclosures.enclose(f, box), strict):
                if max(high - low for low, high in box.values()) < 1e-5:
                    return False
                pending += enclosures.halves(box)
            if not pending:
                return True
        return False

    def _by_factors(
        self, factors: tuple[Formula, ...], cell: Cell, strict: bool, depth: int, cuts: int
    ) -> bool:
        """A product has the sign of its factors. Being analytic, it has no denominator of 0."""
        product, goals = 1, []
        for factor in factors:
            base, power = factor.args if factor.is_Pow else (factor, sympy.S.One)
            if base.func in (sympy.exp, sympy.erfc) or not power.is_Integer:
                continue
            if power.is_even and (power < 0 or not strict):
                continue
            if (sign := self.guess(base, cell) if base.free_symbols else sign_of(base)) is None:
                return False
            sign = sign or 1
            product *= sign ** abs(int(power))
            goals.append((sign * base, strict and bool(power > 0)))
        return product > 0 and all(self._positive(g, cell, s, depth, cuts) for g, s in goals)

    def _all(self, goals: list[Sign], cell: Cell, depth: int = 0, cuts: int = 0) -> bool:
        if any(self.guess(goal.formula, cell) not in (0, 1) for goal in goals):
            return False
        return all(
            self.analytic(goal.formula, cell)
            and self._positive(goal.formula, cell, goal.strict, depth, cuts)
            for goal in goals
        )

    def _by_tangency(self, f: Formula, cell: Cell, strict: bool, depth: int, cuts: int) -> bool:
        """It is positive beside an end at which it vanishes, and on the rest of the interval."""
        (x, (low, high)), *others = cell.items()
        if others or not (low.is_finite and high.is_finite):
            return False
        room = float(high - low)
        for end, inwards in ((low, 1), (high, -1)):
            self.spend(f, 10)
            if (cut := positive_beside(f, x, end, inwards, room)) is not None:
                self.spend(f, 3 * SYMBOLIC)
                rest = {x: (cut, high) if inwards > 0 else (low, cut)}
                return self._positive(f, rest, strict, depth, cuts)
        return False

    def _by_isolating(self, f: Formula, cell: Cell, strict: bool, depth: int, cuts: int) -> bool:
        """a·F + b has the sign of ±(F + b/a), whose slope no longer has the function F in it."""
        nodes = [node for node in f.atoms(*_ISOLATED) if node.free_symbols]
        if len(nodes) != 1 or len(cell) > 1:
            return False
        self.spend(f, SYMBOLIC)
        linear = f.xreplace({nodes[0]: (mark := sympy.Dummy())})
        a, b = linear.diff(mark), linear.xreplace({mark: sympy.S.Zero})
        if a.has(mark) or not linear.is_polynomial(mark) or not (sign := self.guess(a, cell)):
            return False
        alone = sign * (nodes[0] + b / a)
        return (
            self._all([Sign(sign * a, True)], cell, depth, cuts)
            and self.analytic(alone, cell)
            and self._by_slope(alone, cell, strict, depth, cuts)
        )

    def _by_discriminant(self, f: Formula, cell: Cell, strict: bool) -> bool:
        """a·x² + b·x + c ≥ 0 if a > 0 and 4ac ≥ b²."""
        for x in cell if len(cell) > 1 else ():
            self.spend(f, SYMBOLIC)
            if f.is_polynomial(x) and not (twice := f.diff(x, 2)).has(x):
                b, c = (g.xreplace({x: sympy.S.Zero}) for g in (f.diff(x), f))
                if self._all([Sign(twice, True), Sign(2 * twice * c - b**2, strict)], cell):
                    return True
        return False

    def _by_inverse(self, f: Formula, cell: Cell, strict: bool, depth: int, cuts: int) -> bool:
        """a·(F(u) − r) has the sign of ±a·(u − F⁻¹(r)), if r is in the range of a monotone F."""
        for node in _invertible(f):
            self.spend(f, SYMBOLIC)
            mark, u = sympy.Dummy(), node.args[0]
            marks = {node: mark}
            if node.is_Pow:  # every odd power of the root is the root times a power of u
                odd = (p for p in f.atoms(sympy.Pow) if p.base == u and _is_half(p.exp))
                marks = {p: mark * u ** (p.exp - sympy.S.Half) for p in odd}
            linear = f.xreplace(marks)
            if not linear.is_polynomial(mark):
                continue
            rest = linear.xreplace({mark: sympy.S.Zero})
            if node.is_Pow:  # the parts that are even and odd in the root
                both = [linear.xreplace({mark: s * mark}) for s in (1, -1)]
                if _degree(linear) > 14:
                    continue
                rest, slope = (
                    sympy.expand(part).xreplace({mark: sympy.sqrt(u)})
                    for part in ((both[0] + both[1]) / 2, (both[0] - both[1]) / (2 * mark))
                )
            elif (slope := linear.diff(mark)).has(mark):
                continue
            if not (sign := self.guess(slope, cell)):
                continue
            r = sympy.together(-rest / slope)
            if node.is_Pow:
                inside, gap = [Sign(r)], u - r**2
            elif node.func is sympy.exp:
                inside, gap = [Sign(r, True)], u - sympy.log(r)
            elif node.func is sympy.acos:
                inside, gap = [Sign(r), Sign(sympy.pi - r)], sympy.cos(r) - u
            else:
                inside, gap = [Sign(r + sympy.pi / 2), Sign(sympy.pi / 2 - r)], u - sympy.sin(r)
            if self._all(
                [Sign(sign * slope, True), *inside, Sign(sign * gap, strict)], cell, depth, cuts
            ):
                return True
        return False

    def _at_wall(self, f: Formula, cell: Cell, x: Any, sign: int) -> tuple[bool, Formula | None]:
        """Whether its limit is at least 0 on the wall from which it rises, and that limit."""
        end, wall = cell[x][sign < 0], without(cell, x)
        self.spend(f, SYMBOLIC)
        if not wall:
            self.spend(f, 3 * SYMBOLIC)
            value = limit(f, x, end, sign)
            return value is not None and sign_of(value) in (0, 1), value
        if end.is_infinite:
            return False, None
        value = f.xreplace({x: end})
        guards = [guard.xreplace({x: end}) for guard in _guards(f)]
        return all(self.holds(Sign(guard, True), wall) for guard in guards) and self.holds(
            Sign(value), wall
        ), value

    def _by_slope(self, f: Formula, cell: Cell, strict: bool, depth: int, cuts: int) -> bool:
        """It rises from a wall, at which it tends to at least 0."""
        for x in cell if depth < MOST_DERIVATIVES else ():
            self.spend(f, SYMBOLIC)
            slope = f.diff(x)
            if (sign := self.guess(slope, cell)) is None:
                continue
            sign = sign or 1
            reached, value = self._at_wall(f, cell, x, sign)
            if reached and self.analytic(slope, cell):
                rising = strict and not self.holds(Sign(value, True), without(cell, x))
                if self._positive(sign * slope, cell, rising, depth + 1, cuts):
                    return True
        return False

    def _by_cuts(self, f: Formula, cell: Cell, strict: bool, depth: int, cuts: int) -> bool:
        """It holds on each part. On the wall between them, f ≥ 0 follows by continuity."""
        if cuts >= MOST_CUTS:
            return False
        self.spend(f, 2 * SYMBOLIC)
        if not (parts := cells.cut_diagonally(f, cell)):
            turn = cells.root(f.diff(*cell), cell) if len(cell) == 1 else None
            if not (cut := turn or cells.middle(cell, cuts)):
                return False
            parts = cells.cut_at(cell, *cut)
        return all(
            self.holds(Sign(f.xreplace(change), strict), part)
            if change
            else self._positive(f, part, strict, depth, cuts + 1)
            for change, part in parts[not strict :]
        )
