"""The Numba kernels of the constants against the NumPy reference, and that against calculus."""

import numpy as np
import pytest
from oracles import central_difference, q_matrix

from priorcheck.empirical.constants.cones import cones_of
from priorcheck.kernels import jit, reference


def unit(vectors, axis=-1):
    return vectors / np.linalg.norm(vectors, axis=axis, keepdims=True)


@pytest.fixture
def layer(rng):
    return unit(rng.normal(size=(4, 60)), 0), rng.random(60) / 10, unit(rng.normal(size=(3, 4)))


def assert_twins(name, *arguments):
    for fast, plain in zip(
        getattr(jit, name)(*arguments), getattr(reference, name)(*arguments), strict=True
    ):
        np.testing.assert_allclose(fast, plain, rtol=1e-7, atol=1e-11)


def test_window_max(rng):
    starts, stops = np.sort(rng.integers(0, 51, size=(2, 80)))
    assert_twins("window_max", rng.integers(5, size=50).astype(float), starts, stops)


def test_smoothed_deviation(layer):
    columns, mass, point = layer
    assert_twins("smoothed_deviation", *layer, 0.3)
    slopes = central_difference(
        lambda p: reference.smoothed_deviation(columns, mass, p.reshape(3, 4), 0.3)[0],
        point.ravel(),
    )
    np.testing.assert_allclose(
        reference.smoothed_deviation(*layer, 0.3)[1].ravel(), slopes, atol=1e-7
    )


@pytest.mark.parametrize("sign", [-1.0, 1.0])
def test_sweep_circle(layer, rng, sign):
    columns, mass, (x, z, v) = layer
    tangent = unit((draw := rng.normal(size=4)) - (draw @ x) * x)
    assert_twins("sweep_circle", columns, mass, x, z, v, tangent, sign)
    value, moved = jit.sweep_circle(columns, mass, x, z, v, tangent, sign)
    shared = mass * (v @ columns) ** 2 @ ((moved @ columns > 0) & (z @ columns > 0))
    assert value == pytest.approx(sign * (shared - v @ q_matrix(moved, z) @ v))


def test_screen_faces(rng):
    cones = cones_of(rng.normal(size=(7, 2)))
    rays = unit(cones.rays(), 0)
    measured = np.linalg.qr(rng.normal(size=(7, 7)))[0][:5] * rng.random(7) @ rays
    for faces in cones.faces(2):
        assert_twins(
            "screen_faces",
            rays.T @ rays,
            measured.T @ measured,
            np.full(14, 1e-12),
            cones.tiles,
            faces,
            7,
        )


def test_best_flip_prefix(rng):
    assert_twins("best_flip_prefix", np.sort(rng.random(20)) + 1, rng.normal(size=(20, 6)))
