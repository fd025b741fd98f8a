"""The engine on claims whose truth is known."""

import math

import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

import priorcheck as pc
from priorcheck.empirical.constants.bracket import certified
from priorcheck.empirical.engine.comparisons import vacuous_unless
from priorcheck.theory import binomial
from priorcheck.theory.steps import Step

UNIT = {"x": st.floats(0, 1)}


def check(body, seed=0, **options):
    return pc.check(pc.claim("planted", **options)(body), seed=seed)


def lemma(true_rate, seed=0, **options):
    def draw(rng):
        return {"x": rng.random()}

    return check(lambda x: pc.at_least(x, true_rate), seed, probability=0.99, draw=draw, **options)


@pytest.mark.parametrize("seed", range(20))
def test_a_99_percent_lemma_is_never_refuted_and_a_90_percent_one_always_is(seed):
    assert lemma(0.01, seed).verdict != "refuted"
    assert lemma(0.1, seed).verdict == "refuted"


def test_support_needs_enough_draws():
    assert lemma(0.001).verdict == "supported"
    assert lemma(0.001).statistics["trials"] == 3000
    assert lemma(0, draws=100).verdict == "inconclusive"


@pytest.mark.parametrize(("draws", "rate"), [(3000, 0.01), (30, 0.1), (60, 0.5), (10, 0.5)])
def test_binomial_thresholds(draws, rate):
    def tail(count):
        return sum(stats.binom.pmf(range(count, draws + 1), draws, rate))

    needed = binomial.failures_to_refute(draws, rate)
    assert tail(needed) <= 1e-6 < tail(needed - 1)
    assert binomial.rate_at_most(3, draws) == pytest.approx(
        stats.binomtest(3, draws, alternative="less").proportion_ci().high
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("exponent", "verdict"),
    [(0.4, "supported"), (0.5, "supported"), (0.65, "inconclusive"), (1, "inconclusive")],
)
def test_a_scaling_law_needs_the_right_exponent(exponent, verdict, seed):
    def draw(rng, n):
        return {"n": n, "means": rng.normal(size=(50, n)).mean(axis=1)}

    def law(n, means):
        return pc.at_most(means.std(), n**-exponent)

    assert check(law, seed, sizes={"n": [10, 40, 160, 640]}, draw=draw).verdict == verdict


def test_a_wrong_exponent_on_one_axis_is_named():
    options = {"sizes": {"a": [1, 8], "b": [1, 8]}, "draw": lambda rng, **size: size}
    assert "b^1.00" in check(lambda a, b: pc.at_most(a * b, a), **options).summary


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "bump",
    [
        lambda x: 1.001 * math.exp(-(((x - 0.7312) / 1e-4) ** 2)),
        lambda x: 1 + 1e-7 - abs(x - 0.31415),
        lambda x: 1 - x + 0.8 * math.exp(-(((x - 0.7) / 1e-3) ** 2)),
        lambda x: 2.0 * (0.611 < x < 0.613),
    ],
)
def test_a_narrow_window_is_refuted(bump, seed):
    finding = check(lambda x: pc.at_most(bump(x), 1), seed, forall=UNIT)
    assert finding.verdict == "refuted"
    assert bump(finding.witness["x"]) > 1


def test_a_small_ball_in_twelve_dimensions_is_found():
    centre = np.linspace(-0.8, 0.7, 12)
    forall = {"x": arrays(float, 12, elements=st.floats(-1, 1))}
    assert (
        check(lambda x: pc.at_least(np.sum((x - centre) ** 2), 1e-4), forall=forall).verdict
        == "refuted"
    )


@pytest.mark.parametrize(
    "body",
    [
        lambda x: pc.at_most(math.sin(7 * x) ** 2 + math.cos(7 * x) ** 2, 1),
        lambda x: pc.close_to((1e8 * x + 1) ** 2, 1e16 * x * x + 2e8 * x + 1),
        lambda x: pc.at_most(x + 0.1 - 0.1 - x, 0),
    ],
)
def test_rounding_refutes_nothing(body):
    assert check(body, forall=UNIT).verdict in ("supported", "proved")


@pytest.mark.parametrize(
    "strategy",
    [
        st.floats(0, 1) | st.floats(3, 4),
        st.floats(0, 4).filter(lambda x: abs(x - 2) >= 1),
        st.integers(0, 1).map(lambda n: 4.0 * n),
        st.floats(3, None, allow_infinity=False),
    ],
)
def test_polishing_stays_in_the_domain(strategy):
    finding = check(lambda x: pc.at_least(abs(x - 2), 1), forall={"x": strategy})
    assert finding.verdict in ("supported", "proved")


@pytest.mark.parametrize(
    "options",
    [
        {"forall": UNIT},
        {"cases": [{"x": 0.1}, {"x": 0.9}]},
        {"probability": 0.5, "draw": lambda rng: {"x": rng.random()}},
        {"sizes": {"n": [1, 4]}, "draw": lambda rng, n: {"x": rng.random()}},
    ],
)
@pytest.mark.parametrize(
    "body",
    [
        lambda x: pc.at_most(np.sqrt(0.7 - x), 2),
        lambda x: pc.at_least(1, np.sqrt(0.7 - x)),
        lambda x: pc.assume(pc.at_most(np.sqrt(0.7 - x), 2)) or pc.at_most(1, 2),
    ],
)
def test_nan_is_never_a_pass(body, options):
    finding = check(body, **options)
    assert finding.verdict == "inconclusive"
    assert "NaN" in finding.summary


def test_hypotheses_are_counted_and_get_no_tolerance():
    def body(x):
        pc.assume(pc.at_most(x, 0))
        return pc.at_most(np.sign(x), 0)

    finding = check(body, forall={"x": st.floats(-1e-13, 1e-13)})
    assert finding.verdict == "proved"
    assert 0 < finding.statistics["hypotheses_met"] < finding.statistics["trials"]
    assert check(body, forall={"x": st.floats(1, 2)}).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("body", "verdict", "qualifier"),
    [
        (lambda b: pc.at_most(b, 4), "proved", ""),
        (lambda b: pc.at_most(b, 2), "inconclusive", ""),
        (lambda b: pc.at_most(b, 0.5), "refuted", "false as stated"),
        (lambda b: pc.at_least(b, 2), "inconclusive", ""),
        (lambda b: pc.assume(pc.at_most(b, 2)) or pc.at_most(1, 0), "inconclusive", ""),
        (lambda b: pc.assume(pc.at_most(b, 2)) or pc.at_most(0.0, 1), "supported", "search only"),
        (lambda b: pc.assume(pc.at_least(b, 4)) or pc.at_most(1, 0), "inconclusive", ""),
        (lambda b: pc.assume(pc.close_to(1e-14, 0)) or pc.at_most(1, 0), "inconclusive", ""),
        (lambda b: pc.at_most(0.1, 0.2), "supported", ""),
        (lambda b: pc.at_most(0.1, b), "supported", ""),
        (lambda b: pc.at_most(10**30 + 1, 10**30), "refuted", "false as stated"),
        (lambda b: [pc.at_most(0, 1), pc.at_most(np.arange(3), 1)], "refuted", "false as stated"),
        (lambda b: [Step("one", True, "SymPy"), Step("two", False, "SymPy")], "inconclusive", ""),
        (lambda b: vacuous_unless(pc.at_most(30, 10)), "vacuous", ""),
    ],
)
def test_verdicts_on_one_open_bracket(body, verdict, qualifier):
    bracket = certified(pc.Bracket(1, 3))
    finding = check(lambda: body(bracket))
    assert (finding.verdict, finding.qualifier) == (verdict, qualifier)


@pytest.mark.parametrize("holds", [True, False])
def test_an_unnamed_constant_falls_only_with_its_family(holds):
    finding = lemma(0.5, every_constant=lambda: [Step("no constant works", holds, "SymPy")])
    assert finding.verdict == ("refuted" if holds else "inconclusive")


@pytest.mark.parametrize(
    ("body", "error"),
    [
        (lambda x: 1 / 0, "ZeroDivisionError"),
        (lambda x: None, "must return"),
        (lambda x: True, "must return"),
        (lambda x: [], "must return"),
        (lambda x: pc.at_most(2, 1) and pc.at_most(1, 2), "may be undecided"),
    ],
)
def test_a_broken_claim_is_inconclusive_with_its_error(body, error):
    finding = check(body, forall=UNIT)
    assert finding.verdict == "inconclusive"
    assert error in finding.error


def test_a_violation_that_does_not_replay_refutes_nothing():
    values = iter([2])
    assert check(lambda: pc.at_most(next(values, 0), 1)).verdict == "inconclusive"


def test_a_seed_fixes_the_finding():
    first, again, other = (
        check(lambda x: pc.at_most(math.sin(50 * x), 0.5), seed, forall=UNIT) for seed in (1, 1, 2)
    )
    assert first.witness.instance == again.witness.instance != other.witness.instance


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("../up", {"forall": UNIT}, "id"),
        ("a", {"forall": {"y": st.floats()}}, "arguments"),
        ("a", {"probability": 0.9}, "draw"),
        ("a", {"probability": 1, "draw": dict}, "probability"),
        ("a", {"forall": UNIT, "cases": [{}]}, "only one"),
        ("a", {"sizes": {"n": [10, 20]}, "draw": dict}, "factor of at least 4"),
    ],
)
def test_malformed_claims_are_refused(name, options, cause):
    with pytest.raises(ValueError, match=cause):
        pc.claim(name, **options)(lambda x: None)


def test_an_undecided_hypothesis_does_not_excuse_a_case():
    def body(low, value):
        pc.assume(pc.at_least(pc.Bracket(low, 3), 2))
        return pc.at_most(value, 0)

    assert (
        check(body, cases=[{"low": 3, "value": 0}, {"low": 1, "value": 1}]).verdict
        == "inconclusive"
    )


def test_one_instance_makes_nothing_vacuous():
    assert "use assume" in check(lambda x: vacuous_unless(pc.at_most(x + 1, 0)), forall=UNIT).error


def test_a_pass_that_rests_on_the_tolerance_says_so():
    finding = check(lambda: pc.at_least(1e-50, 1e-13, atol=1e-12))
    assert "only to within the tolerance" in finding.summary


def test_a_random_claim_keeps_few_trials_and_gives_the_same_finding(monkeypatch):
    claim = pc.claim("tail", probability=0.99, draw=lambda rng: {"x": rng.normal()})(
        lambda x: pc.at_most(abs(x), 3)
    )
    whole = pc.check(claim)
    monkeypatch.setattr("priorcheck.empirical.engine.sampled.KEPT", 50)
    streamed = pc.check(claim)
    assert (streamed.summary, streamed.statistics) == (whole.summary, whole.statistics)
    assert len(streamed.exhibit.charts[0].series[0].x) <= 51
