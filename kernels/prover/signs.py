"""Proves the sign of an analytic formula on an open cell.

Samples only choose which rule to try. Each rule's docstring says why it is sound.
"""

import functools
import math
from collections.abc import Iterator
from typing import Any

import sympy

from priorcheck.kernels.prover import cells, enclosures
from priorcheck.kernels.prover.cells import Cell, box_of, without
from priorcheck.kernels.prover.enclosures import program
from priorcheck.kernels.prover.limits import limit, sign_of
from priorcheck.kernels.prover.terms import Formula, Sign, size

WORK = 250_000  # operations on balls; SymPy's steps are charged by the size of their formulas
SYMBOLIC = 40  # for each node
MOST_DERIVATIVES, MOST_CUTS, MOST_BOXES = 12, 8, 120
LARGEST, FACTORED = 1500, 160  # nodes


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
        try:
            top = sympy.factor(top)
        except sympy.polys.polyerrors.BasePolynomialError:
            pass
    return (*sympy.Mul.make_args(top), *(1 / part for part in sympy.Mul.make_args(bottom)))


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
        if f.is_Mul or f.is_Pow or f.func in (sympy.exp, sympy.erfc):
            if self._by_factors(sympy.Mul.make_args(f), cell, strict, depth, cuts):
                return True
        if self._by_boxes(f, cell, strict):
            return True
        self.spend(f, 3 * SYMBOLIC)
        factors = _factors(f)
        varying = [part for part in factors if part.free_symbols]
        if len(varying) != 1 or varying[0].is_Pow:
            if self.analytic(sympy.Mul(*factors), cell):
                if self._by_factors(factors, cell, strict, depth, cuts):
                    return True
        return (
            self._by_inverse(f, cell, strict, depth, cuts)
            or self._by_slope(f, cell, strict, depth, cuts)
            or self._by_cuts(f, cell, strict, depth, cuts)
        )

    def _by_boxes(self, f: Formula, cell: Cell, strict: bool) -> bool:
        """Enclosures cover the closed cell. That cannot work if it is 0 at a corner."""
        box = box_of(cell)
        if not all(math.isfinite(high - low) for low, high in box.values()):
            return False
        if any(abs(cells.value_at(f, {x: box[x][i] for x in box})) < 1e-13 for i in (0, 1)):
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

    def _by_inverse(self, f: Formula, cell: Cell, strict: bool, depth: int, cuts: int) -> bool:
        """a·(F(u) − r) has the sign of ±a·(u − F⁻¹(r)), if r is in the range of a monotone F."""
        for node in dict.fromkeys(sympy.preorder_traversal(f)):
            root = node.is_Pow and node.exp == sympy.S.Half
            if not node.free_symbols or not (root or node.func in (sympy.acos, sympy.asin)):
                continue
            self.spend(f, SYMBOLIC)
            linear = f.xreplace({node: (mark := sympy.Dummy())})
            slope, u = linear.diff(mark), node.args[0]
            if slope.has(mark) or not linear.is_polynomial(mark):
                continue
            if not (sign := self.guess(slope, cell)):
                continue
            r = sympy.together(-linear.xreplace({mark: sympy.S.Zero}) / slope)
            if root:
                inside, gap = [r], u - r**2
            elif node.func is sympy.acos:
                inside, gap = [r, sympy.pi - r], sympy.cos(r) - u
            else:
                inside, gap = [r + sympy.pi / 2, sympy.pi / 2 - r], u - sympy.sin(r)
            goals = [(sign * slope, True), *((g, False) for g in inside), (sign * gap, strict)]
            if all(self._positive(g, cell, s, depth, cuts) for g, s in goals):
                return True
        return False

    def _at_wall(self, f: Formula, cell: Cell, x: Any, sign: int) -> tuple[bool, Formula | None]:
        """Whether its limit is at least 0 on the wall from which it rises, and that limit."""
        end, wall = cell[x][sign < 0], without(cell, x)
        self.spend(f, SYMBOLIC)
        if not wall:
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
