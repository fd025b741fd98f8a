"""Where to look for points at which h is small: at any angle, but mostly very near 0 or π."""

import math
from collections.abc import Iterator

import numpy as np
from hypothesis import strategies as st

from priorcheck.empirical.engine.claims import Instance

# β is the largest allowed times 10^−smaller, and h's part along x is β·radial.
POINTS = {
    "d": st.integers(2, 4),
    "smaller": st.floats(0, 2),
    "opposite": st.booleans(),
    "digits": st.floats(0, 16),
    "radial": st.floats(-1.5, 1.5),
}


def angle(opposite: bool, digits: float) -> float:
    """π/2·10^−digits away from π or from 0."""
    gap = math.pi / 2 * 10**-digits
    return math.pi - gap if opposite else gap


def near_the_edge(rng: np.random.Generator) -> Iterator[Instance]:
    """At d = 2 the set ends about √β from π, and about β from the truth."""
    for digits in np.arange(2.5, 4.5, 0.02):
        yield {"d": 2, "smaller": 0.5, "opposite": True, "digits": float(digits), "radial": 0.0}
    yield {"d": 2, "smaller": 0.0, "opposite": False, "digits": 12.0, "radial": 0.99}
