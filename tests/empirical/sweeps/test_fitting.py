import math

import pytest
from scipy import stats

import priorcheck as pc

SIZES = {"n": [16, 64, 256, 1024]}


def mean_error(rng, n):
    return abs(rng.normal()) / math.sqrt(n)


def test_the_interval_covers_the_true_quantile():
    fits = [
        pc.fit_constant(mean_error, lambda n: n**-0.5, {"n": [16, 256]}, seed=seed, jobs=1)
        for seed in range(20)
    ]
    assert sum(fit.low <= stats.norm.isf(0.025) <= fit.high for fit in fits) >= 18
    assert sum(bool(fit.growing) for fit in fits) <= 1
    assert all(fit.high - fit.low < 1.5 for fit in fits)


@pytest.mark.parametrize("form", [lambda n: n**-0.75, lambda n: n**-0.5 / math.log(n)])
def test_a_wrong_form_keeps_growing(form):
    fit = pc.fit_constant(mean_error, form, SIZES, jobs=1)
    assert fit.growing == ["n"]
    assert "the form is wrong" in repr(fit)


@pytest.mark.parametrize(("power", "growing"), [(2, []), (1, ["alpha"])])
def test_the_least_number_of_measurements(power, growing):
    def enough(rng, m, alpha):
        return abs(rng.normal()) / math.sqrt(m) <= alpha

    fit = pc.fit_constant(
        enough, lambda alpha: alpha**-power, {"alpha": [0.02, 0.08, 0.32]}, least="m", jobs=1
    )
    assert fit.growing == growing
    assert fit.low <= stats.norm.isf(0.025) ** 2 * 0.02 ** (power - 2) <= fit.high < 4 * fit.low


@pytest.mark.parametrize(
    ("trial", "options", "cause"),
    [
        (mean_error, {"failure_rate": 0.001}, "at least 3688 trials"),
        (lambda rng, n: math.nan, {}, "NaN"),
        (lambda rng, k: 1, {}, "no parameter 'n'"),
        (lambda rng, n, m: False, {"least": "m"}, "no C up to"),
        (lambda rng, n, m: 0.5, {"least": "m"}, "boolean"),
    ],
)
def test_what_cannot_be_fitted_is_refused(trial, options, cause):
    with pytest.raises(ValueError, match=cause):
        pc.fit_constant(trial, lambda n: 1, SIZES, jobs=1, **options)


@pytest.mark.parametrize(
    ("trial", "form", "sizes", "growing"),
    [
        (
            lambda rng, k, d: k + d,
            lambda k, d: k * d**0.5,
            {"k": [1, 100, 10**4], "d": [10, 100, 1000]},
            ["d"],
        ),
        (lambda rng, e: e**-2, lambda e: 1 / e, {"e": [0.01, 0.1, 2]}, ["e"]),
        (lambda rng, k, d: min(k, d), lambda k, d: k, {"k": [1, 100], "d": [1, 10, 100]}, []),
    ],
)
def test_growth_is_judged_on_the_worst_slice(trial, form, sizes, growing):
    assert pc.fit_constant(trial, form, sizes, jobs=1).growing == growing


def test_a_wide_interval_is_undecided():
    assert pc.fit_constant(
        lambda rng, p: 1 / (1 - p), lambda p: 1, {"p": [0.5, 0.9, 0.99]}, jobs=1
    ).undecided == ["p"]


def test_rounding_m_up_is_not_growth():
    fit = pc.fit_constant(lambda rng, m, k: m >= k, lambda k: k, {"k": [4, 16]}, least="m", jobs=1)
    assert (fit.constant, fit.growing) == (1, [])


def test_trials_are_added_only_by_default_and_while_growth_is_undecided():
    def fit(power, **options):
        return pc.fit_constant(mean_error, lambda n: n**-power, SIZES, jobs=1, **options)

    assert (fit(0.5).undecided, fit(0.5).growing) == ([], [])
    assert fit(0.5).trials > fit(1).trials == 200
    assert (fit(0.5, trials=100).trials, fit(0.5, trials=100).undecided) == (100, ["n"])


def test_a_rare_failure_starts_with_enough_trials():
    fit = pc.fit_constant(lambda rng, n: n, lambda n: 1, SIZES, failure_rate=0.02, jobs=1)
    assert (fit.trials, fit.growing) == (800, ["n"])


def test_a_narrow_grid_can_show_growth_but_not_exclude_it():
    def fit(power):
        return pc.fit_constant(lambda rng, n: n, lambda n: n**power, {"n": [10, 20]}, jobs=1)

    assert (fit(0).growing, fit(1).undecided) == (["n"], ["n"])


def test_a_drift_is_not_called_no_growth():
    fit = pc.fit_constant(lambda rng, n: 1 - 1 / n, lambda n: 1, SIZES, jobs=1)
    assert fit.exponents[0].estimate > 0 < fit.growths[0].power.low
    assert (fit.growing, fit.undecided) == ([], [])
    assert "no growth" not in repr(fit).lower()
