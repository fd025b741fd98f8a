"""The narrowest injective layers."""

from collections.abc import Iterator

import numpy as np

import priorcheck as pc

from ..shared.internals import Array, Instance


def _near_the_narrowest(rng: np.random.Generator) -> Iterator[Instance]:
    """[B; −DB] with a row more or less, or with one entry changed; and unrelated rows."""
    for _ in range(300):
        B = rng.integers(-2, 3, (n := int(rng.integers(2, 5)), n))
        W = np.vstack([B, -rng.integers(1, 4, (n, 1)) * B, rng.integers(-2, 3, (1, n))])
        W[rng.integers(2 * n), rng.integers(n)] += rng.integers(-1, 2)
        yield {"W": rng.permutation(W[: 2 * n + rng.integers(-1, 2)])}
    for _ in range(300):
        yield {"W": rng.integers(-1, 2, (rng.integers(3, 6), 2))}


def _least_ratio(rng: np.random.Generator) -> list[pc.exhibits.Row]:
    layers = [one["W"] for one in _near_the_narrowest(rng)]
    least = min(len(W) / W.shape[1] for W in layers if pc.injective(W))
    return [pc.exhibits.Row("least m/n of an injective layer", "2", f"{least:g}", "witness")]


@pc.claim(
    "injective.corollary6",
    title="An injective layer at least doubles the width",
    source="Corollary 6",
    aimed=_near_the_narrowest,
    tightened={"c": 2.1},
    sharp=_least_ratio,
)
def corollary6(W: Array, *, c: float = 2) -> pc.Comparison:
    r"""If $W$ is $m \times n$ and $\mathrm{relu}(W\cdot)$ is injective, then $m \geq 2n$."""
    pc.assume(bool(pc.injective(W)))
    return pc.at_least(len(W), c * W.shape[1], "rows")


@pc.claim(
    "injective.corollary6.form",
    title="At twice the width, the rows come in opposite pairs",
    source="Corollary 6",
    aimed=_near_the_narrowest,
    tightened={"spare": 1},
)
def form(W: Array, *, spare: int = 0) -> pc.Comparison:
    r"""If an injective layer has $m = 2n$, its rows are those of $B$ and of $-DB$, for an
    invertible $B$ and a positive diagonal $D$.

    The rows of an injective layer span, so it is enough that each has an opposite.
    """
    pc.assume(len(W) <= 2 * W.shape[1] + spare and bool(pc.injective(W)))
    gram = W @ W.T
    opposite = (gram < 0) & (gram**2 == np.outer(np.diag(gram), np.diag(gram)))
    return pc.at_most(int((~opposite.any(axis=1)).sum()), 0, "rows without an opposite")
