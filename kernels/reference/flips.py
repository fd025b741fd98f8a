"""The phase error along a ray, on which measurements change sign one after another."""

import numpy as np

from priorcheck.theory.domains import Array


def best_flip_prefix(times: Array, shares: Array) -> tuple[float, int]:
    """The largest ‖shares[0] + … + shares[j]‖/times[j], and its j + 1.

    Row j of `shares` is what the flip at distance times[j] adds to the error; `times` is sorted,
    positive and not empty.
    """
    ratios = np.linalg.norm(np.cumsum(shares, axis=0), axis=1) / times
    return float(ratios.max()), int(ratios.argmax()) + 1
