"""Real processes, real signals, and a real Dask cluster on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from distributed import Client

import priorcheck as pc

SCRIPT = """
import os, time
def trial(rng, a):
    time.sleep(float(os.environ.get("pause".upper(), 0)))  # spelt out, it counts as a setting
    return {"value": rng.normal() * a}

def threads(rng, a):
    import priorcheck as pc, threadpoolctl
    found = pc.wdc(rng.normal(size=(80, 2)))
    pools = threadpoolctl.ThreadpoolController().select(user_api="blas").info()
    return {"wdc": found, "threads": max(pool["num_threads"] for pool in pools)}
"""
TRIALS = 120


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(SCRIPT)
    started = []

    def launch(module, *arguments, **environment):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        with open(f"log{len(started)}", "w") as log:
            options = {"stdout": log, "stderr": log, "start_new_session": True}
            started.append(subprocess.Popen(command, env=os.environ | environment, **options))
        return started[-1]

    yield launch
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def command(out, *options, function="trial", trials=TRIALS):
    return (
        "sweep",
        f"mine.py:{function}",
        "--set",
        "a=1",
        "--trials",
        trials,
        "--out",
        out,
        *options,
    )


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def stored(folder):
    journal = Path(folder, "trials.jsonl")
    return journal.read_text().count("\n") if journal.exists() else 0


def assert_undisturbed(cli, folder):
    assert cli(*command("calm", "--jobs", 1))[0] == 0
    assert Path(folder, "results.csv").read_bytes() == Path("calm/results.csv").read_bytes()


def gone(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("stop", ["kill", "interrupt"])
def test_a_stopped_sweep_leaves_no_workers_and_resumes(start, cli, stop):
    running = start("priorcheck", *command("s", "--jobs", 2), PAUSE="0.3")
    until(lambda: stored("s") >= 3)
    assert "another sweep is running" in cli(*command("s"))[2]
    workers = psutil.Process(running.pid).children(recursive=True)
    if stop == "kill":
        running.kill()
    else:
        os.killpg(running.pid, signal.SIGINT)
    assert running.wait() == (-signal.SIGKILL if stop == "kill" else 130)
    until(lambda: all(map(gone, workers)))
    done = stored("s")
    assert done < TRIALS
    if stop == "interrupt":
        assert Path("s/results.csv").read_text().count("\n") == done + 1
        assert "Traceback" not in Path("log0").read_text()
    assert json.loads(cli(*command("s", "--jobs", 1, "--json"))[1])["computed"] == TRIALS - done
    assert_undisturbed(cli, "s")


def test_a_cluster_that_loses_a_worker_gives_the_same_results(start, cli):
    start(
        "distributed.cli.dask_scheduler",
        "--host",
        "127.0.0.1",
        "--port",
        0,
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "at.json",
    )
    until(lambda: Path("at.json").exists() and Path("at.json").read_text().endswith("}"))
    address = json.loads(Path("at.json").read_text())["address"]
    options = (
        "--host",
        "127.0.0.1",
        "--nthreads",
        1,
        "--no-nanny",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    )
    workers = [
        start("distributed.cli.dask_worker", address, *options, PAUSE="0.04") for _ in range(2)
    ]
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2)
    running = start("priorcheck", *command("s", "--scheduler", address))
    until(lambda: stored("s") >= 10)
    workers[0].kill()
    assert stored("s") < TRIALS
    assert running.wait(120) == 0
    assert_undisturbed(cli, "s")
    status, out, _ = cli("audit", "onebit.remark21", "--scheduler", address, "--json")
    assert (status, json.loads(out)["findings"][0]["verdict"]) == (0, "refuted")


def test_an_unreachable_scheduler_gets_one_line(start, cli):
    with socket.socket() as bound:  # ours, and not listening
        bound.bind(("127.0.0.1", 0))
        status, _, err = cli(*command("s", "--scheduler", f"127.0.0.1:{bound.getsockname()[1]}"))
    assert (status, err.count("\n")) == (2, 1)
    assert "no Dask scheduler answers" in err


def test_a_cold_cache_and_threaded_workers(start, tmp_path):
    arguments = command("s", "--jobs", 2, function="threads", trials=8)
    assert (
        start(
            "priorcheck",
            *arguments,
            NUMBA_CACHE_DIR=str(tmp_path / "cold"),
            OPENBLAS_NUM_THREADS="2",
        ).wait()
        == 0
    )
    assert list(tmp_path.glob("cold/*/*.nbi"))
    names = {}
    exec(SCRIPT, names)
    with Client(
        processes=False,
        protocol="tcp",
        n_workers=1,
        threads_per_worker=4,
        dashboard_address=None,
        host="127.0.0.1",
    ) as client:
        result = pc.sweep(names["threads"], {"a": 1}, trials=8, out="t", scheduler=client)
    assert set(result["threads"]) == {1}
    assert Path("s/results.csv").read_bytes() == Path("t/results.csv").read_bytes()
