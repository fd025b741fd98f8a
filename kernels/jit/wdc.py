"""Twins of `reference.wdc`."""

import math

import numpy as np

from priorcheck.kernels.jit.caching import njit
from priorcheck.kernels.reference.wdc import NUDGE, Index
from priorcheck.theory.domains import Array


@njit(cache=True, nogil=True)
def window_max(values: Array, starts: Index, stops: Index) -> tuple[Array, Index]:
    best, where = np.empty(len(starts)), np.empty(len(starts), np.intp)
    queue = np.empty(len(values), np.intp)  # positions whose values decrease from head to tail
    head = tail = seen = 0
    for i in range(len(starts)):
        while seen < stops[i]:
            while tail > head and values[queue[tail - 1]] < values[seen]:
                tail -= 1
            queue[tail] = seen
            tail += 1
            seen += 1
        while head < tail and queue[head] < starts[i]:
            head += 1
        where[i] = queue[head] if head < tail else 0
        best[i] = values[where[i]] if head < tail else -np.inf
    return best, where


@njit(cache=True, nogil=True, fastmath=True)
def _dot(left: Array, right: Array) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@njit(cache=True, nogil=True, fastmath=True)
def _project(vector: Array, columns: Array) -> Array:
    result = np.zeros(columns.shape[1])
    for j in range(len(vector)):
        factor = vector[j]
        for i in range(len(result)):
            result[i] += factor * columns[j, i]
    return result


@njit(cache=True, nogil=True)
def _expected(a: float, b: float, c: float) -> float:
    sine = math.sqrt(max(1 - c * c, 1e-12))
    angle = math.acos(-min(max(c, -1.0), 1.0))
    return (angle + (2 * a * b - c * (a * a + b * b)) / sine) / (2 * math.pi)


@njit(cache=True, nogil=True, fastmath=True)
def smoothed_deviation(
    columns: Array, mass: Array, point: Array, blur: float
) -> tuple[float, Array]:
    x, z, v = point[0], point[1], point[2]
    steep = math.sqrt(len(x)) / (2 * blur)
    # Each buffer holds w·x, w·z or w·v, and then the derivative in it.
    at_x, at_z, at_v = _project(x, columns), _project(z, columns), _project(v, columns)
    total = 0.0
    for i in range(len(mass)):
        s, t = min(max(steep * at_x[i], -1.0), 1.0), min(max(steep * at_z[i], -1.0), 1.0)
        gate_x, gate_z = 0.5 + s * (0.75 - 0.25 * s * s), 0.5 + t * (0.75 - 0.25 * t * t)
        energy = mass[i] * at_v[i] * at_v[i]
        total += gate_x * gate_z * energy
        at_x[i] = 0.75 * steep * (1 - s * s) * gate_z * energy
        at_z[i] = 0.75 * steep * (1 - t * t) * gate_x * energy
        at_v[i] *= 2 * gate_x * gate_z * mass[i]

    shrink = 1 / math.sqrt(1 + blur * blur)
    a, b, c = shrink * _dot(v, x), shrink * _dot(v, z), shrink * shrink * _dot(x, z)
    square = 1 - c * c
    unit = shrink / (2 * math.pi * math.sqrt(square))
    da, db = 2 * unit * (b - c * a), 2 * unit * (a - c * b)
    dc = shrink * unit * (1 - a * a - b * b + c * (2 * a * b - c * (a * a + b * b)) / square)
    gradient = np.empty(point.shape)
    for j in range(len(x)):
        gradient[0, j] = _dot(at_x, columns[j]) - dc * z[j] - da * v[j]
        gradient[1, j] = _dot(at_z, columns[j]) - dc * x[j] - db * v[j]
        gradient[2, j] = _dot(at_v, columns[j]) - da * x[j] - db * z[j]
    return total - _expected(a, b, c), gradient


@njit(cache=True, nogil=True)
def sweep_circle(
    columns: Array, mass: Array, x: Array, z: Array, v: Array, tangent: Array, sign: float
) -> tuple[float, Array]:
    here, along = _project(x, columns), _project(tangent, columns)
    at_z, at_v = _project(z, columns), _project(v, columns)
    edges, jumps = np.empty(len(mass)), np.empty(len(mass))
    count, staying, total = 0, 0.0, 0.0  # `total` starts at t = −∞
    for i in range(len(mass)):
        energy = mass[i] * at_v[i] * at_v[i] * (at_z[i] > 0)
        staying += energy * (here[i] > 0)
        if energy > 0 and abs(along[i]) > 1e-8 * abs(here[i]):
            edges[count], jumps[count] = -here[i] / along[i], math.copysign(energy, along[i])
            total += energy * (along[i] < 0)
            count += 1
        else:
            total += energy * (here[i] > 0)

    xv, tv, xz, tz, zv = _dot(x, v), _dot(tangent, v), _dot(x, z), _dot(tangent, z), _dot(z, v)
    best, best_step = sign * (staying - _expected(xv, zv, xz)), 0.0
    order = np.argsort(edges[:count])
    passed = 0
    for i in order:
        for side in (-1.0, 1.0):
            step = edges[i] + side * NUDGE * (1 + edges[i] * edges[i])
            while passed < count and edges[order[passed]] < step:
                total += jumps[order[passed]]
                passed += 1
            while passed > 0 and edges[order[passed - 1]] > step:
                passed -= 1
                total -= jumps[order[passed]]
            length = math.sqrt(1 + step * step)
            value = sign * (
                total - _expected((xv + step * tv) / length, zv, (xz + step * tz) / length)
            )
            if value > best:
                best, best_step = value, step
    moved = np.empty(len(x))
    for j in range(len(x)):
        moved[j] = (x[j] + best_step * tangent[j]) / math.sqrt(1 + best_step * best_step)
    return best, moved
