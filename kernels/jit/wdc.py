"""Twins of `reference.wdc`, and an ascent on them. `columns` may be in single precision."""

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
def _project(vectors: Array, columns: Array) -> Array:
    """vectors @ columns in one pass over them, which BLAS does not manage for so few vectors."""
    result, factors = (
        np.zeros((len(vectors), columns.shape[1]), columns.dtype),
        vectors.astype(columns.dtype),
    )
    for j in range(len(columns)):
        for row in range(len(vectors)):
            factor = factors[row, j]
            for i in range(columns.shape[1]):
                result[row, i] += factor * columns[j, i]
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
    at = _project(point, columns)
    at_x, at_z, at_v = at[0], at[1], at[2]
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
        in_x = in_z = in_v = columns.dtype.type(0)
        for i in range(len(mass)):
            in_x += at_x[i] * columns[j, i]
            in_z += at_z[i] * columns[j, i]
            in_v += at_v[i] * columns[j, i]
        gradient[0, j] = in_x - dc * z[j] - da * v[j]
        gradient[1, j] = in_z - dc * x[j] - db * v[j]
        gradient[2, j] = in_v - da * x[j] - db * z[j]
    return total - _expected(a, b, c), gradient


@njit(cache=True, nogil=True)
def smoothed_deviations(
    columns: Array, mass: Array, points: Array, blur: float
) -> tuple[Array, Array]:
    """The same for a batch of points."""
    values, gradients = np.empty(len(points)), np.empty(points.shape)
    for run in range(len(points)):
        values[run], gradient = smoothed_deviation(columns, mass, points[run], blur)
        for row, j in np.ndindex(gradient.shape):
            gradients[run, row, j] = gradient[row, j]
    return values, gradients


@njit(cache=True, nogil=True, fastmath=True)
def anneal(
    columns: Array, mass: Array, point: Array, velocity: Array, blurs: Array, sign: float
) -> float:
    """Climbs sign·`smoothed_deviation` in place, in steps that shrink with the blur, to this value."""
    value = 0.0
    for blur in blurs:
        value, gradient = smoothed_deviation(columns, mass, point, blur)
        for row in range(3):
            here, slope, speed = point[row], gradient[row], velocity[row]
            outward = _dot(slope, here)
            for j in range(len(here)):
                slope[j] -= outward * here[j]
            scale = 0.3 * sign / (math.sqrt(_dot(slope, slope)) + 1e-300)
            for j in range(len(here)):
                speed[j] = 0.7 * speed[j] + scale * slope[j]
                here[j] += 0.4 * blur * speed[j]
            length = math.sqrt(_dot(here, here))
            for j in range(len(here)):
                here[j] /= length
    return sign * value


@njit(cache=True, nogil=True)
def sweep_circle(
    columns: Array, mass: Array, point: tuple[Array, Array, Array], tangent: Array, sign: float
) -> tuple[float, Array]:
    x, z, v = point
    vectors = np.empty((4, len(x)))
    for j in range(len(x)):
        vectors[0, j], vectors[1, j], vectors[2, j], vectors[3, j] = x[j], tangent[j], z[j], v[j]
    at = _project(vectors, columns)
    here, along, at_z, at_v = at[0], at[1], at[2], at[3]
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


@njit(cache=True, nogil=True)
def sweep_circles(columns: Array, mass: Array, point: Array, draws: Array, sign: float) -> None:
    """Moves the x and z of a point (x, z, v) in turn and in place, towards each of the `draws`."""
    for turn in range(len(draws)):
        x, z, tangent = point[turn % 2], point[1 - turn % 2], draws[turn].copy()
        outward = _dot(tangent, x)
        for j in range(len(x)):
            tangent[j] -= outward * x[j]
        length = math.sqrt(_dot(tangent, tangent)) + 1e-300
        for j in range(len(x)):
            tangent[j] /= length
        moved = sweep_circle(columns, mass, (x, z, point[2]), tangent, sign)[1]
        for j in range(len(x)):
            x[j] = moved[j]
