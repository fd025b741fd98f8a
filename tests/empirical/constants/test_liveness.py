"""A network is called dead only if it is, and a live one gets its bracket."""

import os
from functools import partial

import numpy as np
import pytest
from awkward_networks import awkward_generator, extreme_generator

import priorcheck as pc
from priorcheck.empirical.constants.liveness import why_none


@pytest.mark.parametrize("seed", range(int(os.environ.get("PRIORCHECK_NETWORKS", 30))))
def test_what_brute_force_finds_alive_has_brackets(seed):
    G = extreme_generator(rng := np.random.default_rng([seed, 2]))
    A = rng.normal(size=(3, G.output_dim))
    signals = G(rng.normal(size=(20_000, G.latent_dim)) * 10 ** rng.uniform(-55, 55, (20_000, 1)))
    calls = []
    if np.abs(signals).max() > 1e-200:
        assert "dead" not in why_none(G, 1)
        calls += [partial(pc.rec, A, G)]
        calls += [partial(pc.wdc, A, after=G)] * (G.is_relu and G.output == "relu")
    if np.ptp(signals, axis=0).max() > 1e-200:
        assert "dead" not in why_none(G, 2)
        calls += [partial(pc.rec, A, G, "differences"), partial(pc.rric, A, G)]
    for call in calls:
        assert call(effort="quick").witness


@pytest.mark.parametrize(
    "G",
    [
        pc.Generator([[[1, 0], [0, 1], [-1, -1]], [[1, 1, -9], [1, 2, -9]]], [[-1e9] * 3, [0, 0]]),
        pc.Generator([np.eye(2) * 1e-40], [[0.5, 0.1]], "sigmoid"),
        pc.Generator([np.eye(2) * 1e40], [[0.5, 0.1]], "tanh"),
        pc.Generator([np.eye(2), np.eye(2)], [[0, 0], [50, 60]], "sigmoid"),
    ],
    ids=["far", "faint", "steep", "saturated everywhere"],
)
def test_a_network_that_random_latents_do_not_move(G):
    assert pc.rec(2 * np.eye(2), G, "differences", effort="quick").lower == pytest.approx(3)
    assert pc.rric(2 * np.eye(2), G, effort="quick").lower == pytest.approx(3, 1e-4)
    assert pc.lipschitz(G, effort="quick").lower > 0


def test_only_a_proof_calls_a_network_dead(rng):
    constant = pc.Generator([np.eye(2), -np.eye(2), np.eye(2)], [None, None, [1, 2]])
    with pytest.raises(ValueError, match="is dead: it is constant"):
        pc.rec(np.eye(2), constant, "differences", effort="quick")
    assert "dead" not in why_none(constant, 1) + why_none(
        awkward_generator(rng, "convolutional"), 2
    )
    cancelling = pc.Generator([np.ones((2, 3)), [[1, -1]]], output="linear")
    with pytest.raises(ValueError, match="does not prove"):
        pc.rec(np.eye(1), cancelling, effort="quick")
