"""Solves and fits with a generator that has biases, as a trained one does."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse.linalg import aslinearoperator

import priorcheck as pc
from priorcheck.empirical.solvers import race
from priorcheck.empirical.solvers.precision import single_precision


def network(scale=1.0, offset=0.0, output="linear"):
    rng = np.random.default_rng(5)
    weights = [rng.normal(size=(150, 6)) / 2, scale * rng.normal(size=(256, 150)) / 8]
    biases = [rng.normal(size=150) / 3, scale * rng.normal(size=256) / 3 + offset]
    return pc.Generator(weights, biases, output)


G = network(output="sigmoid")


def measure(A, x, model):
    return A @ x if model == "linear" else np.abs(A @ x)


@pytest.mark.parametrize("model", ["linear", "magnitude"])
@pytest.mark.parametrize(
    ("gain", "size"), [(1, 1), (1e-20, 1), (1e20, 1e-4), (1, 1e-25), (1, 1e25)]
)
def test_a_signal_in_the_range_is_exact_at_any_scale(gain, size, model, rng):
    H, A, z = network(size), gain * rng.normal(size=(60, 256)), rng.normal(size=6)
    found = pc.solve(A, measure(A, H(z), model), H, model)
    assert (found.method, found.status) == ("latent", "converged")
    assert found.point == pytest.approx(z, abs=1e-9)
    assert np.array_equal(found.signal, H(found.point))


@pytest.mark.parametrize("norm", [0, 30, 1000])
def test_the_penalty_gives_way_to_an_exact_fit_at_an_implausible_latent(norm, rng):
    H, A, z = network(), rng.normal(size=(40, 256)), norm * rng.normal(size=6)
    assert pc.solve(A, A @ H(z), H).point == pytest.approx(z, abs=1e-7)


def test_float32_is_not_used_where_it_would_blur_the_signals(rng):
    H, A, z = network(offset=1e6), rng.normal(size=(40, 256)), rng.normal(size=6)
    assert single_precision(H, True) is None
    assert pc.solve(A, A @ H(z), H).point == pytest.approx(z, abs=1e-6)


def test_the_fused_float32_copy_has_the_same_signals_and_gradients(rng):
    single, z, back = single_precision(G, True), rng.normal(size=(5, 6)), rng.normal(size=(5, 256))
    assert len(single.layers) < len(G.layers)
    (ours, pull), (exact, pull_exact) = single.linearise(z.astype("f")), G.linearise(z)
    assert ours.dtype == "f"
    np.testing.assert_allclose(ours, exact, atol=1e-5)
    np.testing.assert_allclose(pull(back.astype("f")), pull_exact(back), atol=1e-4)


def test_the_penalty_shrinks_the_latent_and_the_error_when_data_are_few_and_noisy(rng):
    A, xs = rng.normal(size=(8, 256)) / 16, G(rng.normal(size=(12, 6)))
    ys = xs @ A.T + 0.1 * rng.normal(size=(12, 8))
    held, free = (pc.solve_many(A, ys, G, penalty=penalty, jobs=1) for penalty in (None, 0))
    assert max(np.linalg.norm(found.point) for found in held) < 2 * np.sqrt(6)
    assert pc.nmse([x.signal for x in held], xs) < pc.nmse([x.signal for x in free], xs)


def test_a_radius_gives_the_minimum_over_the_ball(rng):
    x = G(3 * rng.normal(size=6))
    ball = {"type": "ineq", "fun": lambda z: 4 - z @ z}
    best = minimize(lambda z: np.sum((G(z) - x) ** 2), np.zeros(6), constraints=ball)
    for found in (pc.fit(G, x, radius=2), pc.solve(np.eye(256), x, G, radius=2)):
        assert np.linalg.norm(found.point) <= 2 + 1e-12
        assert np.sum((found.signal - x) ** 2) == pytest.approx(best.fun, rel=1e-3)
    z = np.full(6, 0.5)
    assert pc.fit(G, G(z), radius=2).point == pytest.approx(z, abs=1e-9)


@pytest.mark.parametrize("method", ["latent", "net-pgd"])
def test_the_status_tells_a_signal_near_the_range_from_one_unlike_it(method, rng):
    H, A = network(), rng.normal(size=(100, 256))
    x, noise = H(rng.normal(size=6)), rng.normal(size=256)
    near = pc.solve(A, A @ (x + 0.35 * x.std() * noise), H, method=method)
    assert (near.status, near.statistics["loss"] > 0.05) == ("converged", True)
    assert pc.solve(A, A @ (3 * x.std() * noise), H, method=method).status == "stalled"


@pytest.mark.parametrize("kind", ["operator", "zeros and ones", "blocks", "start"])
def test_other_ways_in(kind, rng, monkeypatch):
    A, z = rng.integers(2, size=(50, 256)) - 0.5 * (kind != "zeros and ones"), rng.normal(size=6)
    monkeypatch.setattr(race, "BLOCK_ENTRIES", 3000 if kind == "blocks" else race.BLOCK_ENTRIES)
    given = aslinearoperator(A) if kind == "operator" else A
    found = pc.solve(given, A @ G(z), G, init=z + 0.1 if kind == "start" else None)
    assert found.point == pytest.approx(z, abs=1e-9)


def test_cones_and_a_fixed_step_keep_net_pgd(rng):
    cone, A = pc.Generator.gaussian([2, 9, 256]), rng.normal(size=(9, 256))
    y = A @ cone([1e4, 2e4])
    assert pc.solve(A, y, cone, effort="quick").method == "net-pgd"
    assert pc.solve(A, y, G, step=1e-3, effort="quick").method == "net-pgd"
    assert pc.solve(A, y, cone, method="latent").point == pytest.approx([1e4, 2e4])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"radius": 0}, "radius must be"),
        ({"penalty": -1}, "penalty must be"),
        ({"radius": 1, "method": "net-pgd"}, "takes no radius"),
        ({"init": np.ones(6), "restarts": 2}, "not both"),
        ({"prior": pc.Decoder.for_image((16, 16)), "method": "latent"}, "generator's latents"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        pc.solve(**{"A": np.eye(256), "y": np.ones(256), "prior": G, **options})
