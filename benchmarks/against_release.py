"""This checkout beside another installation:  python benchmarks/against_release.py OTHER/bin/python

Both run the same public calls in turn. It prints the ratio of their least CPU times, and how the
widths of their brackets compare.
"""

import json
import os
import subprocess
import sys
import time

import numpy as np

ROUNDS = 3


def jobs():
    import priorcheck as pc

    rng = np.random.default_rng(0)
    image, digit = (
        pc.Decoder.for_image((28, 28)),
        np.kron(rng.random((7, 7)) > 0.7, np.ones((4, 4))),
    )
    A, x = rng.normal(size=(392, 784)) / 20, 0.9 * digit.ravel()
    wide, deep = pc.Generator.gaussian([2, 400, 1600]), pc.Generator.gaussian([10, 200, 784])
    plain, planar = pc.Decoder.random(49, [4, 4], 784), pc.Generator.gaussian([2, 100, 400])
    return {
        "step: 5,000 at 28 × 28": lambda: pc.fit(image, x, 5000),
        "solve: linear": lambda: pc.solve(A[:80], A[:80] @ x, image, restarts=4),
        "solve: magnitude": lambda: pc.solve(A, abs(A @ x), image, "magnitude", restarts=3),
        "solve: plain decoder": lambda: pc.solve(A[:80], A[:80] @ x, plain, restarts=8),
        "solve: generator": lambda: pc.solve(A[:80], A[:80] @ x, deep, restarts=8),
        "solve: one-bit": lambda: pc.solve(None, x, deep, "onebit"),
        "landscape: 2 → 400 → 1600": lambda: pc.landscape(wide, pc.onebit(wide([1, 0]), 1000)),
        "landscape: 3 inputs": lambda: pc.landscape(pc.Generator.gaussian([3, 60, 200]), x[:200]),
        "rec: planar": lambda: pc.rec(A[:60, :400], planar),
        "rec: searched": lambda: pc.rec(A[:60], deep, effort="quick"),
        "wdc: on the range": lambda: pc.wdc(
            planar.weights[1], after=pc.Generator(planar.weights[:1])
        ),
    }


def widths():
    import priorcheck as pc

    found = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        A, options = rng.normal(size=(20, 36)) / 20**0.5, {"effort": "quick", "seed": seed}
        decoders = [pc.Decoder.random(9, k, 36, seed) for k in ([2, 2], [3, 1], [5, 5], [3, 3, 3])]
        generators = [pc.Generator.gaussian([k, 8, 36], seed) for k in (1, 2, 5)]
        weights = generators[1].weights
        generators += [pc.Generator(weights, None, "linear"), pc.Generator(weights, None, "tanh")]
        for prior in decoders + generators:
            point = prior.random_weights(seed) if prior in decoders else np.ones(prior.latent_dim)
            found += [pc.rec(A, prior, over, **options) for over in ("range", "differences")]
            found.append(pc.phase_error(A, prior, point, 0.3, **options))
        found += [pc.wdc(A[:, :k], **options) for k in (1, 2, 3, 10)]
        found += [pc.wdc(A, after=G, **options) for G in generators[:3]]
    return [(bracket.lower, bracket.upper) for bracket in found]


def measure():
    times = {}
    for name, job in jobs().items():
        job()
        start = time.process_time()
        job()
        times[name] = time.process_time() - start
    return times


def main(other):
    def run(python, what):
        settings = {k: v for k, v in os.environ.items() if python != other or k != "PYTHONPATH"}
        settings["OPENBLAS_NUM_THREADS"] = "1"
        return json.loads(subprocess.check_output([python, __file__, what], env=settings))

    rounds = [[run(python, "measure") for python in (sys.executable, other)] for _ in range(ROUNDS)]
    for name in rounds[0][0]:
        ours, theirs = (min(pair[side][name] for pair in rounds) for side in (0, 1))
        print(f"{name:28}{ours:7.3f} s, against {theirs:7.3f} s: {ours / theirs:.2f}")
    ours, theirs = (np.array(run(python, "widths")) for python in (sys.executable, other))
    growth = (np.diff(ours) - np.diff(theirs))[:, 0] / np.maximum(theirs[:, 1], 1e-9)
    print(
        f"Of {len(growth)} brackets, {np.sum(growth > 1e-9)} are wider by more than 1e-9 of the upper end."
    )
    print(f"The most is {growth.max():.1e}.")


if __name__ == "__main__":
    if sys.argv[1] in ("measure", "widths"):
        print(json.dumps(globals()[sys.argv[1]]()))
    else:
        main(sys.argv[1])
