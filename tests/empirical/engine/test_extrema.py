import itertools
import math
import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st
from scipy import special

import priorcheck as pc
from priorcheck.empirical.engine import witnesses

CASES = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks/extrema.py"))
A = np.random.default_rng(0).normal(size=(6, 6))


def test_closed_forms_on_a_sphere():
    for _, function, truth in CASES["on_sphere"](np.random.default_rng(1)):
        found = pc.supremum(function, x=pc.sets.sphere(25))
        assert truth - 1e-4 <= found.lower <= truth
        assert (found.upper, found.certified, found.exact) == (math.inf, False, False)


def test_closed_forms_on_sparse_vectors():
    for _, function, truth in CASES["on_sparse"](np.random.default_rng(1)):
        found = pc.supremum(function, x=pc.sets.sparse(100, 5))
        assert 0.99 * truth <= found.lower <= truth
        assert np.count_nonzero(found.witness["x"]) <= 5


def test_a_restricted_isometry_constant_against_every_support():
    B = np.random.default_rng(2).normal(size=(8, 16))
    truth = min(np.linalg.svdvals(B[:, s])[-1] for s in itertools.combinations(range(16), 3))
    found = pc.infimum(lambda x: np.linalg.norm(B @ x), x=pc.sets.sparse(16, 3))
    assert truth <= found.upper <= 1.01 * truth
    assert (found.lower, found.exact) == (-math.inf, False)


@pytest.mark.parametrize(
    ("function", "domain", "truth"),
    [
        (lambda x: np.sum(A * x), pc.sets.orthogonal(6), np.linalg.svdvals(A).sum()),
        (lambda x: np.sum(A * x), pc.sets.psd(6, 2), np.linalg.eigvalsh(A + A.T)[-1]),
        (lambda x: A[0] @ x, pc.sets.ball(6, 2), 2 * np.linalg.norm(A[0])),
        (lambda x: A[0] @ x, pc.sets.box(6), abs(A[0]).sum()),
        (lambda x: -abs(x).max(), pc.sets.sphere(4), -0.5),
        (lambda x: x**3 / 2**x, st.integers(1, 60), 4),
        (lambda x: sum(x) - len(x) ** 2 / 4, st.lists(st.floats(0, 1), max_size=9), 1),
        (lambda x: (1 - math.cos(x)) / x**2, st.floats(0, 1, exclude_min=True), 0.5),
        (lambda x: special.j1(x), st.floats(0, 9), special.j1(special.jnp_zeros(1, 1)[0])),
    ],
)
def test_other_domains(function, domain, truth):
    assert truth - 1e-4 <= pc.supremum(function, x=domain).lower <= truth


def test_more_effort_is_never_worse():
    B, domain = np.random.default_rng(3).normal(size=(8, 4)), pc.sets.sphere(4)
    quick, normal = (
        pc.supremum(lambda x: abs(B @ x).sum(), x=domain, effort=effort).lower
        for effort in ("quick", "normal")
    )
    assert quick <= normal * (1 + 1e-9)


@pytest.mark.parametrize(("share", "expected"), [(0.999, "refuted"), (1, "inconclusive")])
def test_an_open_bracket_refutes_but_never_proves(share, expected):
    @pc.claim("c")
    def claim():
        gain = pc.supremum(lambda x: np.linalg.norm(A @ x), x=pc.sets.sphere(6))
        return [pc.at_most(gain, share * np.linalg.norm(A, 2)), pc.at_least(gain, 1)]

    finding = pc.check(claim)
    assert finding.verdict == expected
    if finding.witness:
        assert "ball arithmetic" in finding.method
        witness = witnesses.loads(finding.witness.dumps())
        assert pc.replay(witness, claim)
        witness.cases[0].brackets[0]["witness"]["choices"]["x"][0] *= 9
        assert not pc.replay(witness, claim)
    beyond = pc.claim("d")(lambda: pc.at_least(pc.supremum(lambda x: x[0], x=pc.sets.ball(5)), 0))
    assert pc.check(beyond).verdict == "supported"


def test_the_claims_own_rounding_refutes_nothing():
    @pc.claim("c", cases=[{"t": 1e-9}])
    def claim(t):
        c = (1 - math.cos(t)) / t**2  # ½, but 0 in floats
        return pc.at_most(pc.supremum(lambda x: x - c, x=st.floats(0, 1)), 0.6)

    assert pc.check(claim).verdict == "inconclusive"


def test_in_a_random_claim_and_a_sweep():
    def length(g):
        return pc.supremum(lambda x: g @ x, x=pc.sets.sphere(len(g)), effort="quick")

    options = {"probability": 0.9, "draws": 20, "draw": lambda rng: {"g": rng.normal(size=5)}}
    claim = pc.claim("c", **options)(lambda g: pc.at_most(length(g), 1))
    assert pc.check(claim).verdict == "refuted"
    law = pc.sweep(lambda rng, n: length(np.ones(n)), {"n": [2, 8, 32]}, trials=2, jobs=1)
    assert law.exponents[0].estimate == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("domain", "holds", "fails"),
    [
        (pc.sets.sphere(4), lambda x: (x @ x, 1), lambda x: (abs(x).sum(), 1.99)),
        (pc.sets.ball(4), lambda x: (x @ x, 1), lambda x: (0.01, x @ x)),
        (pc.sets.sparse(9, 4), lambda x: (abs(x).sum(), 2), lambda x: (x.sum(), 1.99)),
        (pc.sets.psd(3), lambda x: (0, np.linalg.det(x)), lambda x: (np.linalg.det(x), 1 / 28)),
        (pc.sets.orthogonal(3), lambda x: (np.trace(x), 3), lambda x: (0, np.linalg.det(x))),
    ],
)
def test_sets_are_strategies(domain, holds, fails):
    def verdict(sides):
        claim = pc.claim("c", forall={"x": domain}, draws=100)(lambda x: pc.at_most(*sides(x)))
        return pc.check(claim).verdict

    assert (verdict(holds), verdict(fails)) == ("supported", "refuted")


def test_bad_input():
    for call, words in [
        (lambda: pc.supremum(lambda x: x, x=pc.sets.sphere(2)), "one real number"),
        (lambda: pc.supremum(lambda x: x, y=st.floats(0, 1)), "name the function's arguments"),
        (lambda: pc.supremum(lambda x: x, x=(0, 1)), "Hypothesis strategy"),
        (lambda: pc.supremum(lambda x: math.nan, x=st.floats(0, 1)), "no finite value"),
        (lambda: pc.sets.sparse(3, 4), "k must be"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()


@pytest.mark.parametrize(
    ("function", "domain", "truth"),
    [
        (lambda t: t * math.exp(-t), st.floats(min_value=0), 1 / math.e),
        (lambda t: (1 - math.cos(t)) / t**2, st.floats(0, 1, exclude_min=True), 0.5),
    ],
)
def test_the_other_end_is_certified_where_the_prover_reaches(function, domain, truth):
    found = pc.supremum(function, t=domain)
    assert found.certified
    assert truth - 1e-8 <= found.lower <= truth <= found.upper <= truth + 1e-8


def test_a_peak_that_the_search_misses_is_under_the_bound():
    found = pc.infimum(lambda t: t - 5 * math.exp(-1e14 * (t - 0.3) ** 2), t=st.floats(0, 1))
    assert found.lower <= -4.7 <= found.upper


def test_a_certified_bracket_proves_only_what_it_is_about():
    def peak():
        return pc.at_most(pc.supremum(lambda t: t * math.exp(-t), t=st.floats(0, 9)), 0.368)

    def in_function(t):
        c = (1 - math.cos(t)) / t**2  # ½, but 0 in floats
        return pc.at_most(pc.supremum(lambda x: x + c, x=st.floats(0, 1)), 1.2)

    def in_domain(t):
        c = (1 - math.cos(t)) / t**2
        return pc.at_most(pc.supremum(lambda x: x, x=st.floats(0, 1 + c)), 1.2)

    assert pc.check(pc.claim("c")(peak)).verdict == "proved"
    for body in (in_function, in_domain):
        assert pc.check(pc.claim("c", cases=[{"t": 1e-9}])(body)).verdict != "proved"
