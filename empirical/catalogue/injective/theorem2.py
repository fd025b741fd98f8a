"""The criterion for a layer without biases."""

import priorcheck as pc

from ..shared.instances import small_integers
from ..shared.internals import Array
from .planar import collisions, least_rank


@pc.claim(
    "injective.theorem2",
    title="A layer is injective exactly if its active rows always span",
    source="Theorem 2",
    forall={"W": small_integers(8, 2, bound=2)},
    tightened={"rank": 1},
)
def theorem2(W: Array, *, rank: int = 2) -> pc.Comparison:
    r"""For $1 < n \leq m$, $\mathrm{relu}(W\cdot)$ is injective if and only if, at every $x$, the
    rows with $\langle w, x\rangle \geq 0$ span $\mathbb{R}^n$.

    Attacked on 8 × 2 integer layers, in which zero, parallel and opposite rows are common. The two
    sides are found apart: equal outputs on a grid that is fine enough, and the rank in every cell.
    """
    return pc.close_to(int(collisions(W) == 0), int(least_rank(W) >= rank), "injective (1 or 0)")
