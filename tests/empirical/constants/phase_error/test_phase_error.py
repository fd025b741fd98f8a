import numpy as np
import pytest
from awkward import AWKWARD
from oracles import phase_ratio

import priorcheck as pc
from priorcheck.empirical.measurements.operators import gaussian_matrix


@pytest.mark.parametrize("adjoint", [True, False])
@pytest.mark.parametrize(
    "prior",
    [
        pc.Decoder.random(9, [3, 3], 36),
        pc.Decoder.random(9, [4, 4, 4], 36),
        pc.Generator.gaussian([3, 20, 36]),
    ],
    ids=repr,
)
def test_the_witness_is_in_the_ball_and_beats_sampling(rng, prior, adjoint):
    A, centre = gaussian_matrix(rng, 60, 36), prior.start(rng)
    target = prior(prior.unflatten(centre))
    found = pc.phase_error(A, prior, prior.unflatten(centre), radius=0.2, adjoint=adjoint)
    x = prior(found.witness[prior.point_name])
    assert np.linalg.norm(x - target) <= 0.2 * np.linalg.norm(target)
    assert phase_ratio(A, x, target, adjoint) == pytest.approx(found.lower)

    steps = rng.normal(size=(2000, len(centre))) * np.geomspace(1e-3, 0.3, 2000)[:, None]
    samples = [prior.linearise(centre + step)[0] for step in steps]
    inside = [x for x in samples if np.linalg.norm(x - target) <= 0.2 * np.linalg.norm(target)]
    assert 0 < max(phase_ratio(A, x, target, adjoint) for x in inside) <= found.lower <= found.upper


def test_one_row_has_a_closed_form():
    # The row flips at distance |a·x*|/‖a‖, where u = 2a·x*.
    plane = pc.Generator([np.eye(2)], output="linear")
    for adjoint, expected in [(False, 10), (True, 50)]:
        found = pc.phase_error([[3, 4]], plane, [4, -2.9], adjoint=adjoint)
        assert (found.lower, found.upper) == pytest.approx((expected, expected), rel=1e-7)


def test_no_row_can_flip():
    found = pc.phase_error(np.eye(2), pc.Generator([np.eye(2)]), [1, 1])
    assert (found.lower, found.upper, found.exact) == (0, 0, True)


def test_a_zero_target_and_a_bad_radius_are_refused():
    G = pc.Generator([np.eye(2)])
    with pytest.raises(ValueError, match="is zero"):
        pc.phase_error(np.eye(2), G, [-1, -1])
    with pytest.raises(ValueError, match="radius"):
        pc.phase_error(np.eye(2), G, [1, 1], radius=-1)


def test_a_saturating_generator_with_a_wide_ball():
    weights = [[[-2], [-2], [1], [1]], [[0, -2, -1, 0], [-1, 2, 1, -1]]]
    G, A = (
        pc.Generator(weights, [[1, 2, 0, 0], [-2, 1]], "sigmoid"),
        np.array([[2, 2], [-1, 1], [2, -1]]),
    )
    found = pc.phase_error(A, G, [-1], 1, adjoint=False)
    ratios = [phase_ratio(A, G([t]), G([-1]), False) for t in np.linspace(-9.01, 9, 500)]
    assert found.lower <= found.upper >= max(ratios)


def along_rays(A, target, directions, reach, adjoint):
    """The largest ratio just past each row's flip, on each ray from x*."""
    directions = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    measured, speeds = A @ target, directions @ A.T
    times = -measured / np.where(speeds == 0, 1e-99, speeds) * (1 + 1e-9)
    ray, row = np.nonzero((times > 1e-6 * reach) & (times < reach))
    moved = measured + times[ray, row, None] * speeds[ray]
    u = measured * (1 - np.sign(measured) * np.sign(moved))
    return (np.linalg.norm(u @ A if adjoint else u, axis=1) / times[ray, row]).max(initial=0)


@pytest.mark.parametrize("adjoint", [True, False])
@pytest.mark.parametrize("family", AWKWARD)
def test_no_point_of_a_subspace_is_above_the_upper_end(family, adjoint):
    rng = np.random.default_rng(5)
    A, U, latent = AWKWARD[family](rng, 24, 5), rng.normal(size=(5, 3)), rng.normal(size=3)
    G = pc.Generator([U], output="linear")
    found = pc.phase_error(A, G, latent, 0.6, adjoint=adjoint)
    directions = rng.normal(size=(10_000, 3)) @ np.linalg.qr(U)[0].T
    brute = along_rays(A, G(latent), directions, 0.6 * np.linalg.norm(G(latent)), adjoint)
    assert brute <= found.upper
    if family == "gaussian":
        assert found.upper < 1.02 * brute


def test_branching_closes_the_bracket_of_a_wide_decoder(rng):
    D, A = pc.Decoder.random(16, [10, 10], 256), gaussian_matrix(rng, 78, 256)
    found = pc.phase_error(A, D, D.random_weights())
    assert found.upper < 1.05 * found.lower


@pytest.mark.parametrize("far", [3, 300])
def test_a_range_that_comes_back_far_from_the_latent(far):
    """G(t) = (1, 0.05) for t near 0, and its second entry changes sign only past t = far."""
    G = pc.Generator([[[1]], [[0], [-1]]], [[-far], [1, 0.05]], "linear")
    found = pc.phase_error([[0, 1]], G, [0])
    assert found.lower == pytest.approx(2, 1e-2)
    assert found.upper == pytest.approx(2, 1e-2)


@pytest.mark.parametrize("bias", [0, 1])
def test_the_zero_signal_is_a_witness_from_radius_one(bias):
    """No sign can turn, but at x = 0 the error is Ax* itself."""
    G = pc.Generator([[[1], [2]]], [[bias, bias]])
    assert pc.phase_error(np.eye(2), G, [1], 1, effort="quick").lower == pytest.approx(1)
    assert pc.phase_error(np.eye(2), G, [1], 0.99, effort="quick").lower == 0
