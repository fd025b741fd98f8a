"""The S-REC for a piecewise linear generator."""

import math
from collections.abc import Iterator

import numpy as np

import priorcheck as pc

from ..shared.internals import Array, Instance, count_regions, gaussian_matrix, generator_pieces
from .sensing import network


def _alpha(G: pc.Generator, A: Array) -> float:
    """An α with S-REC(G(Rᵏ), 1 − α, 0). It is the least one wherever `rec` is exact."""
    return max(1 - math.sqrt(max(pc.rec(A, G, "differences", effort="quick").gamma.lower, 0)), 0)


def _sensed(rng: np.random.Generator, m: int = 100) -> Instance:
    return {"G": network(rng, [2, 4, 12]), "A": gaussian_matrix(rng, m, 12)}


def _live(G: pc.Generator) -> bool:
    return bool(G(np.vstack([np.eye(2), -np.eye(2)])).any())


@pc.claim(
    "bora.lemma42",
    title="On a ReLU network, α falls like 1/√m",
    source="Lemma 4.2",
    sizes={"m": [16, 64, 4096]},
    draw=_sensed,
    draws=80,
    tightened={"power": 0.65},
)
def lemma42(G: pc.Generator, A: Array, *, power: float = 0.5) -> pc.Comparison:
    r"""For $d$ layers of at most $c$ nodes, $m = \Omega(kd\log(c)/\alpha^2)$ Gaussian rows give the
    S-REC$(G(\mathbb{R}^k), 1 - \alpha, 0)$ with high probability.

    The networks are $2 \to 4 \to 12$, for which the least $\alpha$ is found exactly, over all
    pairs of signals. Only the law in $m$ is tested.
    """
    pc.assume(_live(G))
    return pc.at_most(_alpha(G, A), (2 * 2 * math.log(12) / len(A)) ** power, "α")


@pc.claim(
    "bora.lemma42.union",
    title="The S-REC on each face gives it on their union",
    source="Proof of Lemma 4.2",
    role="proof step",
    cases=[{"A": np.array([[1.0, 1.0]]), "alpha": 0.2}],
)
def union(A: Array, alpha: float) -> pc.Comparison:
    r"""If $A$ has the S-REC$(F, 1 - \alpha, 0)$ on every face $F$ of the range, it has it on the
    range, so a union bound over the $c^{kd}$ faces is enough.

    Two signals can lie on different faces. The range of $\mathrm{relu}(z, -z)$ is two rays, and
    $A = (1, 1)$ keeps the lengths on each but sends both to one. So does any $A$ near it, which a
    Gaussian row can be. A union over pairs of faces mends this, and changes only the unnamed
    constants: the lemma stands.
    """
    G = pc.Generator([[[1], [-1]]])
    for ray in (G([1]), G([-1])):
        pc.assume(pc.at_least(np.linalg.norm(A @ ray), (1 - alpha) * np.linalg.norm(ray)))
    return pc.at_least(pc.rec(A, G, "differences").gamma, (1 - alpha) ** 2, "least ‖Ax‖²/‖x‖²")


def _rows_for_the_vae(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    """α = 1/5 and p = 0.1 for the MNIST decoder 20 → 500 → 500 → 784, were all its layers rectified."""
    pairs = generator_pieces(20, [500, 500, 784], biases=True) ** 2
    span = 2 * 20 + 1  # of the differences between two affine faces
    m = math.ceil((math.sqrt(span) + math.sqrt(2 * math.log(10 * pairs))) ** 2 / 0.2**2)
    name = "m that this union bound asks at the widths of the paper's VAE (n = 784)"
    return [pc.exhibits.Row(name, "unnamed", f"{m:,}", "certified bound")]


@pc.claim(
    "bora.lemma42.union.repaired",
    title="A union over pairs of faces gives it",
    source="Proof of Lemma 4.2",
    role="repair",
    probability=0.9,
    draw=_sensed,
    draws=60,
    tightened={"c": 0.2},
    sharp=_rows_for_the_vae,
)
def union_repaired(G: pc.Generator, A: Array, *, c: float = 1) -> pc.Comparison:
    r"""With $N$ faces, the S-REC holds with probability $1 - p$ for $\alpha = (\sqrt{2k} +
    \sqrt{2\log(N^2/p)})/\sqrt{m}$.

    Two faces of a network without biases span at most $2k$ dimensions, and the Davidson–Szarek
    inequality applies to each pair. Tested at $p = 0.1$ and $m = 100$ on $2 \to 4 \to 12$ networks.
    """
    pc.assume(_live(G))
    faces = generator_pieces(2, [4, 12], biases=False)
    alpha = (2 + math.sqrt(2 * math.log(faces**2 / 0.1))) / math.sqrt(len(A))
    return pc.at_most(_alpha(G, A), c * alpha, "α")


def _hyperplanes(rng: np.random.Generator) -> Iterator[Instance]:
    """Rows (w, b). Small entries make many of them parallel, or meet in one point."""
    for bound in [1, 2, 1000] * 20:
        shape = rng.integers(1, 13), rng.integers(2, 5)
        yield {"planes": rng.integers(-bound, bound + 1, shape)}


@pc.claim(
    "bora.lemma83",
    title="c hyperplanes make O(cᵏ) cells",
    source="Lemma 8.3",
    aimed=_hyperplanes,
    tightened={"fewer": 1},
)
def lemma83(planes: Array, *, fewer: int = 0) -> pc.Comparison:
    r"""$c$ hyperplanes cut $\mathbb{R}^k$ into $O(c^k)$ cells.

    Checked in the sharp form that the proof's recursion gives, $\sum_{i \leq k}\binom{c}{i}$, by
    exact counts for $c \leq 12$ and $k \leq 3$.
    """
    c, k = len(planes), planes.shape[1] - 1
    # With one more coordinate t, each cell is a cone on either side of t = 0.
    cells = count_regions(np.vstack([planes, [0] * k + [1]])) // 2
    return pc.at_most(cells, sum(math.comb(c, i) for i in range(k + 1)) - fewer, "cells")
