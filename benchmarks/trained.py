"""`pc.solve` on trained generators and held-out digits, beside batched Adam in PyTorch."""

import argparse
import json
import resource
import time

import numpy as np
import torch
from trained_networks import CACHE, NETWORKS, TRAINING, trained

import priorcheck as pc
from priorcheck.empirical.measurements.operators import gaussian_matrix
from priorcheck.empirical.readers import samples
from priorcheck.empirical.runtime import one_thread, stream

ROWS, STARTS, STEPS = (25, 50, 100, 200, 400), 10, 300
TARGETS = {"vae": 3, "dcgan": 2}  # times less CPU time
FIRST = {"tuning": TRAINING, "report": TRAINING + 50}  # example of each digit


def cases(G, part, rows, count):
    """Digits in the generator's range of values, each with its own A."""
    digits = samples.mnist()[:, FIRST[part] :].swapaxes(0, 1).reshape(-1, 784)[:count]
    matrices = [gaussian_matrix(stream(i, part, rows), rows, 784) for i in range(count)]
    return np.array(matrices), G.limits[0] + np.ptp(G.limits) * digits


def pixel_errors(G, estimates, truths):
    """Mean squares, for pixels from 0 to 1."""
    return np.mean((np.array(estimates) - truths) ** 2, axis=1) / np.ptp(G.limits) ** 2


def peer(module, inputs, A, y, rate, penalty, seed=0):
    """Adam on ‖AG(z) − y‖² + penalty·‖z‖², its rate falling along a cosine. Takes a stack of A."""
    A, y = torch.tensor(A).float().mT, torch.tensor(y).float()[:, None]
    torch.manual_seed(seed)
    z = torch.randn(len(A), STARTS, inputs, requires_grad=True)
    optimiser = torch.optim.Adam([z], rate)
    for step in range(STEPS):
        optimiser.param_groups[0]["lr"] = rate * np.cos(np.pi / 2 * step / STEPS) ** 2
        signals = module(z.flatten(0, 1)).unflatten(0, z.shape[:2])
        losses = (signals @ A - y).square().sum(-1) + penalty * z.square().sum(-1)
        optimiser.zero_grad()
        losses.sum().backward()
        optimiser.step()
    return signals[range(len(A)), losses.argmin(1)].detach().numpy()


def tune(module, inputs, G, rows, rate, penalty, vary_rate):
    """Walk by factors of 3 from these settings until no neighbour has less error."""
    A, x = cases(G, "tuning", rows, 20)
    y, errors, best, last = np.matvec(A, x), {}, (0, 0), None
    while best != last:
        i, j = last = best
        for place in [last, (i, j - 1), (i, j + 1), *[(i - 1, j), (i + 1, j)] * vary_rate]:
            if place not in errors:
                settings = rate * 3.0 ** place[0], penalty * 3.0 ** place[1]
                errors[place] = pixel_errors(G, peer(module, inputs, A, y, *settings), x).mean()
                print(f"  tuning at {rows} rows, {np.round(settings, 3)}: {errors[place]:.4f}")
        best = min(errors, key=errors.get)
    return rate * 3.0 ** best[0], penalty * 3.0 ** best[1]


def tuned(name, module, inputs, G):
    """The peer's rate, tuned at 100 rows, and its penalty, tuned for each number of rows."""
    if not (file := CACHE / f"{name}.json").exists():
        middle = tune(module, inputs, G, 100, 0.2, 0.1 * np.ptp(G.limits) ** 2, True)
        found = [middle if n == 100 else tune(module, inputs, G, n, *middle, False) for n in ROWS]
        file.write_text(json.dumps(found))
    return dict(zip(ROWS, json.loads(file.read_text()), strict=True))


def timed(solver, *arguments, **options):
    start = time.process_time()
    return solver(*arguments, **options), time.process_time() - start


def compare(name, count):
    module, inputs = trained(name)
    G = pc.Generator.from_torch(module, inputs)
    pc.solve(np.eye(784), G(np.ones(inputs)), G)  # compiles
    for rows, settings in tuned(name, module, inputs, G).items():
        matrices, truths = cases(G, "report", rows, count)
        ours, theirs, seconds = [], [], np.zeros(2)
        for seed, (A, x) in enumerate(zip(matrices, truths, strict=True)):
            found, own = timed(pc.solve, A, A @ x, G, seed=seed)
            (signal,), other = timed(peer, module, inputs, A[None], (A @ x)[None], *settings, seed)
            ours.append(found)
            theirs.append(signal)
            seconds += own / count, other / count
        errors = [pixel_errors(G, x, truths) for x in ([x.signal for x in ours], theirs)]
        gap, faster = errors[0] - errors[1], seconds[1] / seconds[0]
        print(
            f"{name}, {rows} rows: error {errors[0].mean():.4f} against {errors[1].mean():.4f} "
            f"({gap.mean():+.4f} ± {gap.std(ddof=1) / count**0.5:.4f}), "
            f"{seconds[0]:.3f} s against {seconds[1]:.3f} ({faster:.1f}×), "
            f"{sum(x.status == 'stalled' for x in ours)} of {count} stalled: "
            f"{'met' if gap.mean() <= 0 and faster >= TARGETS[name] else 'MISSED'}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--digits", type=int, default=30, help="for each number of rows")
    parser.add_argument("--network", choices=NETWORKS)
    options = parser.parse_args()
    torch.set_num_threads(1)
    for name in [options.network] if options.network else NETWORKS:
        with one_thread():
            compare(name, options.digits)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
    print(f"Peak memory, PyTorch included: {peak:.0f} MiB")
