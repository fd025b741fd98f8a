"""Sweeps over methods and other choices, with booleans among their values."""

import csv
import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import scipy.stats

import priorcheck as pc

sweep = partial(pc.sweep, jobs=1)
SIZES = [20, 40, 80]


def race(rng, n, method):
    draw = rng.random()
    power = {"slow": -0.5, "fast": -2}.get(method, -1)
    return {"draw": draw, "nmse": n**power * (1 + draw / 100), "ok": draw < n / 100}


def lines(result, ylabel):
    axes = [ax for ax in pc.plot(result).axes if ax.get_ylabel().startswith(ylabel)]
    return {line.get_label(): line.get_ydata() for ax in axes for line in ax.lines}


def test_two_methods_have_their_own_laws_on_the_same_instances():
    result = sweep(race, {"n": SIZES, "method": ["slow", "fast"]})
    laws = {e.cell["method"]: e.estimate for e in result.exponents if e.value == "nmse"}
    assert laws == pytest.approx({"slow": -0.5, "fast": -2}, abs=0.01)
    slow, fast = (result["draw"][result["method"] == name] for name in ("slow", "fast"))
    assert (slow == fast).all()
    assert len(set(slow)) == 60
    assert "nmse ∝ n^-2.00, method = fast" in repr(result)
    assert set(lines(result, "nmse")) == {"method = slow", "method = fast"}


def test_a_boolean_is_a_rate(tmp_path):
    result = sweep(race, {"n": SIZES, "method": ["slow", "fast"]}, out=tmp_path)
    counts = [int(result["ok"][result["n"] == n].sum()) // 2 for n in SIZES]
    assert lines(result, "ok rate")["method = slow"] == pytest.approx(np.divide(counts, 20))
    exact = scipy.stats.binomtest(counts[0], 20).proportion_ci()
    assert (result.rates[0].low, result.rates[0].high) == pytest.approx(tuple(exact))
    assert len(json.loads((tmp_path / "summary.json").read_text())["rates"]) == 6


def test_a_boolean_that_is_always_true_is_a_rate_after_a_resume_and_the_number_one_is_not(tmp_path):
    for _ in range(2):
        result = sweep(lambda seed, n: {"ok": n > 0, "one": 1}, {"n": SIZES}, out=tmp_path)
        assert {rate.value for rate in result.rates} == {"ok"}
        assert [exponent.value for exponent in result.exponents] == ["one"]


@pytest.mark.parametrize("choices", [list("abcdefgh"), [True, False], ["auto", 2], [0, 1]])
def test_no_choice_is_pooled_or_dropped(choices):
    result = sweep(lambda seed, n, k, by: n * k, {"n": SIZES, "k": [1, 2, 3], "by": choices})
    assert len(result.exponents) == 2 * len(choices)
    assert {name.rpartition(" ")[2] for name in lines(result, "value")} == set(map(str, choices))


def test_a_method_with_zeros_costs_the_other_no_law():
    result = sweep(
        lambda seed, n, exact: 0 if exact else 1 / n, {"n": SIZES, "exact": [True, False]}
    )
    (law,) = result.exponents
    assert (law.cell, law.estimate) == ({"exact": False}, pytest.approx(-1))
    assert "value, exact = True" in result.notes[0]


def test_a_method_that_is_added_later_meets_the_stored_instances(tmp_path):
    first = sweep(race, {"n": SIZES, "method": "slow"}, trials=2, out=tmp_path)
    both = sweep(race, {"n": SIZES, "method": ["slow", "fast"]}, trials=2, out=tmp_path)
    assert both.computed == 6
    assert (both["draw"][both["method"] == "fast"] == first["draw"]).all()


def test_a_choice_at_its_default_keeps_the_seed_that_it_always_had():
    stored = Path(__file__).parents[2] / "released/sweeps/wdc/results.csv"
    seeds = [int(row["seed"]) for row in csv.DictReader(stored.read_text().splitlines())]
    assert sweep("wdc", {"d": [10, 40]}, trials=3)["seed"].tolist() == seeds


def test_a_value_may_be_called_error(tmp_path):
    result = sweep(lambda rng, n: {"error": 2 / n}, {"n": [0, 1, 2]}, trials=5, out=tmp_path)
    assert len(result.failures) == 5
    assert result["error"][5:].tolist() == [2] * 5 + [1] * 5
    assert result["exception"][0].startswith("ZeroDivisionError")
    assert (tmp_path / "results.csv").read_text().startswith("n,trial,error,seed,exception\n")


def test_a_sweep_whose_trials_all_fail_raises(cli):
    with pytest.raises(ValueError, match=r"all 4 trials .* ZeroDivisionError"):
        sweep(lambda seed, n: n / 0, {"n": [1, 2]}, trials=2)
    status, _, error = cli("sweep", "wdc", "--set", "d=-1", "--out", "s", "--jobs", 1)
    assert (status, "all 20 trials of wdc failed" in error) == (4, True)


def test_each_method_of_a_built_in_sweep_has_its_phase_diagram():
    grid = {"n": [1, 32], "k1": [2, 3], "d": 16, "method": ["net-pgd", "net-gd"], "effort": "quick"}
    result = sweep("linear", grid, trials=1)
    assert len(set(result["seed"])) == 4
    assert [chart.series[0].label for chart in result.exhibit.charts] == [
        f"method = {name}: 50% succeed" for name in ("net-gd", "net-pgd")
    ]
