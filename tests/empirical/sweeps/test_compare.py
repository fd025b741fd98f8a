import json
import math
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
from PIL import Image

import priorcheck as pc

G = pc.Generator.gaussian([2, 8, 16])
ONCE = {"restarts": 1}
MINE = """
import numpy as np, priorcheck as pc
class Saturated(pc.Model):
    def measure(self, t): return np.tanh(t)
    def loss(self, t, y): return ((np.tanh(t) - y) ** 2).sum(-1) / 2
    def gradient(self, t, y): return (np.tanh(t) - y) / np.cosh(t) ** 2
def pgd(problem, step=0.5):
    x = problem.start
    while True:
        x = problem.project(x - step * problem.gradient(x))
        yield x
"""
compare = partial(pc.compare, jobs=1, effort="quick")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(MINE)


@pytest.fixture
def undrawn(monkeypatch):
    monkeypatch.setattr("priorcheck.reports.sweeps.write", lambda *_: None)


def pseudoinverse(problem, shrink=1.0):
    """Its nMSE has the law Beta((d − m)/2, m/2) for m Gaussian rows and d columns."""
    yield shrink * np.linalg.lstsq(problem.A, problem.y)[0]


def spy(seen):
    def method(problem):
        seen.append(problem)
        yield problem.start

    return method, ONCE


def test_the_numbers_are_those_of_a_method_whose_law_is_known():
    methods = {"whole": (pseudoinverse, ONCE), "half": (pseudoinverse, {"shrink": 0.5, **ONCE})}
    rows = [2, 6, 10, 14]
    result = compare(methods, G, rows=rows, trials=60, tolerance=0.5**0.5)
    laws = [scipy.stats.beta((16 - m) / 2, m / 2) for m in rows]
    for law, score, rate, gap in zip(
        laws, result.scores, result.rates, result.differences, strict=False
    ):
        assert score.nmse.low < law.median() < score.nmse.high
        assert rate.low < law.cdf(0.5) < rate.high
        # Halving the estimate turns an nMSE of e into e + (1 − e)/4.
        assert gap.nmse.low < (1 - law.median()) / 4 < gap.nmse.high
        assert gap.success.low < law.cdf(1 / 3) - law.cdf(0.5) < gap.success.high
        assert (gap.method, gap.baseline) == ("half", "whole")
        assert 0 < score.seconds.low <= score.seconds.estimate <= score.seconds.high
    point = result.transitions[0]
    assert (point.low, point.estimate, point.high) == (6, pytest.approx(8, abs=1), 10)
    assert (result["success"] == (result["nmse"] <= 0.5)).all()


def test_methods_meet_the_same_instances_and_never_the_signal():
    first, second = [], []
    result = compare(
        {"a": spy(first), "b": spy(second)}, G, rows=[16, 20], trials=3, noise=[0, 0.1]
    )
    data = [sorted((p.A.tobytes(), p.y.tobytes()) for p in seen) for seen in (first, second)]
    assert data[0] == data[1]
    assert len(set(data[0])) == 12
    assert result["nmse"].min() > 1e-6  # a start is not the signal


def test_the_noise_is_relative_to_the_data():
    seen, signal = [], np.arange(16.0)
    compare([spy(seen)], G, rows=4000, trials=1, signals=signal, noise=0.2)
    clean = seen[0].A @ signal
    assert np.linalg.norm(seen[0].y - clean) / np.linalg.norm(clean) == pytest.approx(0.2, rel=0.05)


@pytest.mark.parametrize("form", ["array", "npy", "folder", "files"])
def test_your_own_images_are_taken_in_turn(form, rng):
    images, seen = rng.integers(1, 256, (3, 4, 4), dtype=np.uint8), []
    Path("images").mkdir()
    files = [f"images/{i}.png" for i in range(3)]
    for file, image in zip(files, images, strict=True):
        Image.fromarray(image).save(file)
    np.save("images.npy", images / 255)
    signals = {"array": images / 255, "npy": "images.npy", "folder": "images", "files": files}[form]
    compare([spy(seen)], G, rows=16, trials=6, signals=signals, matrix=lambda rng, m, d: np.eye(d))
    found = sorted(np.rint(255 * problem.y).tolist() for problem in seen)
    assert found == sorted(2 * images.reshape(3, -1).tolist())


def test_a_projection_is_a_prior_for_signals_that_are_drawn():
    def largest(x):
        return x * (abs(x) == abs(x).max())

    result = compare(
        "printed", largest, rows=60, trials=3, signals=lambda rng: np.eye(9)[rng.integers(9)]
    )
    assert result["success"].all()


@pytest.mark.parametrize(
    ("model", "method", "rows", "noise"),
    [
        ("magnitude", "latent", 40, 0.01),
        ("onebit", "exact", 100_000, 0.01),
        ("spiked", "latent", 5000, 0.01),
        ("mine.py:Saturated", "latent", 40, 0.01),
        ("mine.py:Saturated", "mine.py:pgd", 40, lambda rng, y: y + rng.normal(size=y.shape) / 1e4),
    ],
)
def test_every_model_recovers_from_many_measurements(model, method, rows, noise):
    result = compare(method, G, model, rows=rows, trials=3, noise=noise)
    assert 1e-14 < result.scores[0].nmse.estimate < 0.01


def test_a_run_that_raises_is_a_failure_and_is_not_left_out():
    def shaky(problem):
        if problem.y[0] > 0:
            raise ArithmeticError("shaky")
        yield from pseudoinverse(problem)

    result = compare([(pseudoinverse, ONCE), (shaky, ONCE)], G, rows=16)
    share = len(result.failures) / 20
    assert 0 < share < 1
    assert [rate.estimate for rate in result.rates] == pytest.approx([1, 1 - share])
    assert result.differences[0].success.estimate == pytest.approx(-share)
    assert "count as failures" in result.notes[0]
    pc.plot(result)


def test_it_resumes_gains_a_method_and_refuses_another_experiment(undrawn):
    one = {"mine": (pseudoinverse, ONCE)}
    run = partial(compare, rows=[8, 16], trials=2, out="c")
    first = run(one, G)
    assert run(one, G, tolerance=10).rates[0].estimate == 1 > first.rates[0].estimate
    assert [run(one | {"ours": "latent"}, G).computed for _ in range(2)] == [4, 0]
    assert run(one, pc.Generator.gaussian([2, 8, 16]), trials=3).computed == 2
    for cause, call in {
        "the method mine": lambda: run({"mine": (pseudoinverse, {"shrink": 0.9, **ONCE})}, G),
        "the method ours": lambda: run({"ours": "net-gd"}, G),
        "the prior": lambda: run(one, pc.Generator.gaussian([2, 8, 16], seed=1)),
        "the model": lambda: run(one, G, "magnitude"),
        "the set of signals": lambda: run(one, G, signals=np.ones(16)),
        ".* changed": lambda: run(one, G, matrix=lambda rng, m, d: np.eye(m, d)),
    }.items():
        with pytest.raises(ValueError, match=f"before {cause}"):
            call()


def test_a_method_that_only_failed_may_be_mended_and_the_others_are_kept(undrawn):
    run = partial(compare, prior=G, rows=8, trials=2, out="c")
    with pytest.raises(ValueError, match="all 2 trials of the method 'mine'"):
        run({"ours": "latent", "mine": (pseudoinverse, {"shirnk": 1})})
    assert run({"ours": "latent", "mine": (pseudoinverse, {"shrink": 1})}).computed == 2


def test_dask_gives_the_same_errors(undrawn):
    run = partial(compare, ["latent", "mine.py:pgd"], G, "mine.py:Saturated", rows=8, trials=2)
    with pytest.importorskip("distributed").Client(
        n_workers=1, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"
    ) as client:
        there = run(jobs=None, scheduler=client, out="c")
    assert there["nmse"].tolist() == run()["nmse"].tolist()
    assert run(out="c").computed == 0


@pytest.mark.parametrize(
    ("prior", "noise", "diagrams"),
    [
        (G, 0, 0),
        (G, [0, 0.1, 1], 2),
        ([G, pc.Generator.gaussian([3, 8, 16])], 0, 2),
        ({"a": G, "b": G}, 0, 0),
    ],
)
def test_the_figure_and_the_notebook_show_each_method(prior, noise, diagrams):
    methods = {"<b>one": (pseudoinverse, ONCE), r"$\two$": (pseudoinverse, ONCE)}
    result = compare(methods, prior, rows=[8, 16], trials=2, noise=noise)
    figure = pc.plot(result)
    figure.savefig("figure.png", dpi=30)
    labels = [ax.get_ylabel() for ax in figure.axes]
    assert labels[0].startswith("nMSE")
    assert labels[1].startswith("success rate")
    assert [line.get_label() for line in figure.axes[1].lines] == ["<b>one", r"\$\two\$"]
    assert labels.count("rows") == diagrams
    page = result._repr_html_()
    assert "&lt;b&gt;one" in page
    assert "<b>" not in page
    assert page.count("<table>") == 3


class Counts(pc.Model):
    def measure(self, t):
        return np.random.default_rng().poisson(np.exp(t))

    loss = gradient = None


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"methods": []}, "no methods"),
        ({"methods": ["latent", "net-pdg"]}, "net-pdg"),
        ({"methods": ["latent", "latent"]}, "two methods are called"),
        ({"methods": [3]}, "a method is a name"),
        ({"methods": ["latent", ("net-gd", {"stpe": 1})]}, "all 2 trials of the method .* stpe"),
        ({"methods": [("latent", {"seed": 1})]}, "seed is the experiment's"),
        ({"rows": [0]}, "rows"),
        ({"rows": []}, "no values"),
        ({"noise": -1}, "noise"),
        ({"tolerance": math.nan}, "tolerance"),
        ({"prior": [G, G]}, "different latent sizes"),
        ({"prior": np.abs}, "give signals"),
        ({"signals": np.ones((2, 5))}, "5 entries"),
        ({"signals": np.zeros((2, 16))}, "signal 0 is zero"),
        ({"signals": "gone.png"}, "no such file"),
        ({"prior": pc.Decoder.for_image((4, 4), (2, 2)), "signals": np.full((4, 4), 255)}, "rescale"),
        ({"prior": pc.Decoder.for_image((4, 4, 3), (2, 2)), "signals": np.ones((2, 3, 4, 4))}, "shape"),
        ({"matrix": np.eye(16)}, "matrix is a function"),
        ({"matrix": lambda rng, m, d: np.eye(d)}, "matrix must give shape"),
        ({"model": Counts()}, "draws its own random numbers"),
    ],
)  # fmt: skip
def test_bad_input_names_its_cause(change, cause):
    with pytest.raises(ValueError, match=cause):
        compare(**{"methods": "latent", "prior": G, "rows": 30, "trials": 2} | change)


def test_the_command_takes_your_model_and_solver_and_sees_an_edit(cli):
    command = (
        "compare --generator 2,8,16 --latent 1,2 --rows 2,24 --model mine.py:Saturated --trials 1"
    )
    command += " --method latent --method slow=mine.py:pgd,step=0.4,steps=9 --effort quick --jobs 1"
    status, out, error = cli(*command.split())
    assert status == 0, error
    assert "Each method less latent" in out
    assert Path("priorcheck-comparison/figure.pdf").exists()
    record = json.loads(cli(*command.split(), "--json")[1])
    assert (record["computed"], record["grid"]["method"]) == (0, ["latent", "slow"])
    assert set(record["differences"][0]["success"]) == {"estimate", "low", "high"}
    Path("mine.py").write_text(MINE.replace("x - step", "x - 2 * step"))
    status, _, error = cli(*command.split())
    assert (status, "mine.py changed" in error) == (2, True)


@pytest.mark.parametrize(
    "words",
    [
        "--model mine.py:Saturated --method net-pgd --method mine.py:pgd,step=0.4",
        "mine.py:Saturated --set method=net-pgd,mine.py:pgd",
        "linear --set method=net-pgd,mine.py:pgd",
    ],
)
def test_a_built_in_sweep_takes_your_model_and_solver(words, cli, undrawn):
    command = f"sweep {words} --set n=64 --set d=16 --set effort=quick --trials 2 --jobs 1 --out s".split()
    status, out, error = cli(*command, "--json")
    assert status == 0, error
    assert [rate["cell"]["method"][:3] for rate in json.loads(out)["rates"]] == ["net", "pgd"]
    assert all(rate["estimate"] > 0 for rate in json.loads(out)["rates"])
    assert "0 of them new" in cli(*command)[1]
    Path("mine.py").write_text(MINE.replace("np.tanh(t)", "np.tanh(t / 1)"))
    assert cli(*command)[0] == 2


def test_the_example_is_short_and_draws_a_phase_diagram_for_each_method():
    text = Path(shutil.copy(Path(__file__).parents[3] / "examples/my_solver.py", ".")).read_text()
    assert len(text.splitlines()) <= 60
    assert "priorcheck." not in text
    done = subprocess.run(
        [sys.executable, "my_solver.py", "1"],
        env=os.environ | {"LOKY_MAX_CPU_COUNT": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    record = json.loads(Path("my-comparison/summary.json").read_text())
    assert (record["computed"], record["failed"], len(record["transitions"])) == (30, 0, 6)
    assert Path("my-comparison/figure.png").exists()
