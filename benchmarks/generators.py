"""`pc.lipschitz` beside ECLipsE-Fast and enumeration, and `pc.measurements_needed`, in CPU time."""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
from trained_networks import trained

import priorcheck as pc
from priorcheck.empirical.runtime import one_thread

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from oracles import enumerated_lipschitz


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def eclipse_fast(weights):
    """Xu and Sivaranjani's closed form: one multiplier for each layer, with slopes in [0, 1]."""
    inverse = np.eye(weights[0].shape[1])
    for W in weights[:-1]:
        F = W @ inverse @ W.T
        multiplier = 2 / np.linalg.eigvalsh(F)[-1]
        inverse = np.linalg.inv(multiplier * np.eye(len(F)) - multiplier**2 / 4 * F)
    return np.linalg.eigvalsh(weights[-1] @ inverse @ weights[-1].T)[-1] ** 0.5


def decoders():
    module, inputs = trained("vae")
    return [pc.Generator.from_torch(part.eval(), inputs) for part in (module[:-1], module)]


def lipschitz():
    G = decoders()[0]
    (found, seconds), peer = timed(pc.lipschitz, G), eclipse_fast(G.weights)
    share = (found.upper - found.lower) / (peer - found.lower)
    print(f"VAE before its sigmoid: {found} in {seconds:.1f} s; ECLipsE-Fast {peer:.1f}")
    print(f"  width: {share:.2f} of that from the witness to ECLipsE-Fast; the target is 0.5")


def small():
    for widths in ([2, 6, 6, 10], [3, 5, 5, 10], [5, 4, 4, 10]):
        rows = []
        for seed in range(1000, 1010):
            rng = np.random.default_rng(seed)
            weights = pc.Generator.gaussian(widths, seed).weights
            G = pc.Generator(weights, [0.3 * rng.normal(size=n) for n in widths[1:]], "linear")
            found, exact = pc.lipschitz(G), enumerated_lipschitz(G)
            rows.append((found.lower / exact, found.upper / exact))
        lower, upper = np.transpose(rows)
        print(
            f"{widths}: {np.sum((lower <= 1) & (upper >= 1))} of 10 contain the exact value; "
            f"over it, lower ≥ {lower.min():.4f}, upper ≤ {upper.max():.3f} "
            f"(median {np.median(upper):.4f})"
        )


def measurements():
    for G in decoders():
        found, seconds = timed(pc.measurements_needed, G)
        print(f"{G}: {found} in {seconds:.0f} s; k·n·log d = {found.papers}", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (lipschitz, small, measurements)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts)
    chosen = parser.parse_args().part
    with one_thread():
        for name in [chosen] if chosen else parts:
            parts[name]()
