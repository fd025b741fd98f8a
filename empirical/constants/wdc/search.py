"""Pairs with a large WDC error in any dimension: annealed ascent, then exact line searches."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from priorcheck.empirical.constants.wdc import deviation
from priorcheck.empirical.optimisers.crowd import climb
from priorcheck.empirical.runtime import Array, progress, threads
from priorcheck.empirical.runtime.devices import Backend
from priorcheck.kernels import reference

BLURS = np.geomspace(1.0, 0.02, 150)
ROUNDS = 4
SWEEPS = 16
UNSWEPT = 4  # peaks that are also tried as they are, since rounding can mislead a line search
# With this many inputs an ascent ends short of its peak, and a line search gains next to nothing.
MANY_INPUTS, FURTHER_BLURS = 128, np.geomspace(0.7, 0.03, 200)
THREADED_ROWS = 500
BETWEEN_REPORTS = 1 << 28  # steps times entries of W
CROWD_STEPS = 300
# Each crowd's sign, first blur and share of the runs. A wide blur finds the broad peaks, but washes
# out those that rest on a few heavy or tied rows.
CROWDS = (1.0, 0.8, 0.5), (1.0, 0.3, 0.75), (-1.0, 0.6, 0.15)
LAST_BLUR = 0.01


def _unit(vectors: Array) -> Array:
    return vectors / (np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True)) + 1e-300)


def _anneal(columns: Array, mass: Array, sign: float, blurs: Array, point: Array) -> float:
    """Moves the point (x, z, v) to a peak of the smoothed deviation, and gives its height."""
    from priorcheck.kernels.jit import anneal

    velocity, done = np.zeros_like(point), 0
    for some in np.array_split(blurs, 1 + len(blurs) * columns.size // BETWEEN_REPORTS):
        progress.step(f"annealing, step {done + 1} of {len(blurs)}")
        height, done = anneal(columns, mass, point, velocity, some, sign), done + len(some)
    return float(height)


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
    *,
    sign: float,
    blur: float,
    rng: np.random.Generator,
) -> Array:
    """The best few of many annealed runs, which differ in their starts and their steps."""
    points = _varied(columns, mass, backend.crowd(count, len(mass)), rng)
    units = 10 ** rng.uniform(-0.5, 0.3, (len(points), 1)) / np.sqrt(len(columns))
    if backend.name == "cpu":
        from priorcheck.kernels.jit import smoothed_deviations as smoothed
    else:
        smoothed, arrays = reference.smoothed_deviation, (columns, mass, points, units)
        columns, mass, points, units = (backend.put(x, columns.dtype) for x in arrays)

    def scores(flat: Array, done: float) -> tuple[Array, Array]:
        at = _unit(flat.reshape(len(flat), 3, -1))
        flat[:] = at.reshape(flat.shape)
        values, slopes = smoothed(columns, mass, at, blur * (LAST_BLUR / blur) ** done)
        slopes -= at * (slopes * at).sum(axis=-1, keepdims=True)
        return sign * values, sign * slopes.reshape(flat.shape)

    rates, keep = np.geomspace(0.7 * blur**0.5, 0.01, CROWD_STEPS), max(count // 16, 2)
    found = climb(
        scores,
        points.reshape(len(points), -1),
        units,
        rates,
        keep,
        3 * columns.size + 150 * len(mass),
    )
    return _unit(found.reshape(len(found), 3, -1))


def _sweep(
    columns: Array, mass: Array, sign: float, start: tuple[Array, Array]
) -> tuple[Array, Array]:
    """Move x and z in turn along great circles, with v the extreme eigenvector."""
    from priorcheck.kernels.jit import sweep_circles

    point, rounds = start[0].copy(), start[1]
    x, z, v = point
    for draws in rounds:
        on = (x @ columns > 0) & (z @ columns > 0)
        v[:] = deviation.extreme((columns[:, on] * np.sqrt(mass[on])).T, x, z, sign)
        sweep_circles(columns, mass, point, draws, sign)
    return x, z


def search(
    matrix: Array, starts: int, crowd: int, rng: np.random.Generator, backend: Backend
) -> Iterator[tuple[Array, Array]]:
    """From lone `starts`, and a `crowd`. Most aim at too much mass, and the rest at too little."""
    rows = matrix[matrix.any(axis=1)]
    columns = np.ascontiguousarray(_unit(rows / np.abs(rows).max(axis=1, keepdims=True)).T)
    mass = np.einsum("ij,ij->i", rows, rows)
    rough: Any = columns.astype(np.float32) if 1e-10 < mass.max() < 1e10 else columns
    spread = partial(threads.spread, worthwhile=len(mass) >= THREADED_ROWS)
    many = len(columns) >= MANY_INPUTS

    def finish(peaks: Array, sign: float) -> Iterator[tuple[Array, Array]]:
        yield from ((x, z) for x, z, _ in peaks[: 0 if many else UNSWEPT])
        progress.step(f"line searches from {len(peaks)} peaks")
        draws = rng.normal(size=(len(peaks), 1 if many else ROUNDS, SWEEPS, len(columns)))
        yield from spread(partial(_sweep, columns, mass, sign), zip(peaks, draws, strict=True))

    for sign, count in ((1.0, starts - starts // 4), (-1.0, starts // 4)):
        points = _starts(columns, mass, count, rng)
        heights = spread(partial(_anneal, rough, mass, sign, BLURS), points)
        if many:
            points = points[np.argsort(heights)[::-1][: math.ceil(count / 4)]]
            spread(partial(_anneal, rough, mass, sign, FURTHER_BLURS), points)
        yield from finish(points, sign)
    for sign, blur, share in CROWDS if crowd else ():
        peaks = _crowd(
            backend, rough, mass, math.ceil(share * crowd), sign=sign, blur=blur, rng=rng
        )
        yield from finish(peaks, sign)
