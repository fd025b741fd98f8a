"""The prover against mpmath, on random expressions. No attack shields it here."""

import math
import random
import types

import mpmath
import numpy as np
import pytest
import scipy.special
import sympy
from hypothesis import strategies as st

import priorcheck as pc
from priorcheck.empirical.engine.prover import enclosures, functions, upper_bound
from priorcheck.empirical.engine.prover.terms import Term, formula_of
from priorcheck.empirical.engine.prover.tracing import trace
from priorcheck.empirical.engine.proving import domain_of, prove
from priorcheck.empirical.engine.reals import Unsupported
from priorcheck.theory.precision import precision

UNARY = "sin cos exp log sqrt atan asin acos tanh erf erfc fabs".split()
SPANS = [(0, 1), (-1, 1), (0, 3), (1, 2), (-2, 0.5), (0, math.inf), (-math.inf, math.inf)]


def expression(rng, names, depth):
    if not depth:
        return rng.choice([*names, *names, "one", "2*one", "one/2", "m.pi"])
    a, b = (expression(rng, names, rng.randrange(depth)) for _ in range(2))
    forms = [f"m.{rng.choice(UNARY)}({a})"] * 5 + [f"({a} {op} {b})" for op in "++--**/"]
    return rng.choice([*forms, f"({a})**{rng.choice([2, 3, -1])}", f"max({a}, {b})"])


def function(text, names, module):
    def real(name):
        def call(x):
            if abs(x) > 1e6 and name in ("exp", "sin", "cos", "erfc", "erf", "tanh"):
                raise OverflowError
            if isinstance(value := getattr(mpmath, name)(x), mpmath.mpc) or mpmath.isinf(value):
                raise ValueError
            return value

        return call

    precise = types.SimpleNamespace(pi=mpmath.pi, **{name: real(name) for name in UNARY})
    scope = {"m": math, "one": 1} if module is math else {"m": precise, "one": mpmath.mpf(1)}
    return eval(f"lambda {', '.join(names)}: {text}", {**scope, "pc": pc, "__name__": "__main__"})


def points(rng, spans):
    def one(low, high):
        near = rng.choice([x for x in (low, high, 0, 0.5, 1) if low <= x <= high and abs(x) < 9])
        step = rng.choice([0, 1, -1, 1, -1]) * mpmath.mpf(10) ** rng.uniform(-12, 2)
        x = near + step if rng.random() < 0.6 else rng.uniform(max(low, -9), min(high, 9))
        return mpmath.mpf(min(max(x, low), high))

    return [[one(*span) for span in spans] for _ in range(150)]


def random_claim(rng):
    """Most are tight at a point, or miss being so by very little."""
    names = ["x", "y"][: rng.choice([1, 1, 1, 2])]
    spans = [rng.choice(SPANS)] * len(names)
    text = expression(rng, names, rng.choice([2, 3, 3]))
    at = rng.choice([x for x in (0, 1, 1, 2) if spans[0][0] <= x <= spans[0][1]])
    there = f"(lambda {', '.join(names)}: {text})({', '.join([f'{at}*one'] * len(names))})"
    other = rng.choice([there, there, f"{there} + x - {at}", expression(rng, names, 2)])
    nudge = rng.choice(["", "", "", " - one/10**20", f" - (x - {at})**2/10**9"])
    return f"{rng.choice(['', '-'])}(({text}) - ({other})){nudge}", names, spans


def proved_and_true(seed):
    rng = random.Random(seed)
    text, names, spans = random_claim(rng)
    forall = {name: st.floats(*span) for name, span in zip(names, spans, strict=True)}
    body = function(f"pc.at_least({text}, 0)", names, math)
    if not prove(pc.claim("random", forall=forall)(body)):
        return False
    with mpmath.workdps(150):
        precise = function(text, names, mpmath)
        for point in points(rng, spans):
            try:
                assert precise(*point) >= -1e-60, (seed, text, point)
            except OverflowError:
                continue
    return True


def test_no_random_expression_is_proved_that_sampling_shows_false():
    assert sum(map(proved_and_true, range(300))) >= 30


def test_enclosures_hold_sampled_values():
    x, checked = sympy.Symbol("x"), 0
    for seed in range(300):
        rng = random.Random(seed)
        text = expression(rng, ["x"], 3)
        low = rng.choice([-1, 0, 1, rng.uniform(-4, 4)])
        span = low, low + rng.choice([1e-3, 0.3, 1, 2, 8])
        try:
            way, *others = trace(function(text, ["x"], math), lambda f: formula_of(f(Term(x))))
        except Unsupported:
            continue
        with precision(128):
            bottom, top = enclosures.enclose(way.result, {x: span})
        with mpmath.workdps(60):
            for point in [] if others else points(rng, [span])[:20]:
                try:
                    value = function(text, ["x"], mpmath)(*point)
                except (ArithmeticError, ValueError):
                    continue
                checked += 1
                assert bottom - mpmath.mpf(1e-30) <= value <= top + mpmath.mpf(1e-30), (text, point)
    assert checked > 2000


def value(function, *numbers):
    arguments = [sympy.Rational(str(x)) for x in numbers]
    (way,) = trace(
        function,
        lambda f: formula_of(
            f(*(n if type(n) is int else Term(x) for n, x in zip(numbers, arguments, strict=True)))
        ),
    )
    return float(way.result)


@pytest.mark.parametrize(
    "name", sorted({*functions._NAMED} - {"where", "clip", "acosh", "arccosh"})
)
def test_each_formula_is_its_function(name):
    found = [getattr(module, name, None) for module in (np, scipy.special, math)]
    library = next(filter(None, found))
    numbers = (0.3, 0.7)[: getattr(library, "nin", 2 if name == "pow" else 1)]
    assert value(library, *numbers) == pytest.approx(library(*numbers), rel=1e-13)


@pytest.mark.parametrize(
    ("function", "numbers"),
    [
        (pc.theory.angle_map, [0.3]),
        (pc.theory.angle_after, [2, 0.3]),
        (pc.theory.rho, [2]),
        (pc.theory.one_minus_rho, [3]),
        (pc.theory.flip_energy, [2.5]),
        (pc.theory.flip_constant, [0.3]),
        (pc.theory.phase_error_energy, [0.3, 7, 9]),
        (pc.theory.gradient_step_rate, [1.3, 0.2]),
        (math.log, [0.3, 7]),
        (math.acosh, [1.3]),
    ],
)
def test_each_closed_form_is_its_function(function, numbers):
    assert value(function, *numbers) == pytest.approx(function(*numbers), rel=1e-12)


def bound_on(function, box):
    strategies = {name: st.floats(*ends) for name, ends in box.items()}
    return upper_bound(function, domain_of(strategies, function))


@pytest.mark.parametrize(
    ("function", "box", "greatest"),
    [
        (lambda x: x * math.exp(-x), {"x": (0, 9)}, 1 / math.e),
        (lambda x: 1 / (1 + 1e6 * abs(x - 0.3)), {"x": (0, 1)}, 1),
        (lambda x, y: np.sin(x) * y * (1 - y), {"x": (0, 3), "y": (0, 1)}, 0.25),
    ],
)
def test_an_upper_bound_is_just_above_the_maximum(function, box, greatest):
    assert greatest <= bound_on(function, box) <= greatest * (1 + 1e-6)


def test_there_is_no_upper_bound_where_the_function_is_undefined_or_unknown():
    assert bound_on(lambda x: math.sqrt(x), {"x": (-1, 1)}) is None
    assert bound_on(lambda x: scipy.special.j0(x), {"x": (0, 1)}) is None
