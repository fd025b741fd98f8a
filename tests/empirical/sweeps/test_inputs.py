"""No trial is reused after a file that it read has changed, and none is lost while none has."""

import importlib
import os
import re
import runpy
import shutil
import sqlite3
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import priorcheck as pc

sweep = partial(pc.sweep, grid={"n": [1, 2]}, trials=2, jobs=1, out="law")
HEAD = "import functools, glob, json, os, pathlib, sqlite3, subprocess, sys\nimport numpy as np\nimport priorcheck as pc\n"
HIDDEN = "'atad'[::-1] + '.' + '{}'[::-1]"  # a name that no constant gives away


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("priorcheck.reports.sweeps.write", lambda *_: None)  # slow figures
    yield
    sys.modules.pop("loader", None)


def save(name, value):
    W, suffix = np.full((2, 2), float(value)), Path(name).suffix
    if suffix == ".h5":
        with pytest.importorskip("h5py").File("new", "w") as file:
            file["W1"] = W
        os.replace("new", name)  # HDF5 would not overwrite a file that is open
    elif suffix == ".safetensors":
        pytest.importorskip("safetensors.numpy").save_file({"W1": W}, name)
    elif suffix == ".db":
        with sqlite3.connect(name) as base:
            base.execute(f"pragma user_version = {value}")
        base.close()
    elif suffix == ".npz":
        np.savez(name, W1=W)
    elif suffix == ".npy":
        np.save(name, W)
    else:
        Path(name).write_text(str(value))


def trial_of(before, value):
    Path("mine.py").write_text(
        f"{HEAD}{before}\ndef trial(seed, n):\n    return n * float({value})\n"
    )
    return runpy.run_path(str(Path("mine.py").absolute()))["trial"]


@pytest.mark.parametrize(
    ("kind", "before", "value"),
    [
        ("txt", "", "open(NAME).read()"),
        ("txt", "", "open(NAME, 'r+').read()"),
        ("txt", "", "(pathlib.Path(__file__).parent / (NAME)).read_text()"),
        ("txt", "", "subprocess.check_output(['cat', NAME])"),
        ("txt", "", "subprocess.check_output('cat', stdin=os.open(NAME, os.O_RDONLY))"),
        ("txt", "from concurrent.futures import ThreadPoolExecutor as T", "T().submit(np.loadtxt, NAME).result()"),
        ("txt", "@functools.cache\ndef get(): return open(NAME).read()\nget()", "get()"),
        ("txt", "F = open(NAME)", "os.pread(F.fileno(), 9, 0)"),
        ("npy", "", "np.load(NAME).sum()"),
        ("npy", "", "np.load(NAME, mmap_mode='r').sum()"),
        ("npy", "", "pc.load_matrix(NAME).sum()"),
        ("npy", "W = np.load(NAME)", "W.sum()"),
        ("npz", "Z = np.load(NAME)", "Z['W1'].sum()"),
        ("npz", "", "pc.load_generator(NAME, output='relu')([1, 1]).sum()"),
        ("db", "", "sqlite3.connect(NAME).execute('pragma user_version').fetchone()[0]"),
        ("h5", "import h5py", "h5py.File(NAME)['W1'][0, 0]"),
        ("h5", "from h5py import File", "File(NAME, 'a')['W1'][0, 0]"),
        ("h5", "import h5py\nF = h5py.File(NAME)", "F['W1'][0, 0]"),
        ("h5", "import h5py\nW = h5py.File(NAME)['W1']", "W[0, 0]"),
        ("safetensors", "", "pc.load_generator(NAME, output='relu')([1, 1]).sum()"),
        ("safetensors", "from safetensors.numpy import load_file", "load_file('data.safetensors')['W1'].sum()"),
        ("safetensors", "from safetensors.numpy import load_file", "load_file(f'{str.lower(\"DATA\")}.safetensors')['W1'].sum()"),
    ],
)  # fmt: skip
def test_a_changed_file_is_seen_however_it_is_read(kind, before, value):
    texts = [text.replace("NAME", HIDDEN.format(kind[::-1])) for text in (before, value)]
    save(f"data.{kind}", 1)
    assert sweep(trial_of(*texts)).computed == 4
    if kind != "npz":  # its dates are part of it
        os.utime(f"data.{kind}", (0, 0))
    assert sweep(trial_of(*texts), trials=3).computed == 2
    save(f"data.{kind}", 2)
    with pytest.raises(ValueError, match="changed"):
        sweep(trial_of(*texts))


def test_the_key_excuses_one_change_of_data():
    trial = trial_of("", "open('data.txt').read()")
    save("data.txt", 1)
    sweep(trial)
    save("data.txt", 1.0)
    with pytest.raises(ValueError, match=r"the data in data\.txt changed") as refusal:
        sweep(trial)
    key = re.search(r"--same-code (\w+)", str(refusal.value))[1]
    assert [sweep(trial, same_code=given).computed for given in (key, key, None)] == [0, 0, 0]
    save("data.txt", 2)
    with pytest.raises(ValueError, match="changed"):
        sweep(trial, same_code=key)


def test_a_file_that_joins_a_listed_folder_is_seen():
    trial = trial_of("", "sum(np.load(name).sum() for name in glob.glob('*.npy'))")
    save("a.npy", 1)
    sweep(trial)
    save("notes.txt", 1)
    assert sweep(trial).computed == 0
    save("b.npy", 1)
    with pytest.raises(ValueError, match=r"\*\.npy changed"):
        sweep(trial)


def test_a_file_that_appears_or_goes_is_seen():
    trial = trial_of(
        "def get():\n    try: return open('p.txt').read()\n    except OSError: return 1", "get()"
    )
    sweep(trial)
    save("p.txt", 2)
    sweep(trial, out="other")
    with pytest.raises(ValueError, match="changed"):
        sweep(trial)
    os.remove("p.txt")
    with pytest.raises(ValueError, match="changed"):
        sweep(trial, out="other")


def test_what_trials_write_does_not_count_nor_a_file_for_a_new_size():
    before = """
def work(seed, n):
    print(seed, file=open('log.txt', 'a'))
    np.save('scratch.npy', seed)
    return np.load('scratch.npy') + np.load(f'size{n}.npy').sum()
"""
    trial = trial_of(before, "work(seed, n)")
    for n in (1, 2):
        save(f"size{n}.npy", n)
        assert sweep(trial, grid={"n": range(1, n + 1)}).computed == 2
    os.remove("scratch.npy")
    save("log.txt", 0)
    assert sweep(trial, trials=3).computed == 2


def test_a_file_that_changes_during_the_sweep_gives_no_answer():
    trial = trial_of("", "open('data.txt').read()")
    save("data.txt", 0)
    with pytest.raises(ValueError, match="changed while the trials ran"):
        sweep(trial, progress=lambda done, _: save("data.txt", 10**done))
    with pytest.raises(ValueError, match="changed"):
        sweep(trial)


def test_a_copy_of_a_project_is_held_to_its_own_data(monkeypatch, tmp_path):
    def run(project):
        monkeypatch.chdir(tmp_path / project)
        return sweep(trial_of("", f"(pathlib.Path.cwd() / ({HIDDEN.format('txt')})).read_text()"))

    Path("first").mkdir()
    save("first/data.txt", 1)
    run("first")
    shutil.copytree(".", "../second")
    save("../second/data.txt", 2)
    with pytest.raises(ValueError, match=r"second.data\.txt changed"):
        run("second")
    shutil.move("../first", "../third")
    assert run("third").computed == 0


@pytest.fixture(params=["processes", "dask", "dask threads"])
def workers(request):
    if request.param == "processes":
        from joblib.externals.loky import get_reusable_executor

        get_reusable_executor().shutdown()  # those of another test are in another folder
        yield {"jobs": 2}
        get_reusable_executor().shutdown()
        return
    with pytest.importorskip("distributed").Client(
        processes=request.param == "dask",
        n_workers=1,
        threads_per_worker=2,
        dashboard_address=None,
        host="127.0.0.1",
        protocol="tcp",
    ) as client:
        yield {"jobs": None, "scheduler": client}


def test_workers_tell_what_they_read_and_read_it_anew_for_each_sweep(workers):
    Path("loader.py").write_text(
        f"import functools\n@functools.cache\ndef get(): return float(open({HIDDEN.format('txt')}).read())\n"
        "def trial(seed, n): return get()"
    )
    importlib.invalidate_caches()
    run = partial(sweep, importlib.import_module("loader").trial, **workers)
    save("data.txt", 1)
    assert [run(trials=trials).computed for trials in (2, 3, 3)] == [4, 2, 0]
    save("data.txt", 2)
    with pytest.raises(ValueError, match=r"data\.txt changed"):
        run()
    assert set(run(out="other")["value"]) == {2}
