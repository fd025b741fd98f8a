import numpy as np
from hypothesis import strategies as st

import priorcheck as pc

W = np.random.default_rng(0).normal(size=(8, 2)) / 8**0.5


@pc.claim("draft.narrow", cases=[{"W": W}])
def narrow(W):
    """Eight rows have WDC error at most 0.01."""
    return pc.at_most(pc.wdc(W), 0.01)


@pc.claim("draft.square", forall={"x": st.floats(0, 2)})
def square(x):
    """A square is at most its root."""
    return pc.at_most(x * x, x)


@pc.claim("draft.sine", forall={"x": st.floats(0, 2)})
def sine(x):
    """The sine is at most 2."""
    return pc.at_most(np.sin(x), 2)
