"""Suprema against their closed forms: `python benchmarks/extrema.py SEED …`."""

import sys
import time

import numpy as np

import priorcheck as pc


def on_sphere(rng):
    """Each function's name, the function, and its supremum."""
    c, A = rng.normal(size=25), rng.normal(size=(40, 25))
    Q, S = np.linalg.qr(rng.normal(size=(25, 25)))[0], A[:25] + A[:25].T
    yield "linear", lambda x: c @ x, np.linalg.norm(c)
    yield "quadratic", lambda x: x @ S @ x, np.linalg.eigvalsh(S)[-1]
    yield "least gain", lambda x: -np.linalg.norm(A @ x), -np.linalg.svdvals(A)[-1]
    yield "rotated 1-norm", lambda x: abs(Q @ x).sum(), 5
    yield "largest row", lambda x: abs(A @ x).max(), np.linalg.norm(A, axis=1).max()
    yield "quartic", lambda x: c**2 @ (Q @ x) ** 4, (c**2).max()


def on_sparse(rng):
    c, A = rng.normal(size=100), rng.normal(size=(10, 100))

    def top(v):
        return np.linalg.norm(np.sort(abs(v))[-5:])

    yield "linear", lambda x: c @ x, top(c)
    yield "rank one", lambda x: (c @ x) ** 2, top(c) ** 2
    yield "diagonal", lambda x: c @ x**2, c.max()
    yield "weighted 1-norm", lambda x: abs(c * x).sum(), top(c)
    yield "distance", lambda x: np.linalg.norm(x - c), np.sqrt(1 + c @ c + 2 * top(c))
    yield "largest row", lambda x: abs(A @ x).max(), max(map(top, A))


if __name__ == "__main__":
    for cases, domain in ((on_sphere, pc.sets.sphere(25)), (on_sparse, pc.sets.sparse(100, 5))):
        found = {}
        for seed in map(int, sys.argv[1:]):
            for name, function, truth in cases(np.random.default_rng(seed)):
                start = time.process_time()
                gap = truth - pc.supremum(function, x=domain, seed=seed).lower
                found.setdefault(name, []).append(
                    (gap, gap / abs(truth), time.process_time() - start)
                )
        for name, rows in found.items():
            gap, share, seconds = np.max(rows, axis=0)
            print(f"{domain} {name}: short by {gap:.1e} ({share:.1e}), {seconds:.1f} s", flush=True)
