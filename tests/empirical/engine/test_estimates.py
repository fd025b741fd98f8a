import math
import runpy
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
from hypothesis import strategies as st
from scipy import stats

import priorcheck as pc
from priorcheck.empirical.engine import witnesses
from priorcheck.empirical.engine.estimates import intervals, tails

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


def one_coordinate(n):
    def estimate(rng, size):
        i = rng.integers(n, size=size)
        return n * np.where(i == 0, 1.0, (i % 2) / n)

    return pc.close_to(pc.expectation(estimate, draws=2**14), 1 + (n // 2) / n)


def test_an_unbiased_estimator_is_not_refuted():
    assert verdict(one_coordinate, forall={"n": st.integers(1, 10**6)}).verdict == "inconclusive"


TABLE = np.r_[np.zeros(10**6 - 1), 1e6]
MEAN_ONE = {
    "a rare event": lambda rng, size: (rng.random(size) < 1e-10) / 1e-10,
    "a window": lambda rng, size: (abs(rng.random(size) - 0.3) < 1e-10) / 2e-10,
    "a likelihood ratio": lambda rng, size: np.exp(9 * rng.normal(size=size) - 40.5),
    "one that underflows": lambda rng, size: np.exp(99 * rng.normal(size=size) - 99**2 / 2),
    "forty heads": lambda rng, size: 2.0**40 * (rng.random((size, 40)) < 0.5).all(1),
    "a table": lambda rng, size: TABLE[rng.integers(10**6, size=size)],
}


@pytest.mark.parametrize("noise", [normal, lambda rng, size: rng.permutation(normal(rng, size))])
@pytest.mark.parametrize("name", MEAN_ONE)
def test_a_mean_that_no_draw_shows_decides_nothing(name, noise):
    def mean():
        return pc.expectation(lambda rng, n: MEAN_ONE[name](rng, n) + noise(rng, n), draws=2**12)

    assert mean().lower < 1 < mean().upper
    assert verdict(lambda: pc.close_to(mean(), 1)).verdict == "inconclusive"
    assert verdict(lambda: pc.at_most(mean(), 0.5)).verdict == "inconclusive"


def test_a_rare_event_in_a_part_of_the_domain_is_no_pass():
    def body(k):
        mean = pc.expectation(lambda rng, size: (rng.random(size) < 10.0**-k) * 10.0**k * k)
        return pc.at_most(mean, 11)

    assert verdict(body, forall={"k": st.floats(0, 12)}, draws=60).verdict == "inconclusive"


def test_a_variable_that_is_a_sign_has_no_heavy_tail():
    def body(r):
        def product(rng, size):
            g, h = rng.normal(size=(2, size))
            return np.sign(g) * np.sign(r * g + math.sqrt(1 - r * r) * h)

        return pc.close_to(pc.expectation(product), 2 / math.pi * math.asin(r))

    assert verdict(body, forall={"r": st.floats(-1, 1)}).qualifier == "by estimates"


def test_a_finding_says_when_a_bound_on_the_draws_was_assumed():
    def largest(rng, size):
        return np.linalg.eigvalsh(rng.normal(size=(size, 2, 2)))[:, -1]

    assert "assumes" in verdict(lambda: pc.at_most(pc.expectation(largest), 0.5)).method
    assert "assumes" not in verdict(lambda: pc.at_most(pc.expectation(normal), -1)).method


@pytest.mark.parametrize(
    "form",
    [
        lambda g, u: np.where(g[:, 0] > u[:, 1], g[:, 1] ** 3, np.exp(-u[:, 0]) / (2 + u[:, 2])),
        lambda g, u: np.maximum(g @ np.ones((3, 2)), 0).sum(1) - np.linalg.norm(g * u, axis=1),
        lambda g, u: np.sign(g).prod(1) * ((u < 0.2) | ~(g <= 1)).any(1) + np.cos(g).mean(1),
        lambda g, u: np.einsum("ij,ij->i", g, u) + abs(g - 9).min(1) % 2 + np.sort(u)[:, 1] ** -2,
        lambda g, u: (g[:, :, None] * u[:, None, :]).reshape(len(g), -1).T.astype(int)[4],
    ],
)
def test_intervals_hold_every_draw(form):
    def sample(rng, size):
        return form(rng.normal(size=(size, 3)), rng.random((size, 3)))

    found, draws = tails.tails(sample), sample(np.random.default_rng(0), 10**5)
    assert found.enclosed
    assert found.low <= draws.min()
    assert draws.max() <= found.high


def likelihood(rng, size):
    x = rng.normal(size=(size, 200))
    return np.exp((scipy.stats.norm.logpdf(x, 1) - scipy.stats.norm.logpdf(x)).sum(1)) + x[:, 0]


def window(rng, size):
    x = rng.normal(size=size)
    x[abs(rng.random(size) - 0.3) < 5e-11] += 1e10
    return x


@pytest.mark.parametrize(
    "sample",
    [
        likelihood,
        window,
        lambda rng, size: (
            rng.multinomial(1, [1e-9, 0.5, 0.5 - 1e-9], size) @ np.array([1e9, -1, 1])
        ),
        lambda rng, size: (rng.rayleigh(size=size) > 7) * np.exp(24.5) + rng.normal(size=size),
        lambda rng, size: np.cumprod(2.0 * rng.integers(2, size=(size, 40)), axis=1)[:, -1],
    ],
)
def test_the_interval_holds_a_mean_of_one_that_no_draw_shows(sample):
    mean = pc.expectation(sample, draws=2**13)
    assert mean.value < 0.5
    assert mean.upper > 1


@pytest.mark.parametrize(("value", "verdict"), [(15, "supported"), (16, "refuted")])
def test_a_high_moment_is_resolved(value, verdict):
    @pc.claim("sixth")
    def sixth():
        return pc.close_to(pc.expectation(lambda rng, size: rng.normal(size=size) ** 6), value)

    assert pc.check(sixth).verdict == verdict


def test_a_table_is_resolved_once_its_entries_are_drawn():
    table = np.arange(20_000) / 20_000
    few, many = (
        pc.expectation(lambda rng, size: table[rng.integers(20_000, size=size)], draws=draws)
        for draws in (2**13, 2**20)
    )
    assert few.upper > 1 > many.upper > table.mean() > many.lower > 0.49
