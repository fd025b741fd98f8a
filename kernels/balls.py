"""The networks in Arb ball arithmetic, for signals that cancel in float64.

Arrays hold `arb` objects. Call these inside `flint.ctx.workprec(BITS)`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from flint import arb
from numpy.typing import NDArray

from priorcheck.theory.domains import Array

BITS = 600

Balls = NDArray[Any]

enclose = np.frompyfunc(lambda x: arb(x), 1, 1)

_ACTIVATIONS = {
    "relu": np.frompyfunc(lambda t: (t + abs(t)) / 2, 1, 1),
    "linear": lambda t: t,
    "sigmoid": np.frompyfunc(lambda t: 1 / (1 + (-t).exp()), 1, 1),
    "tanh": np.frompyfunc(lambda t: t.tanh(), 1, 1),
}


def generator_signal(
    weights: Sequence[Array], biases: Sequence[Array], activations: Sequence[str], x: Balls
) -> Balls:
    for matrix, bias, activation in zip(weights, biases, activations, strict=True):
        x = _ACTIVATIONS[activation](matrix @ enclose(x) + bias)
    return x


def decoder_signal(latent: Array, upsamplers: Sequence[Array], weights: Sequence[Array]) -> Balls:
    hidden = enclose(latent)
    for upsampler, matrix in zip(upsamplers[:-1], weights, strict=False):
        hidden = upsampler @ _ACTIVATIONS["relu"](hidden @ matrix)
    return upsamplers[-1] @ (_ACTIVATIONS["relu"](hidden @ weights[-2]) @ weights[-1][:, 0])
