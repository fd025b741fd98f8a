"""Pairs with a large WDC error in any dimension: annealed ascent, then exact line searches."""

import math
from collections.abc import Iterable

import numpy as np

from priorcheck.empirical.constants.crowd import climb
from priorcheck.empirical.runtime import Array
from priorcheck.empirical.runtime.devices import Backend
from priorcheck.kernels import reference
from priorcheck.theory.layers import wdc_matrix

BLURS = np.geomspace(1.0, 0.02, 150)
ROUNDS = 4
SWEEPS = 16
CROWD_STEPS = 300
# Each crowd's sign, first blur and share of the runs. A wide blur finds the broad peaks, but washes
# out those that rest on a few heavy or tied rows.
CROWDS = (1.0, 0.8, 0.5), (1.0, 0.3, 0.75), (-1.0, 0.6, 0.15)
LAST_BLUR = 0.01


def _unit(vectors: Array) -> Array:
    return vectors / (np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True)) + 1e-300)


def _anneal(columns: Array, mass: Array, point: Array, sign: float) -> Array:
    """Climb the smoothed deviation in (x, z, v), in steps that shrink with the blur."""
    from priorcheck.kernels.jit import smoothed_deviation

    velocity = np.zeros_like(point)
    for blur in BLURS.tolist():
        gradient = sign * smoothed_deviation(columns, mass, point, blur)[1]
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


def _varied(columns: Array, mass: Array, count: int, rng: np.random.Generator) -> Array:
    """Starts of four kinds. One in four is left with x, z and v independent."""
    points = _unit(rng.normal(size=(count, 3, len(columns))))
    close, heavy, opposite = points[0::4], points[1::4], points[2::4]
    close[:, 1] = close[:, 0] + 0.5 * close[:, 1]
    odds = mass / mass.sum() if mass.any() else None
    heavy[:] = 0.3 * heavy + columns.T[rng.choice(len(mass), (len(heavy), 1), p=odds)]
    # Rows of few values crowd the hyperplane of a sparse x, and a z near −x shares them.
    for x, _, v in opposite[::2]:
        first, second = rng.choice(len(x), 2, replace=False)
        x[:], v[:] = 0, 0.3 * v
        x[[first, second]] = 1, (side := rng.choice([-1, 1]))
        v[[first, second]] = 1, -side
    opposite[:, :2] = 0.3 * opposite[:, 1:2] + opposite[:, :1] * [[1], [-1]]
    return _unit(points)


def _crowd(
    backend: Backend,
    columns: Array,
    mass: Array,
    count: int,
    sign: float,
    blur: float,
    rng: np.random.Generator,
) -> Array:
    """The best few of many annealed runs, which differ in their starts and their steps."""
    points = _varied(columns, mass, backend.crowd(count, len(mass)), rng)
    units = 10 ** rng.uniform(-0.5, 0.3, (len(points), 1)) / np.sqrt(len(columns))
    dtype = np.float32 if 1e-10 < mass.max() < 1e10 else float
    columns, mass, points, units = (backend.put(x, dtype) for x in (columns, mass, points, units))

    def scores(flat: Array, done: float) -> tuple[Array, Array]:
        at = _unit(flat.reshape(len(flat), 3, -1))
        flat[:] = at.reshape(flat.shape)
        values, slopes = reference.smoothed_deviation(
            columns, mass, at, blur * (LAST_BLUR / blur) ** done
        )
        slopes -= at * (slopes * at).sum(axis=-1, keepdims=True)
        return sign * values, sign * slopes.reshape(flat.shape)

    rates, keep = np.geomspace(0.7 * blur**0.5, 0.01, CROWD_STEPS), max(count // 16, 2)
    found = climb(scores, points.reshape(len(points), -1), units, rates, keep)
    return _unit(found.reshape(len(found), 3, -1))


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
    matrix: Array, starts: int, crowd: int, rng: np.random.Generator, backend: Backend
) -> list[tuple[Array, Array]]:
    """From lone `starts`, and a `crowd`. Most aim at too much mass, and the rest at too little."""
    rows = matrix[matrix.any(axis=1)]
    columns = np.ascontiguousarray(_unit(rows / np.abs(rows).max(axis=1, keepdims=True)).T)
    mass = (rows**2).sum(axis=1)
    pairs = []

    def finish(peaks: Iterable[Array], sign: float) -> None:
        for x, z, _ in peaks:
            pairs.extend([(x, z), _sweep(columns, mass, x, z, sign, rng)])

    for sign, count in ((1.0, starts - starts // 4), (-1.0, starts // 4)):
        finish((_anneal(columns, mass, x, sign) for x in _starts(columns, mass, count, rng)), sign)
    for sign, blur, share in CROWDS if crowd else ():
        finish(_crowd(backend, columns, mass, math.ceil(share * crowd), sign, blur, rng), sign)
    return pairs
