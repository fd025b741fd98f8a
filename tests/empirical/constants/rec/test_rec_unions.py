import numpy as np
import pytest
from awkward import AWKWARD
from oracles import gain
from scipy.optimize import nnls

import priorcheck as pc
from priorcheck.empirical.constants.rec import faces as rec_faces
from priorcheck.empirical.geometry.arrangement import arrangement_of
from priorcheck.empirical.measurements.operators import gaussian_matrix
from priorcheck.empirical.runtime import tape


def gains(A, signals):
    """Of the columns that are not mostly rounding."""
    norms = np.linalg.norm(signals, axis=0)
    kept = norms > 1e-5 * norms.max()
    return np.sum((A @ signals[:, kept]) ** 2, axis=0) / norms[kept] ** 2


def assert_covers(found, values, reached=None):
    assert found.gamma.lower - 1e-9 <= values.min()
    assert values.max() <= found.beta.upper + 1e-9
    if reached is not None:
        assert found.gamma.exact
        assert found.beta.exact
        assert values.min() < found.gamma.upper + reached
        assert values.max() > found.beta.lower - reached


def planar_signals(G, over, rng):
    angles = np.linspace(0, 2 * np.pi, 20_000)
    signals = G(np.c_[np.cos(angles), np.sin(angles)][:, : G.latent_dim]).T
    if over == "range":
        return signals
    first = rng.integers(len(angles), size=100_000)
    second = np.where(first % 2, rng.permutation(first), first - rng.integers(500, size=len(first)))
    scales = np.exp(rng.normal(size=len(first)) * np.where(first % 2, 1, 0.1))
    return signals[:, first] - scales * signals[:, second]


def decoder_signals(D, terms, rng, count=40_000):
    neurons = terms * D.widths[0]
    whitening = np.linalg.pinv(D.latent, 1e-9) @ rng.normal(size=(len(D.latent), count * neurons))
    hidden = np.maximum(D.latent @ whitening, 0) * rng.normal(size=count * neurons)
    return D.upsamplers[0] @ hidden.reshape(-1, count, neurons).sum(axis=2)


@pytest.mark.parametrize("over", ["range", "differences"])
@pytest.mark.parametrize("output", ["relu", "linear"])
@pytest.mark.parametrize("widths", [[2, 7], [2, 5, 12], [2, 6, 6, 10], [1, 6, 9]])
def test_planar_generators_are_exact_and_agree_with_sampling(rng, widths, output, over):
    G = pc.Generator(pc.Generator.gaussian(widths).weights, output=output)
    A = gaussian_matrix(rng, 8, widths[-1])
    found = pc.rec(A, G, over)
    # An extreme difference can lie between two thin sectors, which sampling misses.
    assert_covers(found, gains(A, planar_signals(G, over, rng)), 1e-3 if over == "range" else 0.3)
    witness = found.beta.witness
    signal = G(witness["x"]) - (G(witness["other"]) if "other" in witness else 0)
    assert gain(A, signal) == pytest.approx(found.beta.lower)


@pytest.mark.parametrize("over", ["range", "differences"])
@pytest.mark.parametrize("family", AWKWARD)
def test_no_signal_of_a_planar_generator_is_outside_the_bracket(family, over):
    rng = np.random.default_rng(3)
    G = pc.Generator([AWKWARD[family](rng, 5, 2), AWKWARD[family](rng, 10, 5)])
    A = gaussian_matrix(rng, 8, 10)
    assert_covers(pc.rec(A, G, over), gains(A, planar_signals(G, over, rng)))


@pytest.mark.parametrize(
    ("rows", "channels", "over"),
    [(7, [3, 1], "range"), (6, [3, 2], "range"), (6, [3, 1], "differences"), (6, [4, 1], "range")],
)
def test_three_and_four_channels_are_exact_and_agree_with_sampling(rng, rows, channels, over):
    D, A = pc.Decoder.random(rows, channels, 20), gaussian_matrix(rng, 15, 20)
    found = pc.rec(A, D, over)
    assert "faces" in found.method
    assert_covers(found, gains(A, decoder_signals(D, 1 + (over != "range"), rng)), 0.15)


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize("family", AWKWARD)
def test_no_image_is_outside_the_bracket(family, width):
    rng = np.random.default_rng(4)
    D = pc.Decoder.plain(AWKWARD[family](rng, 6, 3), [width], [rng.normal(size=(9, 6))])
    A = gaussian_matrix(rng, 8, 9)
    found = pc.rec(A, D)
    assert "faces" in found.method
    assert_covers(found, gains(A, decoder_signals(D, 1, rng)))


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("family", ["gaussian", "tied", "mirrored", "rank-deficient", "positive"])
def test_tiles_cover_a_neuron_and_hold_their_own_faces(rng, family, channels):
    Z = AWKWARD[family](rng, 6, channels)
    cones = arrangement_of(Z)
    rays, tiles = cones.rays(), {tuple(tile[tile >= 0].tolist()) for tile in cones.tiles}
    assert all(tile[:i] + tile[i + 1 :] in tiles | {()} for tile in tiles for i in range(len(tile)))
    for output in np.maximum(Z @ rng.normal(size=(channels, 10)), 0).T:
        near = [tile for tile in tiles if (cones.active[:, tile].any(axis=1) == (output > 0)).all()]
        assert not output.any() or min(nnls(rays[:, tile], output)[1] for tile in near) < 1e-9


@pytest.mark.parametrize(
    "prior", [pc.Decoder.random(6, [3, 1], 12), pc.Generator.gaussian([2, 9, 12])], ids=repr
)
def test_a_replay_proves_the_same_bracket(rng, prior):
    A = gaussian_matrix(rng, 8, 12)
    with tape.running(written := tape.Tape()):
        found = pc.rec(A, prior, "differences")
    with tape.running(tape.Tape([*written.entries])):
        again = pc.rec(A, prior, "differences")
    assert again.exact
    assert again.upper == pytest.approx(found.upper, rel=1e-10)


def test_the_largest_entries_overflow_nothing(rng):
    Z, U, A = rng.normal(size=(5, 2)), rng.normal(size=(8, 5)), gaussian_matrix(rng, 6, 8)
    plain = pc.rec(A, pc.Decoder.plain(Z, [2], [U]))
    with np.errstate(over="raise"):
        huge = pc.rec(A, pc.Decoder.plain(2.0**190 * Z, [2], [2.0**190 * U]))
    assert huge.exact
    assert huge.upper == pytest.approx(plain.upper)


def test_a_large_image_gets_few_exact_faces(rng, monkeypatch):
    Z = rng.normal(size=(12, 2)) * np.logspace(0, -40, 12)[:, None]
    D, A = pc.Decoder.plain(Z, [2], [rng.normal(size=(2000, 12))]), gaussian_matrix(rng, 20, 2000)
    calls, whiten = [], rec_faces.whiten
    monkeypatch.setattr(rec_faces, "whiten", lambda rays: calls.append(rays) or whiten(rays))
    found = pc.rec(A, D, effort="quick")
    assert 0 < len(calls) <= 100
    assert_covers(found, gains(A, decoder_signals(D, 1, rng, 500)))
