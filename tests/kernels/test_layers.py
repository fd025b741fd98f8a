"""Every layer against finite differences and against balls."""

from dataclasses import fields

import numpy as np
import pytest
from flint import ctx
from oracles import central_difference
from scipy import sparse

from priorcheck.kernels.activations import ACTIVATIONS, activation
from priorcheck.kernels.convolution import Convolution
from priorcheck.kernels.exact import balls
from priorcheck.kernels.layers import BatchNorm, Bilinear, Dense, Flatten, Mix, interpolation
from priorcheck.kernels.wiring import Beside, Taps

RNG = np.random.default_rng(0)
KERNEL, SIZES = RNG.normal(size=(2, 3, 2, 2, 2)), [(5, 4), (2, 2), (2, 3), (1, 2), (1, 0)]
LAYERS = {
    **{name: (kind(*[0.2] * len(fields(kind))), (6,)) for name, kind in ACTIVATIONS.items()},
    "steep leak": (activation("leaky_relu:-3"), (6,)),
    "convolution": (Convolution(KERNEL, RNG.normal(size=16), *SIZES, False), (80,)),
    "transposed": (Convolution(KERNEL, RNG.normal(size=80), *SIZES, True), (16,)),
    "taps": (Taps.of(sparse.random_array((9, 6), density=0.4, rng=RNG), RNG.normal(size=9)), (6,)),
    "beside": (Beside(Dense(RNG.normal(size=(3, 4)), RNG.normal(size=3)), 4, 2), (6,)),
    "dense": (Dense(RNG.normal(size=(4, 6)), RNG.normal(size=4)), (6,)),
    "mix": (Mix(2, 3, RNG.normal(size=(7, 6))), (6, 2)),
    "bilinear": (Mix(2, 3, Bilinear(interpolation(2, 4), interpolation(3, 5))), (6, 2)),
    "batch norm": (BatchNorm(2), (6, 2)),
    "flatten": (Flatten(), (6, 2)),
}


@pytest.fixture(params=LAYERS)
def case(request, rng):
    layer, shape = LAYERS[request.param]
    return layer, [rng.normal(size=size) for size in (shape, *layer.shapes)]


def test_the_pull_back_is_the_gradient(case, rng):
    layer, arguments = case
    output, pull_back = layer.linearise(*arguments)
    cotangent = rng.normal(size=output.shape)
    for i, gradient in enumerate(pull_back(cotangent)):

        def value(flat, i=i):
            moved = [*arguments[:i], flat.reshape(arguments[i].shape), *arguments[i + 1 :]]
            return np.sum(cotangent * layer.forward(*moved))

        expected = central_difference(value, arguments[i].ravel())
        np.testing.assert_allclose(gradient.ravel(), expected, atol=1e-7)


@pytest.mark.parametrize("name", ["convolution", "transposed"])
def test_a_convolutions_float32_twins_match_the_array_code(name, rng):
    layer, shape = LAYERS[name]
    single, x = layer.converted(lambda array: array.astype("f")), rng.normal(size=(2, 3, *shape))
    output = single.forward(x.astype("f"))
    np.testing.assert_allclose(output, layer.forward(x), atol=1e-5)
    np.testing.assert_allclose(single.adjoint(output), layer.adjoint(layer.forward(x)), atol=1e-4)


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
@pytest.mark.parametrize("size", [0, 1e-9, 1e-2, 3])
def test_no_point_of_a_box_leaves_its_bound(case, rng, scale, size):
    layer, (x, *weights) = case
    x, radius = scale * x, scale * size * rng.random(x.shape)
    centre, bound = layer.forward(x, *weights), layer.bound(x, radius, *weights)
    with ctx.workprec(200):
        for _ in range(10):
            point = balls(x) + balls(radius) * rng.choice([-1, 1], x.shape)
            errors = abs(layer.enclose(point, *map(balls, weights)) - centre)
            assert (errors.astype(float) <= bound * (1 + 1e-12)).all()
