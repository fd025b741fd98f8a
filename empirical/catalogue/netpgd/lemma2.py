"""Lemma 2 of the Net-PGD paper: how much the wrong signs cost."""

import math
from collections import defaultdict

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from ..shared.internals import SEEDS, Array, Step, independent_columns, lemma, proofs
from . import lemma2_exhibits as exhibits
from .flips import PRINTED, RADIUS, many_images, planted


@pc.claim(
    "netpgd.lemma2",
    title="The phase error is at most 0.36·‖h‖",
    source="Lemma 2",
    probability=0.9,
    draw=lambda rng: planted(rng, 60, 256),
    draws=30,
    every_constant=proofs.phase_error_is_unbounded,
    exhibit=exhibits.over_pixels,
    sharp=exhibits.with_the_adjoint,
)
def lemma2(A: Array, D: pc.Decoder, w_true: list[Array]) -> pc.Comparison:
    r"""With $n = O(k_1 k_2 \log d)$ Gaussian measurements and probability $1 - e^{-cn}$, every
    $x \in S$ with $\|x - x^*\| \leq 0.1\|x^*\|$ has
    $\|\varepsilon_p\| = \|A^\top u\| \leq 0.36\,\|x - x^*\|$, where
    $u = Ax^* \circ (1 - \mathrm{sign}(Ax^*) \circ \mathrm{sign}(Ax))$.

    The proof bounds $\|u\|$ and drops $A^\top$, which multiplies it by about $\sqrt{d/n}$. The
    draws have $n = 60$, $d = 256$ and $k_1 = k_2 = 2$, and are tested against probability 0.9.
    """
    return pc.at_most(pc.phase_error(A, D, w_true, RADIUS, effort="quick"), PRINTED, "‖ε_p‖/‖h‖")


@pc.claim(
    "netpgd.lemma2.repaired",
    title="The bound holds for ‖u‖, once n is large",
    source="Lemma 2",
    role="repair",
    probability=0.9,
    draw=lambda rng: planted(rng, 20_000, 16),
    draws=60,
    exhibit=exhibits.over_rows,
    tightened={"delta": 0.29, "probability": 0.9999},
)
def lemma2_repaired(
    A: Array, D: pc.Decoder, w_true: list[Array], *, delta: float = PRINTED
) -> pc.Comparison:
    r"""For $n$ large enough, every $x \in S$ with $\|x - x^*\| \leq 0.1\|x^*\|$ has
    $\|u\| \leq 0.36\,\|x - x^*\|$, with high probability.

    Tested at $n = 20000$ and $k_1 = k_2 = 2$, against probability 0.9. Without $A^\top$ the
    number of pixels plays no part.
    """
    return pc.at_most(
        pc.phase_error(A, D, w_true, RADIUS, adjoint=False, effort="quick"), delta, "‖u‖/‖h‖"
    )


@pc.claim(
    "netpgd.lemma2.constant",
    title="The sharp constant for ‖u‖ is 0.2918",
    source="beside Lemma 2",
    role="addition",
    exhibit=exhibits.over_radii,
    sharp=exhibits.flip_constant,
)
def constant() -> list[Step]:
    r"""For every $x$ with $\|x - x^*\| \leq 0.1\|x^*\|$,
    $\sqrt{\mathbb{E}\|u\|^2} \leq 0.2918\,\|x - x^*\|$, and 0.2917 will not do."""
    return [
        proofs.phase_moments()[0],
        lemma(
            "in the ball sin θ ≤ 0.1, ‖x − x*‖ ≥ sin θ, and 4a/π ≤ (0.2918·sin θ)²",
            lambda sine: pc.at_most(pc.theory.flip_energy(math.asin(sine)), (0.2918 * sine) ** 2),
            sine=st.floats(0, RADIUS),
        ),
        lemma(
            "where the ball touches its tangent cone, the ratio is above 0.2917",
            lambda sine: pc.at_most(0.29171, pc.theory.flip_constant(sine)),
            sine=st.floats(RADIUS, RADIUS),
        ),
    ]


@pc.claim(
    "netpgd.lemma2.moments",
    title="The phase error's mean square, in closed form",
    source="beside Lemma 2",
    role="addition",
    exhibit=exhibits.over_angles,
)
def moments() -> list[Step]:
    r"""For unit $x^*$ at angle $\theta$ from $x$ and $a = \theta - \sin\theta\cos\theta$,
    $\mathbb{E}\|u\|^2 = 4a/\pi$ and $\mathbb{E}\|A^\top u\|^2 = \frac{d+2}{n}\,\frac{4a}{\pi} +
    (1 - \frac{1}{n})\,\frac{4}{\pi^2}\,(a^2 + \sin^4\theta)$."""
    return proofs.phase_moments()


@pc.claim(
    "netpgd.lemma2.net",
    title="S has fewer than d^(k₁k₂) elements",
    source="proof of Lemma 2",
    role="proof step",
    aimed=many_images,
)
def net(Z: Array, W1s: Array) -> pc.Comparison:
    r"""$\mathrm{card}(S) < d^{k_1 k_2}$, so a union bound covers all of $S$.

    $S$ is an infinite cone; $d^{k_1 k_2}$ counts its linear pieces. The test counts distinct
    images of a decoder with $d = 4$, $k_1 = 2$ and $k_2 = 1$, in integers.
    """
    pc.assume(Z.shape == (4, 2) and W1s.shape[1:] == (2, 1))
    images = {tuple(np.maximum(Z @ W1[:, 0], 0)) for W1 in W1s}
    return pc.at_most(len(images), len(Z) ** W1s[0].size - 1, "distinct images")


@pc.claim(
    "netpgd.lemma2.net.repaired",
    title="S lies in that many subspaces",
    source="proof of Lemma 2",
    role="repair",
    forall={"seed": SEEDS, "d": st.integers(2, 12), "k2": st.integers(1, 2)},
    draws=40,
    tightened={"share": 0.99},
)
def net_repaired(seed: int, d: int, k2: int, *, share: float = 1) -> list[pc.Comparison]:
    r"""$S$ lies in at most $d^{k_1 k_2}$ subspaces of dimension $k_1 k_2$, so the union bound must
    run over a net of each.

    Integer images with $k_1 = 2$ are grouped by sign pattern, and each group's rank is computed
    exactly. A full repair must also pass from the nets to all of $S$, across the jumps of the signs.
    """
    rng = np.random.default_rng(seed)
    Z = rng.integers(-9, 10, size=(d, 2))
    groups = defaultdict(list)
    for W1, W2 in zip(
        rng.integers(-99, 100, (300, 2, k2)), rng.integers(-9, 10, (300, k2, 1)), strict=True
    ):
        if (signs := Z @ W1)[Z.any(axis=1)].all():
            groups[(signs > 0).tobytes()].append(np.maximum(signs, 0) @ W2[:, 0])
    rank = max(len(independent_columns(np.transpose(group))) for group in groups.values())
    return [
        pc.at_most(rank, share * 2 * k2, "dimension of a piece"),
        pc.at_most(len(groups), d ** (2 * k2), "pieces"),
    ]
