"""True identities for expectations, and their twins 2% off: `python benchmarks/estimates.py SEEDS`."""

import math
import sys
import time
from collections import Counter

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc


def rectified(factor):
    @pc.claim("rectified")
    def claim():
        mean = pc.expectation(lambda rng, size: np.maximum(rng.normal(size=size), 0))
        return pc.close_to(mean, factor / math.sqrt(2 * math.pi))

    return claim


def arc_cosine(factor):
    @pc.claim("arc-cosine", forall={"t": st.floats(0, math.pi)})
    def claim(t):
        def product(rng, size):
            a, b = rng.normal(size=(2, size))
            return np.maximum(a, 0) * np.maximum(a * math.cos(t) + b * math.sin(t), 0)

        kernel = (math.sin(t) + (math.pi - t) * math.cos(t)) / (2 * math.pi)
        return pc.close_to(pc.expectation(product), factor * kernel)

    return claim


def half_covariance(factor):
    @pc.claim("half-covariance")
    def claim():
        def outer(rng, size):
            w = rng.normal(size=(size, 2))
            return (w[:, :1, None] > 0) * w[:, :, None] * w[:, None, :]

        return pc.close_to(pc.expectation(outer), factor * np.eye(2) / 2)

    return claim


IDENTITIES = (rectified, arc_cosine, half_covariance)

if __name__ == "__main__":
    pc.check(arc_cosine(1.5))  # imports
    for identity in IDENTITIES:
        for error in (0, 0.02):
            verdicts, seconds = Counter(), []
            for seed in range(int(sys.argv[1])):
                factor, start = 1 + error * (-1) ** seed, time.process_time()
                verdicts[pc.check(identity(factor), seed=seed).verdict] += 1
                seconds.append(time.process_time() - start)
            times = f"median {np.median(seconds):.2f} s, longest {max(seconds):.2f} s"
            print(identity.__name__, error, dict(verdicts), times, flush=True)
