import math
import random
from fractions import Fraction

import numpy as np
import pytest
import scipy.special
from hypothesis import strategies as st

import priorcheck as pc
from priorcheck.empirical.engine.proving import prove

UNIT, ROUNDED, HALF = st.floats(0, 1), 4 / math.pi, 0.5
g = pc.theory.angle_map


def proof(body, **forall):
    return prove(pc.claim("lemma", forall=forall or {"x": UNIT})(body))


def test_the_angle_map_lies_between_two_fractions():
    @pc.claim("angles", forall={"theta": st.floats(0, math.pi, exclude_min=True)})
    def between(theta):
        return [
            pc.at_least(g(theta), 1 / (1 / math.pi + 1 / theta)),
            pc.at_most(g(theta), 1 / (1 / (3 * np.pi) + 1 / theta)),
        ]

    finding = pc.check(between, effort="quick")
    assert finding.verdict == "proved"
    assert "theta in (0, π]" in finding.summary
    assert "math.pi" in finding.method


def assuming(x, y):
    pc.assume(pc.at_most(x, y))
    return pc.at_most(math.sin(x), math.sin(y))


def removable(x):
    pc.assume(x != 0)
    return pc.at_most(math.sin(x) / x, 1)


@pytest.mark.parametrize(
    ("body", "forall"),
    [
        (assuming, {"x": UNIT, "y": UNIT}),
        (removable, {"x": st.floats(-3, 3)}),
        (lambda x: pc.at_most(np.sinc(x), 1), {"x": st.floats(-2, 2)}),
        (lambda x: pc.at_most(abs(np.sin(x)), abs(x)), {"x": st.floats()}),
        (lambda x: pc.at_most(x * (1 - x), HALF**2), {}),
        (lambda x: pc.at_most(x / 3, 1 / 3), {}),
        (lambda x: pc.at_most(math.sqrt(1 + x), 2**0.5), {}),
        (lambda x: pc.at_most(x * x if x < 0.5 else x / 2, x / 2), {}),
        (lambda x: pc.close_to(math.sin(x) ** 2 + math.cos(x) ** 2, 1), {}),
        (lambda x: pc.at_most(sum(x**k / math.factorial(k) for k in range(4)), math.exp(x)), {}),
    ],
)
def test_true_claims_are_proved(body, forall):
    assert proof(body, **forall)


def handling(x):
    try:
        y = math.gamma(x + 3)
    except Exception:
        y = 0
    return pc.at_most(y, 1)


CALLS = []


def counting(x):
    CALLS.append(0)
    return pc.at_most(x, 2000 - len(CALLS))


def too_weak(x):
    pc.assume(x >= 0.5)
    return pc.at_least(x, 0.5 + 1e-30)


@pytest.mark.parametrize(
    "body",
    [
        handling,
        counting,
        too_weak,
        lambda x: pc.at_most(x, ROUNDED),
        lambda x: pc.at_most(x, 1 - 1e-20),
        lambda x: pc.at_most(x, min(c for c in (1 - 1e-20, 2.0))),
        eval("lambda x: pc.at_most(x, 1 - 1e-20)"),
        lambda x: pc.at_most(x * random.random(), 1),
        lambda x: pc.at_most(x * np.random.default_rng(0).uniform(), 1),
        lambda x: pc.at_most(scipy.special.j0(x), 2),
        lambda x: pc.at_most(2 if x == 0.123 else x, 1),
        lambda x: pc.at_most(2 if x == 1 else x, 1),
        lambda x: pc.at_most(2 if isinstance(x, float) else x, 1),
        lambda x: pc.at_most(2 if type(x) is float else x, 1),
        lambda x: pc.at_most(2 if (x > 0.5) is True else x, 1),
        lambda x: pc.at_most((x - 0.3) / (x - 0.3), 1),
        lambda x: pc.at_most(0 * math.log(x), 1),
        lambda x: pc.at_most(math.sqrt(x - 1e-30) ** 2, 1),
        lambda x: pc.at_most(2 * math.exp(-1e20 * (x - 0.3217) ** 2), 1),
        lambda x: pc.at_most(math.sin(x), x - x**3 / 6 + x**5 / 120 - 1e-30 * x),
        lambda x: pc.at_most(g(x + 3), 2),
        lambda x: pc.close_to(x, x + 1e-3),
    ],
)
def test_what_is_false_undefined_or_not_followed_is_not_proved(body):
    assert not proof(body)


def test_ends_are_read_as_they_were_written():
    def extent(*ends, **options):
        return proof(lambda x: pc.at_least(x * x, 0), x=st.floats(*ends, **options))[0]

    assert extent(0.1, math.pi / 2, exclude_max=True) == "x in [0.1, π/2)"
    assert extent(0, exclude_min=True) == "x in (0, ∞)"
    assert not proof(lambda x: pc.at_most(x * x, 2), x=st.floats(0, math.sqrt(2)))


def verdict(*arguments, **options):
    return pc.check(pc.claim("recursion")(lambda: pc.induction(*arguments, **options))).verdict


def test_induction_proves_the_decay_of_angles_and_refutes_better_constants():
    assert verdict(g, math.pi, lambda n: math.pi / (n + 1), side="below") == "proved"
    assert verdict(g, math.pi, lambda n: 3 * math.pi / (n + 3)) == "proved"
    assert verdict(g, math.pi, lambda n: 2.9 * math.pi / (n + 2.9)) == "refuted"
    assert verdict(g, math.pi, lambda n: math.pi / (0.9 * n + 1), side="below") == "refuted"


def test_induction_on_other_recursions():
    assert verdict(lambda x: x / (1 + x), 1, lambda n: 1 / (n + 1)) == "proved"
    assert verdict(lambda x: x / 2 + 1, 0, lambda n: 2 - 2 * 0.5**n) == "proved"
    assert verdict(lambda x: math.sqrt(2 + x), 0, lambda n: 2) == "proved"
    assert verdict(lambda x: x - x * x, 0.5, lambda n: 1 / (n + 2)) == "proved"
    assert verdict(lambda x: x + 1, 0, lambda n: Fraction(21, 2)) == "refuted"


def test_a_bound_that_breaks_late_or_a_step_that_falls_is_not_proved():
    assert verdict(lambda x: x + 1, 0, lambda n: 5000) == "inconclusive"
    assert verdict(lambda x: -1.001 * x, -1, lambda n: 100) == "inconclusive"
    assert verdict(g, math.pi, lambda n: 2.999 * math.pi / (n + 2.999)) != "proved"


def test_induction_checks_its_arguments():
    with pytest.raises(ValueError, match="side"):
        pc.induction(g, 1, lambda n: 1, side="left")


def scaled(factor):
    c = factor()
    return pc.induction(lambda x: c * x, 1, lambda n: 0.5, side="below")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (lambda: pc.induction(lambda x: x, 1 + 1e-20, lambda n: 1), "inconclusive"),
        (lambda: pc.induction(lambda x: x, math.pi + 1e-60, lambda n: math.pi), "inconclusive"),
        (lambda: pc.induction(lambda x: x, int(1 + 1e-20 > 1), lambda n: 0), "inconclusive"),
        (lambda: scaled(lambda: math.exp(-1e-18)), "inconclusive"),
        (lambda: scaled(lambda: 1 - 1e-20), "inconclusive"),
        (lambda: scaled(lambda: 1 + 0.1), "proved"),
        (lambda: pc.induction(lambda x: x / 2, -math.pi, lambda n: 0), "proved"),
    ],
)
def test_induction_does_not_rest_on_what_the_claim_rounded(body, expected):
    assert pc.check(pc.claim("recursion")(body)).verdict == expected


def test_a_literal_that_compiles_to_a_shorter_number_blocks_the_proof():
    assert not proof(lambda x: pc.at_most(x, 0.99999999999999999999))
    assert not proof(lambda x: pc.at_most(x + 1e-400, 1))


def test_a_range_of_the_largest_floats_is_not_taken_for_empty():
    assert not proof(lambda x: pc.at_most(x, 0), x=st.floats(min_value=1.795e308))


def through_a_global():
    global FACTOR
    FACTOR = 1 + 1e-20
    return pc.at_most(pc.supremum(lambda x: FACTOR * x, x=UNIT, effort="quick"), 1)


def chosen_by_rounding():
    f = (lambda x: x) if 1 + 1e-20 == 1 else (lambda x: x + 9 * (x < 0.1))
    return pc.at_most(pc.supremum(f, x=UNIT, effort="quick"), 2)


@pytest.mark.parametrize("body", [through_a_global, chosen_by_rounding])
def test_a_supremum_proves_nothing_if_rounding_changed_its_function(body):
    assert pc.check(pc.claim("extreme")(body)).verdict == "inconclusive"
