"""Measurements whose gains differ widely."""

import numpy as np
import pytest
from scipy import sparse

import priorcheck as pc

down, across = np.mgrid[:16, :16]
IMAGE = sum(0.9 * np.exp(-((down - r) ** 2 + (across - c) ** 2) / 6) for r, c in [(5, 3), (10, 12)])
X, GAINS = IMAGE.ravel(), np.where(across < 8, 1e-3, 1.0).ravel()
DECODER = pc.Decoder.for_image(IMAGE.shape)


@pytest.mark.parametrize("form", [np.diag, sparse.diags_array])
@pytest.mark.parametrize("method", ["net-pgd", "net-gd", "printed", "lasso", "tv"])
def test_an_invertible_diagonal_is_solved(method, form):
    found = pc.solve(form(GAINS), GAINS * X, DECODER, method=method, effort="quick")
    assert pc.nmse(found.signal, X) < 0.02
    own = np.sum((GAINS * (found.signal - X)) ** 2) / np.sum((GAINS * X) ** 2)
    assert found.statistics["loss"] == pytest.approx(own)


@pytest.mark.parametrize("model", ["linear", "magnitude"])
def test_a_generator_that_the_strong_rows_cannot_pin_down(model, rng):
    G = pc.Generator([rng.normal(size=(40, 4))], [rng.normal(size=40)], "sigmoid")
    gains, z = np.r_[1, 1, np.full(37, 1e-3), 0], rng.normal(size=4)
    assert pc.solve(np.diag(gains), gains * G(z), G, model).point == pytest.approx(z)


def test_weak_rows_that_hold_only_noise_do_not_spoil_the_rest(rng):
    y = GAINS * X + 0.005 * rng.normal(size=256)
    found = pc.solve(np.diag(GAINS), y, DECODER, effort="quick")
    assert pc.nmse(found.signal[GAINS == 1], X[GAINS == 1]) < 0.02
    assert (found.status, "weak ones are not fitted" in found.message) == ("stalled", True)


def test_a_fixed_step_keeps_the_users_a_and_says_what_it_missed():
    found = pc.solve(np.diag(GAINS), GAINS * X, DECODER, step=1.0, effort="quick")
    assert (found.status, "leave the step" in found.message) == ("stalled", True)
