import json
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import priorcheck as pc
from priorcheck.empirical.constants.measurements_needed import counting, too_few
from priorcheck.empirical.constants.measurements_needed.enough import enough
from priorcheck.empirical.constants.measurements_needed.goal import Goal
from priorcheck.empirical.runtime import Job
from priorcheck.theory.counts import generator_pieces

LINE = pc.Generator([[[1.0], [2.0], [-1.0]]], output="linear")


def success_on_a_line(rows, alpha):
    return np.diff(stats.chi2.cdf([rows * (1 - alpha), rows * (1 + alpha)], rows)).item()


@pytest.mark.parametrize(("alpha", "probability"), [(0.1, 0.9), (0.3, 0.99), (0.5, 0.5)])
def test_on_a_line_against_the_chi_square_law(alpha, probability):
    found = pc.measurements_needed(LINE, alpha, probability, effort="quick")
    assert success_on_a_line(found.enough, alpha) >= probability
    assert not found.too_few or success_on_a_line(found.too_few, alpha) < probability


def test_on_a_subspace_against_singular_values(rng):
    G = pc.Generator([rng.normal(size=(15, 6))], output="linear")

    def success(rows):
        values = np.linalg.svd(rng.normal(size=(300, rows, 6)), compute_uv=False) ** 2 / rows
        return np.mean(np.abs(values - 1).max(axis=1) <= 0.5)

    quick, found = (pc.measurements_needed(G, effort=effort) for effort in ("quick", "normal"))
    assert 0 < quick.too_few <= found.too_few < found.estimate <= found.enough <= quick.enough
    assert success(found.too_few) < 0.9 < success(found.enough)
    assert success(found.estimate // 2) < 0.9 < success(2 * found.estimate)


def test_a_tall_matrix_has_the_law_of_a_gaussian_one(rng):
    gains = [np.sum(too_few.draw(rng, 9, 4).sum(axis=1) ** 2) * 9 / 4 for _ in range(2000)]
    assert stats.kstest(gains, "chi2", [9]).pvalue > 1e-3


@pytest.mark.parametrize("bias", [0, 1])
def test_the_count_of_pieces_against_sampled_signs(rng, bias):
    x, signs = rng.standard_cauchy((20_000, 2)), []
    for into, out in pairwise([2, 4, 3]):
        x = np.maximum(x @ rng.normal(size=(into, out)) + bias * rng.normal(size=out), 0)
        signs.append(x > 0)
    assert len(np.unique(signs[0], axis=0)) == generator_pieces(2, [4], bias)
    assert len(np.unique(np.hstack(signs), axis=0)) <= generator_pieces(2, [4, 3], bias)


def test_a_slack_brings_in_the_net(rng):
    G = pc.Generator([rng.normal(size=(2000, 2))], output="sigmoid")
    goal = Goal(G, 0.5, 0.9, 3, 0)
    (whole, first), (netted, second) = (enough(x, 20) for x in (goal, replace(goal, slack=1)))
    assert "subspace" in first
    assert "net" in second
    assert 2 * 4 * np.log(2 * 3 * 20 / 1) / 0.25**2 < netted < whole


def test_nothing_is_too_few_for_a_dead_network_or_a_wide_slack():
    dead = pc.Generator([np.zeros((5, 2))], [np.ones(5)])
    assert not pc.measurements_needed(dead, effort="quick").too_few
    assert not pc.measurements_needed(LINE, radius=1, slack=100, effort="quick").too_few


def test_changed_evidence_is_refused():
    G = pc.Generator.gaussian([3, 8, 12])
    evidence = pc.measurements_needed(G, effort="quick").witness
    for change in ({"rows": 10**5}, {"draws": [0] * len(evidence["draws"])}, {"stage": -1}):
        with pytest.raises(ValueError, match="do not show"):
            too_few.confirm(Goal(G, 0.5, 0.9, None, 0), Job("quick", 0), {**evidence, **change})


def test_replay(tmp_path, monkeypatch):
    G = pc.Generator.gaussian([3, 8, 12])

    @pc.claim("few")
    def few():
        return pc.at_most(pc.measurements_needed(G, effort="quick").too_few, 3)

    pc.check(few).witness.save(tmp_path / "w.json")
    monkeypatch.setattr(counting, "_search", None)
    assert pc.replay(tmp_path / "w.json", few).confirmed


@pytest.mark.parametrize("name", ["alpha", "probability", "radius", "slack"])
def test_bad_input(name):
    with pytest.raises(ValueError, match=name):
        pc.measurements_needed(LINE, **{name: -1})


def test_the_command(cli):
    arguments = "measurements-needed", "--generator", "2,5,9", "--effort", "quick"
    found = json.loads(cli(*arguments, "--json", "--figure", "curve.svg")[1])
    assert found["too_few"] < found["estimate"] <= found["enough"]
    assert "<svg" in Path("curve.svg").read_text()
    assert "certified bound" in cli(*arguments)[1]
