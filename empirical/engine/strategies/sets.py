"""The sets of `pc.sets`, each as the image of a box of choices."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from priorcheck.empirical.runtime import Array, positive, whole, within
from priorcheck.empirical.runtime.memory import require_memory

COPIES = 100  # a search keeps at least so many points


class Set(st.SearchStrategy[Array]):
    """The values of `member` on arrays of one shape, whose scale it ignores.

    With `nonzero`, it reads only that many of the largest entries.
    """

    def __init__(
        self, name: str, shape: tuple[int, ...], member: Callable[[Array], Array], nonzero: int = 0
    ) -> None:
        super().__init__()
        self.name, self.shape, self.member, self.nonzero = name, shape, member, nonzero
        self.raw = box(shape)

    def do_draw(self, data: Any) -> Array:
        raw = data.draw(self.raw)
        # Or the squares of tiny entries would underflow.
        return self.member(raw / np.abs(raw).max() if raw.any() else np.ones(self.shape))

    def __repr__(self) -> str:
        return self.name


def _scaled(radius: float, size: int, raw: Array) -> Array:
    return raw[:size] * (radius / np.sqrt(raw @ raw))


def _largest(radius: float, count: int, raw: Array) -> Array:
    if np.count_nonzero(raw) > count:
        raw = raw.copy()
        raw[np.argsort(-np.abs(raw), kind="stable")[count:]] = 0
    return _scaled(radius, len(raw), raw)


def _gram(trace: float, raw: Array) -> Array:
    gram = raw @ raw.T
    return (gram + gram.T) * (trace / 2 / np.trace(gram))


def _polar(raw: Array) -> Array:
    left, _, right = np.linalg.svd(raw)
    return left @ right


def sphere(n: int, radius: float = 1) -> st.SearchStrategy[Array]:
    """Vectors in Rⁿ whose Euclidean norm is `radius`.

    >>> round(pc.supremum(lambda x: x.sum(), x=pc.sets.sphere(4)).lower, 6)
    2.0
    """
    n, radius = whole("n", n), positive("radius", radius)
    return Set(f"sphere({n}, {radius:.12g})", (n,), partial(_scaled, radius, n))


def ball(n: int, radius: float = 1) -> st.SearchStrategy[Array]:
    """Vectors in Rⁿ whose Euclidean norm is at most `radius`.

    >>> round(pc.infimum(lambda x: x @ x - x[0], x=pc.sets.ball(3)).upper, 6)
    -0.25
    """
    n, radius = whole("n", n), positive("radius", radius)
    # As the shadow of a sphere, it has no edge for a search to stick to.
    return Set(f"ball({n}, {radius:.12g})", (n + 1,), partial(_scaled, radius, n))


def box(shape: int | tuple[int, ...], low: float = -1, high: float = 1) -> st.SearchStrategy[Array]:
    """Arrays with every entry in [low, high].

    >>> pc.supremum(lambda x: x[0] - x[1], x=pc.sets.box(2, 0, 3)).witness["x"]
    array([3., 0.])
    """
    sizes = tuple(whole("shape", n) for n in (shape if isinstance(shape, tuple) else (shape,)))
    within("high", high, within("low", low, -np.inf))
    require_memory(COPIES * math.prod(sizes), f"searching among arrays of shape {sizes}")
    return arrays(float, sizes, elements=st.floats(low, high))


def sparse(n: int, k: int, radius: float = 1) -> st.SearchStrategy[Array]:
    """Vectors in Rⁿ of norm `radius`, with at most k entries that are not 0.

    >>> round(pc.supremum(lambda x: x.sum(), x=pc.sets.sparse(10, 4)).lower, 6)
    2.0
    """
    k, radius = whole("k", k, 1, n := whole("n", n)), positive("radius", radius)
    return Set(f"sparse({n}, {k}, {radius:.12g})", (n,), partial(_largest, radius, k), k)


def psd(n: int, trace: float = 1) -> st.SearchStrategy[Array]:
    """Symmetric positive semidefinite n × n matrices with this trace.

    >>> round(pc.supremum(lambda S: S[0, 1], S=pc.sets.psd(2)).lower, 6)
    0.5
    """
    n, trace = whole("n", n), positive("trace", trace)
    return Set(f"psd({n}, {trace:.12g})", (n, n), partial(_gram, trace))


def orthogonal(n: int) -> st.SearchStrategy[Array]:
    """Orthogonal n × n matrices, of either determinant.

    >>> round(pc.infimum(np.trace, a=pc.sets.orthogonal(3)).upper, 6)
    -3.0
    """
    return Set(f"orthogonal({whole('n', n)})", (n, n), _polar)
