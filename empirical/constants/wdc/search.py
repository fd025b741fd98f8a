"""Pairs with a large WDC error in any dimension: annealed ascent, then exact line searches."""

from typing import Any

import numpy as np

from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.devices import Backend, to_host
from priorcheck.kernels import reference
from priorcheck.theory.layers import wdc_matrix

BLURS = np.geomspace(1.0, 0.02, 150)
ROUNDS = 4
SWEEPS = 16


def _unit(vectors: Array) -> Array:
    return vectors / (np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True)) + 1e-300)


def _anneal(deviation: Any, columns: Array, mass: Array, point: Array, sign: float) -> Array:
    """Climb the smoothed deviation in (x, z, v), in steps that shrink with the blur."""
    velocity = np.zeros_like(point)
    for blur in BLURS.tolist():
        gradient = sign * deviation(columns, mass, point, blur)[1]
        gradient -= point * (gradient * point).sum(axis=-1, keepdims=True)
        velocity = 0.7 * velocity + 0.3 * _unit(gradient)
        point = _unit(point + 0.4 * blur * velocity)
    return point


def _starts(columns: Array, mass: Array, count: int, rng: np.random.Generator) -> Array:
    points = _unit(rng.normal(size=(count, 3, len(columns))))
    points[:, 1] = _unit(points[:, 0] + 0.5 * points[:, 1])
    # In a badly scaled layer one row decides.
    points[0] = _unit(columns[:, mass.argmax()] + 0.1 * points[0])
    return points


def _peaks(
    backend: Backend, columns: Array, mass: Array, count: int, sign: float, rng: np.random.Generator
) -> list[Array]:
    """`count` annealed points: each on the fused kernel, or the best of a crowd in array code."""
    from priorcheck.kernels.jit import smoothed_deviation

    points = _starts(columns, mass, backend.crowd(count, len(mass)), rng)
    if backend.crowding == 1:
        return [_anneal(smoothed_deviation, columns, mass, point, sign) for point in points]
    columns, mass, points = map(backend.put, (columns, mass, points))
    points = _anneal(reference.smoothed_deviation, columns, mass, points, sign)
    values = sign * reference.smoothed_deviation(columns, mass, points, float(BLURS[-1]))[0]
    return list(to_host(points)[np.argsort(-to_host(values))[:count]])


def _sweep(
    columns: Array, mass: Array, x: Array, z: Array, sign: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Move x and z in turn along great circles, with v the extreme eigenvector."""
    from priorcheck.kernels.jit import sweep_circle

    for _ in range(ROUNDS):
        shared = mass * (x @ columns > 0) * (z @ columns > 0)
        deviation = (columns * shared) @ columns.T - wdc_matrix(x, z)
        v = np.linalg.eigh(sign * deviation)[1][:, -1].copy()
        for draw in rng.normal(size=(SWEEPS, len(x))):
            tangent = _unit(draw - (draw @ x) * x)
            x, z = z, sweep_circle(columns, mass, x, z, v, tangent, sign)[1]
    return x, z


def search(
    matrix: Array, starts: int, rng: np.random.Generator, backend: Backend
) -> list[tuple[Array, Array]]:
    """Two pairs per start. Three starts in four aim at too much mass, the rest at too little."""
    rows = matrix[matrix.any(axis=1)]
    columns = np.ascontiguousarray(_unit(rows / np.abs(rows).max(axis=1, keepdims=True)).T)
    mass = (rows**2).sum(axis=1)
    pairs = []
    for sign, count in ((1.0, starts - starts // 4), (-1.0, starts // 4)):
        for x, z, _ in _peaks(backend, columns, mass, count, sign, rng):
            pairs += [(x, z), _sweep(columns, mass, x, z, sign, rng)]
    return pairs
