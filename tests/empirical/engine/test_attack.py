"""The attack finds what is there, and tries only what the strategies can give."""

import json
import math
import pickle

import numpy as np
import pytest
import scipy.linalg
from hypothesis import assume
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.linalg import norm

import priorcheck as pc
from priorcheck.empirical.engine.attack.stages import attack
from priorcheck.empirical.engine.strategies import domains, internals
from priorcheck.empirical.engine.strategies.drawing import redraw
from priorcheck.empirical.engine.trials import run

UNIT = st.floats(0, 1)


def box(shape, size=1, dtype=float):
    return arrays(dtype, shape, elements=st.floats(-size, size, width=8 * np.dtype(dtype).itemsize))


SQUARES = st.integers(1, 40).flatmap(lambda n: box((n, n)))


class Record:
    def __init__(self, claim):
        self.claim, self.tried, self.refuted = claim, [], False

    def __call__(self, instance, choices):
        self.tried.append((instance, choices))
        trial = run(self.claim, instance)
        self.refuted |= any(each.relative_excess > 1e-6 for each in trial.comparisons)
        return trial


def attacked(body, forall, draws=300, seed=0, **options):
    record = Record(pc.claim("planted", forall=forall, **options)(body))
    record.method = attack(record.claim, draws, np.random.default_rng(seed), record)
    return record


@st.composite
def pairs(draw):
    n = draw(st.integers(1, 12))
    x, y = draw(box(n)), draw(box(n))
    assume(x[0] != y[0])
    return x, y


def in_ball(x):
    pc.assume(bool(norm(x) <= 1))
    return pc.at_most(x @ np.arange(1.0, 9), 0.95 * 204**0.5)


def commutator(A, B):
    return pc.at_most(norm(A @ B - B @ A), 0.95 * 2**0.5 * norm(A) * norm(B))


def descent(gains, x, t):
    return pc.at_most(np.sum(gains * ((1 - gains) ** t * x) ** 2) / 2, x @ x / (11.1 * t))


def wirtinger(x):
    energy = np.sum(np.diff(x, prepend=0, append=0) ** 2)
    return pc.at_most((2 - 2 * math.cos(math.pi / 9)) * (x @ x) - 0.95 * energy, 0)


SIMPLEX = arrays(float, 6, elements=st.floats(1e-6, 1)).map(lambda p: p / p.sum())
# fmt: off
FALSE = {
    "determinant": (lambda A: pc.at_most(abs(np.linalg.det(A)), 3000), {"A": box((8, 8))}),
    "nuclear": (lambda A: pc.at_most(norm(A, "nuc"), 56), {"A": box((16, 16))}),
    "truncation": (lambda A: pc.at_most(norm(np.triu(A), 2), 1.3 * norm(A, 2)), {"A": SQUARES}),
    "pivoting": (lambda A: pc.at_most(abs(scipy.linalg.lu(A)[2]).max(), 12 * abs(A).max()), {"A": box((6, 6))}),
    "descent": (descent, {"gains": arrays(float, 3, elements=UNIT), "x": box(3), "t": st.integers(1, 1000)}),
    "commutator": (commutator, {"A": box((4, 4)), "B": box((4, 4))}),
    "a limit of 0": (wirtinger, {"x": box(8)}),
    "a rare hypothesis": (in_ball, {"x": box(8, 2)}),
    "mapped": (lambda p, q: pc.at_most(abs(p - q).sum() ** 2 / 2, 0.95 * p @ np.log(p / q) + 1e-9), {"p": SIMPLEX, "q": SIMPLEX}),
    "composite": (lambda p: pc.at_most(p[0] @ p[1] * (len(p[0]) > 9), 0.95 * norm(p[0]) * norm(p[1])), {"p": pairs()}),
    "list": (lambda a: pc.at_most(max(a) - np.mean(a), 0.95 * np.std(a) * (len(a) - 1) ** 0.5 + 1e-9), {"a": st.lists(st.floats(-9, 9), min_size=8)}),
    "far out": (lambda x: pc.at_most(math.log(x), 50), {"x": st.floats(1, None)}),
    "near an end": (lambda x: pc.at_most(float(1e-9 < 1 - x < 1e-7), 0.5), {"x": UNIT}),
    "one integer": (lambda n: pc.at_most(int(n == 777), 0), {"n": st.integers(1, 900)}),
    "a large integer": (lambda n: pc.at_most(1.0001, 1 + math.log(n / 31_415_926) ** 2), {"n": st.integers(1, 10**12)}),
}
# fmt: on


@pytest.mark.parametrize("name", FALSE)
def test_false_inequalities_are_broken(name):
    assert attacked(*FALSE[name]).refuted


STRATEGIES = [
    (st.floats(0, 1, exclude_min=True, exclude_max=True), lambda x: 0 < x < 1),
    (st.floats(-1, -0.0), lambda x: math.copysign(1, x) < 0),
    (st.floats(-1, 1, allow_subnormal=False), lambda x: x == 0 or abs(x) > 2e-308),
    (st.floats(), math.isfinite),
    (st.floats(1e300, None), lambda x: 1e300 <= x < math.inf),
    (st.floats(width=16), lambda x: float(np.float16(x)) == x),
    (st.integers(), lambda n: type(n) is int),
    (st.integers(-(10**30) - 99, -(10**30)), lambda n: 0 <= -n - 10**30 <= 99),
    (st.integers(1, 10**30).filter(lambda n: n % 2), lambda n: n % 2 and n < 10**30),
    (st.floats(0, 4).filter(lambda x: abs(x - 2) >= 1), lambda x: abs(x - 2) >= 1),
    (UNIT | st.none() | st.nothing(), lambda x: x is None or 0 <= x <= 1),
    (UNIT.flatmap(lambda a: st.tuples(st.just(a), st.floats(a, 1))), lambda p: p[0] <= p[1] <= 1),
    (st.lists(st.integers(0, 5), unique=True), lambda a: len(set(a)) == len(a)),
    (st.lists(st.tuples(UNIT, st.booleans()), max_size=3), lambda a: len(a) <= 3),
    (st.permutations(range(5)), lambda a: sorted(a) == [0, 1, 2, 3, 4]),
    (st.fractions(0, 1, max_denominator=9), lambda q: 0 <= q <= 1 and q.denominator <= 9),
    (st.complex_numbers(max_magnitude=1), lambda z: abs(z) <= 1 + 1e-9),
    (st.text("ab", max_size=5), lambda text: set(text) <= {"a", "b"}),
    (st.fixed_dictionaries({"a": st.builds(abs, st.floats(-1, 0))}), lambda d: 0 <= d["a"] <= 1),
    (st.recursive(UNIT, lambda part: st.tuples(part, part), max_leaves=5), lambda _: True),
    (st.tuples(*[st.shared(UNIT, key="k")] * 2), lambda p: p[0] == p[1]),
    (box(3, 1, np.float32), lambda x: x.dtype == np.float32 and abs(x).max() <= 1),
    (box(array_shapes(min_side=0)), lambda x: (abs(x) <= 1).all()),
    (arrays(np.int64, 2), lambda x: x.dtype == np.int64),
    (arrays(float, (2, 2), elements=st.sampled_from([-1, 1])), lambda x: (abs(x) == 1).all()),
    (arrays(float, 30, elements=UNIT.filter(lambda x: x * x > 0.1)), lambda x: x.min() > 0.3),
    (arrays(int, 4, elements=st.integers(0, 9), unique=True), lambda x: len(set(x)) == 4),
    (arrays(float, 9, elements=UNIT, fill=st.just(5.0)), lambda x: ((x <= 1) | (x == 5)).all()),
    (pairs(), lambda p: p[0].shape == p[1].shape and p[0][0] != p[1][0]),
]


@pytest.mark.parametrize(("strategy", "inside"), STRATEGIES, ids=range(len(STRATEGIES)))
def test_every_instance_is_in_the_domain_and_can_be_drawn_again(strategy, inside):
    forall = {"x": strategy}
    tried = attacked(lambda x: pc.at_most(sum(repr(x).encode()) % 97, 200), forall, 30).tried
    assert len(tried) > 5
    for instance, choices in tried:
        assert inside(instance["x"])
        assert domains.outside(forall, instance) == []
        stored = json.loads(json.dumps(choices, default=np.ndarray.tolist))
        assert pickle.dumps(redraw(forall, stored)) == pickle.dumps(instance)


@pytest.mark.parametrize(
    "arrays",
    [[[3], [0.5] * 3], [[2], [0.5, 2.0]], [[2], [0.5]], [[2]], [[1], [0.5], [0.5]], [[1.5], [0.5]], [[1], ["a"]], [[1], [0.0]], 7],
)  # fmt: skip
def test_choices_outside_the_strategy_are_refused(arrays):
    forall = {"x": st.integers(1, 2).flatmap(box).map(np.sum).filter(bool)}
    assert redraw(forall, {"x": [[2], [0.5, 0.25]]}) == {"x": 0.75}
    with pytest.raises(ValueError, match="choice"):
        redraw(forall, {"x": arrays})


@pytest.mark.parametrize(
    ("strategy", "value", "answer"),
    [
        (arrays(int, 2, elements=st.integers(0, 9)), np.ones(2, np.int8), False),
        (box(2), np.ones(3), False),
        (box(2, 1, np.float32), np.ones(2), False),
        (st.floats(0, 1, width=32), 0.1, False),
        (st.floats(0, 1, width=32), 0.5, True),
        (st.integers(0, 200), np.int8(100), False),
        (st.integers(0, 2), True, False),
        (SQUARES, np.eye(7), True),
        (SQUARES, np.eye(41), False),
        (SQUARES, np.ones((2, 3)), False),
        (st.integers(1, 10**6).flatmap(box), np.ones(5), True),
        (box(array_shapes()), np.ones((2, 3)), True),
        (UNIT.filter(lambda x: x * x > 0.5), 0.5, False),
        (UNIT.map(math.sqrt).filter(bool), 0.0, False),
        (UNIT.map(math.sqrt).filter(bool), 0.5, None),
        (st.sampled_from([(1, 2), (3, 4)]), (1, 4), False),
        (pairs(), None, None),
    ],
)
def test_what_a_strategy_admits(strategy, value, answer):
    assert domains.admits(strategy, value) is answer


def test_end_points_are_known_only_for_floats_as_drawn():
    assert domains.ends(st.tuples(box(2, 3, np.float32), st.lists(UNIT))) == {-3, 3, 0, 1}
    assert domains.ends(st.floats(2, None) | st.integers()) == {2}
    assert domains.ends(SQUARES) == {-1, 1}
    assert domains.ends(st.integers(1, 10**6).flatmap(box), np.ones(5)) == {-1, 1}
    for strategy in (UNIT.map(math.sqrt), st.just(0.1), st.sampled_from([0.1, 1]), pairs()):
        assert domains.ends(strategy) is None


def test_a_seed_fixes_the_instances_and_none_comes_twice():
    def tried(seed):
        forall = {"x": UNIT, "k": st.sampled_from([1, 1, 2])}
        record = attacked(lambda x, k: pc.at_most(x * k, 3), forall, 30, seed)
        return [tuple(instance.values()) for instance, _ in record.tried]

    assert tried(1) == tried(1) != tried(2)
    assert len(set(tried(1))) == len(tried(1))


def test_nothing_climbs_on_a_seed_or_from_a_trivial_instance():
    seeded = attacked(lambda seed: pc.at_most(seed, 2**40), {"seed": st.integers(0, 2**32)}, 100)
    assert "local" not in seeded.method
    assert len(seeded.tried) < 120
    assert "local" not in attacked(lambda x: pc.at_most(0 * x, 0), {"x": UNIT}, 30).method


def test_aimed_instances_come_first_and_are_climbed_from():
    def body(x):
        return pc.at_most(max(1.1 - 20 * norm(x - 0.3), 0), 1)

    record = attacked(body, {"x": box(6)}, aimed=lambda rng: [{"x": np.linspace(0.29, 0.31, 6)}])
    assert record.tried[0][1] is None
    assert record.refuted
    with pytest.raises(ValueError, match="outside"):
        attacked(body, {"x": box(3)}, aimed=lambda rng: [{"x": np.full(3, 2.0)}])


def test_a_private_name_that_has_gone_is_reported():
    strategy = st.integers(-123, 4567).map(abs).wrapped_strategy.mapped_strategy
    strategy = type(strategy)(strategy.start, strategy.end)
    del strategy.start
    with pytest.raises(RuntimeError, match="cannot read the strategies of Hypothesis"):
        internals.read(strategy)


@pytest.mark.parametrize("seed", [1, 14, 16])  # these meet a violation among equal pivots first
def test_a_violation_at_a_tie_is_not_taken_for_rounding(seed):
    @pc.claim("pivoting", forall={"A": arrays(float, (6, 6), elements=st.floats(-1, 1))})
    def growth(A):
        return pc.at_most(abs(scipy.linalg.lu(A)[2]).max(), 12 * abs(A).max())

    A = pc.check(growth, seed=seed).witness["A"]
    assert abs(scipy.linalg.lu(A)[2]).max() > 12 * abs(A).max()
