"""Linear convergence on planted images, indifference to the scale of A, and prompt refusals."""

import time

import numpy as np

import priorcheck as pc
from priorcheck.empirical.catalogue.netpgd.traces import nearby
from priorcheck.empirical.measurements.operators import gaussian_matrix
from priorcheck.empirical.readers import samples

DRAWS, GOAL = 10, 1e-10


def _errors(model, channels, projection, start, seed):
    """‖x − x*‖/‖x*‖ along Algorithm 1 or 2 at n/d = 0.5, from 10% away or from a random start."""
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=(16, channels[0]))
    D = pc.Decoder.plain(latent, channels[1:], [pc.upsampler((4, 4), (16, 16))])
    weights = [rng.normal(size=shape) for shape in D.shapes]
    truth, A = D(weights), gaussian_matrix(rng, 128, 256)
    y = A @ truth if model == "linear" else np.abs(A @ truth)
    errors, init = [], nearby(rng, D, weights, 0.1) if start == "nearby" else D.random_weights(seed)
    for now in pc.iterate(A, y, D, model, init=init, steps=200, projection=projection):
        errors.append(pc.nmse(now.signal, truth) ** 0.5)
        if errors[-1] <= GOAL:
            break
    return np.array(errors)


def main():
    print(f"\nPlanted images, to a relative error of {GOAL:g}")
    for model, start in (("linear", "random"), ("linear", "nearby"), ("magnitude", "nearby")):
        for channels, projection in (((2, 2), "exact"), ((3, 3), "lm")):
            runs = [_errors(model, channels, projection, start, seed) for seed in range(DRAWS)]
            done = [errors for errors in runs if errors[-1] <= GOAL]
            rate = max(
                ((errors[-1] / errors[0]) ** (1 / (len(errors) - 1)) for errors in done),
                default=np.nan,
            )
            print(
                f"  {model:9} from {start}, channels {channels}, {projection:5}: "
                f"{len(done)} of {DRAWS} runs, at a mean rate of at most {rate:.2f} a step"
            )

    print("\nnMSE of a digit at n/d = 0.3 with A and y scaled by 1e-3, 1 and 1e3")
    x, D = samples.mnist()[0, 0].ravel(), pc.Decoder.for_image((28, 28))
    A = gaussian_matrix(np.random.default_rng(0), 235, 784)
    for model, y in (("linear", A @ x), ("magnitude", np.abs(A @ x))):
        errors = [pc.nmse(pc.solve(c * A, c * y, D, model).signal, x) for c in (1e-3, 1, 1e3)]
        print(f"  {model:9}", *(f"{error:.5f}" for error in errors))

    print("\nRefusals")
    huge, large = np.broadcast_to(1.0, (50_000, 512**2)), pc.Decoder.for_image((512, 512))
    for arguments in ((A, A @ x, D, "magnitude"), (A, x, D), (huge, np.ones(50_000), large)):
        start = time.process_time()
        try:
            print("  NOT refused:", pc.solve(*arguments))
        except ValueError as error:
            print(f"  {1e3 * (time.process_time() - start):4.1f} ms: {error}")


if __name__ == "__main__":
    main()
