"""Exact landscapes against a grid, and one-bit recovery against its theory, on one thread."""

import resource
import time
from collections.abc import Callable

import numpy as np

import priorcheck as pc
from priorcheck.empirical.runtime.effort import one_thread


def seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def streaming() -> None:
    """First, so that the process's peak memory is this one's. Rademacher a takes no shortcut."""
    for law in ("gaussian", "rademacher"):
        took = seconds(lambda law=law: pc.onebit(np.ones(1000), 10**6, vectors=law))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"m = 10⁶, d = 1000, {law}: {took:.2f} s, peak memory of the process {peak:.0f} MB")


def against_a_grid() -> None:
    G = pc.Generator.gaussian([2, 400, 1600])
    (first, second), b = G.weights, pc.onebit(G([1, 0]), 1000).b
    ticks = np.linspace(-2, 2, 400)

    def grid() -> None:
        for height in ticks:
            hidden = np.maximum(np.c_[ticks, np.full(400, height)] @ first.T, 0)
            signals = np.maximum(hidden @ second.T, 0)
            np.einsum("ij,ij->i", signals, signals) - 2 * signals @ b

    exact, sampled = min(seconds(lambda: pc.landscape(G, b)) for _ in range(2)), seconds(grid)
    print(f"2 → 400 → 1600: exact {exact:.2f} s, grid {sampled:.2f} s, {sampled / exact:.1f} times")


def three_inputs() -> None:
    G = pc.Generator.gaussian([3, 100, 400])
    data = pc.onebit(G([1, 0, 0]), 1000)
    took = seconds(lambda: print(pc.solve(None, data, G, "onebit").status, end=" "))
    print(f"minimum of 3 → 100 → 400 in {took:.2f} s")


def trial(widths: list[int], measurements: int, seed: int) -> tuple[float, float]:
    """The relative error, and ⟨x̂, x0⟩."""
    G, x0 = pc.Generator.gaussian(widths, seed), np.random.default_rng(seed).normal(size=widths[0])
    norm = np.linalg.norm(G(x0))
    found = pc.solve(None, pc.onebit(G(x0), measurements, dither=4 * norm, seed=seed), G, "onebit")
    return np.linalg.norm(found.signal - G(x0)) / norm, found.point @ x0


def rate() -> None:
    sizes = [10**3, 10**4, 10**5, 10**6]
    errors = [[trial([2, 30, 100], m, m + i)[0] for i in range(100)] for m in sizes]
    rms = np.sqrt(np.mean(np.square(errors), axis=1))
    slope = np.polyfit(np.log(sizes), np.log(rms), 1)[0]
    print(f"2 → 30 → 100, RMS error of 100 trials {rms.round(4)}, slope {slope:.3f}")


def right_side() -> None:
    right = sum(trial([10, 200, 800], 1000, seed)[1] > 0 for seed in range(100))
    print(f"10 → 200 → 800, m = 1000: ⟨x̂, x0⟩ > 0 in {right} of 100 runs")


if __name__ == "__main__":
    with one_thread():
        for measure in (streaming, against_a_grid, three_inputs, rate, right_side):
            measure()
