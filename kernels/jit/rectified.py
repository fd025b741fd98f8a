"""relu(x)·W + b and its pull-back in float32, reading only the rows of W whose units are on.

On a few latents BLAS spends its time copying W, and in a trained network most units are off.
"""

from typing import Any

import numpy as np
from numba import float32

from priorcheck.kernels.jit.caching import njit

FAST = {"cache": True, "nogil": True, "fastmath": {"reassoc", "contract"}}


@njit(**FAST)
def _on(x: Any, units: Any) -> int:
    """List the units that are on, and repeat unit 0 up to a multiple of four."""
    count = 0
    for unit in range(len(x)):
        units[count] = unit
        count += not x[unit] <= 0  # a NaN is passed on
    units[count : count + 4] = 0
    return count


@njit(**FAST)
def forward(x: Any, weight: Any, bias: Any) -> Any:
    result, units = np.empty((len(x), len(bias)), np.float32), np.empty(len(weight) + 4, np.uint64)
    for run in range(len(x)):
        own, total, count = x[run], result[run], _on(x[run], units)
        for j in range(len(bias)):
            total[j] = bias[j]
        for i in range(0, count, 4):
            a, b = weight[units[i]], weight[units[i + 1]]
            c, d = weight[units[i + 2]], weight[units[i + 3]]
            p, q = own[units[i]], own[units[i + 1]] * float32(i + 1 < count)
            r = own[units[i + 2]] * float32(i + 2 < count)
            s = own[units[i + 3]] * float32(i + 3 < count)
            for j in range(len(total)):
                total[j] += p * a[j] + q * b[j] + r * c[j] + s * d[j]
    return result


@njit(**FAST)
def backward(x: Any, weight: Any, back: Any) -> Any:
    result, units = np.zeros_like(x), np.empty(len(weight) + 4, np.uint64)
    for run in range(len(x)):
        own, count = back[run], _on(x[run], units)
        for i in range(0, count, 4):
            a, b = weight[units[i]], weight[units[i + 1]]
            c, d = weight[units[i + 2]], weight[units[i + 3]]
            p = q = r = s = float32(0)
            for j in range(len(own)):
                value = own[j]
                p, q, r, s = p + a[j] * value, q + b[j] * value, r + c[j] * value, s + d[j] * value
            for k, value in enumerate((p, q, r, s)):
                if i + k < count:
                    result[run, units[i + k]] = value
    return result
