"""Small seeded generators of the kinds that break bounds."""

import itertools

import numpy as np

import priorcheck as pc
from priorcheck.empirical.priors.tracing import operations as ops
from priorcheck.empirical.priors.tracing.chains import chain
from priorcheck.empirical.priors.tracing.tensors import Node

KINDS = "plain", "scaled", "saturated", "tied", "dead", "smooth", "convolutional"


def _convolutional(rng, inputs):
    latent = Node(inputs).output(1, inputs)
    x = ops.dense(latent, rng.normal(size=(8, inputs))) + rng.normal(size=8)
    x = ops.activate(x, "relu").reshape(1, 2, 2, 2)
    x += ops.leak(ops.convolve(x, rng.normal(size=(2, 2, 3, 3)) / 3, [1, 1], [1] * 4, [1, 1]), 0.2)
    x = ops.convolve(
        x, rng.normal(size=(2, 1, 3, 3)) / 2, [2, 2], [1] * 4, [1, 1], groups=1, transposed=True
    )
    return pc.Generator.of_layers(*chain(latent, ops.activate(x + 0.3, "tanh") * 2 + 1))


def awkward_generator(rng, kind, inputs=2):
    """It has nine outputs."""
    if kind == "convolutional":
        return _convolutional(rng, inputs)
    sizes = [inputs, *rng.integers(3, 8, rng.integers(1, 4)), 9]
    weights = [rng.normal(size=(m, n)) / n**0.5 for n, m in itertools.pairwise(sizes)]
    biases = [0.5 * rng.normal(size=m) for m in sizes[1:]]
    output, hidden = rng.choice(["relu", "linear", "sigmoid", "tanh"]), "relu"
    if kind == "scaled":
        scales = 10.0 ** rng.integers(-8, 9, sizes[1])
        weights[:2], biases[0] = (
            [scales[:, None] * weights[0], weights[1] / scales],
            scales * biases[0],
        )
    elif kind == "saturated":
        weights[-1], output = 40 * weights[-1], rng.choice(["sigmoid", "tanh"])
    elif kind == "tied":
        weights, biases = [np.sign(w) for w in weights], [np.round(b) for b in biases]
        weights[0][1], biases[0][1], biases[-1][0] = -weights[0][0], -biases[0][0], 1
    elif kind == "dead":
        biases[0], biases[-1], output = biases[0] - 1.5, -0.05 * abs(biases[-1]), "relu"
        weights[1:], biases[1:-1] = map(abs, weights[1:]), [0 * b for b in biases[1:-1]]
        biases[0][0] = -0.3
    elif kind == "smooth":
        hidden = rng.choice(["tanh", "elu", "gelu", "silu", "softplus", "leaky_relu:0.1"])
    return pc.Generator(weights, biases, str(output), str(hidden))


def extreme_generator(rng):
    """Small, and often saturated or nearly dead. A layer's weights may be of size 1e±30."""
    sizes = [rng.integers(1, 5), *rng.integers(1, 7, rng.integers(3)), rng.integers(2, 8)]
    powers = [(0, 0), (0, 3), (-6, 6), (-30, 30)][rng.integers(4)]
    shapes = [(m, n) for n, m in itertools.pairwise(sizes)]
    weights = [rng.normal(size=shape) * 10 ** rng.uniform(*powers) for shape in shapes]
    biases = [rng.normal(size=m) * 10 ** rng.uniform(-1, 2) - rng.choice([0, 3]) for m, _ in shapes]
    output = rng.choice(["relu", "relu", "linear", "sigmoid", "tanh"])
    hidden = rng.choice(["relu", "relu", "relu", "tanh", "leaky_relu:0.1"])
    return pc.Generator(weights, biases if rng.random() < 0.7 else None, str(output), str(hidden))
