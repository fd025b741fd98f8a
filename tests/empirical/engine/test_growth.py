from math import e, log, sqrt

import numpy as np
import pytest

import priorcheck as pc

DECADES = {"n": [10, 100, 1000]}
SQUARE = {"m": [4, 16, 64], "n": [4, 16, 64]}


def check(value, form, sizes, seed=0, compare=pc.at_most, **options):
    def draw(rng, **size):
        return {"measured": value(rng, **size), "limit": form(**size)}

    claim = pc.claim("law", sizes=sizes, draw=draw, **options)
    finding = pc.check(claim(lambda measured, limit: compare(measured, limit)), seed=seed)
    assert not finding.error
    return finding


def largest(rng, n):
    return abs(rng.normal(size=n)).max()


def one_error(rng, n):
    return abs(rng.normal()) / sqrt(n)


def operator_norm(rng, m, n):
    return np.linalg.norm(rng.normal(size=(m, n)), 2)


def samples(rng, eps):
    return rng.normal(size=200).var() / eps**2


def width(rng, n, s):
    return np.linalg.norm(np.sort(abs(rng.normal(size=n)))[-s:])


# Each has a quantity, its true form, a form that drops something, and the sizes.
LAWS = {
    "maximum": (largest, lambda n: sqrt(log(n)), lambda n: 1, DECADES),
    "two sizes": (largest, lambda n: sqrt(log(n)), lambda n: 1, {"n": [100, 10_000]}),
    "length": (
        lambda rng, n: np.linalg.norm(rng.normal(size=n)),
        lambda n: sqrt(n),
        lambda n: n**0.35,
        {"n": [2, 8, 32, 128]},
    ),
    "coupons": (
        lambda rng, n: rng.geometric(np.arange(1, n + 1) / n).sum(),
        lambda n: n * log(n),
        lambda n: n,
        DECADES,
    ),
    "harmonic": (
        lambda rng, n: np.sum(1 / np.arange(1, n + 1)),
        lambda n: log(n),
        lambda n: sqrt(log(n)),
        DECADES,
    ),
    "accuracy": (samples, lambda eps: eps**-2, lambda eps: 1 / eps, {"eps": [0.001, 0.01, 0.1]}),
    "accuracy past 1": (samples, lambda eps: eps**-3, lambda eps: 1 / eps, {"eps": [0.1, 0.5, 2]}),
    "confidence": (
        lambda rng, delta: largest(rng, round(1 / delta)),
        lambda delta: sqrt(log(1 / delta)),
        lambda delta: 1,
        {"delta": [0.1, 0.01, 0.001]},
    ),
    "operator norm": (operator_norm, lambda m, n: sqrt(max(m, n)), lambda m, n: sqrt(m), SQUARE),
    "sparse width": (
        width,
        lambda n, s: sqrt(s * log(e * n / s)),
        lambda n, s: sqrt(s),
        {"n": [100, 1000], "s": [1, 4]},
    ),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", LAWS)
def test_a_true_law_is_supported_and_its_false_twin_is_not(name, seed):
    value, true, false, sizes = LAWS[name]
    finding = check(value, true, sizes, seed)
    # The sparse width nears its limit so slowly that these sizes cannot tell it from 1 + log log n.
    assert finding.verdict == "supported" or (
        name == "sparse width" and "not seen to slow" in finding.summary
    )
    assert check(value, false, sizes, seed).verdict == "inconclusive"


@pytest.mark.parametrize("name", ["maximum", "length", "harmonic", "accuracy", "confidence"])
def test_fit_constant_agrees(name):
    value, true, false, sizes = LAWS[name]
    fit = pc.fit_constant(value, true, sizes, jobs=1)
    assert (fit.growing, fit.undecided) == ([], [])
    assert pc.fit_constant(value, false, sizes, jobs=1).growing == list(sizes)


@pytest.mark.parametrize(
    ("constant", "verdict"),
    [
        (lambda n: 0, "supported"),
        (lambda n: 1 / n, "supported"),
        (lambda n: 2 - 3 / sqrt(n), "supported"),
        (lambda n: 5 + sqrt(log(n)), "inconclusive"),
        (lambda n: log(log(n)), "inconclusive"),
        (lambda n: n**0.03, "inconclusive"),
        (lambda n: 100 / n + log(n), "inconclusive"),
        (lambda n: float(n > 500), "inconclusive"),
    ],
)
def test_a_limit_is_told_from_slow_growth(constant, verdict):
    assert check(lambda rng, n: constant(n), lambda n: 1, DECADES).verdict == verdict


@pytest.mark.parametrize(("power", "verdict"), [(0.5, "supported"), (1, "inconclusive")])
def test_a_lower_bound(power, verdict):
    assert (
        check(largest, lambda n: log(n) ** power, DECADES, compare=pc.at_least).verdict == verdict
    )


@pytest.mark.parametrize("power", [1, -1])
def test_sizes_on_both_sides_of_one_are_read_both_ways(power):
    finding = check(lambda rng, t: t**power, lambda t: 1, {"t": [0.1, 1, 10]})
    assert "keeps growing" in finding.summary
    assert finding.statistics["growth_exponents"]["t"] == pytest.approx((1, 1))


def test_a_large_term_does_not_hide_a_growing_one():
    finding = check(lambda rng, n, k: 100 + k * log(n), lambda n, k: k, {**DECADES, "k": [1, 100]})
    assert finding.verdict == "inconclusive"
    assert "at k = 100" in finding.summary


def test_a_line_that_rises_below_the_largest_constant_is_named():
    finding = check(lambda rng, m, n: min(m, n), lambda m, n: m, SQUARE)
    assert finding.verdict == "supported"
    assert "still rises at m = 64" in finding.summary


def test_draws_are_added_only_by_default():
    law = one_error, lambda n: n**-0.5, {"n": [16, 256, 4096]}
    staged, fixed = check(*law), check(*law, draws=20)
    assert (staged.verdict, fixed.verdict) == ("supported", "inconclusive")
    assert staged.statistics["trials"] > fixed.statistics["trials"] == 60


def test_the_bounds_cover_the_true_power():
    law = one_error, lambda n: (n * log(e + n)) ** -0.5, {"n": [16, 4096]}
    powers = [check(*law, seed, draws=30).statistics["log_powers"]["n"] for seed in range(100)]
    assert sum(low > 0.5 for _, low, _ in powers) <= 10
    assert sum(high < 0.5 for _, _, high in powers) <= 10


def test_an_added_constant_takes_three_sizes_to_rule_out():
    def verdict(value, sizes):
        return check(lambda rng, n: value(n), lambda n: 1, {"n": sizes}, 0).verdict

    assert verdict(lambda n: 5 + log(log(n)), [4, 16, 64, 256]) == "inconclusive"
    assert verdict(lambda n: (1 + 1 / n) ** n, [16, 32, 64]) == "supported"
    assert verdict(lambda n: (1 + 1 / n) ** n, [16, 64]) == "inconclusive"
