"""Whatever a claim or its user does to the process, what is finished stays and is right."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from priorcheck.empirical.readers.images import to_png
from priorcheck.kernels import jit
from priorcheck.kernels.jit import boxes
from priorcheck.kernels.reference.boxes import roots

HEADER = "import os, sys, time\nimport numpy as np\nimport priorcheck as pc\n"
COMMAND = [sys.executable, "-m", "priorcheck"]
ENDLESS = "open('begun', 'w').close(); np.linalg.eigvals(np.random.rand(6000, 6000))"


def write(top="", **bodies):
    claims = (f"@pc.claim({name!r})\ndef {name}():\n    {body}\n" for name, body in bodies.items())
    Path("mine.py").write_text(f"{HEADER}{top}\n{''.join(claims)}")


def stored():
    findings = json.loads(Path("priorcheck-report/findings.json").read_text())["findings"]
    return {finding["id"]: finding for finding in findings}


def interrupted(arguments, *ready):
    process = subprocess.Popen(
        [*COMMAND, *arguments.split()], stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    try:
        deadline = time.monotonic() + 120
        while not all(map(os.path.exists, ready)):
            assert time.monotonic() < deadline
            time.sleep(0.05)
        time.sleep(1)
        os.killpg(process.pid, signal.SIGINT)
        error = process.communicate(timeout=20)[1]
    finally:
        process.kill()
    assert process.returncode == 130
    assert "Traceback" not in error
    return error


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_keeps_the_verdicts_and_names_the_claim(cli, jobs):
    write(first="return pc.at_most(2, 1)", slow=ENDLESS)
    error = interrupted(f"check mine.py --jobs {jobs}", "begun", "priorcheck-report/index.html")
    assert "Running: slow. 1 of 2 verdicts are kept" in error
    assert list(stored()) == ["first"]


@pytest.mark.parametrize(
    "body",
    [
        ENDLESS,
        "open('begun', 'w').close()\n    try: time.sleep(99)\n    except BaseException: return 1",
    ],
)
def test_ctrl_c_is_no_trial(cli, body):
    write(f"def trial(rng, n):\n    {body}")
    interrupted("sweep mine.py:trial --set n=1 --out s --jobs 1", "begun")
    assert not Path("s/trials.jsonl").read_text()


def layer(rng):
    rows = rng.normal(size=(60, 3)) / 60**0.5
    return rows, (rows[:, :, None] * rows[:, None, :]).reshape(60, -1), roots(3)


def test_pruning_in_slices_changes_nothing(rng, monkeypatch):
    arguments = layer(rng)
    for budget in (10**4, 10**9):
        results = []
        for size in (1 << 40, 1):
            monkeypatch.setattr(boxes, "SLICE", size)
            results.append(jit.prune_boxes(*arguments, 0.5, 0.1, budget))
        np.testing.assert_equal(*results)


@pytest.mark.parametrize("kernel", ["prune_boxes", "window_max"])
def test_ctrl_c_in_a_kernel_is_a_keyboard_interrupt(rng, kernel):
    ends = np.arange(10**6)
    arguments = {
        "prune_boxes": (*layer(rng), 0.1, 1e-3, 10**9),
        "window_max": (rng.random(10**6), ends, ends + 1),
    }[kernel]

    def work():
        threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
        for _ in range(10**4):
            getattr(jit, kernel)(*arguments)

    getattr(jit, kernel)(*(arguments if kernel == "window_max" else (*arguments[:-1], 1)))
    with pytest.raises(KeyboardInterrupt):
        work()


def test_a_dead_worker_costs_one_claim(cli):
    write(a="return pc.at_most(2, 1)", dies="os._exit(0)", z="return pc.at_most(1, 2)")
    status, _, error = cli("check", "mine.py", "--jobs", 1)
    assert status == 2
    assert "while it ran dies. 2 of 3 verdicts are kept" in error
    assert list(stored()) == ["a", "z"]


def test_sys_exit_is_no_pass(cli):
    write(a="return pc.at_most(2, 1)", leaves="sys.exit(0)")
    assert cli("check", "mine.py", "--jobs", 1)[0] == 4
    assert "SystemExit" in stored()["leaves"]["error"]
    write("sys.exit(0)")
    assert cli("check", "mine.py")[0] == 2


def test_an_unseeded_matrix_is_one_matrix(cli):
    Path("beside.py").write_text("import numpy as np\nB = np.random.rand(3)\n")
    top = "import random\nfrom beside import B\n"
    top += "A = np.random.default_rng().random(3) + np.random.rand(3) + random.random() + B"
    write(top, **dict.fromkeys("abc", "M = A + 1; return pc.at_most(M.sum(), 0)"))
    assert cli("check", "mine.py", "--jobs", 2)[0] == 1
    assert len({finding["statistics"]["measured"] for finding in stored().values()}) == 1
    replay = "replay", "priorcheck-report/witnesses/c.json", "--claims", "mine.py"
    assert subprocess.run([*COMMAND, *replay], capture_output=True).returncode == 0


def test_a_matrix_that_no_seed_fixes_is_refused(cli):
    write("A = np.frombuffer(os.urandom(16), np.uint8)", a="return pc.at_most(A[0], 999)")
    status, _, error = cli("check", "mine.py")
    assert (status, "builds another A each time" in error) == (2, True)


def test_only_json_is_on_stdout(cli):
    noise = "os.system('echo shell'); ctypes.CDLL(None).puts(b'c'); print('python')"
    top = f"import atexit, ctypes\natexit.register(print, 'late')\n{noise}\n"
    write(f"{top}def trial(n, rng): {noise}; return n", a=f"{noise}; return pc.at_most(2, 1)")
    for arguments in (
        "check mine.py",
        "replay priorcheck-report/witnesses/a.json --claims mine.py",
        "sweep mine.py:trial --set n=1 --trials 2 --out s --jobs 1",
    ):
        done = subprocess.run([*COMMAND, *arguments.split(), "--json"], capture_output=True)
        assert json.loads(done.stdout)


def test_an_endless_number_of_draws_is_refused(cli):
    write("c = pc.claim('sure', probability=1 - 1e-9, draw=lambda rng: {})(lambda: None)")
    status, _, error = cli("check", "mine.py")
    assert (status, "3.0e+10 draws, and the limit is 10,000,000" in error) == (2, True)


@pytest.mark.parametrize(
    "arguments",
    [
        "audit onebit.rho --out file/r",
        "sweep wdc --set d=10 --out file/r",
        "landscape --out file/r.png",
        "solve grey.png --out file/r",
    ],
)
def test_an_unwritable_out_is_refused_before_the_work(cli, arguments):
    Path("file").touch()
    Path("grey.png").write_bytes(to_png(np.full((28, 28), 0.5)))
    status, out, error = cli(*arguments.split())
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert "cannot write in file" in error


def test_a_landscape_replaces_only_a_figure(cli):
    Path("photo.png").write_bytes(to_png(np.eye(3)))
    assert cli("landscape", "--out", "photo.png")[:2] == (2, "")


@pytest.mark.parametrize("name", ["results.csv", "summary.json", "figure.pdf"])
def test_a_sweep_leaves_an_edited_file_alone(name, cli):
    arguments = "sweep", "wdc", "--set", "d=10,20,40", "--trials", 2, "--out", "law", "--jobs", 1
    assert cli(*arguments)[0] == cli(*arguments)[0] == 0
    path = Path("law", name)
    path.write_bytes(edited := path.read_bytes().replace(b"1", b"7"))
    status, _, error = cli(*arguments)
    assert (status, path.read_bytes()) == (2, edited)
    assert name in error
