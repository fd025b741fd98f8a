import math
import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st
from scipy import stats

import priorcheck as pc
from priorcheck.empirical.engine import witnesses
from priorcheck.empirical.engine.estimates import intervals

IDENTITIES = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks/estimates.py"))[
    "IDENTITIES"
]


def normal(rng, size):
    return rng.normal(size=size)


def verdict(body, **options):
    finding = pc.check(pc.claim("c", **options)(body))
    assert not finding.error
    return finding


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("identity", IDENTITIES)
def test_an_identity_stands_and_its_twin_falls(identity, seed):
    true = pc.check(identity(1), seed=seed)
    assert true.verdict == "supported"
    assert "could have shown an error of" in true.summary
    witness = pc.check(false := identity(1.02), seed=seed).witness
    assert pc.replay(witnesses.loads(witness.dumps()), false)
    assert not pc.replay(witness, identity(1))


@pytest.mark.parametrize(("divisor", "expected"), [(8, "supported"), (2, "refuted")])
def test_a_tail_bound_is_one_claim(divisor, expected):
    def tail(n, t):
        chance = pc.probability(lambda rng, size: abs(rng.chisquare(n, size) / n - 1) >= t)
        return pc.at_most(chance, 2 * math.exp(-n * t**2 / divisor))

    finding = verdict(tail, forall={"n": st.integers(1, 500), "t": st.floats(0, 1)})
    assert finding.verdict == expected
    if witness := finding.witness:
        n, t = witness["n"], witness["t"]
        exact = stats.chi2.sf(n * (1 + t), n) + stats.chi2.cdf(n * (1 - t), n)
        assert exact > 2 * math.exp(-n * t**2 / divisor)
    else:
        assert finding.qualifier == "partly unresolved"
        assert "too rare to resolve" in finding.summary


@pytest.mark.parametrize(
    ("sample", "limit", "words"),
    [
        (lambda rng, size: rng.normal(size=size) > 6, 1e-12, "too rare"),
        (lambda rng, size: 1e15 * (rng.normal(size=size) > 6), 1, "all draws are equal"),
        (lambda rng, size: abs(rng.standard_cauchy(size)), 1000, "too heavy"),
        (lambda rng, size: rng.pareto(1.1, size), 9, "too heavy"),
        (lambda rng, size: rng.lognormal(0, 4, size), 2900, "too heavy"),
        (lambda rng, size: np.log(rng.normal(size=size)), 1, "NaN"),
    ],
)
def test_what_draws_cannot_resolve_is_no_pass(sample, limit, words):
    finding = verdict(lambda: pc.at_most(pc.expectation(sample), limit))
    assert finding.verdict == "inconclusive"
    assert words in finding.summary


def test_a_heavy_tail_in_a_part_of_the_domain_is_no_pass():
    def body(a):
        return pc.at_most(pc.expectation(lambda rng, size: rng.pareto(a, size)), 1e6)

    assert verdict(body, forall={"a": st.floats(0.9, 20)}).verdict == "inconclusive"


def test_an_estimate_never_proves():
    def assumed():
        pc.assume(pc.at_most(pc.expectation(normal), 1))
        return pc.at_most(1, 2)

    def within(t):
        return pc.at_most(pc.expectation(normal), 1 + t)

    assert verdict(assumed).verdict != "proved"
    assert verdict(within, forall={"t": st.floats(0, 1)}).qualifier == "by estimates"
    assert verdict(lambda: pc.at_most(0, 1 + pc.expectation(normal))).verdict == "supported"


def test_rounding_refutes_nothing():
    def in_limit(t):
        return pc.close_to(1 / 2 + pc.expectation(normal) / 100, (1 - math.cos(t)) / t**2)

    def in_draws(t):
        mean = pc.expectation(lambda rng, size: (1 - np.cos(t * rng.normal(size=size))) / t**2)
        return pc.close_to(mean, 1 / 2)

    for body in (in_limit, in_draws):
        assert verdict(body, cases=[{"t": 1e-8}]).verdict != "refuted"


@pytest.mark.parametrize(("deviation", "expected"), [(2, "supported"), (2.04, "refuted")])
def test_arithmetic_carries_the_interval(deviation, expected):
    def body():
        moments = pc.expectation(lambda rng, size: rng.normal(1, 2, (size, 1)) ** np.array([1, 2]))
        return pc.close_to(np.sqrt(moments[1] - moments[0] ** 2), deviation)

    assert verdict(body).verdict == expected


def test_arithmetic_encloses_every_value_in_the_intervals():
    rng = np.random.default_rng(0)
    forms = [
        lambda x, y: x * y - 1 / y,
        lambda x, y: x**2 / (2 - y),
        lambda x, y: abs(x) ** y + 2**x,
        lambda x, y: x**-1 + (-y) ** 3,
        lambda x, y: (np.exp(x) * np.ones(200)).sum() * 0 + x**-2,
    ]
    low, best, high = np.sort(rng.normal(size=(3, 2, 200)), axis=0)
    both = pc.Estimate((low, best, high, np.zeros((2, 200), int)), 1000)
    for form in forms:
        found, values = form(both[0], both[1]), form(*rng.uniform(low, high))
        assert np.all((found.lower <= values) & (values <= found.upper))


def test_intervals_miss_no_more_often_than_they_say():
    draws = np.random.default_rng(0).exponential(size=(2000, 1000))
    for interval, batch, truth in [
        (intervals.of_numbers, draws, 1),
        (intervals.of_events, draws > 4, math.exp(-4)),
    ]:
        low, _, high, _ = np.transpose([interval([x[:300], x[300:]], 1000, 0.05) for x in batch])
        assert np.mean((truth < low) | (truth > high)) <= 0.05


@pytest.mark.parametrize(("limit", "expected"), [(2, "supported"), (0.5, "refuted")])
def test_in_a_random_claim(limit, expected):
    def body(scale):
        return pc.at_most(pc.expectation(lambda rng, size: scale * rng.random(size)), limit)

    options = {"probability": 0.8, "draw": lambda rng: {"scale": rng.uniform(0, 3)}}
    assert verdict(body, **options).verdict == expected


def test_the_attacks_own_draws_are_no_witness():
    witness = pc.check(claim := IDENTITIES[0](2)).witness
    witness.cases[0].brackets[0]["witness"]["look"] = 0
    assert not pc.replay(witness, claim)


def test_bad_input():
    with pytest.raises(ValueError, match="along the first axis"):
        pc.expectation(lambda rng, size: rng.normal())
    with pytest.raises(ValueError, match="booleans"):
        pc.probability(normal)
    with pytest.raises(TypeError, match="has an error"):
        math.sqrt(pc.expectation(normal))
    naive = pc.claim("c")(lambda: pc.close_to(pc.expectation(normal).value, 0))
    assert "compare the estimate itself" in pc.check(naive).error
