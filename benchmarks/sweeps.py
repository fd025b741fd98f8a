"""How a sweep scales with workers, and what very many tiny trials cost. Needs two idle cores."""

import resource
import tempfile
import time
from pathlib import Path

import numpy as np

import priorcheck as pc


def tiny(rng: np.random.Generator, n: int) -> float:
    return rng.random() / n


def many_tiny_trials() -> None:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        pc.sweep(tiny, {"n": [1, 2, 4, 8]}, trials=25_000, out=folder, jobs=2)
        seconds, files = time.perf_counter() - start, list(Path(folder).iterdir())
        disk = sum(file.stat().st_size for file in files) / 1e6
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(
        f"100,000 tiny trials: {seconds:.0f} s, {memory:.0f} MB of memory, {len(files)} files, {disk:.0f} MB on disk"
    )


def two_workers() -> None:
    rates = []
    for jobs in (1, 2):
        pc.sweep("wdc", {"k": 10, "d": 1000}, trials=8, jobs=jobs)  # starts the workers
        start = time.perf_counter()
        pc.sweep("wdc", {"k": 10, "d": 1000}, trials=120, jobs=jobs)
        rates.append(120 / (time.perf_counter() - start))
    print(
        f"WDC at 1000 × 10: {rates[0]:.1f} trials a second on one worker, {rates[1] / rates[0]:.2f} times that on two"
    )


if __name__ == "__main__":
    many_tiny_trials()
    two_workers()
