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
