"""The inner steps of the WDC: a sliding maximum, a smoothed objective and an exact line search.

Both searches climb f(x, z, v) = Σ 1[w·x > 0]·1[w·z > 0]·(w·v)² − vᵀQv over unit vectors.
"""

import numpy as np
from numpy.typing import NDArray

from priorcheck.theory.domains import Array

Index = NDArray[np.intp]

# How far inside a cell a sweep stops, so that the signs there are sure.
NUDGE = 1e-10


def window_max(values: Array, starts: Index, stops: Index) -> tuple[Array, Index]:
    """The maximum of each values[start:stop] and its first position; −∞ and 0 if it is empty.

    `starts` and `stops` are both nondecreasing.
    """

    def better(left: Index, right: Index) -> Index:
        return np.where(values[right] > values[left], right, left)

    best, where = np.full(len(starts), -np.inf), np.zeros(len(starts), dtype=np.intp)
    # `peaks[i]` is the first maximum of values[i : i + span]. Two such spans cover a window.
    lengths, peaks, span = stops - starts, np.arange(len(values)), 1
    while span <= lengths.max(initial=0):
        now = np.flatnonzero((span <= lengths) & (lengths < 2 * span))
        where[now] = better(peaks[starts[now]], peaks[stops[now] - span])
        best[now] = values[where[now]]
        peaks, span = better(peaks[:-span], peaks[span:]), 2 * span
    return best, where


def _expected(a: Array, b: Array, c: Array) -> Array:
    """vᵀQv from a = v·x, b = v·z and c = x·z."""
    sine = np.sqrt(np.maximum(1 - c * c, 1e-12))
    return (np.arccos(-np.clip(c, -1, 1)) + (2 * a * b - c * (a * a + b * b)) / sine) / (2 * np.pi)


def smoothed_deviation(
    columns: Array, mass: Array, point: Array, blur: float
) -> tuple[Array, Array]:
    """f with each gate smoothed over `blur`, and its gradient in the rows x, z, v of `point`.

    `columns` is k × d and holds the rows of W at unit length; `mass` has their squared lengths.
    Blurring the gates is like adding noise to x and z, so Q is blurred to match. This reference
    also takes a batch of points along leading axes, and CuPy arrays.
    """
    x, z, v = (point[..., i, :] for i in range(3))
    steep = len(columns) ** 0.5 / (2 * blur)
    products = np.stack([x, z, v]).reshape(-1, len(columns)) @ columns
    products = products.reshape(3, *x.shape[:-1], -1)
    t, along = np.clip(steep * products[:2], -1, 1), products[2]
    gates, slopes = 0.5 + t * (0.75 - 0.25 * t * t), 0.75 * steep * (1 - t * t)
    energy, both = mass * along**2, gates[0] * gates[1]
    back = [slopes[0] * gates[1] * energy, slopes[1] * gates[0] * energy, 2 * both * mass * along]

    shrink = (1 + blur**2) ** -0.5
    a, b, c = (
        (shrink * product).sum(axis=-1, keepdims=True) for product in (v * x, v * z, shrink * x * z)
    )
    sine = np.sqrt(1 - c * c)
    da, db = shrink * 2 * (b - c * a) / sine, shrink * 2 * (a - c * b) / sine
    dc = shrink**2 * (1 - a * a - b * b + c * (2 * a * b - c * (a * a + b * b)) / sine**2) / sine
    expected = np.stack([dc * z + da * v, dc * x + db * v, da * x + db * z], axis=-2) / (2 * np.pi)
    value = (both * energy).sum(axis=-1) - _expected(a, b, c)[..., 0]
    pulled = np.stack(back, axis=-2).reshape(-1, len(mass)) @ columns.T
    return value, pulled.reshape(point.shape) - expected


def sweep_circle(
    columns: Array, mass: Array, point: tuple[Array, Array, Array], tangent: Array, sign: float
) -> tuple[float, Array]:
    """The largest sign·f as x moves along x + t·tangent, and the unit x that has it.

    `tangent` is a unit vector orthogonal to x. The sum is constant between the rows' hyperplanes,
    so x is tried where it is and just either side of each.
    """
    x, z, v = point
    energy = mass * (v @ columns) ** 2 * (z @ columns > 0)
    here, along = x @ columns, tangent @ columns
    crossing = (energy > 0) & (np.abs(along) > 1e-8 * np.abs(here))
    edges = -here[crossing] / along[crossing]
    nudges = NUDGE * (1 + edges**2)
    steps = np.r_[0, edges - nudges, edges + nudges]
    points = (x + steps[:, None] * tangent) / np.hypot(1, steps)[:, None]
    totals = np.where(crossing, points @ columns > 0, here > 0) @ energy
    values = sign * (totals - _expected(points @ v, z @ v, points @ z))
    return float(values.max()), points[values.argmax()]
