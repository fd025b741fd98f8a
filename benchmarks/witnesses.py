"""Our witnesses against simple searches with twice our CPU time:  python benchmarks/witnesses.py

It prints the table of docs/searches.md. A first seed may follow, and then names of constants.
"""

import sys
import time
from itertools import count

import numpy as np

import priorcheck as pc
from priorcheck.empirical.runtime import one_thread, stream
from priorcheck.kernels.reference import smoothed_deviation
from priorcheck.kernels.reference.adam import adam

FIRST_SEED = 1000  # the searches were tuned on seeds below 100
RUNS = 128


def gaussian(rng, rows, columns):
    return rng.normal(size=(rows, columns)) / np.sqrt(rows)


def unit(x):
    return x / np.linalg.norm(x, axis=-1, keepdims=True)


def timed_adam(gradient, points, seconds):
    """The rate falls from 0.3 to 0.003 by the clock, so all of the time is used."""
    moments, start = np.zeros((len(points), 2, points.shape[1])), time.process_time()
    for step in count():
        if (done := (time.process_time() - start) / seconds) >= 1:
            return points
        rate = np.array([0.3 * 0.01**done])
        adam(lambda x, done=done: (None, -gradient(x, done)), points, moments, step, rate)


def simple_rec(A, prior, terms, seconds, rng):
    """Batched Adam runs for each end. Returns γ and β."""

    def ratios(points):
        parts = [prior.linearise(part) for part in np.hsplit(points, terms)]
        x = parts[0][0] - (parts[1][0] if terms == 2 else 0)
        square, measured = (x * x).sum(axis=1, keepdims=True), x @ A.T
        ratio = (measured**2).sum(axis=1, keepdims=True) / square
        back = np.nan_to_num((measured @ A - ratio * x) / square)
        return ratio, np.hstack(
            [part[1](s * back) for part, s in zip(parts, (1, -1), strict=False)]
        )

    ends = []
    for sign in (-1, 1):
        points = rng.normal(size=(RUNS, terms * len(prior.start(rng))))
        timed_adam(lambda x, _, sign=sign: sign * ratios(x)[1], points, seconds / 2)
        ends.append(sign * np.nanmax(sign * ratios(points)[0]))
    return max(1 - ends[0], ends[1] - 1)


def simple_wdc(W, seconds, rng):
    """Batched Adam on smoothed gates."""
    columns, mass, k = np.ascontiguousarray(unit(W).T), (W * W).sum(axis=1), W.shape[1]
    signs = np.where(np.arange(RUNS // 2) % 4, 1, -1)[:, None, None]

    def gradient(flat, done):
        at = unit(flat.reshape(-1, 3, k))
        slopes = signs * smoothed_deviation(columns, mass, at, 0.02**done)[1]
        return (slopes - at * (slopes * at).sum(axis=-1, keepdims=True)).reshape(flat.shape)

    points = timed_adam(gradient, rng.normal(size=(len(signs), 3 * k)), seconds)
    return max(pc.wdc_at(W, x, z) for x, z, _ in points.reshape(-1, 3, k))


def simple_phase(A, prior, centre, seconds, rng):
    """Random points at all scales for half of the time, and then hill climbing from the best."""
    target, start = prior.signal(centre), time.process_time()
    measured, size = A @ target, np.linalg.norm(target)
    tops, points = np.zeros(8), np.tile(centre, (8, 1))
    while (done := (time.process_time() - start) / seconds) < 1:
        scales = np.sqrt(np.mean(centre**2)) * 10 ** rng.uniform(-4, 0.5, (8, 32, 1))
        trials = scales * rng.normal(size=(8, 32, len(centre)))
        trials += centre if done < 0.5 else points[:, None]
        x = prior.signal(trials.reshape(256, -1))
        distances = np.linalg.norm(x - target, axis=1)
        errors = np.linalg.norm((measured * (1 - np.sign(measured * (x @ A.T)))) @ A, axis=1)
        inside = (distances <= 0.1 * size) & (distances > 1e-6 * size)
        values = np.where(inside, errors / distances, 0).reshape(8, 32)
        better = values.max(axis=1) > tops
        points[better] = trials[np.arange(8), values.argmax(axis=1)][better]
        tops = np.maximum(tops, values.max(axis=1))
    return tops.max()


def biased(widths, seed, output):
    rng, weights = stream(seed, "biases"), pc.Generator.gaussian(widths, seed).weights
    return pc.Generator(weights, [0.1 * rng.normal(size=len(W)) for W in weights], output)


def rec_cases(seed, rng):
    for prior, rows, terms in [
        (pc.Generator.gaussian([5, 40, 100], seed), 30, 1),
        (pc.Generator.gaussian([10, 100, 200], seed), 50, 2),
        (biased([6, 50, 100], seed, "tanh"), 40, 1 + seed % 2),
        (pc.Decoder.random(16, [5, 2], 64, seed), 30, 1 + seed % 2),
        (pc.Decoder.random(9, [3, 3, 2], 64, seed), 30, 1),
    ]:
        A, over = gaussian(rng, rows, prior.output_dim), ("range", "differences")[terms - 1]
        yield (pc.rec, A, prior, over), (simple_rec, A, prior, terms)


def wdc_cases(seed, rng):
    heavy = rng.standard_t(4, size=(300, 12)) / np.sqrt(600)
    signs = rng.choice([-1, 1], size=(1000, 30)) / np.sqrt(1000)
    for W in (gaussian(rng, 100, 8), gaussian(rng, 1000, 10), gaussian(rng, 200, 40), heavy, signs):
        yield (pc.wdc, W), (simple_wdc, W)


def phase_cases(seed, rng):
    for prior, rows in [
        (pc.Decoder.random(16, [2, 2], 256, seed), 78),
        (pc.Decoder.random(16, [4, 3], 64, seed), 60),
        (pc.Decoder.random(9, [3, 3, 2], 64, seed), 100),
        (pc.Generator.gaussian([5, 40, 100], seed), 150),
        (biased([8, 50, 100], seed, "tanh"), 80),
    ]:
        A, centre = gaussian(rng, rows, prior.output_dim), prior.start(rng)
        if prior.signal(centre).any():
            yield (
                (pc.phase_error, A, prior, prior.unflatten(centre)),
                (simple_phase, A, prior, centre),
            )


CASES = {"rec": rec_cases, "wdc": wdc_cases, "phase_error": phase_cases}


def compare(name, seeds):
    """For each instance, our lower end over the simple search's, and our seconds."""
    for seed in seeds:
        for (ours, *arguments), (simple, *others) in CASES[name](seed, stream(seed, name)):
            start = time.process_time()
            lower = ours(*arguments).lower
            seconds = time.process_time() - start
            with np.errstate(all="ignore"):
                theirs = simple(*others, 2 * seconds, stream(seed, "simple"))
            print(f"{name} {seed}: {lower:.5f}, {theirs:.5f}, {seconds:.2f} s", file=sys.stderr)
            yield lower / theirs if theirs else 1.0, seconds


def main(first=FIRST_SEED, *names):
    for cases in CASES.values():  # compiles the kernels
        (call, *arguments), _ = next(cases(0, stream(0)))
        call(*arguments)
    print("| Constant | Instances | Within 1% | Over 1% ahead | Worst | Median seconds |")
    print("|---|--:|--:|--:|--:|--:|")
    for name in names or CASES:
        ratios, seconds = np.array([*compare(name, range(int(first), int(first) + 6))]).T
        cells = len(ratios), np.sum(ratios >= 0.99), np.sum(ratios > 1.01)
        counts = " | ".join(map(str, cells))
        print(f"| `{name}` | {counts} | {ratios.min() - 1:+.1%} | {np.median(seconds):.2f} |")


if __name__ == "__main__":
    with one_thread():
        main(*sys.argv[1:])
