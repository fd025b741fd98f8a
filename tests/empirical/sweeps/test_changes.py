"""No trial is reused after its code has changed, and none is lost while it has not."""

import importlib
import os
import re
import runpy
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import priorcheck as pc
from priorcheck.empirical.sweeps.fingerprints import fingerprint

GRID = {"n": [1, 10]}
sweep = partial(pc.sweep, grid=GRID, trials=1, jobs=1, out="law")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # edits within a second would be missed
    monkeypatch.setattr("priorcheck.reports.sweeps.write", lambda *_: None)  # slow figures
    yield
    restart()


def restart():
    for name in [name for name in sys.modules if name.startswith(("helper", "lab"))]:
        del sys.modules[name]
    importlib.invalidate_caches()


def script(text):
    restart()
    Path("mine.py").write_text(text)
    return runpy.run_path("mine.py", {"pc": pc}, "__main__")


def notebook(text):
    restart()
    exec(text, names := {"__name__": "__main__"})
    return names


@pytest.mark.parametrize("run", [script, notebook])
@pytest.mark.parametrize(
    ("before", "inside", "power"),
    [
        ("import helper", "pass", "helper.power()"),
        ("from helper import power", "pass", "power()"),
        ("", "import helper", "helper.power()"),
        ("", "from lab.deep import P", "P"),
        ("", "import importlib", "importlib.import_module('hel' + 'per').power()"),
    ],
)
def test_an_edited_module_is_seen(run, before, inside, power):
    Path("lab").mkdir()
    Path("lab/__init__.py").touch()
    Path("helper.py").write_text("def power():\n    from lab import deep\n    return deep.P\n")
    text = f"{before}\ndef trial(seed, n):\n    {inside}\n    return n ** {power}\n"
    for content, computed in [("P = 1", 2), ("P = (1)  # the same", 0)]:
        Path("lab/deep.py").write_text(content)
        assert sweep(run(text)["trial"]).computed == computed
    Path("lab/deep.py").write_text("P = 2")
    with pytest.raises(ValueError, match=r"before lab/deep\.py changed"):
        sweep(run(text)["trial"])


@pytest.mark.parametrize("run", [script, notebook])
@pytest.mark.parametrize(
    "text",
    [
        "P = X\ndef trial(seed, n):\n    global P\n    return n**P",
        "P = [X]\ndef trial(seed, n):\n    P.append(0)\n    return n**P[0]",
        "P = X\ndef trial(seed, n): return n**globals()['P']",
        "trial = lambda seed, n: n**X",
        "trial = (lambda p: lambda seed, n: n**p)(X)",
        "import functools as f\ntrial = f.partial(lambda p, seed, n: n**p, X)",
        "class C:\n    @property\n    def p(self): return X\ndef trial(seed, n): return n**C().p",
        "import helper\nhelper.P = X\ndef trial(seed, n): return n**helper.P",
        "import helper\nhelper.P = X\ndef trial(seed, n):\n    from helper import P\n    return n**P",
        "import os\nos.environ['P'] = 'X'\ndef trial(seed, n): return n**int(os.getenv('P'))",
    ],
)
def test_an_edited_setting_is_seen(run, text, monkeypatch):
    monkeypatch.setenv("P", "")
    Path("helper.py").write_text("P = 0")
    assert [sweep(run(text.replace("X", "1"))["trial"]).computed for _ in range(2)] == [2, 0]
    with pytest.raises(ValueError, match="changed"):
        sweep(run(text.replace("X", "2"))["trial"])


def test_data_counts_even_beside_what_cannot_be_pickled():
    def make(noise):
        settings = {"lock": threading.Lock(), "noise": noise, "rng": np.random.default_rng(0)}
        return fingerprint(lambda seed: settings)

    assert make(np.ones(2000)) == make(np.ones(2000)) != make(np.r_[1, 1, 1, 1, 2, np.ones(1995)])


def test_a_script_widens_its_own_grid():
    text = (
        "def trial(seed, n): return n**POWER\nPOWER = {}\nsizes = {}\ngrid = dict(n=sizes)\n"
        "law = pc.sweep(trial, grid, trials={}, out='law', jobs=POWER)\n{}"
    )
    assert script(text.format(1, [1, 10], 1, ""))["law"].computed == 2
    assert (
        script("top = 100\n" + text.format(1, "[1, 10, top]", 2, "print(law)"))["law"].computed == 4
    )
    with pytest.raises(ValueError, match="changed"):
        script(text.format(2, [1, 10, 100], 2, ""))


def test_a_key_keeps_every_trial_and_excuses_one_change_only():
    text = "def trial(seed, n): return {}\nlaw = pc.sweep(trial, {}, trials=1, out='law', jobs=1{})"
    script(text.format("n", GRID, ""))
    with pytest.raises(ValueError, match=r"mine\.py changed") as refusal:
        script(text.format("1 * n", GRID, ""))
    key = ", " + re.search(r'same_code="\w+"', str(refusal.value))[0]
    for argument in (key, key, ""):
        assert script(text.format("1 * n", GRID, argument))["law"].computed == 0
    with pytest.raises(ValueError, match="changed"):
        script(text.format("n * n", GRID, key))


def test_a_trial_that_only_failed_may_be_mended():
    with pytest.raises(ValueError, match="all 2 trials"):
        sweep(lambda seed, n: n / 0)
    assert not sweep(lambda seed, n: n / 2).failures


def test_a_module_that_was_edited_but_not_reloaded_leaves_no_stale_trials():
    Path("helper.py").write_text("P = 1")
    trial = notebook("def trial(seed, n):\n    import helper\n    return n**helper.P")["trial"]
    trial(0, 1)
    Path("helper.py").write_text("P = 2")
    sweep(trial)
    restart()
    with pytest.raises(ValueError, match="changed"):
        sweep(trial)


def python(text, **environment):
    done = subprocess.run(
        [sys.executable, "-B", "-c", f"import priorcheck as pc\n{text}"],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_another_process_agrees_on_a_function_with_no_file():
    text = """
import dataclasses, enum
from scipy.stats import norm
from priorcheck.empirical.sweeps.fingerprints import fingerprint
Kind = enum.Enum("Kind", "a b")
@dataclasses.dataclass
class Settings:
    names: set
    kind: Kind
S, G = Settings({"a", "b", "c"}, Kind.a), pc.Generator.gaussian([2, 5])
print(fingerprint(lambda seed, n: (S, G, norm, pc.wdc, n in {"x", "y", "z"})))
"""
    assert python(text, PYTHONHASHSEED="1") == python(text, PYTHONHASHSEED="2")


def test_workers_that_outlive_a_sweep_run_the_edited_module():
    text = """
import importlib, pathlib
for power in (1, 2):
    pathlib.Path("helper.py").write_text(f"def trial(seed, n): return n**{power}")
    helper = importlib.reload(importlib.import_module("helper"))
    print(round(pc.sweep(helper.trial, {"n": [1, 10]}, jobs=2).exponents[0].estimate, 6))
"""
    assert python(text, PYTHONDONTWRITEBYTECODE="1").split() == ["1.0", "2.0"]


@pytest.mark.parametrize("run", [script, notebook])
@pytest.mark.parametrize(
    "text",
    [
        "def trial(seed, n, p=X): return n**p",
        "def trial(seed, n, *, p=X): return n**p",
        "def trial(seed, n): return n * -X",
        "def trial(seed, n): return sum([1, 2, 3][X:])",
        "def trial(seed, n): return sum(n**X for _ in 'ab')",
        "import dataclasses\n@dataclasses.dataclass\nclass C:\n    p: int = X\n    def f(self, n: int) -> int: return n**self.p\ndef trial(seed, n): return C().f(n)",
        "import typing\nclass C(typing.NamedTuple):\n    p: int = X\ndef trial(seed, n): return n**C().p",
        pytest.param(
            "import helper\nhelper.P = X\nlazy from helper import P\ndef trial(seed, n): return n**P",
            marks=pytest.mark.skipif(sys.version_info < (3, 15), reason="no lazy imports"),
        ),
    ],
)
def test_a_small_integer_counts_and_its_line_does_not(run, text):
    Path("helper.py").write_text("P = 0")
    assert sweep(run(text.replace("X", "1"))["trial"]).computed == 2
    assert sweep(run("# Lower down.\n" + text.replace("X", "1"))["trial"]).computed == 0
    with pytest.raises(ValueError, match="changed"):
        sweep(run(text.replace("X", "2"))["trial"])
