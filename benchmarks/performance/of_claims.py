"""Claims beside Hypothesis and bare loops, and files beside the libraries that wrote them."""

import math
import tempfile
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from jobs import Job, chain, digit, gaussian, job, network, wider

import priorcheck as pc

FOLDER = tempfile.TemporaryDirectory()
LOOP = "a bare loop of the draws"


@job("check, for all", covers="claim at_most at_least assume close_to")
def _(n):
    vectors = arrays(float, 10 * n, elements=st.floats(-1, 1))

    def norms(x):
        return pc.at_most(np.abs(x).sum(), len(x) ** 0.5 * np.linalg.norm(x) + 0.1)

    @settings(max_examples=1000, database=None, deadline=None)
    @given(vectors)
    def test(x):
        assert np.abs(x).sum() <= len(x) ** 0.5 * np.linalg.norm(x) + 0.1

    claim = pc.claim("norms", forall={"x": vectors})(norms)
    return Job(f"{10 * n} entries", lambda: pc.check(claim), "Hypothesis, 1,000 examples", test)


@job("check, proof", covers="induction")
def _(n):
    def jordan(t):
        return [pc.at_least(math.sin(t), 2 * t / (math.pi + i)) for i in range(n)]

    claim = pc.claim("jordan", forall={"t": st.floats(0, math.pi / 2)})(jordan)
    return Job(f"{n} inequalit{'y' if n == 1 else 'ies'}", lambda: pc.check(claim), "", None)


@job("check, random", release=True)
def _(n):
    def draw(rng):
        return {"x": rng.normal()}

    def loop():
        rng = np.random.default_rng(0)
        return sum(abs(draw(rng)["x"]) > 6 for _ in range(30_000 * n))

    claim = pc.claim("tail", probability=1 - 0.001 / n, draw=draw)(lambda x: pc.at_most(abs(x), 6))
    return Job(f"{30_000 * n:,} draws", lambda: pc.check(claim), LOOP, loop)


@job("replay")
def _(n):
    W = gaussian(1000 * n, 2)
    claim = pc.claim("small")(lambda: pc.at_most(pc.wdc(W), 1e-3))
    witness = pc.check(claim).witness
    return Job(
        f"WDC at {len(W):,} × 2",
        lambda: pc.replay(witness, claim),
        "`check`",
        lambda: pc.check(claim),
    )


@job("supremum", covers="infimum")
def _(n):
    A = gaussian(50, 10 * n)

    calls = [0]

    def norm(x):
        calls[0] += 1
        return abs(A @ x).sum()

    def ours():
        calls[0] = 0
        found = pc.supremum(norm, x=pc.sets.sphere(10 * n))
        calls.append(calls[0])
        return found

    def restarts():
        from scipy.optimize import minimize

        calls[0], rng = 0, np.random.default_rng(0)
        while calls[0] < calls[-1]:
            minimize(
                lambda x: -norm(x) / np.linalg.norm(x), rng.normal(size=10 * n), method="L-BFGS-B"
            )

    return Job(f"{10 * n} entries", ours, "SciPy's L-BFGS-B, as many calls", restarts)


@job("expectation", covers="probability")
def _(n):
    def sample(rng, size):
        return np.maximum(rng.normal(size=size), 0)

    def by_hand():
        return (x := sample(np.random.default_rng(0), n << 20)).mean(), x.std()

    return Job(
        f"{n << 20:,} draws", lambda: pc.expectation(sample, draws=n << 20), "NumPy", by_hand
    )


def spread(rng, d):
    return np.linalg.norm(rng.normal(size=(d, 5)), 2) / d**0.5


def loop(trials):
    rng = np.random.default_rng(0)
    return lambda: [spread(rng, d) for d in (100, 400, 1600) for _ in range(trials)]


@job("fit_constant")
def _(n):
    sizes = {"d": [100, 400, 1600]}
    return Job(
        f"{600 * n:,} trials",
        lambda: pc.fit_constant(spread, lambda d: 1, sizes, trials=200 * n, jobs=1),
        LOOP,
        loop(200 * n),
    )


@job("sweep")
def _(n):
    sizes = {"d": [100, 400, 1600]}
    return Job(
        f"{3000 * n:,} trials",
        lambda: pc.sweep(spread, sizes, trials=1000 * n, jobs=1),
        LOOP,
        loop(1000 * n),
    )


@job("compare")
def _(n):
    G, methods, rows = network(3, 30, 80), ["net-pgd", "latent"], [8, 32]

    def solves():
        rng = np.random.default_rng(0)
        for m in rows * 10 * n:
            A, x = rng.normal(size=(m, 80)) / m**0.5, G(rng.normal(size=3))
            for method in methods:
                pc.solve(A, A @ x, G, method=method)

    return Job(
        f"{40 * n} solves",
        lambda: pc.compare(methods, G, rows=rows, trials=10 * n, jobs=1),
        "a bare loop of the solves",
        solves,
    )


@job("load_matrix", release=True)
def _(n):
    np.savetxt(file := Path(FOLDER.name) / "A.csv", gaussian(260 * n, 1000), delimiter=",")
    size = f"{file.stat().st_size / 1e6:.0f} MB of CSV"
    return Job(
        size, lambda: pc.load_matrix(file), "`np.loadtxt`", lambda: np.loadtxt(file, delimiter=",")
    )


@job("load_generator")
def _(n):
    G = network(100, wider(500, n), wider(2000, n))
    np.savez(file := Path(FOLDER.name) / "G.npz", W1=G.weights[0], W2=G.weights[1])
    return Job(
        chain(G),
        lambda: pc.load_generator(file, output="relu"),
        "`np.load`",
        lambda: dict(np.load(file)),
    )


@job("load_image")
def _(n):
    from PIL import Image

    x = (255 * digit(wider(512, n))).astype(np.uint8)
    Image.fromarray(x).save(file := Path(FOLDER.name) / "x.png")
    return Job(
        f"{len(x):,} × {len(x):,}",
        lambda: pc.load_image(file),
        "Pillow",
        lambda: np.asarray(Image.open(file)) / 255,
    )
