"""Fresh numbers for the attack: generic ones, corners, extreme scales and simple patterns."""

import math
from collections.abc import Callable

import numpy as np

from priorcheck.empirical.engine.strategies.drawing import Shape
from priorcheck.empirical.engine.strategies.nodes import FAR, Numbers
from priorcheck.empirical.runtime import Array

Rng = np.random.Generator
Style = Callable[[Rng, Numbers, Shape], Array]


def centre(numbers: Numbers) -> float:
    """The member nearest to 0."""
    low, high = numbers.box
    return min(max(0.0, low), high)


def window(numbers: Numbers) -> tuple[float, float]:
    """The interval, or its part of ordinary size if it has no end."""
    (low, high), middle = numbers.box, centre(numbers)
    reach = abs(middle) + (100 if numbers.integer else 10)
    return (
        low if numbers.low > -1e307 else max(low, middle - reach),
        high if numbers.high < 1e307 else min(high, middle + reach),
    )


def spread(numbers: Numbers, unit: Array) -> Array:
    """From [0, 1] to the window, giving each integer the same share."""
    low, high = window(numbers)
    return low + (high - low + numbers.integer) * unit - numbers.integer / 2


def uniform(rng: Rng, numbers: Numbers, shape: Shape) -> Array:
    return spread(numbers, rng.random(shape))


def corners(rng: Rng, numbers: Numbers, shape: Shape) -> Array:
    return np.where(rng.random(shape) < 0.5, *window(numbers))


def landmarks(rng: Rng, numbers: Numbers, shape: Shape) -> Array:
    middle = centre(numbers)
    marks = np.array([*window(numbers), middle, *window(numbers), middle, middle + 1, middle - 1])
    return marks[(8 * rng.random(shape)).astype(int)]


def logarithmic(rng: Rng, numbers: Numbers, shape: Shape) -> Array:
    """At a log-uniform distance from 0 or from an end, mostly within a few decades."""
    low, high = numbers.box
    start, stop = window(numbers)
    anchor = (centre(numbers), centre(numbers), start, stop)[int(4 * rng.random())]
    inward = np.where(rng.random(shape) < (0.5 if low < anchor < high else anchor == low), 1, -1)
    largest = math.log(max(high - low if rng.random() < 0.3 else stop - start, 1e-300))
    if rng.random() < 0.25:  # ordinary sizes are a small part of a very wide interval
        largest = min(largest, 3)
    if numbers.integer:
        least = -0.5
    elif rng.random() < 0.8:
        least = min(largest, 4) - 9
    else:
        least = math.log(abs(anchor)) - 30 if anchor else min(largest, 0) - math.log(FAR)
    return anchor + inward * np.exp(least + (largest - least) * rng.random(shape))


def small(rng: Rng, numbers: Numbers, shape: Shape) -> Array:
    """Generic, but all on one scale, and at times of one sign."""
    middle, values = centre(numbers), uniform(rng, numbers, shape)
    size = abs(logarithmic(rng, numbers, (1,)) - middle) / (np.ptp(window(numbers)) or 1)
    offsets = (values - middle) * size
    return middle + (abs(offsets) if rng.random() < 0.3 else offsets)


def _sequence(rng: Rng, length: int) -> Array:
    """Within [−1, 1]: noise, a wave, or a decay by a power or geometrically."""
    k: Array = np.arange(length, dtype=float)
    match int(rng.integers(4)):
        case 0:
            return rng.uniform(-1, 1, length)
        case 1:
            return np.sin(math.pi * (k + 1) / (length + 1) * rng.choice([0.5, 1, 2, length]))
        case 2:
            return np.asarray(rng.uniform(-1, 1) ** k, dtype=float)
    return (k + 1.0) ** -rng.uniform(0, 2)


def _matrix(rng: Rng, shape: Shape) -> Array:
    """Within [−1, 1], and of one of the textbook's kinds."""
    (rows, columns), size = np.indices(shape)[-2:], max(shape[-2:])
    side = np.sign(columns - rows) + 1
    symmetry = rng.choice([-1.0, 0.0, 1.0], 3)[side]  # symmetric, skew, triangular or diagonal
    match int(rng.integers(6)):
        case 0:
            return _sequence(rng, size)[rows] * _sequence(rng, size)[columns]
        case 1:
            return np.linalg.qr(rng.normal(size=(size, size)))[0][rows, columns]
        case 2:
            return _sequence(rng, 2 * size)[rows + columns]
        case 3:
            return symmetry * _sequence(rng, size)[abs(rows - columns)]
        case 4:
            noise = rng.uniform(-1, 1, (size, size))
            return symmetry * noise[np.minimum(rows, columns), np.maximum(rows, columns)]
    return symmetry


def patterned(rng: Rng, numbers: Numbers, shape: Shape) -> Array:
    """Constant, sparse, sorted or a structured sequence or matrix; at times blurred."""
    style = (landmarks, landmarks, uniform, logarithmic)[int(4 * rng.random())]
    if math.prod(shape) <= 1:
        return style(rng, numbers, shape)
    levels, middle = style(rng, numbers, (3,)), centre(numbers)
    if rng.random() < 0.5:
        levels[0] = middle
    match int(rng.integers(6 if len(shape) == 1 else 12)):
        case 0:
            values = np.full(shape, levels[1])
        case 1:
            values = np.full(shape, levels[0])
            values.flat[rng.integers(values.size, size=2)] = levels[1:]
        case 2:
            values = np.where(rng.random(shape) < rng.random(), levels[0], levels[1])
        case 3:
            values = np.sort(style(rng, numbers, shape))[..., :: rng.choice([-1, 1])].copy()
        case _:
            form = _sequence(rng, shape[0]) if len(shape) == 1 else _matrix(rng, shape)
            reach = max(window(numbers), key=lambda end: abs(end - middle)) - middle
            values = middle + reach * rng.choice([1, 0.5]) * form
    if rng.random() < 0.3:
        values += (uniform(rng, numbers, shape) - values) * 10 ** rng.uniform(-4, -0.5)
    return values


def mixed(rng: Rng, numbers: Numbers, shape: Shape) -> Array:
    style = (uniform, corners, landmarks, logarithmic, small, patterned)[int(6 * rng.random())]
    return style(rng, numbers, shape)


def generic(rng: Rng, numbers: Numbers, shape: Shape) -> Array:
    """Uniform, except that a lone integer is often a size, whose small values matter as much."""
    size = numbers.integer and shape == (1,) and rng.random() < 0.7
    if size and numbers.box[0] >= 0:
        low, high = np.log1p(window(numbers))
        return np.expm1(low + (high - low) * rng.random(shape))
    return uniform(rng, numbers, shape)


def signs(rng: Rng, numbers: Numbers, shape: Shape) -> Array:
    """Corners, at any size."""
    lone = numbers.integer and shape == (1,) and rng.random() < 0.6
    return (generic if lone else corners)(rng, numbers, shape)


STYLES = (generic, signs, logarithmic, patterned, mixed)
