import tracemalloc

import numpy as np
import pytest
from scipy import stats

import priorcheck as pc
from priorcheck.empirical.measurements.onebit import ClippingWarning, back_project
from priorcheck.theory.onebit import clipping_bias, default_dither, dither_gain

LAWS = ["gaussian", "rademacher", "laplace", "student"]


@pytest.mark.parametrize("law", LAWS)
def test_streaming_equals_the_formula_on_isotropic_vectors(rng, law):
    signals = rng.normal(size=(3, 40)) / 6
    data = pc.onebit(signals, 30_000, vectors=law, noise=0.3, noise_law=law, keep=True)
    assert data.b == pytest.approx(data.dither / 30_000 * data.bits @ data.matrix)
    assert np.mean(data.matrix**2) == pytest.approx(1, abs=0.1)
    assert np.abs(data.b - signals).max() < 5 * data.dither / 30_000**0.5
    assert not data.clips


@pytest.mark.parametrize("keep", [False, True])
def test_the_gaussian_shortcut_has_the_moments_of_the_full_draw(keep):
    signals, dither = np.array([[1.0, 0, 0], [0.4, 0, 0]]), 5
    draws = np.array(
        [pc.onebit(signals, 20, dither=dither, keep=keep, seed=s).b for s in range(1500)]
    )
    assert draws.mean(axis=0) == pytest.approx(signals, abs=0.12)
    # Two targets' bits differ when τ falls between their readings.
    agreement = 1 - 0.6 * np.sqrt(2 / np.pi) / dither
    covariance = np.cov(draws[:, :, 2].T) * 20 / dither**2
    assert covariance == pytest.approx(np.array([[1, agreement], [agreement, 1]]), abs=0.12)
    assert np.corrcoef(draws[:, :, 2].T)[0, 1] == pytest.approx(agreement, abs=0.025)


@pytest.mark.parametrize("law", LAWS)
def test_clipping_is_reported_and_matches_its_closed_form(law):
    with pytest.warns(ClippingWarning, match="clips"):
        data = pc.onebit([1.0], 400_000, dither=0.7, vectors=law)
    assert data.clips
    assert 1 - data.b[0] == pytest.approx(clipping_bias(0.7, law), abs=0.005)
    assert data.bias == pytest.approx(clipping_bias(0.7, law), rel=0.1)
    if law == "gaussian":
        assert data.clipped == pytest.approx(2 * stats.norm.sf(0.7), abs=0.005)
        assert dither_gain(0.7, 1) == pytest.approx(1 - clipping_bias(0.7))


@pytest.mark.parametrize("law", LAWS)
def test_the_default_dither_keeps_the_bias_under_the_noise(law):
    for m in (1, 100, 10**6, 10**10):
        dither = default_dither(m, law)
        assert clipping_bias(dither, law) <= 0.2501 * dither / m**0.5


def test_memory_does_not_grow_with_m():
    tracemalloc.start()
    pc.onebit(np.ones(1000), 50_000, vectors="rademacher")  # A would take 400 MB
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6


def test_a_zero_signal_gives_noise():
    data = pc.onebit(np.zeros(5), 10_000)
    assert 0 < np.abs(data.b).max() < 5 * data.dither / 100
    assert (data.clipped, data.bias) == (0, 0)


def test_bits_in_any_form_and_a_matrix_of_any_scale():
    data = pc.onebit(np.ones(8), 500, keep=True)
    for bits in (data.bits, data.bits > 0, (data.bits > 0).astype(np.uint8)):
        assert back_project(data.matrix, bits, data.dither)[0] == pytest.approx(data.b)
    b, gain = back_project(data.matrix / 20, data.bits, data.dither / 20)
    assert b == pytest.approx(data.b, rel=0.1)
    assert gain == pytest.approx(1 / 400, rel=0.1)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: pc.onebit([1, np.nan], 5), "NaN"),
        (lambda: pc.onebit(np.ones((2, 2, 2)), 5), "vector or a matrix"),
        (lambda: pc.onebit([1], 0), "measurements"),
        (lambda: pc.onebit([1], 5, dither=0), "dither"),
        (lambda: pc.onebit([1], 5, vectors="cauchy"), "vectors must be"),
        (lambda: pc.onebit(np.ones(1000), 10**7, keep=True), "keep=True"),
        (lambda: back_project(np.eye(3), [-1, 0, 1], 1), "y must hold"),
        (lambda: back_project(np.eye(3), [1, 1], 1), "3 rows"),
        (lambda: back_project(np.eye(2), [1, 1], None), "needs dither"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_heavy_tails_raise_no_false_alarm_at_the_default_dither():
    assert not any(pc.onebit([1.0], 300, vectors="student", seed=s).clips for s in range(300))
