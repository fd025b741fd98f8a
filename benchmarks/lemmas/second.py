"""The second half of the benchmark: 25 true lemmas, each with a false twin."""

import itertools
import math
from math import log, sin, sqrt, tan

import numpy as np
import scipy.linalg
from common import Lemma, nonzero, reals, singles, sparse, symmetric, whole
from hypothesis import strategies as st
from numpy.linalg import norm
from scipy import special

import priorcheck as pc


def logarithmic_mean(c):
    def claim(a, b):
        pc.assume(a != b)
        geometric = sqrt(a * b)
        return pc.at_most((a - b) / log(a / b) - geometric, ((a + b) / 2 - geometric) / c)

    return claim


def hellinger(c):
    def claim(u, v):
        p, q = np.array(u) / sum(u), np.array(v) / sum(v)
        return pc.at_least(np.sum(p * np.log(p / q)), c * (2 - 2 * np.sum(np.sqrt(p * q))))

    return claim


def heads_at_least(n, k):
    total, term = 0, math.comb(n, k)
    for j in range(k, n + 1):
        total += term
        term = term * (n - j) // (j + 1)
    return total / 2**n


def hoeffding(c):
    def claim(tosses):
        n, k = tosses
        return pc.at_most(heads_at_least(n, k), math.exp(-c * (k - n / 2) ** 2 / n))

    return claim


def birthday(c):
    def claim(k, days):
        distinct = math.prod(1 - i / days for i in range(k))
        return pc.at_most(1 - distinct, k * (k - 1) / (c * days))

    return claim


def samuelson(c):
    def claim(x):
        variance = (x * x).mean() - x.mean() ** 2
        return pc.at_most(np.max((x - x.mean()) ** 2), c * (len(x) - 1) * variance)

    return claim


def binary_entropy(p):
    return -p * math.log2(p) - (1 - p) * math.log2(1 - p)


def buzano(c):
    def claim(a, b, x):
        return pc.at_most(abs((a @ x) * (x @ b)), (norm(a) * norm(b) + abs(a @ b)) * (x @ x) / c)

    return claim


def hlawka(c):
    def claim(x, y, z):
        pairs = norm(x + y) + norm(y + z) + norm(z + x)
        return pc.at_most(pairs - norm(x + y + z), c * (norm(x) + norm(y) + norm(z)))

    return claim


def khintchine(c):
    def claim(a):
        signs = itertools.product((-1, 1), repeat=len(a))
        mean = sum(abs(np.dot(s, a)) for s in signs) / 2 ** len(a)
        return pc.at_least(mean, c * sqrt(sum(v**2 for v in a) / 2))

    return claim


def singular_values(A):
    return np.linalg.svd(A, compute_uv=False)


def golden_thompson(c):
    def claim(A, B):
        expm = scipy.linalg.expm
        return pc.at_most(np.trace(expm(A + B)), c * np.trace(expm(A) @ expm(B)))

    return claim


def minkowski(c):
    def claim(X, Y):
        A, B = X.T @ X, Y.T @ Y
        roots = [np.cbrt(np.linalg.det(M)) for M in (A + B, A, B)]
        return pc.at_least(roots[0], c * (roots[1] + roots[2]))

    return claim


def pseudoinverse(c):
    def claim(A, E):
        pc.assume(pc.at_least(singular_values(A)[-1], 0.1))
        P, Q = np.linalg.pinv(A), np.linalg.pinv(A + E)
        return pc.at_most(norm(Q - P, "fro"), c * norm(P, 2) * norm(Q, 2) * norm(E, "fro"))

    return claim


def conditioning(c):
    def claim(A, b, e):
        pc.assume(bool(abs(np.linalg.det(A)) > 0.01))
        x, y = np.linalg.solve(A, b), np.linalg.solve(A, b + e)
        kappa = norm(A, 2) * norm(np.linalg.inv(A), 2)
        return pc.at_most(norm(y - x) / norm(x), c * kappa * norm(e) / norm(b))

    return claim


def cholesky_pivot(c):
    def claim(B):
        A = B.T @ B + 0.001 * np.eye(4)
        pivots = np.diag(np.linalg.cholesky(A)) ** 2
        return pc.at_least(pivots.min(), c * np.linalg.eigvalsh(A)[0])

    return claim


def softmax(x):
    return np.exp(x) / np.exp(x).sum()


def cocoercive(c):
    def claim(x, y):
        change = softmax(x) - softmax(y)
        return pc.at_least(change @ (x - y), c * (change @ change))

    return claim


def huber(x, delta):
    return x * x / 2 if abs(x) <= delta else delta * abs(x) - delta**2 / 2


def huber_descent(c):
    def claim(start, delta, steps):
        x = start
        for _ in range(steps):
            x -= max(-delta, min(delta, x))
        return pc.at_most(huber(x, delta), start**2 / (c * (2 * steps + 1)))

    return claim


def momentum(k):
    return 1 if k == 1 else (1 + math.sqrt(1 + 4 * momentum(k - 1) ** 2)) / 2


def mirrored_layer(c):
    def claim(B, x, y):
        W = np.vstack([B, -B])
        change = np.maximum(W @ x, 0) - np.maximum(W @ y, 0)
        return pc.at_least(change @ change, norm(B @ (x - y)) ** 2 / c)

    return claim


def norm_gap(c):
    def claim(x):
        size, root = np.abs(x), np.sqrt(len(x))
        return pc.at_most(norm(x) - size.sum() / root, root * (size.max() - size.min()) / c)

    return claim


def hard_threshold(z, k):
    kept = z.copy()
    kept[np.argsort(np.abs(z))[:-k]] = 0
    return kept


def thresholding(c):
    def claim(x, z):
        golden = (1 + math.sqrt(5)) / 2
        return pc.at_most(norm(hard_threshold(z, 2) - x), c * golden * norm(z - x))

    return claim


LEMMAS = [
    # Scalar analysis
    Lemma(
        "log-remainder",
        "Taylor's lower bound on the logarithm",
        lambda c: lambda x: pc.at_least(np.log(1 + x), x - x**2 / c),
        sharp=2,
        too_good=2.1,
        forall={"x": st.floats(0, 10)},
        counterexample={"x": 0.05},
    ),
    Lemma(
        "digamma",
        "The digamma function below the logarithm",
        lambda c: lambda x: pc.at_least(log(x) - special.digamma(x), 1 / (c * x)),
        sharp=2,
        too_good=1.9,
        forall={"x": st.floats(0.1, 1e9)},
        counterexample={"x": 10.0},
    ),
    Lemma(
        "euler-limit",
        "Rate of convergence of Euler's limit for the exponential",
        lambda c: (
            lambda x, n: pc.at_most(math.exp(x) - (1 + x / n) ** n, x**2 * math.exp(x) / (c * n))
        ),
        sharp=2,
        too_good=2.1,
        forall={"x": st.floats(0, 20), "n": st.integers(1, 10**9)},
        counterexample={"x": 1.0, "n": 100},
    ),
    Lemma(
        "huygens",
        "Huygens's inequality with its fifth-order term",
        lambda c: lambda t: pc.at_least(2 * sin(t) + tan(t) - 3 * t, 3 * t**5 / c),
        sharp=20,
        too_good=19,
        forall={"t": st.floats(0, math.pi / 3)},
        counterexample={"t": 0.2},
    ),
    Lemma(
        "logarithmic-mean",
        "Carlson's bound on the logarithmic mean",
        logarithmic_mean,
        sharp=3,
        too_good=3.15,
        forall={"a": st.floats(0.1, 1e6), "b": st.floats(0.1, 1e6)},
        counterexample={"a": 2.0, "b": 1.0},
    ),
    # Probability and information
    Lemma(
        "hellinger",
        "Relative entropy dominates the squared Hellinger distance",
        hellinger,
        sharp=1,
        too_good=1.05,
        forall={name: st.lists(st.floats(1e-9, 1), min_size=3, max_size=3) for name in "uv"},
        counterexample={"u": [1e-9, 1.0, 1.0], "v": [0.01, 1.0, 1.0]},
    ),
    Lemma(
        "hoeffding",
        "Hoeffding's tail bound for a fair coin",
        hoeffding,
        sharp=2,
        too_good=2.1,
        forall={
            "tosses": st.integers(1, 3000).flatmap(
                lambda n: st.tuples(st.just(n), st.integers((n + 1) // 2, n))
            )
        },
        counterexample={"tosses": (3000, 2050)},
    ),
    Lemma(
        "birthday",
        "The union bound in the birthday problem",
        birthday,
        sharp=2,
        too_good=2.1,
        forall={"k": st.integers(2, 100), "days": st.integers(100, 2**60)},
        counterexample={"k": 10, "days": 10**6},
    ),
    Lemma(
        "samuelson",
        "The Laguerre-Samuelson inequality, in single precision",
        samuelson,
        sharp=1,
        too_good=0.95,
        forall={"x": st.integers(5, 20).flatmap(lambda n: singles(n, 900, 1100))},
        counterexample={"x": np.array([1000, 1000, 1000, 1000, 1050], dtype=np.float32)},
    ),
    Lemma(
        "binary-entropy",
        "A parabola below the binary entropy",
        lambda c: lambda p: pc.at_least(binary_entropy(p), c * p * (1 - p)),
        sharp=4,
        too_good=4.2,
        forall={"p": st.floats(1e-30, 0.999)},
        counterexample={"p": 0.5},
    ),
    # Vector norms
    Lemma(
        "buzano",
        "Buzano's extension of Cauchy-Schwarz, for integer vectors",
        buzano,
        sharp=2,
        too_good=2.1,
        forall={"a": whole(3, 10**6), "b": whole(3, 10**6), "x": whole(3, 10**6)},
        counterexample={
            "a": np.array([5, 0, 0]),
            "b": np.array([0, 5, 0]),
            "x": np.array([2, 2, 0]),
        },
    ),
    Lemma(
        "hlawka",
        "Hlawka's inequality",
        hlawka,
        sharp=1,
        too_good=0.95,
        forall=dict.fromkeys("xyz", reals(4, 1000)),
        counterexample={
            "x": np.array([1.0, 0, 0, 0]),
            "y": np.array([0.0, 1, 0, 0]),
            "z": np.array([-1.0, -1, 0, 0]),
        },
    ),
    Lemma(
        "khintchine",
        "Khintchine's inequality with Szarek's constant",
        khintchine,
        sharp=1,
        too_good=1.05,
        forall={"a": st.lists(st.floats(-10, 10), min_size=4, max_size=6)},
        counterexample={"a": [1.0, 1.0, 0.0, 0.0]},
    ),
    # Matrices
    Lemma(
        "mirsky",
        "Mirsky's perturbation bound for singular values",
        lambda c: (
            lambda A, E: pc.at_most(norm(singular_values(A + E) - singular_values(A)), c * norm(E))
        ),
        sharp=1,
        too_good=0.95,
        forall={"A": reals((4, 3), 1000), "E": reals((4, 3), 0.001)},
        counterexample={"A": np.eye(4, 3) * [3, 2, 1], "E": np.eye(4, 3) * 0.0005},
    ),
    Lemma(
        "golden-thompson",
        "The Golden-Thompson inequality",
        golden_thompson,
        sharp=1,
        too_good=0.95,
        forall={"A": symmetric(3, 10), "B": symmetric(3, 10)},
        counterexample={"A": np.diag([1.0, 2, 3]), "B": np.diag([-1.0, 0, 1])},
    ),
    Lemma(
        "minkowski",
        "Minkowski's determinant inequality",
        minkowski,
        sharp=1,
        too_good=1.05,
        forall={"X": reals((3, 3), 10), "Y": reals((3, 3), 10)},
        counterexample={"X": np.diag([1.0, 2, 3]), "Y": np.diag([2.0, 4, 6])},
    ),
    Lemma(
        "pseudoinverse",
        "Wedin's perturbation bound for the pseudoinverse at full rank",
        pseudoinverse,
        sharp=1,
        too_good=0.95,
        forall={"A": reals((3, 2), 10), "E": reals((3, 2), 0.01)},
        counterexample={"A": np.eye(3, 2) * [2, 1], "E": np.eye(3, 2) * [0, 0.005]},
    ),
    Lemma(
        "conditioning",
        "The condition number bounds the relative error of a linear solve",
        conditioning,
        sharp=1,
        too_good=0.95,
        forall={"A": reals((3, 3)), "b": nonzero(3), "e": reals(3, 1e-6)},
        counterexample={
            "A": np.diag([1.0, 0.5, 0.25]),
            "b": np.array([1.0, 0, 0]),
            "e": np.array([0, 0, 1e-6]),
        },
    ),
    Lemma(
        "cholesky-pivot",
        "Cholesky pivots are at least the smallest eigenvalue",
        cholesky_pivot,
        sharp=1,
        too_good=1.05,
        forall={"B": reals((4, 4), 100)},
        counterexample={"B": np.diag([4.0, 3, 2, 1])},
    ),
    # Optimisation
    Lemma(
        "cocoercive",
        "The Baillon-Haddad theorem for the softmax",
        cocoercive,
        sharp=2,
        too_good=2.1,
        forall={"x": reals(3, 30), "y": reals(3, 30)},
        counterexample={"x": np.array([0.1, -0.1, -20]), "y": np.array([-0.1, 0.1, -20])},
    ),
    Lemma(
        "huber-descent",
        "Drori and Teboulle's rate for gradient descent, on Huber's loss",
        huber_descent,
        sharp=2,
        too_good=2.1,
        forall={
            "start": st.floats(-10, 10),
            "delta": st.floats(0.1, 1),
            "steps": st.integers(1, 40),
        },
        counterexample={"start": 5.25, "delta": 0.25, "steps": 10},
    ),
    Lemma(
        "momentum",
        "Growth of Nesterov's momentum sequence",
        lambda c: lambda k: pc.at_least(momentum(k), (k + 1) / c),
        sharp=2,
        too_good=1.9,
        forall={"k": st.integers(10, 300)},
        counterexample={"k": 300},
    ),
    # ReLU networks and compressed sensing
    Lemma(
        "mirrored-layer",
        "Lower Lipschitz bound of a ReLU layer with mirrored rows",
        mirrored_layer,
        sharp=2,
        too_good=1.9,
        forall={"B": reals((4, 3)), "x": reals(3, 100), "y": reals(3, 100)},
        counterexample={
            "B": np.eye(4, 3),
            "x": np.array([1.0, 2, 3]),
            "y": np.array([-1.0, -2, -3]),
        },
    ),
    Lemma(
        "norm-gap",
        "Cai, Wang and Xu's norm inequality for sparse recovery",
        norm_gap,
        sharp=4,
        too_good=4.2,
        forall={"x": reals(8, 10)},
        counterexample={"x": np.array([1.0, -1, 0, 0, 0, 0, 0, 0])},
    ),
    Lemma(
        "thresholding",
        "Shen and Li's tight bound for hard thresholding",
        thresholding,
        sharp=1,
        too_good=0.95,
        forall={"x": sparse(6, 2, 2), "z": reals(6, 2)},
        counterexample={
            "x": np.array([0, 0, 1.6, 1.6, 0, 0]),
            "z": np.array([1.01, 1.01, 1, 1, 0, 0]),
        },
    ),
]
