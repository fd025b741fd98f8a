"""Whole solves with default settings, beside the paper's two solvers in PyTorch."""

import argparse
import json
import time
from pathlib import Path

import baseline_torch
import numpy as np

import priorcheck as pc
from priorcheck.empirical.measurements.operators import gaussian_matrix
from priorcheck.empirical.readers import samples
from priorcheck.empirical.runtime.effort import stream
from priorcheck.empirical.runtime.files import to_json, write_atomically

RATES = {"linear": (0.1, 0.2, 0.3), "magnitude": (0.3, 0.5, 1.0)}
BASELINES = {"Net-GD": baseline_torch.net_gd, "Net-PGD": baseline_torch.net_pgd}
FAILURE = 0.2


def ours(A, y, decoder, model, seed):
    return pc.solve(A, y, decoder, model, seed=seed).signal


def run(solver, image, model, rate, seed):
    """nMSE and CPU seconds. Every solver gets the same A and the same decoder for a seed."""
    x, decoder = image.ravel(), pc.Decoder.for_image(image.shape, seed=seed)
    A = gaussian_matrix(stream(seed, "benchmark", model, rate), int(rate * x.size), x.size)
    y = A @ x if model == "linear" else np.abs(A @ x)
    start = time.process_time()
    estimate = solver(A, y, decoder, model, seed)
    return [np.sum((estimate - x) ** 2) / np.sum(x**2), time.process_time() - start]


def compare(subject, images, model, rate, speedup, kept, file):
    """Print one setting, and return each solver's number of failed runs."""
    results = {}
    for name, solver in BASELINES.items():
        keys = [f"{name} {subject} {model} {rate} {seed}" for seed in range(len(images))]
        for seed, key in enumerate(keys):
            if key not in kept:
                kept[key] = run(solver, images[seed], model, rate, seed)
                if file:
                    write_atomically(file, to_json(kept))
        results[name] = np.array([kept[key] for key in keys])
    better = min(results, key=lambda name: np.median(results[name][:, 0]))
    results["ours"] = np.array([run(ours, x, model, rate, seed) for seed, x in enumerate(images)])
    failed = {name: int(np.sum(runs[:, 0] > FAILURE)) for name, runs in results.items()}

    print(f"\n{subject}, {model}, n/d = {rate}, {len(images)} runs")
    for name, runs in results.items():
        error, seconds = np.median(runs[:, 0]), runs[:, 1].mean()
        print(f"  {name:8} median nMSE {error:.4f}, {failed[name]} failed, {seconds:7.3f} s each")
    ratio = results[better][:, 1].sum() / results["ours"][:, 1].sum()
    quality = np.median(results["ours"][:, 0]) / np.median(results[better][:, 0])
    met = quality <= 1 and ratio >= speedup and failed["ours"] <= failed[better]
    print(
        f"  against {better}: {quality:.2f} of its nMSE, {ratio:.0f}× faster; "
        f"target {speedup}×: {'met' if met else 'MISSED'}",
        flush=True,
    )
    return failed["ours"], failed[better]


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--digits", type=int, default=10, help="digits per rate (at most 2500)")
    parser.add_argument("--faces", type=int, default=1, help="draws of A for the face")
    parser.add_argument("--keep", type=Path, help="a file in which to keep PyTorch's results")
    return parser.parse_args()


def main(options):
    kept = json.loads(options.keep.read_text()) if options.keep and options.keep.exists() else {}
    kept.setdefault("format", 1)
    # The defaults were tuned on examples 250 and later of each digit.
    digits = samples.mnist()[:, :250].swapaxes(0, 1).reshape(-1, 28, 28)[: options.digits]
    run(ours, digits[0], "linear", 0.1, 0)  # compiles
    failed = [
        compare("digits", digits, model, rate, 30, kept, options.keep)
        for model, rates in RATES.items()
        for rate in rates
    ]
    print("\nFailed runs in all: ours {}, the better baseline {}".format(*np.sum(failed, axis=0)))
    if options.faces:
        compare("face", [samples.portrait()] * options.faces, "linear", 0.1, 10, kept, options.keep)


if __name__ == "__main__":
    main(arguments())
