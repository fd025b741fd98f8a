from itertools import combinations

import numpy as np
import pytest

import priorcheck as pc


def test_bits_give_the_certified_minimiser_of_equation_3():
    G = pc.Generator.gaussian([2, 20, 50])
    data = pc.onebit(G([1, -1]), 3000, keep=True)
    found = pc.solve(data.matrix, data.bits > 0, G, "onebit", dither=data.dither)
    printed = found.signal @ found.signal - 2 * data.dither * np.mean(
        data.bits * (data.matrix @ found.signal)
    )
    assert found.status == "certified"
    assert found.history[-1] == pytest.approx(printed)
    assert found.point == pytest.approx(pc.landscape(G, data).minimiser, abs=1e-6)
    assert found.point == pytest.approx([1, -1], abs=0.4)


def test_negation_escapes_every_spurious_minimum_of_a_wide_network():
    G, x0 = pc.Generator.gaussian([2, 100, 400], seed=1), np.array([1.0, 0])
    land = pc.landscape(G, pc.onebit(G(x0), 5000))
    spurious = [point for point in land.minima if point.x @ x0 < 0]
    assert spurious
    for point in spurious:
        options = {"method": "descent", "init": point.x, "restarts": 0}
        assert pc.solve(None, land.b, G, "onebit", negate=False, **options).point @ x0 < 0
        found = pc.solve(None, land.b, G, "onebit", **options)
        assert found.point == pytest.approx(land.minimiser, abs=0.01)
        assert (found.status, found.statistics["negations"]) == ("converged", 1)


def test_descent_slides_along_a_kink_to_its_minimum():
    G, b = pc.Generator([[[1, 0], [0, 1], [0, -1]]]), [1, -1, -1]
    found = pc.solve(
        None, b, G, "onebit", method="descent", init=[5, 0.3], restarts=0, negate=False
    )
    assert found.point == pytest.approx([1, 0], abs=1e-12)
    assert found.status == "converged"
    assert (np.diff(found.history) <= 1e-12).all()


def test_ten_latents_land_on_the_right_side_with_no_descent_left(rng):
    for seed in range(5):
        G, x0 = pc.Generator.gaussian([10, 200, 800], seed), rng.normal(size=10)
        data = pc.onebit(G(x0), 1000, dither=4 * np.linalg.norm(G(x0)), seed=seed)
        found = pc.solve(None, data, G, "onebit", restarts=0)
        assert found.point @ x0 > 0
        assert found.status == "converged"
        assert "no certificate" in found.message
        assert pc.steepest_descent(G, data.b, found.point).slope > -1e-4


@pytest.mark.parametrize("output", ["sigmoid", "tanh", "linear"])
def test_a_biased_generator_is_inverted(rng, output):
    weights = pc.Generator.gaussian([4, 30, 60]).weights
    G = pc.Generator([2 * w for w in weights], [rng.normal(size=30), rng.normal(size=60)], output)
    x0 = rng.normal(size=4)
    found = pc.solve(None, G(x0), G, "onebit")
    assert found.point == pytest.approx(x0, abs=1e-8)
    assert found.status == "converged"
    with pytest.raises(ValueError, match="it has biases"):
        pc.solve(None, G(x0), G, "onebit", method="exact")


@pytest.mark.parametrize("k", [2, 6])
def test_no_data_no_signal_and_a_dead_network(k):
    G = pc.Generator.gaussian([k, 10, 20])
    dead = pc.Generator([G.weights[0], -np.abs(G.weights[1])])
    for found in (
        pc.solve(None, np.zeros(20), G, "onebit"),
        pc.solve(None, np.ones(20), dead, "onebit"),
    ):
        assert not found.signal.any()
        assert found.history[-1] == 0
    assert pc.solve(None, np.zeros(20), G, "onebit").status == "certified"
    assert found.status == ("certified" if k == 2 else "stalled")
    data = pc.onebit(G(np.zeros(k)), 10_000)
    assert np.linalg.norm(pc.solve(None, data, G, "onebit").signal) < 6 * data.dither / 100


def test_a_short_budget_says_so(rng):
    G = pc.Generator.gaussian([8, 40, 80])
    assert pc.solve(None, rng.normal(size=80) + 1, G, "onebit", steps=2).status == "budget"


def test_thresholding_is_the_best_sparse_fit(rng):
    b = rng.normal(size=7)
    best = max(combinations(range(7), 3), key=lambda support: np.sum(b[list(support)] ** 2))
    assert pc.threshold(b, 3).signal == pytest.approx(b * np.isin(range(7), best))


def test_bad_input_is_named():
    G = pc.Generator.gaussian([2, 3])
    with pytest.raises(ValueError, match="one row"):
        pc.solve(None, pc.onebit(np.eye(3), 10), G, "onebit")
    with pytest.raises(ValueError, match="init must have 2"):
        pc.solve(None, [1, 2, 3], G, "onebit", init=[1])
    with pytest.raises(ValueError, match="method must be"):
        pc.solve(None, [1, 2, 3], G, "onebit", method="net-pgd")


def test_a_distant_start_does_not_pass_for_convergence(rng):
    G = pc.Generator.gaussian([6, 40, 100])
    b = G(rng.normal(size=6)) + 0.05 * rng.normal(size=100)
    for size in (1e10, 1e16):
        found = pc.solve(None, b, G, "onebit", init=size * rng.normal(size=6), restarts=0, steps=12)
        assert found.status != "converged" or pc.steepest_descent(G, b, found.point).slope > -1e-4


def test_a_saturated_sigmoid_stalls():
    G = pc.Generator([np.eye(2)], output="sigmoid")
    found = pc.solve(None, [0.5, 0.5], G, "onebit", init=[-400, -400], restarts=0, negate=False)
    assert found.status == "stalled"
