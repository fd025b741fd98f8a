"""Forty scalar inequalities, model-labelled. SECOND was set aside until the prover was finished.

Each gives (small, large). It is true at k = 1, and k = 1.001 makes a constant 0.1% too good.
Those whose names end in "rounded" have a rounded constant; all others are tight somewhere,
at a point or in a limit.
"""

from math import acos, asin, atan, cos, cosh, e, erf, erfc, exp, log, pi, sin, sinh, sqrt, tan, tanh

from hypothesis.strategies import floats

from priorcheck.theory import angle_map, flip_energy

LINE = floats(allow_nan=False, allow_infinity=False)


def above(low, strictly=False):
    return floats(low, exclude_min=strictly, allow_infinity=False)


def inside(low, high):
    return floats(low, high, exclude_min=True, exclude_max=True)


def after(low, high):
    return floats(low, high, exclude_min=True)


FIRST = {
    "sine": ([above(0)], lambda k, x: (k * sin(x), x)),
    "jordan": ([floats(0, pi / 2)], lambda k, x: (k * 2 * x / pi, sin(x))),
    "parabola": ([floats(0, pi)], lambda k, x: (k * sin(x), 4 * x * (pi - x) / pi**2)),
    "exponential": ([LINE], lambda k, x: (k * (1 + x), exp(x))),
    "logarithm": ([above(0, True)], lambda k, x: (log(k * x), x - 1)),
    "cosine": ([LINE], lambda k, x: (1 - x**2 / (2 * k), cos(x))),
    "cusa": ([after(0, pi / 2)], lambda k, x: (k * sin(x) / x, (2 + cos(x)) / 3)),
    "cosh": ([LINE], lambda k, x: (cosh(x), exp(x**2 / (2 * k)))),
    "pade-log": ([above(0)], lambda k, x: (k * 2 * x / (2 + x), log(1 + x))),
    "entropy": ([inside(0, 1)], lambda k, x: (-k * x * log(x) - k * (1 - x) * log(1 - x), log(2))),
    "shafer": ([above(0)], lambda k, x: (k * 3 * x / (1 + 2 * sqrt(1 + x**2)), atan(x))),
    "gaussian-tail": ([above(0)], lambda k, x: (k * erfc(x), exp(-(x**2)))),
    "bennett": ([above(0)], lambda k, x: (k * x**2 / (2 + 2 * x / 3), (1 + x) * log(1 + x) - x)),
    "angle-below": ([after(0, pi)], lambda k, x: (k / (1 / pi + 1 / x), angle_map(x))),
    "angle-above": ([after(0, pi)], lambda k, x: (angle_map(x), 1 / (k / (3 * pi) + 1 / x))),
    "means": ([above(0), above(0)], lambda k, x, y: (k * sqrt(x * y), (x + y) / 2)),
    "bernoulli": ([above(0), floats(1, 5)], lambda k, x, y: (k * (1 + x * y), (1 + x) ** y)),
    "squares": (
        [floats(-9, 9)] * 3,
        lambda k, x, y, z: (k * (x * y + y * z + z * x), x**2 + y**2 + z**2),
    ),
    "goemans-rounded": ([floats(-1, 1)], lambda k, x: (k * 0.878 * (1 - x) / 2, acos(x) / pi)),
    "sinc-rounded": ([floats(1, 20)], lambda k, x: (-0.2173 / k, sin(x) / x)),
}

SECOND = {
    "tangent": ([inside(0, pi / 2)], lambda k, x: (x + k * x**3 / 3, tan(x))),
    "kober": ([floats(0, pi / 2)], lambda k, x: (1 - 2 * x / (k * pi), cos(x))),
    "redheffer": ([after(0, pi)], lambda k, x: (k * (pi**2 - x**2) / (pi**2 + x**2), sin(x) / x)),
    "huygens": ([inside(0, pi / 2)], lambda k, x: (k * 3 * x, 2 * sin(x) + tan(x))),
    "wilker": ([inside(0, pi / 2)], lambda k, x: (2 * k, (sin(x) / x) ** 2 + tan(x) / x)),
    "tanh": ([above(0)], lambda k, x: (k * tanh(x), x)),
    "lazarevic": ([after(0, 5)], lambda k, x: (k * cosh(x), (sinh(x) / x) ** 3)),
    "x-log-x": ([above(0, True)], lambda k, x: (-1 / (k * e), x * log(x))),
    "compound": ([above(1)], lambda k, x: (k * (1 + 1 / x) ** x, e)),
    "chi-square": (
        [floats(0, 0.5, exclude_max=True)],
        lambda k, x: (-x - log(1 - 2 * x) / 2, x**2 / (k * (1 - 2 * x))),
    ),
    "log-root": ([above(0)], lambda k, x: (k * log(1 + x), x / sqrt(1 + x))),
    "arcsine": ([floats(0, 1)], lambda k, x: (k * asin(x), pi * x / 2)),
    "mills": ([above(0, True)], lambda k, x: (k * erfc(x), exp(-(x**2)) / (x * sqrt(pi)))),
    "polya": ([above(0)], lambda k, x: (k * erf(x) ** 2, 1 - exp(-4 * x**2 / pi))),
    "flips": ([floats(0, pi)], lambda k, x: (k * flip_energy(x), 8 * x**3 / (3 * pi))),
    "pinsker": (
        [inside(0, 1)] * 2,
        lambda k, x, y: (2 * k * (x - y) ** 2, x * log(x / y) + (1 - x) * log((1 - x) / (1 - y))),
    ),
    "young": ([floats(0, 9)] * 2, lambda k, x, y: (k * x * y, x**3 / 3 + 2 * y**1.5 / 3)),
    "lipschitz": ([floats(-3, 3)] * 2, lambda k, x, y: (k * abs(sin(x) - sin(y)), abs(x - y))),
    "peak-rounded": ([above(0)], lambda k, x: (k * x**2 * exp(-x), 0.5414)),
    "chord-rounded": ([after(0, pi)], lambda k, x: (k * (1 - cos(x)) / x, 0.7247)),
}
