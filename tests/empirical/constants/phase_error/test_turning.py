"""The phase error of complex rows, against its definition on many points."""

import numpy as np
import pytest
from awkward import AWKWARD

import priorcheck as pc
from priorcheck.empirical.constants.phase_error.turning import factors


def ratios(A, target, offsets, adjoint):
    z, moved = A @ target, (target + offsets) @ A.T
    u = z - abs(z) * np.exp(1j * np.angle(moved))
    errors = (u @ A.conj()).real if adjoint else u
    return np.linalg.norm(errors, axis=-1) / np.linalg.norm(offsets, axis=-1)


def gaussian(rng, rows, columns):
    return rng.normal(size=(rows, 2 * columns)).view(complex) / np.sqrt(2 * rows)


@pytest.mark.parametrize("t", [0.01, 0.1, 0.3, 0.6, 0.9, 0.999, 1.01, 3, 50])
def test_one_row_obeys_its_factors(t):
    w = np.outer(t * np.geomspace(0.01, 1, 300), np.exp(1j * np.linspace(0, np.pi, 1001)))
    u = 1 - np.exp(1j * np.angle(1 + w))
    whole, rest = factors(np.array(t))
    assert 0.9 * whole < np.max(abs(u / w)) <= whole * (1 + 1e-9)
    assert 0.7 * rest < np.max(abs((u + 1j * w.imag) / w)) <= rest * (1 + 1e-9)


@pytest.mark.parametrize("adjoint", [True, False])
@pytest.mark.parametrize("radius", [0.02, 0.3, 2])
@pytest.mark.parametrize("family", AWKWARD)
def test_a_grid_on_a_plane_stays_under_the_upper_end(family, radius, adjoint):
    rng = np.random.default_rng(5)
    A = AWKWARD[family](rng, 12, 5) + 1j * AWKWARD[family](rng, 12, 5)
    U, latent = np.linalg.qr(rng.normal(size=(5, 2)))[0], rng.normal(size=2)
    G = pc.Generator([U], output="linear")
    found = pc.phase_error(A, G, latent, radius, adjoint=adjoint, effort="quick")
    grid = np.outer(np.linspace(0.01, 1, 100), np.exp(2j * np.pi * np.arange(360) / 360))
    offsets = radius * np.linalg.norm(latent) * grid.reshape(-1, 1).view(float) @ U.T
    brute = ratios(A, G(latent), offsets, adjoint).max()
    assert brute <= found.upper
    if family == "gaussian":
        assert found.lower > 0.98 * brute


@pytest.mark.parametrize("adjoint", [True, False])
@pytest.mark.parametrize(
    "prior", [pc.Decoder.random(9, [3, 3], 36), pc.Generator.gaussian([3, 20, 36])], ids=repr
)
def test_the_witness_is_in_the_ball_and_beats_sampling(rng, prior, adjoint):
    A, centre = gaussian(rng, 60, 36), prior.start(rng)
    reach = 0.2 * np.linalg.norm(target := prior.signal(centre))
    found = pc.phase_error(A, prior, prior.unflatten(centre), 0.2, adjoint=adjoint)
    offset = prior(found.witness[prior.point_name]) - target
    assert np.linalg.norm(offset) <= reach
    assert found.lower <= ratios(A, target, offset, adjoint) == pytest.approx(found.lower)
    steps = rng.normal(size=(2000, len(centre))) * np.geomspace(1e-3, 0.3, 2000)[:, None]
    offsets = prior.signal(centre + steps) - target
    inside = offsets[np.linalg.norm(offsets, axis=1) <= reach]
    assert ratios(A, target, inside, adjoint).max() <= found.lower <= found.upper


def test_a_small_ball_closes_the_bracket(rng):
    G = pc.Generator([rng.normal(size=(20, 4))], output="linear")
    found = pc.phase_error(gaussian(rng, 40, 20), G, rng.normal(size=4), 1e-3)
    assert found.upper < 1.02 * found.lower


def test_real_rows_times_a_phase_have_the_real_error(rng):
    A, G = rng.normal(size=(10, 3)), pc.Generator([np.eye(3)], output="linear")
    real, same, turned = (pc.phase_error(c * A, G, [1, 2, 3], 0.5) for c in (1, 1 + 0j, 0.6 + 0.8j))
    assert (same.lower, same.upper) == pytest.approx((real.lower, real.upper))
    assert turned.lower <= real.upper
    assert 0 < real.lower <= turned.upper


def test_measurements_of_the_target_that_are_zero(rng):
    A = pc.fourier_mask(np.ones(4), centred=False) @ np.eye(4)
    found = pc.phase_error(A, pc.Generator([np.eye(4)], output="linear"), [2, 1, 0, 1], 0.3)
    offsets = rng.normal(size=(5000, 4))
    offsets *= 0.3 * 6**0.5 / np.linalg.norm(offsets, axis=1, keepdims=True)
    assert ratios(A, np.array([2, 1, 0, 1]), offsets, True).max() <= found.lower <= found.upper
