"""The parity suite on a GPU, then the throughput of many 28 × 28 solves. Needs no network."""

import argparse
import subprocess
import sys
import time
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np

import priorcheck as pc
from priorcheck.empirical.runtime.devices import require_device, to_host
from priorcheck.empirical.runtime.effort import one_thread
from priorcheck.empirical.solvers.runs import Runs

ROWS, ON_ONE_CORE = 235, 16  # n/d = 0.3, and the problems that the CPU is timed on


class Schedule(NamedTuple):
    """Plain Net-PGD, so that every contender does the same arithmetic."""

    step: float = 0.25
    rate: float = 0.01
    inner: int = 6


def ours(decoder, weights, matrices, ys, schedule, device):
    backend = require_device(device)
    A, y = backend.put(matrices), backend.put(ys)[..., None]
    points = np.hstack([array.reshape(len(array), -1) for array in weights])

    def run(rounds):
        runs = Runs.at(decoder, points, backend)
        for _ in range(rounds):
            gradients = ((A @ runs.signals[..., None] - y).swapaxes(1, 2) @ A)[:, 0]
            runs.approach(
                runs.signals - schedule.step * gradients, np.full(schedule.inner, schedule.rate)
            )
        return to_host(runs.signals)

    return run


def baselines(*problem):
    """Those of PyTorch and JAX that are installed and can use the device."""
    found = {}
    for module in ("baseline_torch", "baseline_jax"):
        try:
            baseline = import_module(module)
            if module == "baseline_torch":
                found["PyTorch, batched"] = baseline.batch_solver(*problem)
            for variant in getattr(baseline, "VARIANTS", ()):
                found[f"JAX, {variant}"] = baseline.batch_solver(*problem, variant)
        except (ImportError, RuntimeError, AssertionError) as error:
            print(f"NOT TIMED, {module}: {error}")
    return found


def per_second(count, work):
    """Solves a second, at best of two calls. The first also compiles."""
    seconds = []
    for _ in range(2):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return count / min(seconds)


def against(name, ratio, target):
    print(f"  {ratio:.1f}× {name}; target {target}×: {'met' if ratio >= target else 'MISSED'}")


def timings(count, rounds, device):
    rng, decoder = np.random.default_rng(0), pc.Decoder.for_image((28, 28))
    starts = [decoder.random_weights(seed) for seed in range(count)]
    weights = [np.float32(arrays) for arrays in zip(*starts, strict=True)]
    truths = np.float32([decoder(decoder.random_weights(count + seed)) for seed in range(count)])
    matrices = rng.standard_normal((count, ROWS, 784), np.float32) / ROWS**0.5
    ys, few = (matrices @ truths[..., None])[..., 0], min(count, ON_ONE_CORE)

    problem = decoder, weights, matrices, ys, Schedule(), device
    runners = {"priorcheck": ours(*problem), **baselines(*problem)}
    on_cpu = ours(decoder, [w[:few] for w in weights], matrices[:few], ys[:few], Schedule(), "cpu")
    print(f"\n{count} solves on {device}, each with its own A; {rounds} rounds; solves a second")
    rates = {}
    for name, run in runners.items():
        # The median, since Adam's first steps amplify rounding wherever a gradient is near 0.
        if not (error := np.median(np.abs(run(1)[:few] - on_cpu(1)))) < 2e-3:
            sys.exit(f"{name} differs from the CPU kernel by {error:.2g}")
        rates[name] = per_second(count, partial(run, rounds))
        print(f"  {name:32}{rates[name]:10.1f}", flush=True)
    mine, core = rates.pop("priorcheck"), per_second(few, partial(on_cpu, rounds))
    print(f"  {'priorcheck, one CPU core':32}{core:10.1f}")
    if rates:
        against(best := max(rates, key=rates.get), mine / rates[best], 10)
    against("one CPU core", mine / core, 100)

    print("\npc.solve_many with its defaults: restarts, transfers and float64 checks included")
    mine = per_second(count, partial(pc.solve_many, matrices, ys, decoder, device=device))
    core = per_second(few, partial(pc.solve_many, matrices[:few], ys[:few], decoder, jobs=1))
    print(f"  {mine:.1f} solves a second")
    against("one CPU core", mine / core, 100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--solves", type=int, default=1024)
    parser.add_argument("--rounds", type=int, default=250)
    parser.add_argument("--device", default="cuda", help="cpu rehearses the timings alone")
    options = parser.parse_args()
    try:
        xp = require_device(options.device).xp
    except ValueError as error:
        sys.exit(str(error))
    if xp is not np:
        print(xp.cuda.runtime.getDeviceProperties(0)["name"].decode(), flush=True)
        parity = [sys.executable, "-m", "pytest", "-q", "tests/parity", "-k", "not barrier"]
        if subprocess.run(parity, cwd=Path(__file__).parent.parent).returncode:
            sys.exit("The parity suite failed, so nothing is timed.")
    with one_thread():
        timings(options.solves, options.rounds, options.device)


if __name__ == "__main__":
    main()
