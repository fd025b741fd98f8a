"""Verdicts that rounding, overflow and underflow must not decide."""

import math
import re
import struct
from dataclasses import replace
from fractions import Fraction

import first
import numpy as np
import pytest
import scipy.integrate
import scipy.linalg
import scipy.optimize
import scipy.stats
import second
from flint import arb
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import priorcheck as pc

norm = np.linalg.norm


def check(body, effort="quick", **options):
    return pc.check(pc.claim("planted", **options)(body), effort=effort)


def box(*shape):
    return arrays(float, shape, elements=st.floats(-1, 1))


def gram(seed):
    A = np.random.default_rng(seed).normal(size=(10, 20))
    return A.T @ A


def at_the_edge(k):
    pc.assume(0.1 * k <= 0.3)
    return pc.at_most(k, 2)


def descent_error(A, x):
    for _ in range(300):
        x = x - 0.05 * A.T @ (A @ x)
    return norm(x)


UNIT_VECTORS = box(3).filter(np.any).map(lambda x: x / abs(x).max()).map(lambda x: x / norm(x))
REST = 1 - 0.9999999
TRUE = {
    "double root": (
        lambda a: pc.at_least(np.polynomial.Polynomial([a * a, -2 * a, 1])(a), 0),
        {"a": st.floats(0.9, 1.1)},
    ),
    "loose integrator": (
        lambda a: pc.at_most(
            scipy.integrate.solve_ivp(lambda t, y: -a * y, (0, 1), [1.0]).y[0, -1], math.exp(-a)
        ),
        {"a": st.sampled_from([1.0, 2.87])},
    ),
    "loose minimiser": (
        lambda a: pc.at_most(
            scipy.optimize.minimize_scalar(lambda t: abs(t - a), bounds=(0, 9)).fun, 0
        ),
        {"a": st.sampled_from([1.0, 4.31055])},
    ),
    "always rounded, and slow to recheck": (
        lambda seed: pc.at_least(np.linalg.eigvalsh(gram(seed))[0], 0),
        {"seed": st.integers(0, 99)},
    ),
    "folded": (lambda x: pc.at_most((1 + 1e-9) ** 1e9 * x, math.e * x), {"x": st.floats(1, 2)}),
    "cancelled outside": (lambda x: pc.at_least(REST * x, 1e-7 * x), {"x": st.floats(1, 2)}),
    "cancels": (lambda t: pc.at_most(math.sqrt(1 + t) - 1, t / 2), {"t": st.floats(0, 1e-6)}),
    "leaves acos's domain": (
        lambda t: pc.at_least(math.acos((t + 0.1) - t + 0.9), 0),
        {"t": st.floats(0, 9)},
    ),
    "overflows": (
        lambda x: pc.at_most(math.exp(x) / math.exp(x + 1), 0.5),
        {"x": st.floats(0, 2000)},
    ),
    "decimal end": (lambda x: pc.at_most(10 * x, 1), {"x": st.floats(0, 0.1)}),
    "end at e": (lambda x: pc.at_least(math.log(x), 1), {"x": st.floats(math.e, 3)}),
    "end at a third": (
        lambda x: pc.at_least(3 * x.min(), 1),
        {"x": arrays(float, 2, elements=st.floats(1 / 3, 1))},
    ),
    "rounded by its strategy": (lambda x: pc.at_most(x @ x, 1), {"x": UNIT_VECTORS}),
    "let through by a filter": (
        lambda x: pc.at_most(x @ x, 1),
        {"x": box(2).filter(lambda x: x @ x <= 1)},
    ),
    "rank of a rounded matrix": (
        lambda S: pc.at_most(np.linalg.matrix_rank(S), 1),
        {"S": box(3).map(lambda v: np.outer(v, v))},
    ),
    "not enclosed": (lambda A: pc.at_least(scipy.linalg.eigh(A.T @ A)[0][0], 0), {"A": box(2, 4)}),
    "tail by subtraction": (
        lambda x: pc.at_least(1 - scipy.stats.norm.cdf(x), math.exp(-x * x)),
        {"x": st.floats(3, 20)},
    ),
}
FALSE = {
    "misses its hypothesis only in floats": (at_the_edge, {"k": st.integers(0, 3)}),
    "tiny": (lambda n: pc.at_most(2.0**-n, 3.0**-n), {"n": st.integers(50, 60)}),
    "underflows": (
        lambda n: pc.at_most(math.exp(-n), math.exp(-2 * n)),
        {"n": st.integers(900, 999)},
    ),
    "by a hair": (lambda t: pc.at_most(1 + t, 1), {"t": st.floats(1e-30, 1e-20)}),
    "int64": (
        lambda x: pc.at_most(x @ x, 2**63),
        {"x": arrays(int, 2, elements=st.integers(0, 10**10))},
    ),
    "not enclosed": (
        lambda x: pc.at_most(scipy.stats.norm.sf(x), math.exp(-x * x)),
        {"x": st.floats(10, 20)},
    ),
    "only in floats": (lambda t: pc.at_most(float("%.17g" % t), 0.9), {"t": st.floats(0, 1)}),  # noqa: UP031
    "long recursion": (
        lambda A: pc.at_most(descent_error(A, np.ones(3)), 0.5),
        {"A": box(3, 3).map(np.sin)},
    ),
}


@pytest.mark.parametrize("name", TRUE)
def test_a_true_lemma_is_supported(name):
    finding = check(TRUE[name][0], forall=TRUE[name][1])
    assert finding.verdict in ("supported", "proved"), finding.summary


@pytest.mark.parametrize("name", FALSE)
def test_a_false_lemma_is_refuted(name):
    finding = check(FALSE[name][0], forall=FALSE[name][1])
    assert finding.verdict == "refuted", finding.summary


@pytest.mark.parametrize("lemma", (first.LEMMAS + second.LEMMAS)[::5], ids=lambda lemma: lemma.name)
def test_a_fifth_of_the_benchmark(lemma):
    assert check(lemma.body(lemma.sharp), forall=lemma.forall).verdict in ("supported", "proved")
    assert check(lemma.body(lemma.too_good), "normal", forall=lemma.forall).verdict == "refuted"


def test_rounding_is_no_failure_of_a_random_claim():
    def draw(rng):
        return {"Q": np.linalg.qr(rng.normal(size=(3, 3)))[0]}

    finding = check(lambda Q: pc.at_most(norm(Q.T @ Q - np.eye(3)), 0), probability=0.5, draw=draw)
    assert finding.verdict == "supported"


EXACT, COUNT, COUNTS, LAYER = Fraction(0), 0, [0, 0], np.eye(2)


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        (lambda: pc.at_most(7**900, 7**901), "proved"),
        (lambda: pc.at_most(arb.pi(), Fraction(22, 7)), "proved"),
        (lambda: pc.at_most(math.comb(40, 20), 4**20 / math.sqrt(20 * math.pi)), "proved"),
        (lambda: pc.at_most(pc.theory.region_count(9, 3), 9**3), "proved"),
        (lambda: pc.at_most(pc.wdc(LAYER), 3), "proved"),
        (lambda: pc.at_most(replace(pc.wdc(LAYER), lower=0, upper=0), 0.1), "supported"),
        (lambda: pc.at_most(pc.Bracket(0.1, 0.1), 0.2), "supported"),
        (lambda: pc.at_most(COUNT, 0), "supported"),
        (lambda: pc.at_most(2 * COUNT, 0), "supported"),
        (lambda: pc.at_most(EXACT, 0), "proved"),
        (lambda: pc.at_most(sum(COUNTS), 0), "supported"),
        (lambda: pc.at_most(5, math.inf), "supported"),
        (
            lambda: pc.at_most(np.sum(np.random.default_rng(0).normal(size=99) > 5), 0),
            "inconclusive",
        ),
        (lambda: pc.at_most(np.linalg.matrix_rank([[1, 1], [0, 1e-20]]), 1), "refuted"),
        (lambda: pc.at_most(10**400 + 1, arb(10) ** 400), "refuted"),
        (lambda: pc.at_most(int(3.0**40) + 1, int(3.0**40)), "refuted"),
        (lambda: pc.at_most(3**40, int(float(3**40 - 1))), "refuted"),
        (lambda: pc.at_most(10**500, np.exp(1000)), "refuted"),
    ],
)
def test_proved_takes_a_proof(body, verdict):
    assert check(body).verdict == verdict


def test_support_gives_the_room_at_an_instance_that_is_not_trivial():
    finding = check(lambda x: pc.at_most(x, 2 * x), forall={"x": st.integers(0, 5)})
    assert "the least room is 1 (50%) at x = 1, where 1 ≤ 2" in finding.summary


def test_a_refutation_shows_its_input_and_tells_the_sides_apart():
    finding = check(lambda n: pc.at_most(1 + 1 / n, 1), forall={"n": st.just(10**20)})
    assert finding.summary == f"Counterexample at n = {10**20}: 1.00000000000000000001 > 1."


def test_an_error_gives_its_file_and_line():
    def body(x):
        return pc.at_most(math.log(x), 0)

    error = check(body, forall={"x": st.floats(-2, -1)}).error
    line = int(re.search(r"test_real_numbers.py, line (\d+)", error)[1])
    assert line == body.__code__.co_firstlineno + 1


def test_floats_alone_do_not_refute_at_a_tiny_input():
    def body(x):
        return pc.at_most(math.log(1 + float("%.17g" % x)), x)  # noqa: UP031

    assert check(body, forall={"x": st.floats(0, 1)}).verdict != "refuted"


@pytest.mark.parametrize(("shift", "verdict"), [(0, "supported"), (1e-6, "refuted")])
def test_one_entry_of_a_large_array_decides(shift, verdict):
    def body():
        x = np.random.default_rng(0).normal(size=100_000)
        y = (x + 0.1) - 0.1
        y[777] += shift
        return pc.at_most(y, x)

    assert check(body).verdict == verdict


def test_a_certified_bracket_proves_nothing_against_a_limit_that_was_not_enclosed():
    W = np.random.default_rng(0).normal(size=(50, 2)) / 50**0.5

    @pc.claim("rounded")
    def rounded():
        tiny = 2.0**-70
        limit = (1 - (1 + tiny)) / tiny + 1  # 0, which floats make 1
        return pc.at_most(pc.wdc(W), struct.unpack("d", struct.pack("d", limit))[0])

    assert pc.check(rounded).verdict != "proved"
