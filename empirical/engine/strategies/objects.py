"""Hypothesis strategies for the objects of this field. Any size may be a number or a strategy.

Gaussian objects come from a drawn seed, since `hypothesis.extra.numpy.arrays` fills with repeats.
"""

from collections.abc import Sequence

import numpy as np
from hypothesis import strategies as st

from priorcheck.empirical.measurements.operators import gaussian_matrix
from priorcheck.empirical.priors import Decoder, Generator
from priorcheck.empirical.runtime import Array, real_array

Size = int | st.SearchStrategy[int]

SEEDS = st.integers(0, 2**32)


def _size(size: Size) -> st.SearchStrategy[int]:
    return size if isinstance(size, st.SearchStrategy) else st.just(size)


def _sizes(sizes: Sequence[Size]) -> st.SearchStrategy[tuple[int, ...]]:
    return st.tuples(*map(_size, sizes))


def rngs() -> st.SearchStrategy[np.random.Generator]:
    """NumPy generators. A witness file cannot hold one, so in a claim map it to what you draw.

    >>> from hypothesis import find
    >>> _ = find(pc.testing.rngs(), lambda rng: rng.random() > 0.5)
    """
    return SEEDS.map(np.random.default_rng)


def sensing_matrices(rows: Size, columns: Size) -> st.SearchStrategy[Array]:
    """N(0, 1/rows) entries.

    >>> from hypothesis import find
    >>> _ = find(pc.testing.sensing_matrices(3, 5), lambda A: A.shape == (3, 5))
    """
    return st.builds(gaussian_matrix, rngs(), _size(rows), _size(columns))


@st.composite
def layers(draw: st.DrawFn, rows: Size, columns: Size, *, degenerate: bool = False) -> Array:
    """N(0, 1/rows) entries. With `degenerate`, some rows are zero, parallel, opposite or heavy.

    >>> from hypothesis import find
    >>> _ = find(pc.testing.layers(4, 2, degenerate=True), lambda W: not W[0].any())
    """
    matrix = draw(sensing_matrices(rows, columns))
    if degenerate:
        row = st.integers(0, len(matrix) - 1)
        factor = st.sampled_from([0, 1, -1, 2, -0.5, 16, 2**-10])  # powers of two keep ties exact
        for target, source, scale in draw(st.lists(st.tuples(row, row, factor), max_size=4)):
            matrix[target] = scale * matrix[source]
    return matrix


def generators(widths: Sequence[Size]) -> st.SearchStrategy[Generator]:
    """Gaussian networks with the sizes k, d_1, …, d_n.

    >>> from hypothesis import find
    >>> _ = find(pc.testing.generators([2, 9]), lambda G: G.depth == 1)
    """
    return st.builds(Generator.gaussian, _sizes(widths), SEEDS)


def decoders(
    latent_rows: Size, channels: Sequence[Size], pixels: Size
) -> st.SearchStrategy[Decoder]:
    """Decoders with a uniform Z, as from `Decoder.random`.

    >>> from hypothesis import find
    >>> _ = find(pc.testing.decoders(4, [2, 1], 16), lambda D: D.output_dim == 16)
    """
    return st.builds(Decoder.random, _size(latent_rows), _sizes(channels), _size(pixels), SEEDS)


@st.composite
def hard_pairs(draw: st.DrawFn, dim: Size, layer: Array | None = None) -> tuple[Array, Array]:
    """Two unit vectors: unrelated, or equal or opposite, exactly or to between 1e-1 and 1e-15.

    With a `layer`, the first often lies on the kink of one of its rows.

    >>> from hypothesis import find
    >>> _ = find(pc.testing.hard_pairs(3), lambda pair: pair[0] @ pair[1] < -0.99)
    """
    x, other = draw(rngs()).normal(size=(2, draw(_size(dim))))
    if layer is not None and len(x) > 1 and draw(st.booleans()):
        row = real_array("layer", layer, 2)[draw(st.integers(0, len(layer) - 1))]
        for _ in range(2):  # the second pass removes the rounding of the first
            x = x - row * (row @ x) / (row @ row or 1)
    x /= np.linalg.norm(x)
    gap = draw(st.integers(1, 15).map(lambda power: 10.0**-power) | st.just(0.0))
    z = draw(
        st.sampled_from([0, 1, -1]).map(lambda side: side * x + gap * other if side else other)
    )
    return x, z / np.linalg.norm(z)
