"""Branch and bound on a ball of latents, against dense samples and closed forms."""

import numpy as np
import pytest
from awkward_networks import KINDS, awkward_generator

import priorcheck as pc
from priorcheck.empirical.geometry.balls import greatest_within


def instance(kind, seed, inputs=2):
    rng = np.random.default_rng(seed)
    G, A = awkward_generator(rng, kind, inputs), rng.normal(size=(5, 9)) / 5**0.5
    latents = rng.normal(size=(20_000, inputs))
    latents *= 2 / np.linalg.norm(latents, axis=1, keepdims=True) * (1 - 1e-12)
    latents[2000:] *= rng.random((18_000, 1)) ** (1 / inputs)
    return G, A, latents


def differences(G, latents):
    near = latents * (1 - 1e-4) + 1e-4 * latents[::-1]
    return np.vstack([G(latents) - G(latents[::-1]), G(latents) - G(near)])


def ratios(A, x):
    x = x[np.linalg.norm(x, axis=1) > 1e-8]
    return np.sum((x @ A.T) ** 2, axis=1) / np.sum(x**2, axis=1)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("seed", "inputs"), [(0, 1), (1, 2), (2, 2), (3, 3)])
def test_no_signal_is_beyond_a_bound(kind, seed, inputs):
    G, A, latents = instance(kind, seed, inputs)
    found, sampled = pc.rec(A, G, radius=2, effort="quick"), ratios(A, G(latents))
    assert found.gamma.lower <= sampled.min() + 1e-9
    assert found.beta.upper >= sampled.max() - 1e-9
    if kind in ("plain", "scaled", "smooth", "convolutional") and inputs < 3:
        assert found.beta.upper < 1.02 * found.beta.lower


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("seed", "inputs"), [(4, 1), (5, 2)])
def test_no_difference_is_beyond_a_bound(kind, seed, inputs):
    G, A, latents = instance(kind, seed, inputs)
    x = differences(G, latents)
    found, sampled = pc.rec(A, G, "differences", radius=2, effort="quick"), ratios(A, x)
    assert found.gamma.lower <= sampled.min() + 1e-6
    assert found.beta.upper >= sampled.max() - 1e-6
    slack = pc.rec_slack(A, G, 0.9, 2, effort="quick")
    shortfall = (0.9 * np.linalg.norm(x, axis=1) - np.linalg.norm(x @ A.T, axis=1)).max()
    assert slack.upper >= shortfall
    assert slack.lower >= 0.98 * shortfall - 1e-9


def test_gamma_is_proved_positive_on_differences(rng):
    W = rng.normal(size=(9, 2)) / 3
    G, A = pc.Generator([W], [np.zeros(9) + 0.1], "tanh"), rng.normal(size=(6, 9)) / 6**0.5
    found = pc.rec(A, G, "differences", radius=1)
    assert 0 < found.gamma.lower <= found.gamma.upper


def test_a_line_segment_has_its_closed_form():
    G = pc.Generator([[[1], [0]]], [[0, 1]], "linear")  # (t, 1), so the ratio is t²/(t² + 1)
    found = pc.rec([[1, 0]], G, radius=3)
    assert found.beta.lower <= 0.9 <= found.beta.upper < 0.9005
    slack = pc.rec_slack([[0.25, 7]], G, 0.75, radius=3)
    assert 2.999 < slack.lower <= 3 <= slack.upper < 3.04


def test_the_slack_of_complex_rows():
    G = pc.Generator([[[1], [1]]], output="linear")  # |A(t, t)| = |t|/2, and t spans 6
    slack = pc.rec_slack([[0.3, 0.4j]], G, 1, radius=3, effort="quick")
    exact = 6 * (2**0.5 - 0.5)
    assert 0.999 * exact < slack.lower <= exact <= slack.upper < 1.1 * exact


def test_more_effort_narrows_it():
    G, A, _ = instance("plain", 7)
    found = [pc.rec(A, G, radius=2, effort=effort) for effort in ("quick", "normal", "thorough")]
    assert found[0].upper >= found[1].upper >= found[2].upper
    assert found[2].upper - found[2].lower < 1e-5


def test_the_ball_cuts_a_linear_bound_soundly(rng):
    slopes, centres, halves = rng.normal(size=(3, 200, 2)) * [[[1]], [[0.7]], [[0.1]]]
    bounds, places = greatest_within(slopes, centres, abs(halves)), rng.uniform(-1, 1, (500, 1, 2))
    inside = np.linalg.norm(centres + abs(halves) * places, axis=2) <= 1
    assert (np.where(inside, (slopes * places).sum(axis=2), -np.inf) <= bounds).all()
    assert (bounds < 0.9 * abs(slopes).sum(axis=1)).any()


def test_a_claim_is_proved_by_it_and_a_witness_replays():
    G, A, _ = instance("plain", 1)
    slack = pc.rec_slack(A, G, 0.9, 2, effort="quick")

    def claim(limit):
        @pc.claim("slack")
        def small():
            return pc.at_most(pc.rec_slack(A, G, 0.9, 2, effort="quick"), limit)

        return small

    assert pc.check(claim(1.01 * slack.upper)).verdict in ("proved", "supported")
    refuted = claim(0.99 * slack.lower)
    assert pc.replay(pc.check(refuted).witness, refuted)


def test_the_command(cli):
    status, out, _ = cli("rec-slack", "--rows", 3, "--generator", "1,4,8", "--effort", "quick")
    assert (status, "γ = 0.5" in out) == (0, True)


@pytest.mark.parametrize("gain", [1e-54, 1e52])
def test_the_slack_of_signals_whose_squares_leave_the_floats(gain):
    G = pc.Generator([gain * np.eye(2)] * 3, output="linear", hidden="linear")
    found = pc.rec_slack([[1, 0], [0, 0.3]], G, gamma=0.5, radius=3, effort="quick")
    assert found.lower <= (0.5 - 0.3) * 6 * gain**3 <= found.upper


@pytest.mark.parametrize("gain", [1e10, 1e12, 1e16])
def test_a_great_gain_off_the_range_does_not_count_rounding_as_signal(gain):
    G = pc.Generator([[[1], [3]]], [[100, 7]], output="linear")
    found = pc.rec([[3 * gain, -gain], [1, 0]], G, "differences", radius=1, effort="quick")
    assert found.beta.lower <= 0.1 <= found.beta.upper
    assert found.gamma.lower <= 0.1 <= found.gamma.upper
