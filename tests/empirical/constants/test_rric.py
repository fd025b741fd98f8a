import json
from itertools import pairwise

import numpy as np
import pytest
from awkward import AWKWARD
from scipy.linalg import hadamard

import priorcheck as pc
from priorcheck.empirical.constants import rric


def defects(A, u, v):
    u, v = (x[x.any(axis=1)] for x in (u, v))
    u, v = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in (u, v))
    return np.abs(u @ A.T @ A @ v.T - u @ v.T)


def test_on_a_subspace_it_is_a_spectral_norm(rng):
    W, A = rng.normal(size=(20, 3)), rng.normal(size=(8, 20)) / 3
    basis = np.linalg.qr(W)[0]
    exact = np.linalg.norm(basis.T @ A.T @ A @ basis - np.eye(3), 2)
    found = pc.rric(A, pc.Generator([W], output="linear"))
    assert (found.lower, found.upper) == pytest.approx((exact, exact), rel=1e-4)


@pytest.mark.parametrize("family", AWKWARD)
@pytest.mark.parametrize("output", ["relu", "linear", "tanh"])
def test_no_pair_of_secants_passes_the_bound(rng, family, output):
    G = pc.Generator([AWKWARD[family](rng, 4, 2), 9 * AWKWARD[family](rng, 12, 4)], output=output)
    A = AWKWARD[family](rng, 7, 12)
    found, secants = pc.rric(A, G, effort="quick"), np.subtract(*G(rng.normal(size=(2, 500, 2))))
    assert defects(A, secants, secants).max() <= found.upper


def test_the_witness_and_more_effort(rng, monkeypatch):
    monkeypatch.setattr(rric, "ROUNDS", (1, 2, 3))
    G, A = pc.Generator.gaussian([2, 4, 12]), rng.normal(size=(9, 12)) / 3
    found = [pc.rric(A, G, effort=effort) for effort in ("quick", "normal", "thorough")]
    x = G(list(found[1].witness.values()))
    assert found[1].lower == pytest.approx(defects(A, x[:1] - x[1:2], x[2:3] - x[3:]).item())
    assert found[1].lower >= pc.rec(A, G, "differences").lower * (1 - 1e-5)
    assert all(a.lower <= b.lower and b.upper <= a.upper for a, b in pairwise(found))


def test_a_decoder_and_a_dead_generator(rng):
    A, D = rng.normal(size=(9, 16)) / 3, pc.Decoder.random(4, [2, 1], 16)
    assert pc.inspect(A, D).rric.upper >= pc.rec(A, D, "differences").lower
    with pytest.raises(ValueError, match="dead"):
        pc.rric(A, pc.Generator([np.zeros((16, 3))]), effort="quick")


def test_a_complex_matrix(rng):
    A = rng.normal(size=(5, 3)) + 1j * rng.normal(size=(5, 3))
    found = pc.rric(A, pc.Generator([np.eye(3)], output="linear"), effort="quick")
    assert found.upper == pytest.approx(np.linalg.norm((A.conj().T @ A).real - np.eye(3), 2))


def test_replay(rng, tmp_path, monkeypatch):
    G, A = pc.Generator.gaussian([2, 4, 12]), rng.normal(size=(9, 12)) / 3

    @pc.claim("far")
    def far():
        return pc.at_least(pc.rric(A, G, effort="quick"), 50)

    pc.check(far).witness.save(tmp_path / "w.json")
    monkeypatch.setattr(rric, "ascend", None)
    assert pc.replay(tmp_path / "w.json", far).confirmed


def test_the_command(cli):
    found = json.loads(cli("rric", "--rows", 5, "--generator", "3,9", "--json")[1])
    assert 0 < found["lower"] <= found["upper"]


def test_an_exact_isometry_has_the_constant_zero():
    found = pc.rric(hadamard(16) / 4, pc.Generator.gaussian([3, 8, 16]), effort="quick")
    assert found.lower == 0
    assert found.exact
