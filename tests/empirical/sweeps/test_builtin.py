import json
import math
from functools import partial

import numpy as np
import pytest

import priorcheck as pc
from priorcheck.empirical.sweeps.experiments import Experiment, Threshold
from priorcheck.empirical.sweeps.results import summarise
from priorcheck.empirical.sweeps.running import Plan, run_sweep

sweep = partial(pc.sweep, jobs=1)


def test_a_planted_transition_is_found_and_drawn():
    def coin(rng, n, k):
        return {"won": rng.random() < 1 / (1 + (10 * k / n) ** 4), "noise": rng.random()}

    threshold = Threshold("won", "n", "k²", lambda cell: cell["k"] ** 2)
    experiment = Experiment("coin", coin, "1", threshold=threshold)
    grid = {"n": [5, 10, 20, 40, 80], "k": [0.1, 1.5, 3, 100]}
    result = summarise(experiment, run_sweep(experiment, grid, Plan(trials=200, jobs=1)))
    below, first, second, above = result.transitions
    assert [first.estimate, second.estimate] == pytest.approx([15, 30], rel=0.1)
    assert (str(below), str(above), second.predicted) == ("under 5 [0, 5]", "over 80 [80, inf]", 9)
    assert not result.exponents
    (chart,) = result.exhibit.charts
    assert np.shape(chart.shading.rates) == (5, 4)
    assert (
        chart.shading.rates[2][1]
        == result["won"][(result["n"] == 20) & (result["k"] == 1.5)].mean()
    )


@pytest.mark.parametrize("model", ["linear", "magnitude"])
def test_recovery_fails_from_one_measurement_and_succeeds_from_many(model, tmp_path):
    result = sweep(model, {"n": [1, 128], "d": 64}, trials=5, out=tmp_path)
    (transition,) = json.loads((tmp_path / "summary.json").read_text())["transitions"]
    assert transition["rates"][0] < 0.5 < transition["rates"][1]
    assert transition["predicted"] == pytest.approx(4 * math.log(64))
    assert ((result["distance"] <= 0.1) == result["success"]).all()


def test_the_one_bit_error_is_the_noise_of_b_in_k_directions():
    result = sweep("onebit", {"m": [4000, 64_000], "d": 40, "dither": 4}, trials=30)
    assert np.mean(result["m"] * result["distance"] ** 2) == pytest.approx(2 * 16 - 1, rel=0.4)
    assert result.exponents[0].estimate == pytest.approx(-0.5, abs=0.15)


def test_the_radii_shrink_with_width():
    result = sweep("landscape", {"d": [40, 1000]}, trials=8)
    narrow, wide = (np.median(result["far"][result["d"] == d]) for d in (40, 1000))
    assert 0 < wide < narrow
