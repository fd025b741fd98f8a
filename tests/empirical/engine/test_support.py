"""What `supported` takes, and what a finding shows."""

import math
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import strategies as st

import priorcheck as pc
from priorcheck.testing import assert_claim

norm = np.linalg.norm
LISTS = st.lists(st.floats(-1, 1), min_size=1)


def check(body, effort="quick", **options):
    return pc.check(pc.claim("edge", **options)(body), effort=effort)


def test_a_few_instances_of_a_large_domain_support_nothing():
    finding = check(lambda A: pc.at_most(A[0, 0], 0.5), forall={"A": pc.sets.psd(1000)})
    assert finding.verdict == "inconclusive"
    assert "so large" in finding.summary


@pytest.mark.parametrize("entry", [0, 1234, -1])
def test_one_entry_among_thousands_is_found(entry):
    assert check(lambda x: pc.at_most(x[entry], 0.8), forall={"x": pc.sets.sphere(3000)}).witness


@pytest.mark.parametrize(("last", "least"), [(2**32, 20), (2, 3)])
def test_few_draws_are_topped_up_unless_the_domain_ends(last, least):
    finding = check(
        lambda seed: pc.at_least(seed, 0), forall={"seed": st.integers(0, last)}, draws=2
    )
    assert finding.verdict == "supported"
    assert finding.statistics["trials"] >= least


@pytest.mark.parametrize(
    ("body", "strategy", "verdict"),
    [
        (lambda x: pc.at_most(np.abs(x).sum(), 10 * norm(x)), LISTS, "refuted"),
        (lambda x: pc.at_most(np.abs(x).sum(), 1000 * norm(x)), LISTS, "inconclusive"),
        (lambda x: pc.at_most(math.log(x), 100), st.floats(1, None), "refuted"),
        (lambda x: pc.at_most(math.log(1 + math.log(x)), 9), st.floats(1, None), "inconclusive"),
        (lambda x: pc.at_most(math.log(x), 100), st.integers(1, None), "inconclusive"),
        (
            lambda x: pc.at_most(-math.log(x), 999),
            st.floats(0, 1, exclude_min=True),
            "inconclusive",
        ),
        (lambda x: pc.at_most(x / (x + 1), 1), st.integers(1, None), "supported"),
    ],
)
def test_a_trend_is_followed_past_the_usual_sizes(body, strategy, verdict):
    assert check(body, forall={"x": strategy}).verdict == verdict


def test_support_says_how_far_an_unbounded_domain_was_tried():
    finding = check(lambda x, t: pc.at_most(min(x) * abs(t), abs(t)), forall={"x": LISTS, "t": st.floats()})  # fmt: skip
    assert re.search(r"tried x up to [\d,]+ items and t up to a size of \de\+\d+", finding.summary)


def test_a_violation_at_a_jump_is_not_called_rounding():
    finding = check(lambda x: pc.at_least(x % (2 * math.pi), x), forall={"x": st.floats(0, 2 * math.pi)})  # fmt: skip
    assert finding.verdict == "inconclusive"


@pytest.mark.parametrize("sizes", [[10, 100, 1000, 10000], [10, 10000]])
@pytest.mark.parametrize("added", [10, 1000])
def test_growth_does_not_hide_behind_an_added_constant(added, sizes):
    options = {"sizes": {"n": sizes}, "draw": lambda rng, n: {"g": rng.normal(size=n)}}
    assert check(lambda g: pc.at_most(added + abs(g).max(), 1), **options).verdict == "inconclusive"
    assert check(lambda g: pc.at_most(added + abs(g[0]), 1), **options).verdict == "supported"


def test_a_bracket_on_both_sides_of_the_limit_is_no_pass():
    G, A = pc.Generator.gaussian([12, 60, 90]), np.random.default_rng(0).normal(size=(40, 90)) / 6
    alpha = pc.rec(A, G, effort="quick")

    def below(limit):
        return pc.claim("rec", cases=[{}])(lambda: pc.at_most(pc.rec(A, G, effort="quick"), limit))

    with pytest.raises(AssertionError, match=r"inconclusive.*both sides"):
        assert_claim(below(1.001 * alpha.lower))
    assert_claim(below(1.001 * alpha.upper), proved=True)


def test_a_proof_can_be_demanded():
    claim = pc.claim("norms", forall={"x": pc.sets.sphere(2)})(lambda x: pc.at_most(x[0], 1))
    assert_claim(claim, effort="quick")
    with pytest.raises(AssertionError, match="supported, but not proved"):
        assert_claim(claim, effort="quick", proved=True)


@pytest.mark.parametrize("seed", range(3))
def test_a_counterexample_is_one_that_a_person_would_print(seed):
    def found(body, **forall):
        return pc.check(pc.claim("c", forall=forall)(body), seed=seed).witness.instance

    angle = found(lambda t: pc.at_most(pc.theory.angle_map(t), 0.9 * t), t=st.floats(0, math.pi))
    assert angle == {"t": 0.5}
    assert found(lambda n: pc.at_most(n**3, 100 * n), n=st.integers(1, 10**9)) == {"n": 20}
    x = found(lambda x: pc.at_most(abs(x).sum(), 1.5 * norm(x)), x=pc.sets.box(3))["x"]
    assert np.array_equal(x, x.round(2))
    assert abs(x).max() >= 0.1


def test_an_underflow_is_not_the_tightest_case():
    finding = check(lambda x: pc.at_most(x[0] ** 2 / 2, x @ x), forall={"x": pc.sets.box(2)})
    assert finding.statistics["limit"] > 1e-200
    forall = {"x": st.floats(0, 1, exclude_min=True), "k": st.just(1)}
    assert "e-3" not in check(lambda x, k: pc.at_most(0.9 * x, k * x), forall=forall).summary


@pytest.mark.parametrize(
    "body",
    [
        lambda n: pc.at_most(n, 2**n),
        lambda n: pc.at_most(n, 2**2**n),
        lambda n: pc.at_most(np.ones((n, n)).mean(), 1),
        lambda n: pc.at_most(sum(1 / k**2 for k in range(1, n + 1)), 2),
    ],
)
def test_a_cost_that_grows_with_an_unbounded_integer_is_refused(body):
    assert "give it a lower max_value" in check(body, forall={"n": st.integers(1, None)}).error


def test_a_cheap_claim_or_a_small_counterexample_is_not_refused():
    forall = {"n": st.integers(1, None)}
    assert check(lambda n: pc.at_most(2**n, n**3 + 1), forall=forall).verdict == "refuted"
    assert check(lambda n: pc.at_most(0.5**n, 1 / n), forall=forall).verdict == "supported"
    with pytest.raises(ValueError, match="max_value"):
        pc.supremum(lambda n: n / 2**n, **forall)


def test_too_many_draws_are_refused():
    with pytest.raises(ValueError, match="draws"):
        pc.claim("c", forall={"x": st.floats()}, draws=10**12)(lambda x: None)
    with pytest.raises(ValueError, match="draws"):
        pc.probability(lambda rng, size: rng.random(size) < 0.5, draws=10**12)


@pytest.mark.skipif(sys.platform != "linux", reason="it limits the address space")
def test_what_cannot_fit_is_refused():
    program = """
import resource, priorcheck as pc
resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32))
for call in (
    lambda: pc.sets.sphere(10**9),
    lambda: pc.sets.psd(10**5),
    lambda: pc.expectation(lambda rng, size: rng.normal(size=(size, 10**9))),
    lambda: pc.expectation(lambda rng, size: rng.normal(size=(size, 4000, 4000))),
):
    try:
        call()
    except ValueError as error:
        print(error)
"""
    lines = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    assert ["memory" in line for line in lines.splitlines()] == [True] * 4


@pytest.mark.parametrize("n", [40, 100, 300])
def test_a_few_entries_of_a_long_vector_are_found(n):
    claim = pc.claim("few", forall={"x": pc.sets.sphere(n)})
    for body in (lambda x: pc.at_most(x[0], 0.8), lambda x: pc.at_most(x[1] - x[-1], 1.2)):
        assert pc.check(claim(body), effort="quick").verdict == "refuted"
