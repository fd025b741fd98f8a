"""A user's model in `pc.solve` on a dense VAE, beside the same loss under batched Adam in PyTorch.

python benchmarks/own_model.py vae_mlp_mnist.h5 --layers dense_14,dense_15

The file holds a decoder with ReLUs between its layers and a sigmoid at its end. The peer's rate and
penalty are tuned on other instances than those that are reported. Ours has its defaults.
"""

import argparse
import time
from itertools import product

import numpy as np
import torch

import priorcheck as pc
from priorcheck.empirical.runtime import one_thread, stream

ROWS, STARTS, STEPS = (25, 100), 10, 300
RATES, PENALTIES = (0.03, 0.1, 0.3, 1), (0, 0.01, 0.1, 1)
TARGET = 2  # times less CPU time


class Saturated(pc.Model):
    def measure(self, t):
        return np.tanh(t)

    def loss(self, t, y, xp=np):
        return ((xp.tanh(t) - y) ** 2).sum(-1) / 2

    def gradient(self, t, y):
        return (np.tanh(t) - y) / np.cosh(t) ** 2

    def draw(self, rng, rows, x):
        A = rng.normal(size=(rows, len(x))) / np.linalg.norm(x)
        return A, self.measure(A @ x) + 0.05 * rng.normal(size=rows)


class Poisson(pc.Model):
    def measure(self, t):
        return t

    def loss(self, t, y, xp=np):
        return (t - y * xp.log(t)).sum(-1)

    def gradient(self, t, y):
        return 1 - y / t

    def draw(self, rng, rows, x):
        A = 50 * (rng.random((rows, len(x))) < 0.05)
        return A, rng.poisson(A @ x)


def peer(G, model, A, y, rate, penalty):
    """Adam on the loss and a penalty, its rate falling along a cosine. Takes a stack of A."""
    layers = [
        (torch.tensor(W.T).float(), torch.tensor(b).float())
        for W, b in zip(G.weights, G.biases, strict=True)
    ]
    A, y = torch.tensor(A).float().mT, torch.tensor(y).float()[:, None]
    z = torch.randn(len(A), STARTS, G.latent_dim, requires_grad=True)
    optimiser = torch.optim.Adam([z], rate)
    for step in range(STEPS):
        optimiser.param_groups[0]["lr"] = rate * np.cos(np.pi / 2 * step / STEPS) ** 2
        signals = z @ layers[0][0] + layers[0][1]
        for W, b in layers[1:]:
            signals = signals.relu() @ W + b
        signals = signals.sigmoid()
        losses = model.loss(signals @ A, y, torch) + penalty * z.square().sum(-1)
        optimiser.zero_grad()
        losses.sum().backward()
        optimiser.step()
    return signals[range(len(A)), losses.nan_to_num(np.inf).argmin(1)].detach().numpy()


def cases(G, model, rows, part, count):
    rng = stream(0, part, model, rows)
    truths = G(rng.normal(size=(count, G.latent_dim)))
    return *map(np.array, zip(*(model.draw(rng, rows, x) for x in truths), strict=True)), truths


def errors(estimates, truths):
    return np.array([pc.nmse(*pair) for pair in zip(estimates, truths, strict=True)])


def compare(G, model, rows, count):
    *data, truths = cases(G, model, rows, "tuning", 12)
    settings = min(
        product(RATES, PENALTIES), key=lambda x: errors(peer(G, model, *data, *x), truths).mean()
    )
    matrices, ys, truths = cases(G, model, rows, "report", count)
    pc.solve(matrices[0], ys[0], G, model)  # compiles
    ours, theirs, seconds = [], [], np.zeros(2)
    for seed, (A, y) in enumerate(zip(matrices, ys, strict=True)):
        times = [time.process_time()]
        ours.append(pc.solve(A, y, G, model, seed=seed).signal)
        times.append(time.process_time())
        theirs.extend(peer(G, model, A[None], y[None], *settings))
        seconds += np.diff([*times, time.process_time()]) / count
    own, other = errors(ours, truths), errors(theirs, truths)
    gap, faster = own - other, seconds[1] / seconds[0]
    print(
        f"{model}, {rows} rows, Adam's rate and penalty {settings}: nMSE {own.mean():.2e} against "
        f"{other.mean():.2e} ({gap.mean():+.1e} ± {gap.std(ddof=1) / count**0.5:.1e}), "
        f"{seconds[0]:.3f} s against {seconds[1]:.3f} ({faster:.1f}×): "
        f"{'met' if gap.mean() <= 0 and faster >= TARGET else 'MISSED'}",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--layers")
    parser.add_argument("--signals", type=int, default=50, help="for each model and size")
    options = parser.parse_args()
    G = pc.load_generator(options.file, layers=options.layers, hidden="relu", output="sigmoid")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    with one_thread():
        for model, rows in product((Saturated(), Poisson()), ROWS):
            compare(G, model, rows, options.signals)
