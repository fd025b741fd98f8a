"""How stably an injective layer can be inverted."""

import math
from collections.abc import Iterator

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from ..shared.instances import floats, small_integers
from ..shared.internals import Array, Instance
from .planar import least_rank, least_singular_value


def _injective_layers(rng: np.random.Generator) -> Iterator[Instance]:
    for m in rng.choice([4, 7], 60):
        B = rng.integers(-1, 2, (2, 2))
        W, x = np.vstack([B, -B, rng.integers(-2, 3, (m - 4, 2))]), rng.uniform(-1, 1, 2)
        yield {"W": W, "x": x, "y": -x}


@pc.claim(
    "injective.theorem8",
    title="The inverse is Lipschitz",
    source="Theorem 8",
    forall={
        "W": small_integers(4, 2, bound=2) | small_integers(7, 2, bound=2),
        "x": floats(2),
        "y": floats(2),
    },
    aimed=_injective_layers,
    draws=150,
    tightened={"c": 2.01},
)
def theorem8(W: Array, x: Array, y: Array, *, c: float = 1) -> pc.Comparison:
    r"""If the active rows span at every point, then $\|\mathrm{relu}(Wx) - \mathrm{relu}(Wy)\| \geq
    s\|x - y\|/\sqrt{2m}$, where $s$ is the least singular value that they have anywhere.

    Attacked for two inputs and 4 or 7 rows. It follows from injective.theorem8.sharper.
    """
    pc.assume(least_rank(W) == 2)
    bound = c * least_singular_value(W) * np.linalg.norm(x - y) / math.sqrt(2 * len(W))
    return pc.at_least(
        np.linalg.norm(np.maximum(W @ x, 0) - np.maximum(W @ y, 0)), bound, "distance"
    )


def _best_factor(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    """From below by the claim, and from above by two opposite inputs of the layer [I; −I]."""
    W, x = np.vstack([np.eye(2), -np.eye(2)]), np.array([1.0, 0.0])
    change = np.linalg.norm(np.maximum(W @ x, 0) - np.maximum(W @ -x, 0))
    upper = math.ceil(1000 * change / 2 / least_singular_value(W)) / 1000
    return [pc.exhibits.Row("factor of s, at any width", "1/√(2m)", f"[0.5, {upper}]", "bracket")]


@pc.claim(
    "injective.theorem8.sharper",
    title="The factor 1/√(2m) can be ½",
    source="Theorem 8",
    role="addition",
    forall={"mean": st.floats(min_value=0)},
    sharp=_best_factor,
)
def sharper(mean: float) -> pc.Comparison:
    r"""If $a + b \geq 0$, then $|\mathrm{relu}(a) - \mathrm{relu}(b)| \geq |a - b|/2$. So Theorem 8
    holds with $\frac{1}{2}$ in place of $1/\sqrt{2m}$.

    Take $a = \langle w, x\rangle$ and $b = \langle w, y\rangle$ for the rows active at
    $(x + y)/2$, and add the squares. Both sides scale with $(a, b)$, so we take $a - b = 2$. The paper
    is right that $s$ alone is too optimistic, but the factor need not fall with $m$. Freeman and
    Haider published this bound (arXiv 2502.09898).
    """
    return pc.at_least(max(mean + 1, 0) - max(mean - 1, 0), 1, "gap after the ReLU")


def _crossings(rng: np.random.Generator) -> Iterator[Instance]:
    for _ in range(10):
        x, t = rng.uniform(-1, 1, 2), np.array([0.25, 0.5, 0.75])
        yield {"W": rng.uniform(-1, 1, (4, 2)), "x": x, "y": x / 2, "t": t}


@pc.claim(
    "injective.lemma34",
    title="A segment's image is nearly straight",
    source="Lemma 34",
    forall={"W": floats(4, 2), "x": floats(2), "y": floats(2), "t": floats(3)},
    aimed=_crossings,
    tightened={"c": 0.99},
)
def lemma34(W: Array, x: Array, y: Array, t: Array, *, c: float = 1) -> list[pc.Comparison]:
    r"""For $n_t$ points in order on the segment from $x$ to $y$, ends included, the distances between
    consecutive outputs add up to at most $\sqrt{n_t}\|\mathrm{relu}(Wx) - \mathrm{relu}(Wy)\|$, and
    their squares to at most $\|\mathrm{relu}(Wx) - \mathrm{relu}(Wy)\|^2$.

    Attacked with five points.
    """
    outputs = [np.maximum(W @ (x + s * (y - x)), 0) for s in [0, *np.sort(abs(t)), 1]]
    steps = np.linalg.norm(np.diff(np.array(outputs), axis=0), axis=1)
    whole = np.linalg.norm(outputs[-1] - outputs[0])
    return [
        pc.at_most(steps.sum(), c * math.sqrt(5) * whole, "length"),
        pc.at_most((steps**2).sum(), c * whole**2, "sum of squares"),
    ]
