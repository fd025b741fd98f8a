"""The two recovery theorems, at numbers of measurements with every unnamed constant set to 1."""

import math
from typing import Any

import numpy as np
from numpy.linalg import norm

import priorcheck as pc

from ..shared.internals import Array, Instance, gaussian_matrix
from .sensing import disc, network


def _off_the_range(rng: np.random.Generator) -> Instance:
    """x* is a signal plus a tenth of its length in a random direction."""
    G = network(rng, [2, 10, 60])
    A = gaussian_matrix(rng, math.ceil(2 * 2 * math.log(60)), 60)
    x, other = G(rng.normal(size=(2, 2)))
    off = x + 0.1 * norm(x) * rng.normal(size=60) / math.sqrt(60)
    return {"G": G, "A": A, "x": x, "off": off, "eta": A @ (other - x) / 10}


def _errors(G: pc.Generator, A: Array, x: Array, off: Array, eta: Array) -> tuple[Any, ...]:
    """The error with noise alone, the error off the range, and the distance to the range."""

    def best(matrix: Array, y: Array) -> Array:
        return G(pc.landscape(G, y, matrix=matrix, model="linear").minimiser)

    fits = best(A, A @ x + eta) - x, best(A, A @ off) - off, best(np.eye(len(x)), off) - off
    return norm(fits[0]), norm(fits[1]), norm(fits[2])


def _factors(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    drawn = [_off_the_range(rng) for _ in range(30)]
    noisy, off, distance = np.transpose([_errors(**one) for one in drawn])
    model, noise = max(off / distance), max(noisy / [norm(one["eta"]) for one in drawn])
    name = "factors of the distance and of ‖η‖, largest of 30 draws"
    return [pc.exhibits.Row(name, "6, 3", f"{model:.2f}, {noise:.2f}", "estimate")]


@pc.claim(
    "bora.theorem11",
    title="Recovery with a ReLU network",
    source="Theorem 1.1",
    probability=0.9,
    draw=_off_the_range,
    draws=60,
    tightened=[{"c": 1}, {"noise": 0.8}],
    sharp=_factors,
)
def theorem11(
    G: pc.Generator, A: Array, x: Array, off: Array, eta: Array, *, c: float = 6, noise: float = 3
) -> list[pc.Comparison]:
    r"""For a ReLU network of $d$ layers and $m = O(kd\log n)$, any $\hat z$ within $\epsilon$ of the
    least $\|y - AG(z)\|$ has, with high probability, $\|G(\hat z) - x^*\| \leq 6\min_z\|G(z) - x^*\|
    + 3\|\eta\| + 2\epsilon$.

    Tested at probability 0.9 and $m = kd\log n = 17$, on $2 \to 10 \to 60$ networks, where the global
    minimum is found exactly. Each draw tries the terms apart: noise that points to another signal,
    and an $x^*$ off the range.
    """
    noisy, error, distance = _errors(G, A, x, off, eta)
    return [
        pc.at_most(noisy, noise * norm(eta), "error with noise"),
        pc.at_most(error, c * distance, "error off the range"),
    ]


def _on_a_ball(rng: np.random.Generator) -> Instance:
    """δ = 0.01 and r = 3. The noise is half the way to another signal, which is the worst kind."""
    G = network(rng, [2, 20, 100], "tanh")
    L = math.prod(norm(W, 2) for W in G.weights)
    A = gaussian_matrix(rng, math.ceil(2 * math.log(L * 3 / 0.01)), 100)
    x, other = G(rng.choice(disc(3, 41), 2, replace=False))
    return {"G": G, "A": A, "x": x, "eta": A @ (other - x) / 2}


@pc.claim(
    "bora.theorem12.measured",
    title="Recovery with a Lipschitz generator",
    source="Theorem 1.2",
    role="addition",
    probability=0.9,
    draw=_on_a_ball,
    draws=100,
    tightened={"noise": 0.8},
)
def theorem12(
    G: pc.Generator, A: Array, x: Array, eta: Array, *, noise: float = 3
) -> pc.Comparison:
    r"""With $m = k\log(Lr/\delta)$ and probability 0.9, a signal in the range is recovered with
    $\|G(\hat z) - x^*\| \leq 3\|\eta\| + 2\delta$.

    The networks are $2 \to 20 \to 100$ and end in a tanh, with $r = 3$ and $\delta = 0.01$. $\hat z$ is
    the best point of a grid on the ball. The theorem would add $2\epsilon$ for that, so this asks
    more.
    """
    signals = G(disc(3, 41))
    fit = signals[norm(signals @ A.T - (A @ x + eta), axis=1).argmin()]
    return pc.at_most(norm(fit - x), noise * norm(eta) + 2 * 0.01, "error")
