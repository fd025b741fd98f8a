import json

import numpy as np
import pytest
from oracles import planar_wdc

import priorcheck as pc


def test_the_best_scale_of_a_layer_against_a_scan(rng):
    W = 7 * rng.normal(size=(20, 2))
    layer = pc.inspect(pc.Generator([W])).layers[0]
    scanned = min(planar_wdc(scale * W) for scale in layer.scale * np.geomspace(0.5, 2, 41))
    assert layer.stored.lower == pytest.approx(planar_wdc(W))
    assert layer.floor <= scanned + 1e-9
    assert layer.floor == pytest.approx(scanned, rel=1e-5)
    assert layer.rescaled.lower == pytest.approx(scanned, rel=1e-5)


def test_dead_units_and_unmet_hypotheses(rng):
    second = np.vstack([rng.normal(size=(7, 8)) + 1, -np.ones((2, 8))])
    result = pc.inspect(pc.Generator([rng.normal(size=(8, 2)), second], [np.ones(8), None]))
    assert [layer.dead for layer in result.layers] == [0, 2]
    assert [hypothesis.met for hypothesis in result.hypotheses] == [
        False,
        True,
        True,
        True,
        False,
        False,
    ]
    assert result.hypotheses[4].factor == pytest.approx(
        result.layers[1].floor * (88 * np.pi * 2**8) ** 4
    )


def test_a_matrix_with_orthonormal_rows(rng):
    A, D = np.linalg.qr(rng.normal(size=(100, 25)))[0].T, pc.Decoder.random(4, [2, 1], 100)
    result = pc.inspect(A, D)
    assert result.gain == pytest.approx(0.25)
    for facts in result.constants:
        assert facts.rescaled.lower == pytest.approx(pc.rec(facts.scale * A, D, facts.over).lower)
        assert facts.rescaled.upper < min(
            pc.rec(t * facts.scale * A, D, facts.over).lower for t in (0.99, 1.01)
        )


def test_the_command_tells_networks_from_matrices(cli, rng):
    np.savez("G.npz", W1=rng.normal(size=(30, 3)), W2=np.zeros((9, 30)))
    np.savetxt("A.csv", rng.normal(size=(5, 9)), delimiter=";")
    assert "3.3 times over" in cli("inspect", "G.npz", "--output", "relu")[1]
    assert "Squared gain" in cli("inspect", "A.csv")[1]
    assert json.loads(cli("inspect", "A.csv", "--json")[1])["constants"][1]["over"] == "differences"


def test_a_deep_layer_is_measured_on_its_range_too(cli):
    W1, W2 = pc.Generator.gaussian([2, 30, 300]).weights
    W2 = W2 * np.sqrt(30) / np.linalg.norm(W2)
    first, second = pc.inspect(pc.Generator([W1, 5 * W2])).layers
    np.savez("G.npz", W1=W1, W2=W2)
    found = json.loads(
        cli("wdc", "G.npz", "--key", "W2", "--after", "G.npz", "--layers", "W1", "--json")[1]
    )
    assert first.on_range is None
    assert second.on_range.lower <= found["upper"] < second.floor
    assert found["lower"] <= second.on_range.upper
