"""Families of matrices that tend to break a bound: each maps (rng, rows, columns) to one."""

import numpy as np


def _gaussian(rng, rows, columns):
    return rng.normal(size=(rows, columns)) / np.sqrt(rows)


def _mirrored(rng, rows, columns):
    half = _gaussian(rng, rows, columns)[: (rows + 1) // 2]
    return np.vstack([half, -half])[:rows]


AWKWARD = {
    "gaussian": _gaussian,
    "faint": lambda rng, *shape: 0.4 * _gaussian(rng, *shape),
    "scaled rows": lambda rng, d, k: _gaussian(rng, d, k) * 10.0 ** rng.uniform(-8, 2, (d, 1)),
    "scaled columns": lambda rng, d, k: _gaussian(rng, d, k) * 10.0 ** rng.uniform(-5, 1, k),
    "tied": lambda rng, *shape: rng.integers(-1, 2, shape) / 2,
    "mirrored": _mirrored,
    "rank-deficient": lambda rng, d, k: (
        rng.integers(-3, 4, (d, max(k - 1, 1))) @ rng.integers(-2, 3, (max(k - 1, 1), k)) / 16
    ),
    "nearly parallel": lambda rng, d, k: (
        rng.normal(size=(d, 1)) * rng.normal(size=k) / d + 1e-7 * _gaussian(rng, d, k)
    ),
    "axes": lambda rng, d, k: np.resize(np.vstack([np.eye(k), -np.eye(k)]), (d, k)) / 2,
    "positive": lambda rng, d, k: rng.random((d, k)) / np.sqrt(d),
}
