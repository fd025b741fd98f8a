"""Coq Interval on the same list:  python benchmarks/inequalities/coq.py  (needs libcoq-interval)

It has no erf, so those count as failures. asin and acos are written with atan.
"""

import functools
import subprocess
import tempfile
from pathlib import Path

import listed
import sympy

from priorcheck.empirical.engine.prover import covering, terms, tracing
from priorcheck.empirical.engine.proving import domain_of

TACTIC = "timeout 3 interval with ({}, i_taylor x, i_degree 10, i_prec 80, i_depth 25)"


def coq(formula) -> str:
    parts = [coq(part) for part in formula.args]
    if formula.is_Add or formula.is_Mul:
        return "(" + (" + " if formula.is_Add else " * ").join(parts) + ")"
    if formula.is_Pow and formula.exp.is_Rational and formula.exp.q <= 2:
        base = parts[0] if formula.exp.q == 1 else f"(sqrt {parts[0]})"
        return f"({'/' * (formula.exp.p < 0)} ({base} ^ {abs(formula.exp.p)}))"
    if formula.is_Pow:
        return f"(exp ({parts[1]} * ln {parts[0]}))"
    if formula.func in (sympy.asin, sympy.acos):
        angle = f"2 * atan ({parts[0]} / (1 + sqrt (1 - {parts[0]} ^ 2)))"
        return f"({angle})" if formula.func is sympy.asin else f"(PI / 2 - {angle})"
    if parts:
        name = {"log": "ln"}.get(formula.func.__name__, formula.func.__name__)
        return f"({name} {parts[0]})"
    return {sympy.pi: "PI", sympy.E: "(exp 1)"}.get(formula, f"({formula})")


def goal(name, strategies, sides) -> str:
    domain = domain_of(dict(zip("xyz", strategies, strict=False)), sides)

    def room(copy):
        small, large = copy(1, *covering.arguments(domain).values())
        return terms.formula_of(large - small)

    # Where there are branches, only the first is asked for, which favours the tactic.
    way = tracing.trace(sides, room)[0]
    formula = way.result
    if formula.has(sympy.erf, sympy.erfc):
        return ""
    # Open ends are closed, since the tactic reads only closed ones.
    bounds = [
        " <= ".join(coq(part) for part in (span.low, x, span.high) if not part.is_infinite)
        for x, span in domain.items()
    ]
    bounds += [f"0 <= {coq(sign.formula)}" for sign in way.given]
    given = "".join(f"{bound} -> " for bound in bounds if "<=" in bound)
    tactic = TACTIC.format(", ".join(f"i_bisect {x}" for x in domain))
    return (
        f"Goal forall {' '.join(map(str, domain))} : R, {given}0 <= {coq(formula)}.\n"
        f'intros. tryif ({tactic}) then idtac "proved {name}" else idtac "open {name}". Abort.\n'
    )


def main() -> None:
    goals = [goal(name, *entry) for name, entry in (listed.FIRST | listed.SECOND).items()]
    head = "Require Import Reals.\nFrom Interval Require Import Tactic.\nOpen Scope R_scope.\n"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "listed.v").write_text(head + "".join(goals))
        run = functools.partial(subprocess.run, cwd=folder, text=True, stdout=subprocess.PIPE)
        output = run(["coqc", "listed.v"], check=True).stdout
    print(f"{output}{output.count('proved ')} of {len(goals)} proved")


if __name__ == "__main__":
    main()
