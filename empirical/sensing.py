"""Measurement matrices."""

import numpy as np

from priorcheck.theory.arguments import Array, whole


def gaussian_matrix(rng: np.random.Generator, rows: int, columns: int) -> Array:
    """N(0, 1/rows) entries, so that E‖Ax‖² = ‖x‖²."""
    return rng.normal(size=(whole("rows", rows), whole("columns", columns))) / np.sqrt(rows)
