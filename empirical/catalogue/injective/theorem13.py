"""Convolutional layers."""

from collections.abc import Iterator

import numpy as np

import priorcheck as pc

from ..shared.internals import Array, Instance


def _shifts(kernels: Array, size: int, count: int) -> Array:
    """Each kernel padded to `size`, at the first `count` offsets. Past the end it wraps around."""
    padded = np.hstack([kernels, np.zeros((len(kernels), size - kernels.shape[1]), dtype=int)])
    return np.vstack([np.roll(padded, offset, axis=1) for offset in range(count)])


def _padded(kernels: Array, P: int) -> Array:
    return _shifts(kernels, P, P - kernels.shape[1] + 1)


def _banks(rng: np.random.Generator) -> Iterator[Instance]:
    for _ in range(150):
        half = rng.integers(-1, 2, (2, width := int(rng.integers(2, 4))))
        kernels = np.vstack([half, -half, rng.integers(-1, 2, (rng.integers(3), width))])
        kernels[0, 0] += rng.integers(2)
        yield {"kernels": kernels, "P": int(rng.integers(width, 5))}


@pc.claim(
    "injective.theorem13",
    title="A convolution is injective if it is so on one patch",
    source="Theorem 13",
    aimed=_banks,
    tightened={"stride": 2},
)
def theorem13(kernels: Array, P: int, *, stride: int = 1) -> pc.Comparison:
    r"""If the kernels, padded with zeros to a width $P$ in every way, make an injective layer on
    $\mathbb{R}^P$, then their convolutional layer of stride 1 is injective.

    Attacked on periodic signals of length 5, with kernels of width 2 or 3 and $P \leq 4$.
    """
    pc.assume(bool(pc.injective(_padded(kernels, P))))
    layer = _shifts(kernels, 5, 5).reshape(5, -1, 5)[::stride].reshape(-1, 5)
    return pc.at_least(int(bool(pc.injective(layer))), 1, "injective (1 or 0)")


@pc.claim(
    "injective.theorem13.count",
    title="How many kernels Theorem 13 needs",
    source="After Theorem 13",
    role="detail",
    cases=[{"kernels": np.array([[1, 0, -1], [1, 0, 1], [-1, 0, 1], [-1, 0, -1]]), "P": 4}],
)
def count(kernels: Array, P: int) -> pc.Comparison:
    r"""Theorem 13 applies only if there are $n_c \geq 2\prod_j 1/(1 - O_j/P_j)$ kernels of width $O$.

    A kernel has $P - O + 1$ offsets, and the formula counts $P - O$. The witness is the paper's own
    second bank in Example 1. No theorem rests on the formula.
    """
    pc.assume(bool(pc.injective(_padded(kernels, P))))
    return pc.at_least(len(kernels), 2 / (1 - kernels.shape[1] / P), "kernels")


@pc.claim(
    "injective.theorem13.count.repaired",
    title="The count with every offset",
    source="After Theorem 13",
    role="repair",
    aimed=_banks,
    tightened={"c": 2.1},
)
def count_repaired(kernels: Array, P: int, *, c: float = 2) -> pc.Comparison:
    r"""Theorem 13 applies only if $n_c \geq 2\prod_j P_j/(P_j - O_j + 1)$.

    Attacked in one dimension.
    """
    pc.assume(bool(pc.injective(_padded(kernels, P))))
    return pc.at_least(len(kernels), c * P / (P - kernels.shape[1] + 1), "kernels")


def _bank(peak: int) -> Array:
    """Four flattened 2 × 2 kernels, each with `peak` in one place and −1 in the others."""
    return np.array([[peak if i == j else -1 for j in range(4)] for i in range(4)])


@pc.claim(
    "injective.example1",
    title="The example's four kernels are a basis",
    source="Example 1, Appendix A.4",
    role="detail",
)
def example1() -> pc.Comparison:
    r"""The four 2 × 2 kernels with one entry 3 and three entries −1 are a basis, so that with their
    negatives they meet the hypothesis of Theorem 13.

    They add up to zero, and each gives 0 on a constant patch. Theorem 13 is not affected.
    """
    return pc.at_least(np.linalg.matrix_rank(_bank(3)), 4, "rank")


@pc.claim(
    "injective.example1.repaired",
    title="With 4 in place of 3 they are",
    source="Example 1, Appendix A.4",
    role="repair",
)
def example1_repaired() -> pc.Comparison:
    r"""The four 2 × 2 kernels with one entry 4 and three entries −1 are a basis."""
    return pc.at_least(np.linalg.matrix_rank(_bank(4)), 4, "rank")
