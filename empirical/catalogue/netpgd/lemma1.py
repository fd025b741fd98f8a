"""Lemmas 1 and 3 of the Net-PGD paper: a Gaussian matrix preserves the lengths of images."""

import math
from typing import Any

import numpy as np
from hypothesis import strategies as st

from priorcheck import theory
from priorcheck.empirical.catalogue.instances import decoder, small_integers
from priorcheck.empirical.constants.rec.quantity import rec
from priorcheck.empirical.engine.claims import Instance, claim
from priorcheck.empirical.engine.comparisons import Comparison, at_most, close_to
from priorcheck.empirical.engine.strategies.objects import SEEDS
from priorcheck.empirical.geometry.regions import count_regions
from priorcheck.empirical.measurements.operators import gaussian_matrix
from priorcheck.empirical.priors import Decoder
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.exhibits import Chart, Exhibit, Row, Series


def _sensed_decoder(rng: np.random.Generator, n: int, d1: int, k2: int) -> Instance:
    return {"A": gaussian_matrix(rng, n, 2 * d1), "D": decoder(rng, d1, [2, k2], 2 * d1)}


def printed_rate(A: Array, D: Decoder) -> float:
    """√(k1·k2·log d / n)."""
    rows, pixels = A.shape
    return math.sqrt(math.prod(D.shapes[0]) * math.log(pixels) / rows)


@claim(
    "netpgd.lemma1",
    title="Set-REC from n ~ k₁k₂·log d/α² measurements",
    source="Lemma 1",
    sizes={"n": [50, 800], "d1": [6, 36]},
    draw=lambda rng, n, d1: _sensed_decoder(rng, n, d1, 2),
    draws=50,
)
def lemma1(A: Array, D: Decoder) -> Comparison:
    r"""For a two-layer decoder with range $S$, a Gaussian $A$ has
    $(1-\alpha)\|x\|^2 \leq \|Ax\|^2 \leq (1+\alpha)\|x\|^2$ on $S$ with
    $\alpha \leq C\sqrt{k_1 k_2 \log d\,/\,n}$.

    Here $k_1 = k_2 = 2$ and $d = 2d_1$, where $\alpha$ is computed exactly.
    """
    return at_most(rec(A, D), printed_rate(A, D), "α")


@claim(
    "netpgd.lemma1.width",
    title="The same law as the decoder widens",
    source="Lemma 1",
    sizes={"k": [2, 4, 16]},
    draw=lambda rng, k: {
        "A": gaussian_matrix(rng, 4000, 1089),
        "D": decoder(rng, 1024, [k, k], 1089),
    },
    draws=2,
    thorough_only=True,
)
def lemma1_width(A: Array, D: Decoder) -> Comparison:
    r"""The constant $C$ of Lemma 1 does not grow with $k = k_1 = k_2$.

    Here $d = 1089$, $n = 4000$ and $d_1 = 1024$, well above $k_1 k_2$, so that the range of $U$
    does not cap $\alpha$. The lower end of each bracket is used.
    """
    return at_most(rec(A, D, effort="quick"), printed_rate(A, D), "α")


def _paper_sizes(rng: np.random.Generator) -> Exhibit:
    experiments = [("MNIST", 15 * 15, 784), ("CelebA", 120 * 15, 12288)]
    return Exhibit(
        [
            Row(f"k₁k₂·log d for {name}", f"under d = {d}", f"{size * math.log(d):.0f}", "exact")
            for name, size, d in experiments
        ]
    )


@claim(
    "netpgd.lemma1.explicit",
    title="An explicit constant, with d₁ in place of k₁k₂·log d",
    source="beside Lemma 1",
    role="addition",
    probability=0.9,
    draw=lambda rng: {"A": gaussian_matrix(rng, 400, 64), "D": decoder(rng, 16, [8, 8], 64)},
    draws=100,
    exhibit=_paper_sizes,
)
def lemma1_explicit(A: Array, D: Decoder) -> Comparison:
    r"""With probability $1-\delta$, $\alpha \leq 2s + s^2$ for
    $s = (\sqrt{d_1} + \sqrt{2\log(2/\delta)})/\sqrt{n}$, whatever $k_1$ and $k_2$ are.

    $S$ lies in the range of $U$, which has dimension $d_1$. This matters because
    $k_1 k_2 \log d$ exceeds $d$ itself in both of the paper's experiments. Tested at
    $\delta = 0.1$, $d_1 = 16$, $k_1 = k_2 = 8$ and $n = 400$.
    """
    bound = theory.decoder_distortion(
        len(A), len(D.latent), D.channels[0], D.widths[0], failure=0.1
    )
    return at_most(rec(A, D, effort="quick"), bound, "α")


def _counts(rng: np.random.Generator) -> Exhibit:
    rows = list(range(2, 13))
    counts = [count_regions(rng.normal(size=(d1, 3))) for d1 in rows]
    series = [
        Series("counted, Gaussian Z", rows, counts, "points"),
        Series(
            r"$2\sum_{i<k_1}\binom{d_1-1}{i}$", rows, [theory.region_count(d1, 3) for d1 in rows]
        ),
        Series("printed, $d_1^{k_1}$", rows, [d1**3 for d1 in rows], "limit"),
    ]
    row = Row("patterns of a neuron, d₁ = 12, k₁ = 3", f"≤ {12**3}", str(counts[-1]), "exact")
    return Exhibit([row], [Chart("$d_1$", "sign patterns, $k_1 = 3$", series, "y")])


@claim(
    "netpgd.lemma1.regions",
    title="At most d₁^(k₁k₂) sign patterns",
    source="proof of Lemma 1",
    role="proof step",
    forall={"Z": small_integers(7, 4), "d1": st.integers(2, 7), "k1": st.integers(1, 4)},
    exhibit=_counts,
)
def regions(Z: Any, d1: int, k1: int) -> Comparison:
    r"""For $d_1 \geq 2$, the ReLUs cut the space of $W_1$ into at most $d_1^{k_1 k_2}$ open cells.

    The neurons are independent, so it is enough that one has at most $d_1^{k_1}$. Its cells are
    counted exactly, for $Z$ with zero, parallel and dependent rows too.
    """
    return at_most(count_regions(Z[:d1, :k1]), d1**k1, "sign patterns")


@claim(
    "netpgd.lemma1.regions.generic",
    title="The exact count for a generic Z",
    source="beside Lemma 1",
    role="addition",
    forall={"seed": SEEDS, "d1": st.integers(1, 8), "k1": st.integers(1, 4)},
    draws=100,
)
def regions_generic(seed: int, d1: int, k1: int) -> Comparison:
    r"""For a Gaussian $Z$, a neuron has exactly $2\sum_{i<k_1}\binom{d_1-1}{i}$ sign patterns."""
    latent = np.random.default_rng(seed).normal(size=(d1, k1))
    return close_to(count_regions(latent), theory.region_count(d1, k1), "sign patterns")


@claim(
    "netpgd.lemma3",
    title="A Gaussian matrix embeds a subspace",
    source="Lemma 3",
    probability=0.99,
    draw=lambda rng: {"AB": gaussian_matrix(rng, theory.embedding_rows(0.5, 20, 0.01), 20)},
    draws=1000,
)
def lemma3(AB: Array) -> Comparison:
    r"""With $n = O(\alpha^{-2}(k + \log(1/\delta)))$ rows, $A$ has distortion at most $\alpha$ on
    a fixed $k$-dimensional subspace, with probability $1-\delta$.

    The Davidson–Szarek inequality names the constant:
    $n = (\sqrt{k} + \sqrt{2\log(2/\delta)})^2/(\sqrt{1+\alpha}-1)^2$. Tested at $k = 20$,
    $\alpha = 0.5$ and $\delta = 0.01$. For an orthonormal basis $B$, $AB$ is again Gaussian, and
    its singular values give the distortion exactly.
    """
    return at_most(np.abs(np.linalg.eigvalsh(AB.T @ AB) - 1).max(), 0.5, "distortion")
