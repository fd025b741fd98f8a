"""Pairs with a large WDC error in any dimension: annealed ascent, then exact line searches."""

import numpy as np

from priorcheck.empirical.constants import tape
from priorcheck.theory.arguments import Array
from priorcheck.theory.layers import wdc_matrix

BLURS = np.geomspace(1.0, 0.02, 150)
ROUNDS = 4
SWEEPS = 16


def _unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-300)


def _anneal(columns: Array, mass: Array, point: Array, sign: float) -> Array:
    """Climb the smoothed deviation in (x, z, v), in steps that shrink with the blur."""
    smoothed_deviation = tape.kernels().smoothed_deviation
    velocity = np.zeros_like(point)
    for blur in BLURS:
        gradient = sign * smoothed_deviation(columns, mass, point, blur)[1]
        gradient -= point * (gradient * point).sum(axis=1, keepdims=True)
        velocity = 0.7 * velocity + 0.3 * _unit(gradient)
        point = _unit(point + 0.4 * blur * velocity)
    return point


def _sweep(
    columns: Array, mass: Array, x: Array, z: Array, sign: float, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Move x and z in turn along great circles, with v the extreme eigenvector."""
    sweep_circle = tape.kernels().sweep_circle
    for _ in range(ROUNDS):
        shared = mass * (x @ columns > 0) * (z @ columns > 0)
        deviation = (columns * shared) @ columns.T - wdc_matrix(x, z)
        v = np.linalg.eigh(sign * deviation)[1][:, -1].copy()
        for draw in rng.normal(size=(SWEEPS, len(x))):
            tangent = _unit(draw - (draw @ x) * x)
            x, z = z, sweep_circle(columns, mass, x, z, v, tangent, sign)[1]
    return x, z


def search(matrix: Array, starts: int, rng: np.random.Generator) -> list[tuple[Array, Array]]:
    """Two pairs per start, which aim in turn at too much mass and at too little."""
    rows = matrix[matrix.any(axis=1)]
    columns = np.ascontiguousarray(_unit(rows / np.abs(rows).max(axis=1, keepdims=True)).T)
    mass = (rows**2).sum(axis=1)
    pairs = []
    for start in range(starts):
        sign = -1.0 if start % 4 == 3 else 1.0
        point = _unit(rng.normal(size=(3, len(columns))))
        point[1] = _unit(point[0] + 0.5 * point[1])
        if start == 0:  # in a badly scaled layer one row decides
            point = _unit(columns[:, mass.argmax()] + 0.1 * point)
        x, z, _ = _anneal(columns, mass, point, sign)
        pairs += [(x, z), _sweep(columns, mass, x, z, sign, rng)]
    return pairs
