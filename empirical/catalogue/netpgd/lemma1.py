"""Lemmas 1 and 3 of the Net-PGD paper: a Gaussian matrix preserves the lengths of images."""

import math
from typing import Any

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from ..shared.instances import small_integers
from ..shared.internals import SEEDS, Array, count_regions, gaussian_matrix
from . import lemma1_exhibits as exhibits
from .embeddings import PIXELS, distortions, sensed_decoder


@pc.claim(
    "netpgd.lemma1",
    title="Set-REC from n ~ k₁k₂·log d/α² measurements",
    source="Lemma 1",
    sizes={"n": [30, 1000], "k2": [1, 8]},
    draw=lambda rng, n, k2: sensed_decoder(rng, n, 16, [2, k2]),
    draws=110,
    tightened=[{"power": -5}, {"power": 0.1}, {"rate": 0.7}],
)
def lemma1(A: Array, D: pc.Decoder, *, power: float = 0.5, rate: float = 0.5) -> pc.Comparison:
    r"""For a two-layer decoder with range $S$, a Gaussian $A$ has
    $(1-\alpha)\|x\|^2 \leq \|Ax\|^2 \leq (1+\alpha)\|x\|^2$ on $S$ with
    $\alpha \leq C\sqrt{k_1 k_2 \log d\,/\,n}$.

    Here $n < d = 1024$, $d_1 = 16$ and $k_1 = 2$. At a fixed $d_1$ the law of $\alpha$ does not
    depend on $d$, so $\log d$ is not tested.
    """
    n, (k1, k2) = len(A), D.shapes[0]
    form = (k1 * k2) ** power * math.sqrt(math.log(PIXELS)) / n**rate
    return pc.at_most(pc.rec(A, D, effort="quick"), form, "α")


@pc.claim(
    "netpgd.lemma1.width",
    title="The same law as the decoder widens",
    source="Lemma 1",
    sizes={"k": [2, 8]},
    draw=lambda rng, k: sensed_decoder(rng, 800, 256, [k, k]),
    draws=14,
)
def lemma1_width(A: Array, D: pc.Decoder) -> pc.Comparison:
    r"""The constant $C$ of Lemma 1 does not grow with $k = k_1 = k_2$.

    Here $d = 1024$, $n = 800$ and $d_1 = 256$, well above $k_1 k_2$, so that the range of $U$
    does not cap $\alpha$. The lower end of each bracket is used. Growth at such small $k$ says
    nothing against the lemma: $C$ may still be rising towards the ceiling that a union bound sets.
    """
    n, (k1, k2) = len(A), D.shapes[0]
    return pc.at_most(pc.rec(A, D, effort="quick"), math.sqrt(k1 * k2 * math.log(PIXELS) / n), "α")


@pc.claim(
    "netpgd.lemma1.probability",
    title="Set-REC fails with probability exp(−cα²n)",
    source="Lemma 1",
    cases=[
        {"alpha": alpha, "n": round(size / alpha**2)}
        for alpha in (0.2, 0.5, 0.95)
        for size in (14, 20, 32)
    ],
    tightened={"c": 0.19},
)
def lemma1_probability(alpha: float, n: int, *, c: float = 0.125) -> pc.Comparison:
    r"""Once $n \geq k_1 k_2 \log d\,/\,\alpha^2$, set-REC with constant $\alpha < 1$ fails with
    probability at most $e^{-c\alpha^2 n}$.

    The paper's $c$ is unnamed, and ours is 1/8. Here $d = 1024$, $k_1 = 1$ and $k_2 = 2$, and $Z$
    has both signs. Then $S$ is a plane, and $\alpha$ has a law that can be drawn a million times.
    """
    pc.assume(pc.at_least(n, 2 * math.log(PIXELS) / alpha**2))
    failures = pc.probability(lambda rng, size: distortions(rng, size, n) > alpha)
    return pc.at_most(failures, math.exp(-c * alpha**2 * n), "failure probability")


@pc.claim(
    "netpgd.lemma1.explicit",
    title="An explicit constant, with d₁ in place of k₁k₂·log d",
    source="beside Lemma 1",
    role="addition",
    probability=0.9,
    draw=lambda rng: sensed_decoder(rng, 400, 16, [8, 8]),
    draws=100,
    exhibit=exhibits.paper_sizes,
    tightened={"share": 0.5},
)
def lemma1_explicit(A: Array, D: pc.Decoder, *, share: float = 1) -> pc.Comparison:
    r"""With probability $1-\delta$, $\alpha \leq 2s + s^2$ for
    $s = (\sqrt{d_1} + \sqrt{2\log(2/\delta)})/\sqrt{n}$, whatever $k_1$ and $k_2$ are.

    $S$ lies in the range of $U$, which has dimension $d_1$. This matters because
    $k_1 k_2 \log d$ exceeds $d$ itself in both of the paper's experiments. Tested at
    $\delta = 0.1$, $d_1 = 16$, $k_1 = k_2 = 8$ and $n = 400$.
    """
    bound = pc.theory.decoder_distortion(
        len(A), len(D.latent), D.channels[0], D.widths[0], failure=0.1
    )
    return pc.at_most(pc.rec(A, D, effort="quick"), share * bound, "α")


@pc.claim(
    "netpgd.lemma1.regions",
    title="At most d₁^(k₁k₂) sign patterns",
    source="proof of Lemma 1",
    role="proof step",
    forall={"Z": small_integers(7, 4), "d1": st.integers(2, 7), "k1": st.integers(1, 4)},
    exhibit=exhibits.counts,
    tightened={"share": 0.99},
    sharp=exhibits.patterns,
)
def regions(Z: Any, d1: int, k1: int, *, share: float = 1) -> pc.Comparison:
    r"""For $d_1 \geq 2$, the ReLUs cut the space of $W_1$ into at most $d_1^{k_1 k_2}$ open cells.

    The neurons are independent, so it is enough that one has at most $d_1^{k_1}$. Its cells are
    counted exactly, for $Z$ with zero, parallel and dependent rows too.
    """
    return pc.at_most(count_regions(Z[:d1, :k1]), share * d1**k1, "sign patterns")


@pc.claim(
    "netpgd.lemma1.regions.generic",
    title="The exact count for a generic Z",
    source="beside Lemma 1",
    role="addition",
    forall={"seed": SEEDS, "d1": st.integers(1, 8), "k1": st.integers(1, 4)},
    draws=100,
    tightened={"fewer": 1},
)
def regions_generic(seed: int, d1: int, k1: int, *, fewer: int = 0) -> pc.Comparison:
    r"""For a Gaussian $Z$, a neuron has exactly $2\sum_{i<k_1}\binom{d_1-1}{i}$ sign patterns."""
    latent = np.random.default_rng(seed).normal(size=(d1, k1))
    return pc.close_to(
        count_regions(latent), pc.theory.region_count(d1, k1) - fewer, "sign patterns"
    )


@pc.claim(
    "netpgd.lemma3",
    title="A Gaussian matrix embeds a subspace",
    source="Lemma 3",
    probability=0.99,
    draw=lambda rng, *, share=1: {
        "AB": gaussian_matrix(rng, round(share * pc.theory.embedding_rows(0.5, 20, 0.01)), 20)
    },
    draws=1000,
    tightened={"share": 0.35},
)
def lemma3(AB: Array) -> pc.Comparison:
    r"""With $n = O(\alpha^{-2}(k + \log(1/\delta)))$ rows, $A$ has distortion at most $\alpha$ on
    a fixed $k$-dimensional subspace, with probability $1-\delta$.

    The Davidson–Szarek inequality names the constant:
    $n = (\sqrt{k} + \sqrt{2\log(2/\delta)})^2/(\sqrt{1+\alpha}-1)^2$. Tested at $k = 20$,
    $\alpha = 0.5$ and $\delta = 0.01$. For an orthonormal basis $B$, $AB$ is again Gaussian, and
    its singular values give the distortion exactly.
    """
    return pc.at_most(np.abs(np.linalg.eigvalsh(AB.T @ AB) - 1).max(), 0.5, "distortion")
