import numpy as np
import pytest
from oracles import gain, planar_decoder_gains

import priorcheck as pc
from priorcheck.empirical.measurements.operators import gaussian_matrix


def signal(prior, witness):
    first = prior(witness[prior.point_name])
    return first - prior(witness["other"]) if "other" in witness else first


def assert_witnessed(A, prior, found):
    assert abs(gain(A, signal(prior, found.witness)) - 1) == pytest.approx(found.lower, abs=1e-7)
    assert gain(A, signal(prior, found.gamma.witness)) == pytest.approx(found.gamma.upper, abs=1e-7)
    assert gain(A, signal(prior, found.beta.witness)) == pytest.approx(found.beta.lower, abs=1e-7)


LATENTS = {
    "uniform": lambda rng: rng.random((6, 2)),
    "gaussian": lambda rng: rng.normal(size=(6, 2)),
    "tied": lambda rng: rng.integers(-1, 2, size=(6, 2)) * 1.0,
    "rank one": lambda rng: np.outer([1, -2, 4, 0, -1, 2], rng.normal(size=2)),
    "two rows": lambda rng: np.pad(rng.normal(size=(2, 2)), ((0, 4), (0, 0))),
}


@pytest.mark.parametrize("latent", LATENTS)
@pytest.mark.parametrize(("width", "over"), [(1, "range"), (2, "range"), (1, "differences")])
@pytest.mark.parametrize("seed", range(2))
def test_two_channels_equal_brute_force(latent, width, over, seed):
    rng = np.random.default_rng(seed)
    Z, U, A = LATENTS[latent](rng), rng.normal(size=(9, 6)), gaussian_matrix(rng, 7, 9)
    D = pc.Decoder.plain(Z, [width], [U])
    found = pc.rec(A, D, over)
    neurons = width * (2 if over == "differences" else 1)
    least, greatest = planar_decoder_gains(A, U, Z, neurons, 2000 if neurons == 1 else 120)
    assert found.gamma.exact
    assert found.beta.exact
    assert found.gamma.lower <= least + 1e-9 <= found.gamma.upper + 0.02
    assert found.beta.upper >= greatest - 1e-9 >= found.beta.lower - 0.02
    assert_witnessed(A, D, found)


def test_the_narrow_decoder_closes_far_under_the_span_bound(rng):
    D, A = pc.Decoder.random(64, [2, 2], 256), gaussian_matrix(rng, 100, 256)
    found = pc.rec(A, D)
    assert found.upper - found.lower < 1e-8
    assert np.linalg.norm(A @ np.linalg.qr(D.upsamplers[0])[0], 2) ** 2 - 1 > 3 * found.upper
    assert_witnessed(A, D, found)


def test_the_wide_decoder_reaches_the_span_bound(rng):
    D, A = pc.Decoder.random(49, [15, 15], 196), gaussian_matrix(rng, 100, 196)
    found = pc.rec(A, D)
    assert found.upper < 1.01 * found.lower
    assert_witnessed(A, D, found)


@pytest.mark.parametrize("over", ["range", "differences"])
@pytest.mark.parametrize(
    "prior",
    [
        pc.Decoder.random(6, [3, 3, 3], 30),
        pc.Decoder.random(6, [1, 2], 30),
        pc.Generator.gaussian([3, 12, 30]),
        pc.Generator(pc.Generator.gaussian([2, 12, 30]).weights, [np.ones(12), None], "sigmoid"),
        pc.Generator(pc.Generator.gaussian([2, 5, 30]).weights, [None, np.ones(30)], "linear"),
    ],
    ids=repr,
)
def test_the_search_beats_sampling(rng, prior, over):
    A = gaussian_matrix(rng, 20, 30)
    found = pc.rec(A, prior, over)
    samples = np.array([prior.linearise(prior.start(rng))[0] for _ in range(300)])
    samples = np.diff(samples, axis=0) if over == "differences" else samples
    gains = [gain(A, x) for x in samples if x.any()]
    assert found.gamma.upper - 1e-9 <= min(gains) <= max(gains) <= found.beta.lower + 1e-9
    assert_witnessed(A, prior, found)


def test_the_radius_confines_the_latents():
    G = pc.Generator([[[0], [1]]], [[1, 0]], "linear")  # x ↦ (1, x)
    found = pc.rec([[0, 2]], G, radius=0.5)
    assert found.beta.lower == pytest.approx(0.8)
    assert abs(found.beta.witness["x"][0]) <= 0.5


def test_a_faint_direction_of_the_upsampler_is_not_cut_off():
    D = pc.Decoder.plain(np.eye(3), [3], [[[1, 1, 0], [0, 1e-17, 0], [0, 0, 1], [0, 0, 0]]])
    assert D([np.eye(3), [[-1], [1], [0]]]).tolist() == [0, 1e-17, 0, 0]
    assert pc.rec(np.diag([1, 3, 1, 1]), D).upper >= 8


def test_an_exactly_repeated_column_of_the_upsampler_costs_nothing():
    D = pc.Decoder.plain(np.eye(3), [3], [[[1, 1, 0], [0, 0, 1], [0, 0, 0], [0, 0, 0]]])
    assert pc.rec(np.diag([1, 1, 5, 5]), D).upper < 1e-9


@pytest.mark.parametrize("scale", [0, 1, 1e-30, 1e30])
def test_multiples_of_the_identity(scale):
    found = pc.rec(scale * np.eye(16), pc.Decoder.random(8, [2, 2], 16))
    assert found.exact
    assert found.lower == pytest.approx(abs(scale**2 - 1))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.eye(3), pc.Generator([np.eye(2)])), "3 columns"),
        ((np.eye(2), np.eye(2)), "Decoder or a Generator"),
        ((np.eye(2), pc.Generator([np.eye(2)]), "sums"), "over"),
        ((np.eye(2), pc.Generator([np.eye(2), -np.eye(2)])), "dead"),
    ],
)
def test_bad_problems_are_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        pc.rec(*arguments)


def test_a_half_dead_prior_whose_ratio_is_constant():
    assert pc.rec([[1.0]], pc.Generator([[[1.0]]])).upper < 1e-12


@pytest.mark.parametrize("channels", [2, 3])
@pytest.mark.parametrize(("latent", "upsampler"), [(1e-80, 1), (1, 1e-170), (1e50, 1e-50)])
def test_the_scale_of_the_decoder_does_not_matter(rng, channels, latent, upsampler):
    D, A = pc.Decoder.random(4, [channels, 4], 9), gaussian_matrix(rng, 5, 9)
    scaled = pc.rec(A, pc.Decoder.plain(latent * D.latent, [4], [upsampler * D.upsamplers[0]]))
    assert scaled.lower <= pc.rec(A, D).upper <= scaled.upper + 1e-9
