"""One step (forward, backward and Adam, in float32) of the fused kernel, PyTorch and JAX."""

import time
from functools import partial
from itertools import pairwise

import baseline_jax
import baseline_torch
import numpy as np

import priorcheck as pc
from priorcheck.empirical.solvers.runs import approach
from priorcheck.kernels.jit import image_decoder as fused

RATE = 0.003
TARGETS = {(28, 28): 100, (64, 64, 3): 40}  # times faster than PyTorch; JAX's is 4


def _ours(kernel, dtype, decoder, weights, target):
    def run(steps):
        flat = decoder.flatten(weights)[None].astype(dtype)
        state = flat, np.zeros((1, 2, flat.size), dtype), target[None].astype(dtype)
        return kernel(*state, done=0, rates=np.full(steps, RATE))[0][0]

    return run


def _seconds(runners):
    """The least CPU time per step of each, taking turns so that all meet the same machine."""
    least = dict.fromkeys(runners, np.inf)
    for _ in range(12):
        for name, (run, steps) in runners.items():
            start = time.process_time()
            run(steps)
            least[name] = min(least[name], (time.process_time() - start) / steps)
    return least


def flops(layout):
    """Convolutions at the smaller size and separable interpolation, forward and backward."""
    count = 4 * layout[0].prod() * layout[1, 2]
    for (height, width, channels), (tall, wide, outputs) in pairwise(layout[1:]):
        count += 6 * height * width * channels * outputs + 8 * (height + tall) * wide * outputs
    return int(count)


def main():
    square = np.ones((1024, 1024), np.float32)
    peak = 2 * 1024**3 / _seconds({"gemm": (lambda _: square @ square, 1)})["gemm"]
    print(f"One step, in CPU microseconds. A large float32 GEMM reaches {peak / 1e9:.0f} GFLOP/s.")
    for shape, needed in TARGETS.items():
        decoder = pc.Decoder.for_image(shape)
        problem = decoder, decoder.random_weights(), decoder(decoder.random_weights(1))
        scale = 784 / decoder.output_dim
        runners = {
            "fused": (
                _ours(partial(fused.descend, decoder.layout, decoder.latent), np.float32, *problem),
                int(10_000 * scale),
            ),
            "PyTorch eager": (baseline_torch.fitter(*problem, RATE), 50),
            "NumPy reference": (_ours(partial(approach, decoder), float, *problem), 20),
        }
        for variant in baseline_jax.VARIANTS:
            runner = baseline_jax.fitter(*problem, RATE, variant)
            runners[f"JAX, {variant}"] = runner, int(1000 * scale)
        expected = runners["NumPy reference"][0](5)
        for name, (run, _) in runners.items():
            np.testing.assert_allclose(run(5), expected, atol=2e-3, err_msg=name)
        times = _seconds(runners)
        print(f"\n{decoder}")
        for name in times:
            print(f"  {name:32}{1e6 * times[name]:9.1f}{times[name] / times['fused']:8.1f}×")
        ours, floor = times["fused"], flops(decoder.layout) / peak
        jax = min(seconds for name, seconds in times.items() if name.startswith("JAX"))
        print(
            f"  {'FLOP floor':32}{1e6 * floor:9.1f}   the fused step takes {ours / floor:.1f} of it"
        )
        for name, theirs, least in (("PyTorch", times["PyTorch eager"], needed), ("JAX", jax, 4)):
            verdict = "met" if theirs >= least * ours else "MISSED"
            print(f"  {theirs / ours:.1f}× faster than the best {name}; target {least}×: {verdict}")


if __name__ == "__main__":
    main()
