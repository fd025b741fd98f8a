"""The first half of the benchmark: 25 true lemmas, each with a false twin."""

import math
from math import erfc, exp, lgamma, log, pi, sqrt

import numpy as np
import scipy.linalg
from common import Lemma, nonzero, reals, singles, sparse, symmetric, whole
from hypothesis import strategies as st
from numpy.linalg import norm
from scipy.special import expit

import priorcheck as pc


def stirling(c):
    def claim(n):
        main = (n + 0.5) * log(n) - n + 0.5 * log(2 * pi)
        return pc.at_most(lgamma(n + 1) - main, 1 / (c * n))

    return claim


def bernoulli_kl(p, q):
    return p * math.log(p / q) + (1 - p) * math.log((1 - p) / (1 - q))


def gaussian_tail(x):
    return 0.5 * erfc(x / sqrt(2))


def popoviciu(c):
    def claim(x):
        n = len(x)
        return pc.at_most(n * np.sum(x**2) - np.sum(x) ** 2, (n * (x.max() - x.min())) ** 2 / c)

    return claim


def dunkl_williams(c):
    def claim(x, y):
        gap = norm(x / norm(x) - y / norm(y))
        return pc.at_most(gap, c * norm(x - y) / (norm(x) + norm(y)))

    return claim


def wirtinger(c):
    def claim(x):
        path = [0.0, *x, 0.0]
        energy = sum((path[i + 1] - path[i]) ** 2 for i in range(len(x) + 1))
        return pc.at_least(
            energy, c * math.sin(math.pi / (2 * len(x) + 2)) ** 2 * sum(v * v for v in x)
        )

    return claim


def weyl(c):
    def claim(A, E):
        shifts = np.linalg.eigvalsh(A + E) - np.linalg.eigvalsh(A)
        return pc.at_most(np.max(np.abs(shifts)), c * norm(E, 2))

    return claim


def kantorovich(c):
    def claim(B, x):
        A = B @ B.T + 0.1 * np.eye(3)
        spectrum = scipy.linalg.eigvalsh(A)
        m, M = spectrum[0], spectrum[-1]
        product = (x @ A @ x) * (x @ np.linalg.solve(A, x))
        return pc.at_most(product, (m + M) ** 2 / (c * m * M) * (x @ x) ** 2)

    return claim


def stein_loss(c):
    def claim(S):
        A = np.eye(3) + S
        logdet = 2 * np.sum(np.log(np.diag(np.linalg.cholesky(A))))
        top = max(1, np.linalg.eigvalsh(A)[-1])
        return pc.at_least(np.trace(A) - logdet - 3, norm(S, "fro") ** 2 / (c * top**2))

    return claim


def eckart_young(c):
    def claim(A, B):
        pc.assume(pc.at_least(np.linalg.det(B.T @ B), 0.01))
        Q, _ = np.linalg.qr(B)
        sigma = np.linalg.svd(A, compute_uv=False)
        return pc.at_least(norm(A - Q @ (Q.T @ A), 2), c * sigma[2])

    return claim


def neumann(c):
    def claim(E):
        r = norm(E, 2)
        pc.assume(pc.at_most(r, 0.9))
        identity = np.eye(len(E))
        return pc.at_most(norm(np.linalg.inv(identity - E) - identity - E, 2), c * r**2 / (1 - r))

    return claim


def softplus(x):
    return np.log(1 + np.exp(x))


def gradient_descent(c):
    def claim(mu, L, start, steps):
        curvatures = np.array([mu, (mu + L) / 2, L])
        x = start
        for _ in range(steps):
            x = x - 2 / (mu + L) * curvatures * x
        return pc.at_most(norm(x), c * ((L - mu) / (L + mu)) ** steps * norm(start))

    return claim


def sublinear(c):
    def claim(a, n):
        for _ in range(n):
            a -= a * a
        return pc.at_most(a, c / n)

    return claim


def angle_after(t, depth):
    if depth == 0:
        return t
    cosine = ((pi - t) * math.cos(t) + math.sin(t)) / pi
    return angle_after(math.acos(min(cosine, 1.0)), depth - 1)


def stechkin(c):
    def claim(x, s):
        tail = np.sort(np.abs(x))[:-s]
        return pc.at_most(norm(tail), norm(x, 1) / (c * np.sqrt(s)))

    return claim


def welch(c):
    def claim(A):
        m, n = A.shape
        lengths = norm(A, axis=0)
        pc.assume(bool(lengths.min() > 0.1))
        U = A / lengths
        coherence = np.abs(U.T @ U - np.eye(n)).max()
        return pc.at_least(coherence, c * math.sqrt((n - m) / (m * (n - 1))))

    return claim


LEMMAS = [
    # Scalar analysis
    Lemma(
        "exp-remainder",
        "Taylor's lower bound on the exponential",
        lambda c: lambda x: pc.at_least(math.exp(x) - 1 - x, x**2 / c),
        sharp=2,
        too_good=1.9,
        forall={"x": st.floats(0, 5)},
        counterexample={"x": 0.1},
    ),
    Lemma(
        "root-gap",
        "Gap between consecutive square roots",
        lambda c: lambda n: pc.at_most(sqrt(n + 1) - sqrt(n), 1 / (c * sqrt(n))),
        sharp=2,
        too_good=2.1,
        forall={"n": st.integers(1, 10**15)},
        counterexample={"n": 100},
    ),
    Lemma(
        "stirling",
        "Robbins's remainder in Stirling's formula",
        stirling,
        sharp=12,
        too_good=12.6,
        forall={"n": st.integers(1, 10**7)},
        counterexample={"n": 10},
    ),
    Lemma(
        "sine-parabola",
        "A parabola below the sine's arch",
        lambda c: lambda t: pc.at_least(np.sin(t), c * t * (1 - t / np.pi)),
        sharp=1,
        too_good=1.05,
        forall={"t": st.floats(0, math.pi)},
        counterexample={"t": 0.05},
    ),
    Lemma(
        "am-gm-gap",
        "Cartwright and Field's refinement of AM-GM",
        lambda c: (
            lambda a, b: pc.at_least((a + b) / 2 - math.sqrt(a * b), (a - b) ** 2 / (c * max(a, b)))
        ),
        sharp=8,
        too_good=7.6,
        forall={"a": st.floats(0.1, 1e6), "b": st.floats(0.1, 1e6)},
        counterexample={"a": 100.0, "b": 98.0},
    ),
    # Probability and information
    Lemma(
        "pinsker",
        "Pinsker's inequality for two coins",
        lambda c: lambda p, q: pc.at_least(bernoulli_kl(p, q), c * (p - q) ** 2),
        sharp=2,
        too_good=2.1,
        forall={"p": st.floats(0.001, 0.999), "q": st.floats(0.001, 0.999)},
        counterexample={"p": 0.5, "q": 0.55},
    ),
    Lemma(
        "mills",
        "Mills's ratio bound on the Gaussian tail",
        lambda c: lambda x: pc.at_most(gaussian_tail(x), c * exp(-x * x / 2) / (x * sqrt(2 * pi))),
        sharp=1,
        too_good=0.95,
        forall={"x": st.floats(0.1, 40)},
        counterexample={"x": 10.0},
    ),
    Lemma(
        "central-binomial",
        "Wallis's bound on the central binomial coefficient",
        lambda c: (
            lambda n: pc.at_most(
                math.factorial(2 * n) // math.factorial(n) ** 2,
                c * np.power(4.0, n) / np.sqrt(np.pi * n),
            )
        ),
        sharp=1,
        too_good=0.95,
        forall={"n": st.integers(1, 1000)},
        counterexample={"n": 50},
    ),
    Lemma(
        "popoviciu",
        "Popoviciu's bound on a variance, for integer data",
        popoviciu,
        sharp=4,
        too_good=4.2,
        forall={"x": whole(6, 10**10)},
        counterexample={"x": np.array([7, 7, 7, -3, -3, -3])},
    ),
    Lemma(
        "log-sum-exp",
        "The log-partition function exceeds the maximum by at most log n",
        lambda c: lambda x: pc.at_most(np.log(np.sum(np.exp(x))) - np.max(x), c * np.log(len(x))),
        sharp=1,
        too_good=0.95,
        forall={"x": st.lists(st.floats(-800, 800), min_size=2, max_size=10)},
        counterexample={"x": [3.0, 3.0, 3.0]},
    ),
    # Vector norms
    Lemma(
        "l1-l2",
        "Equivalence of the 1-norm and the 2-norm, in single precision",
        lambda c: lambda x: pc.at_most(np.abs(x).sum(), c * np.sqrt(x.size * (x @ x))),
        sharp=1,
        too_good=0.95,
        forall={"x": st.integers(2, 30).flatmap(lambda n: singles(n, -100, 100))},
        counterexample={"x": np.array([1, -1, 1], dtype=np.float32)},
    ),
    Lemma(
        "dunkl-williams",
        "The Dunkl-Williams inequality in Euclidean space",
        dunkl_williams,
        sharp=2,
        too_good=1.9,
        forall={"x": nonzero(4, 100), "y": nonzero(4, 100)},
        counterexample={"x": np.array([3.0, 4, 0, 0]), "y": np.array([0.0, 0, 5, 0])},
    ),
    Lemma(
        "wirtinger",
        "The discrete Wirtinger inequality of Fan, Taussky and Todd",
        wirtinger,
        sharp=4,
        too_good=4.2,
        forall={"x": st.lists(st.floats(-1, 1), min_size=6, max_size=12)},
        counterexample={"x": [0.43, 0.78, 0.97, 0.97, 0.78, 0.43]},
    ),
    # Matrices
    Lemma(
        "weyl",
        "Weyl's perturbation bound for eigenvalues",
        weyl,
        sharp=1,
        too_good=0.95,
        forall={"A": symmetric(4, 1000), "E": symmetric(4, 0.001)},
        counterexample={"A": np.diag([1.0, 2, 3, 4]), "E": np.diag([0.0005, 0, 0, 0])},
    ),
    Lemma(
        "commutator",
        "The Böttcher-Wenzel inequality",
        lambda c: (
            lambda A, B: pc.at_most(norm(A @ B - B @ A) ** 2, c * norm(A) ** 2 * norm(B) ** 2)
        ),
        sharp=2,
        too_good=1.9,
        forall={"A": reals((3, 3), 10), "B": reals((3, 3), 10)},
        counterexample={"A": np.diag([1.0, 0], 1), "B": np.diag([1.0, 0], -1)},
    ),
    Lemma(
        "kantorovich",
        "Kantorovich's inequality",
        kantorovich,
        sharp=4,
        too_good=4.2,
        forall={"B": reals((3, 3), 30), "x": reals(3)},
        counterexample={"B": np.diag([1.0, 2, 3]), "x": np.array([1.0, 0, 1])},
    ),
    Lemma(
        "stein-loss",
        "Strong convexity of the log-determinant divergence",
        stein_loss,
        sharp=2,
        too_good=1.9,
        forall={"S": symmetric(3, 0.3)},
        counterexample={"S": np.diag([-0.02, 0, 0])},
    ),
    Lemma(
        "eckart-young",
        "The Eckart-Young-Mirsky theorem, for projections of rank two",
        eckart_young,
        sharp=1,
        too_good=1.05,
        forall={"A": reals((4, 3), 100), "B": reals((4, 2))},
        counterexample={"A": np.eye(4, 3) * [3, 2, 1], "B": np.eye(4, 2)},
    ),
    Lemma(
        "neumann",
        "Remainder of the Neumann series",
        neumann,
        sharp=1,
        too_good=0.95,
        forall={"E": reals((3, 3), 0.4)},
        counterexample={"E": np.diag([0.25, 0.1, 0])},
    ),
    # Optimisation
    Lemma(
        "logistic-smoothness",
        "The descent lemma for the logistic loss",
        lambda c: (
            lambda x, y: pc.at_most(
                softplus(y) - softplus(x) - expit(x) * (y - x), (y - x) ** 2 / c
            )
        ),
        sharp=8,
        too_good=8.4,
        forall={"x": st.floats(-50, 50), "y": st.floats(-50, 50)},
        counterexample={"x": 0.0, "y": 0.5},
    ),
    Lemma(
        "gradient-descent",
        "Linear rate of gradient descent on a quadratic, with the best fixed step",
        gradient_descent,
        sharp=1,
        too_good=0.95,
        forall={
            "mu": st.floats(0.1, 1),
            "L": st.floats(1, 10),
            "start": reals(3),
            "steps": st.integers(1, 100),
        },
        counterexample={"mu": 0.5, "L": 2.0, "start": np.array([1.0, 0, 1]), "steps": 20},
    ),
    Lemma(
        "sublinear",
        "The recursion behind 1/n rates in convex optimisation",
        sublinear,
        sharp=1,
        too_good=0.95,
        forall={"a": st.floats(0, 1), "n": st.integers(1, 400)},
        counterexample={"a": 0.5, "n": 400},
    ),
    # ReLU networks and compressed sensing
    Lemma(
        "deep-angle",
        "Hand and Voroninski's decay of angles through random ReLU layers",
        lambda c: lambda t, depth: pc.at_most(angle_after(t, depth), c * pi / depth),
        sharp=3,
        too_good=2.85,
        forall={"t": st.floats(0, math.pi), "depth": st.integers(1, 300)},
        counterexample={"t": math.pi, "depth": 300},
    ),
    Lemma(
        "stechkin",
        "Stechkin's bound on best s-term approximation, with the sharp constant",
        stechkin,
        sharp=2,
        too_good=2.1,
        forall={"x": sparse(20, 8, 10), "s": st.integers(1, 6)},
        counterexample={"x": np.array([1.0] * 6 + [0.0] * 14), "s": 3},
    ),
    Lemma(
        "welch",
        "Welch's bound on coherence",
        welch,
        sharp=1,
        too_good=1.05,
        forall={"A": reals((3, 4))},
        counterexample={"A": np.array([[1.0, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]])},
    ),
]
