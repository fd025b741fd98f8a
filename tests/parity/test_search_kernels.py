"""The Numba kernels of the constants against the NumPy reference, and that against calculus."""

import numpy as np
import pytest
from oracles import central_difference, q_matrix

from priorcheck.empirical.geometry.arrangement import arrangement_of
from priorcheck.kernels import jit, reference
from priorcheck.kernels.exact import EPS, rationals, whiten
from priorcheck.kernels.reference.boxes import roots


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
    assert_twins("sweep_circle", columns, mass, (x, z, v), tangent, sign)
    value, moved = jit.sweep_circle(columns, mass, (x, z, v), tangent, sign)
    shared = mass * (v @ columns) ** 2 @ ((moved @ columns > 0) & (z @ columns > 0))
    assert value == pytest.approx(sign * (shared - v @ q_matrix(moved, z) @ v))


@pytest.mark.parametrize(("channels", "across"), [(2, 0), (2, -1), (3, 0)])
@pytest.mark.parametrize("floors", [(-2.0, -2.0), (-0.01, 0.3)])
def test_screen_faces(rng, channels, across, floors):
    cones = arrangement_of(rng.normal(size=(7, channels)))
    rays = cones.rays() / (np.linalg.norm(cones.rays(), axis=0) + 1e-100)
    measured = np.linalg.qr(rng.normal(size=(7, 7)))[0] * rng.uniform(0.05, 1, 7) @ rays
    gram, form, errors = rays.T @ rays, measured.T @ measured, np.full(len(rays.T), 1e-11)
    for faces in cones.faces(2):
        arguments = (gram, form, errors), cones.tiles, faces, 7, across, np.array(floors)
        fast, plain = jit.screen_faces(*arguments), reference.screen_faces(*arguments)
        assert np.isfinite(plain[1]).any()
        np.testing.assert_allclose(fast, plain, atol=1e-6)


@pytest.mark.parametrize("kernels", [jit, reference], ids=["jit", "reference"])
def test_the_screen_covers_a_face_of_two_thin_tiles(rng, kernels):
    # Unlinked rays, so that every eigenvector counts as inside.
    tiles, faces, errors = np.arange(4)[:, None], np.arange(4)[None], np.full(4, 100 * EPS)
    for _ in range(200):
        rays = unit(rng.normal(size=(4, 2)).repeat(2, axis=1) + 1e-5 * rng.normal(size=(4, 4)), 0)
        A = unit(rng.normal(size=(4, 4)), None)
        gram, form = rays.T @ rays, (A @ rays).T @ (A @ rays)
        reach, sure = kernels.screen_faces(
            (gram, form, errors), tiles, faces, 4, 0, np.full(2, -2.0)
        )
        gains = np.linalg.svd(A @ whiten(rationals(rays))[0], compute_uv=False) ** 2
        assert (sure <= [-gains[-1], gains[0]]).all()
        assert (reach >= [-gains[-1], gains[0]]).all()


@pytest.mark.parametrize(
    ("columns", "aim", "resolution"), [(3, 0.9, 1e-9), (3, 0, 0.1), (4, 1.2, 0.01)]
)
def test_prune_boxes(rng, columns, aim, resolution):
    W = rng.normal(size=(40, columns)) / np.sqrt(40)
    products = np.einsum("ij,ik->ijk", W, W).reshape(40, -1)
    arguments = unit(W), products, roots(columns), float(aim), resolution
    fast, plain = (kernels.prune_boxes(*arguments, 10**8) for kernels in (jit, reference))
    assert fast[0] == pytest.approx(plain[0], rel=1e-12)
    assert fast[0] < np.linalg.norm(W, 2) ** 2
    if fast[0] == aim:  # the work then does not depend on the order of the nodes
        assert fast[1] == plain[1]
    assert (
        jit.prune_boxes(*arguments, 1000)[0] == reference.prune_boxes(*arguments, 1000)[0] == np.inf
    )


def test_best_flip_prefix(rng):
    assert_twins("best_flip_prefix", np.sort(rng.random(20)) + 1, rng.normal(size=(20, 6)))
