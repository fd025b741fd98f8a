import csv
import json
import math
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import priorcheck as pc
from priorcheck.empirical.sweeps.laws import half_way

sweep = partial(pc.sweep, jobs=1)


def law(rng, a, b=4, kind="x"):
    return a**0.5 / b * len(kind) * math.exp(0.2 * rng.normal())


def test_exponents_cover_the_truth_at_about_the_stated_rate():
    grid = {"a": [1, 4, 16], "b": [2, 8], "kind": ["x", "yyy"]}
    found = [e for seed in range(40) for e in sweep(law, grid, trials=8, seed=seed).exponents]
    assert sum(e.low <= {"a": 0.5, "b": -1}[e.parameter] <= e.high for e in found) >= 146  # of 160
    assert np.median([e.high - e.low for e in found]) < 0.25


def test_a_law_that_bends_gets_a_wide_interval():
    exponent = sweep(lambda seed, a: 1 + a, {"a": [0.01, 1, 100]}, trials=2).exponents[0]
    assert exponent.low < 0
    assert exponent.high > 1


def test_the_half_way_point():
    assert half_way([10, 100, 1000], np.array([0, 0.25, 0.75])) == pytest.approx(10**2.5)
    assert math.isnan(half_way([10, 100], np.array([0.6, 1])))


def test_a_wider_grid_computes_only_what_is_new_and_a_narrower_one_loses_nothing(tmp_path):
    calls = []

    def counted(rng, a, b=4):
        calls.append(a)
        return rng.random()

    sweep(counted, {"a": [4]}, trials=2, out=tmp_path / "grown")
    assert sweep(counted, {"b": 4.0, "a": [4, 1]}, trials=3, out=tmp_path / "grown").computed == 4
    assert sweep(counted, {"a": [1]}, trials=1, out=tmp_path / "grown").computed == 0
    assert len(calls) == 6
    sweep(counted, {"a": [1, 4]}, trials=3, out=tmp_path / "fresh")
    assert (tmp_path / "grown/results.csv").read_text() == (
        tmp_path / "fresh/results.csv"
    ).read_text()


def test_a_line_cut_short_is_run_again(tmp_path):
    sweep(law, {"a": 1}, trials=3, out=tmp_path)
    before, journal = (tmp_path / "results.csv").read_text(), tmp_path / "trials.jsonl"
    journal.write_bytes(journal.read_bytes()[:-9])
    assert [sweep(law, {"a": 1}, trials=3, out=tmp_path).computed for _ in range(2)] == [1, 0]
    assert (tmp_path / "results.csv").read_text() == before


def test_another_experiment_is_refused_and_changes_nothing(tmp_path):
    sweep(law, {"a": 1}, trials=1, out=tmp_path / "s")
    (tmp_path / "results.csv").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.rglob("[!.]*.*")}
    for call, cause in [
        (lambda: sweep(law, {"a": 1}, seed=1, out=tmp_path / "s"), "seed 0, not 1"),
        (lambda: sweep("wdc", {"k": 1}, out=tmp_path / "s"), "another experiment"),
        (lambda: sweep(law, {"a": 1}, out=tmp_path), "not a sweep's"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("[!.]*.*")}


def test_a_trial_that_raises_is_recorded_and_the_rest_finish(cli):
    Path("mine.py").write_text(
        "def f(rng, a, name):\n    print('noise')\n    return {'v': rng.random() / (a - 2)}\n"
    )
    status, out, err = cli(
        "sweep",
        "mine.py:f",
        "--set",
        "a=1,2,3",
        "--set",
        "name==x",
        "--trials",
        2,
        "--out",
        "s",
        "--jobs",
        1,
        "--json",
    )
    rows = list(csv.DictReader(Path("s/results.csv").read_text().splitlines()))
    assert (status, json.loads(out)["failed"]) == (4, 2)
    assert [row["error"].partition(":")[0] for row in rows] == [
        "",
        "",
        *["ZeroDivisionError"] * 2,
        "",
        "",
    ]
    assert rows[2]["seed"] in err
    assert rows[0]["name"] == "'=x"
    assert float(rows[5]["v"]) == np.random.default_rng(int(rows[5]["seed"])).random()


def test_the_wdc_sweep_ends_in_its_law(cli):
    assert cli("sweep", "wdc", "--set", "d=100,1600", "--out", "s", "--jobs", 1)[0] == 0
    (exponent,) = json.loads(Path("s/summary.json").read_text())["exponents"]
    assert exponent["predicted"] == -0.5 == pytest.approx(exponent["estimate"], abs=0.1)
    assert Path("s/results.csv").read_text().startswith("k,d,effort,trial,lower,upper,seed,error\n")
    assert Path("s/figure.png").exists()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("wdc --set dd=3", "did you mean d?"),
        ("wdc --set d=", "empty"),
        ("wdc", "empty"),
        ("wdc --set d", "NAME=VALUE"),
        ("wdc --set d=nan", "finite"),
        ("wdc --set d=1,2 --trials 99999999", "limit"),
        ("wdk --set d=1", "no experiment"),
        ("gone.py:f --set d=1", "no such file"),
        ("wdc --set d=1 --scheduler 127.0.0.1:1 --jobs 2", "not both"),
    ],
)
def test_bad_sweeps_get_one_line(cli, command, cause):
    status, _, err = cli("sweep", *command.split(), "--out", "s")
    assert (status, err.count("\n")) == (2, 1)
    assert cause in err
    assert not Path("s").exists()


@pytest.mark.parametrize(
    "helper",
    [
        "@dataclass\nclass C:\n    x: float\nc = C(X)\ndef h(): return c.x",
        "c = SimpleNamespace(x=X)\ndef h(): return c.x",
        "class C:\n    def m(self): return X\ndef h(): return C().m()",
        "@cache\ndef h(): return X",
        "@njit\ndef h(): return X",
        "c = csr_array([[X]])\ndef h(): return c.sum()",
        "y = X\nh = lambda: sum(y for _ in 'ab')",
        "c = {'x': X}\ndef h():\n    c['n'] = 1\n    return c['x']",
    ],
)
def test_a_changed_setting_is_seen_wherever_it_hides(cli, helper):
    imports = "from dataclasses import dataclass\nfrom types import SimpleNamespace\nfrom functools import cache\n"
    imports += "from numba import njit\nfrom scipy.sparse import csr_array\n"
    for value, status in [("1.5", 0), ("(1.5)", 0), ("100.25", 2)]:
        Path("mine.py").write_text(
            f"{imports}{helper.replace('X', value)}\ndef f(seed, a): return h()\n"
        )
        assert (
            cli("sweep", "mine.py:f", "--set", "a=1", "--trials", 1, "--out", "s", "--jobs", 1)[0]
            == status
        )


def test_numbers_keep_their_types():
    def types(seed, a, b=1.0, c=1):
        return (type(a), type(b), type(c)) == (float, float, int)

    assert sweep(types, {"a": 2.0, "b": 3, "c": 1e2}, trials=1)["value"] == 1
