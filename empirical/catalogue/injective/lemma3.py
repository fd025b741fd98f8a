"""Layers with biases."""

from collections.abc import Iterator

import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

from ..shared.instances import small_integers
from ..shared.internals import Array, Instance

LAYERS = {"W": small_integers(4, 2, bound=2), "b": small_integers(4, bound=2)}


def _shifted_axes(rng: np.random.Generator) -> Iterator[Instance]:
    for b in [[-1, -1, 2, 2], *rng.integers(-2, 3, (20, 4))]:
        yield {"W": np.array([[1, 0], [0, 1], [-1, 0], [0, -1]]), "b": np.array(b)}


@pc.claim(
    "injective.lemma3",
    title="Only the rows with nonnegative bias matter",
    source="Lemma 3",
    forall=LAYERS,
    aimed=_shifted_axes,
)
def lemma3(W: Array, b: Array) -> pc.Comparison:
    r"""$\mathrm{relu}(W\cdot + b)$ is injective if and only if the layer without biases that keeps
    the rows with $b_i \geq 0$ is.

    The "if" half stands, and it is the half that building injective layers needs. "Only if" fails:
    $t \mapsto (\mathrm{relu}(t - 1), \mathrm{relu}(2 - t))$ is injective, and $\mathrm{relu}(-t)$
    is not. The proof looks near the origin, where a row with $b_i > 0$ is active whatever the sign
    of $\langle w_i, x\rangle$.
    """
    whole, kept = pc.injective(W, b), pc.injective(W * (b >= 0)[:, None])
    return pc.close_to(int(bool(whole)), int(bool(kept)), "injective (1 or 0)")


def _mostly_kept(rng: np.random.Generator) -> Iterator[Instance]:
    for _ in range(60):
        yield {"W": rng.integers(-2, 3, (9, 2)), "b": rng.choice([-1, 0, 0, 0, 1, 2], 9)}


@pc.claim(
    "injective.lemma3.repaired",
    title="The rows with nonnegative bias are enough",
    source="Lemma 3",
    role="repair",
    forall={"W": small_integers(9, 2, bound=2), "b": small_integers(9, bound=2)},
    aimed=_mostly_kept,
    draws=150,
    tightened={"least": -1},
)
def lemma3_repaired(W: Array, b: Array, *, least: int = 0) -> pc.Comparison:
    r"""$\mathrm{relu}(W\cdot + b)$ is injective if the layer without biases that keeps the rows
    with $b_i \geq 0$ is.

    The exact condition is that the rows with $\langle w_i, x\rangle + b_i \geq 0$ span at every $x$.
    """
    pc.assume(bool(pc.injective(W * (b >= least)[:, None])))
    return pc.at_least(int(bool(pc.injective(W, b))), 1, "injective (1 or 0)")


def _relu(t: float) -> float:
    return t if t > 0 else 0


@pc.claim(
    "injective.lemma32",
    title="A nonnegative bias loses nothing",
    source="Lemma 32",
    forall={"y": st.floats(), "shifted": st.floats()},
)
def lemma32(y: float, shifted: float) -> pc.Comparison:
    r"""For $z \geq 0$, $\mathrm{relu}(x + z) = \mathrm{relu}(y + z)$ implies $\mathrm{relu}(x) =
    \mathrm{relu}(y)$.

    Checked in a stronger form: the second gap is at most the first. Both scale with $(x, y, z)$, so
    we take $x = y + 1$, and "shifted" is $y + z$. Row by row, this gives the "if" half of Lemma 3.
    """
    pc.assume(shifted >= y)
    return pc.at_most(_relu(y + 1) - _relu(y), _relu(shifted + 1) - _relu(shifted), "gap")
