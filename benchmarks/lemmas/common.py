"""The form of a benchmark lemma, and the strategies that both halves share.

A lemma is true in the real numbers with its `sharp` constant and false with `too_good`, which is 5%
better. An argument stands for the real number that its float holds, and `math.pi` in a body for π.
Every sharp constant is exact in binary, so no truth hangs on how it was rounded.

The truths are model-labelled: a language model wrote the lemmas from its knowledge of the
literature, without running the engine on them, and no person has reviewed them. To check them, each
body was evaluated with mpmath at 400 digits or more in place of `math`, NumPy and SciPy. Each
counterexample breaks its twin, and each true lemma held there, near it and on drawn examples. That
settles the false labels; for the true ones it is evidence and not a proof.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays


class Lemma(NamedTuple):
    name: str
    source: str
    body: Callable[[float], Callable[..., Any]]  # from a constant to the claim's function
    sharp: float
    too_good: float
    forall: dict[str, st.SearchStrategy]
    counterexample: dict[str, Any]  # inside the domain, and false with `too_good`


def reals(shape, bound=1.0):
    return arrays(np.float64, shape, elements=st.floats(-bound, bound))


def singles(shape, low, high):
    return arrays(np.float32, shape, elements=st.floats(low, high, width=32))


def whole(shape, bound):
    return arrays(np.int64, shape, elements=st.integers(-bound, bound))


def nonzero(n, bound=1.0):
    return reals(n, bound).filter(lambda x: np.abs(x).max() >= 0.001)


def symmetric(n, bound=1.0):
    return reals((n, n), bound).map(lambda M: (M + M.T) / 2)


@st.composite
def sparse(draw, n, k, bound=1.0):
    """Vectors of length n with at most k nonzero entries."""
    x = np.zeros(n)
    for i in draw(st.lists(st.integers(0, n - 1), min_size=k, max_size=k, unique=True)):
        x[i] = draw(st.floats(-bound, bound))
    return x
