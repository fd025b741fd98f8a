import numpy as np
import own_models as own
import pytest
from scipy.optimize import approx_fprime

import priorcheck as pc
from priorcheck.empirical.measurements.builtin import MODELS

CONE = pc.Generator.gaussian([3, 40, 120])
PRIORS = pytest.mark.parametrize("G", [CONE, own.trained()], ids=["cone", "trained"])
CALLS = {
    "solve": lambda A, y, model: pc.solve(A, y, CONE, model),
    "function": lambda A, y, model: pc.solve(A, y, CONE, model, method=own.pgd),
    "iterate": lambda A, y, model: pc.iterate(A, y, CONE, model),
    "landscape": lambda A, y, model: pc.landscape(CONE, y, matrix=A, model=model),
    "subgradient": lambda A, y, model: pc.subgradient_descent(
        CONE, y, A, start=[1, 1, 1], step=0.1, steps=1, model=model
    ),
}


def changed(base, **methods):
    return type("Mine", (base,), methods)()


@pytest.mark.parametrize("model", MODELS.values(), ids=str)
def test_our_models_are_three_methods_too(model, rng):
    ts, y = rng.normal(size=(2, 5)), model.measure(truth := rng.normal(size=5))
    assert model.loss(truth, y) == pytest.approx(0, abs=1e-12)
    expected = [approx_fprime(t, model.loss, 1e-7, y) for t in ts]
    np.testing.assert_allclose(model.gradient(ts, y), expected, atol=1e-5)


@PRIORS
@pytest.mark.parametrize(
    ("model", "error"),
    [
        (own.Saturated(), 1e-12),
        (own.Intensity(), 1e-12),
        (own.Absolute(), 1e-5),
        *((model, 3e-3) for model in (own.Cells(), own.Staircase(), own.Probit())),
    ],
    ids=str,
)
def test_smooth_kinked_and_quantised_losses_recover(G, model, error, rng):
    A, x = own.instance(G, rng)
    found = pc.solve(A, y := model.measure(A @ x), G, model)
    assert pc.nmse(found.signal, x, model) < error
    assert found.status not in ("stalled", "diverged")
    assert found.statistics["loss"] == pytest.approx(model.loss(A @ found.signal, y), abs=1e-9)


@pytest.mark.parametrize("method", ["latent", "net-pgd", "net-gd"])
def test_a_search_comes_back_into_the_domain(method, rng):
    weights = rng.normal(size=(30, 5)), rng.normal(size=(50, 30)) / 8
    G = pc.Generator(weights, [rng.normal(size=30), np.full(50, 2.5)], "linear")
    signals = G(rng.normal(size=(100, 5)))
    inside = signals[signals.min(axis=1) > 0]
    assert 10 < len(inside) < 90
    model, y = own.Poisson(), rng.poisson(100 * inside[0])
    found = pc.solve(100 * np.eye(50), y, G, model, method=method)
    assert found.history[-1] <= model.loss(100 * inside[0], y) < 0


@pytest.mark.parametrize("scale", [1e-4, 1e4])
def test_a_model_sees_the_users_own_numbers(scale, rng):
    A, x = own.instance(CONE, rng)
    A, x = A * np.geomspace(0.01, 1, 80)[:, None] * scale, x / scale
    y = np.tanh(A @ x)

    def loss(self, t, seen):
        assert np.array_equal(seen, y)
        return own.Saturated.loss(self, t, seen)

    assert pc.nmse(pc.solve(A, y, CONE, changed(own.Saturated, loss=loss)).signal, x) < 1e-12


@pytest.mark.parametrize("G", [CONE, own.trained(12), pc.Decoder.for_image((12, 10))], ids=repr)
def test_a_linear_model_of_ones_own_reaches_the_error_of_ours(G, rng):
    errors = []
    for seed in range(5):
        x = np.outer(np.hanning(12), rng.uniform(0.5, 1) * np.hanning(10)).ravel()
        x = x if G.is_image else G(G.start(rng))
        A = rng.normal(size=(50, 120))
        y = A @ x + 0.03 * np.linalg.norm(x) * rng.normal(size=50)
        found = (pc.solve(A, y, G, model, seed=seed) for model in ("linear", own.Linear()))
        errors.append([pc.nmse(each.signal, x) for each in found])
    ours, theirs = np.mean(errors, axis=0)
    assert theirs < 1.2 * ours < 0.05


def test_a_complex_matrix_a_transform_and_many_data(rng):
    (A, x), model = own.instance(CONE, rng), own.Intensity()
    for matrix in (A + 1j * A[::-1], pc.subsampled_dct(80, 120)):
        ys = [model.measure(matrix @ signal) for signal in (x, 2 * x)]
        found = [each.signal for each in pc.solve_many(matrix, ys, CONE, model)]
        np.testing.assert_allclose(found, [x, 2 * x], atol=1e-7)
    assert pc.nmse(-x, x, model) == 0
    assert pc.nmse(pc.solve(None, np.outer(x, x), CONE, "spiked").signal, x) < 1e-12


def test_a_floor_that_was_too_high_is_found_out(rng):
    """Far from the data this loss is level, so only a solve shows how low it goes."""

    class Dip(own.Linear):
        def measure(self, t):
            return t + 100

        def loss(self, t, y):
            return -np.exp(-4 * (t + 100 - y) ** 2).sum(-1)

        def gradient(self, t, y):
            return 8 * (t + 100 - y) * np.exp(-4 * (t + 100 - y) ** 2)

    A, x = own.instance(G := own.trained(), rng)
    assert pc.nmse(pc.solve(5 * A, 5 * A @ x + 100, G, Dip()).signal, x) < 1e-10


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"gradient": lambda _, t, y: np.tanh(t) - y}, "gradient is not the gradient of its loss"),
        ({"gradient": lambda _, t, y: 1.02 * own.Saturated().gradient(t, y)}, "differences"),
        ({"gradient": lambda _, t, y: 0 * t}, "differences"),
        ({"gradient": lambda _, t, y: np.nan * t}, "gives nan"),
        ({"gradient": lambda _, t, y: t.sum(-1)}, "gradient must give shape"),
        ({"loss": lambda _, t, y: ((t - y) ** 2).sum()}, "loss must give shape"),
        ({"loss": lambda _, t, y: ((t - t.mean()) ** 2).sum(-1)}, "in a batch"),
        ({"loss": lambda _, t, y: 0 * t.sum(-1)}, "no step against it lowers"),
        ({"loss": lambda _, t, y: np.log(t).sum(-1)}, "infinite or NaN"),
        ({"loss": pc.Model.loss}, "no method loss"),
        ({"measure": lambda _, t: t[..., 1:]}, "but y has shape"),
    ],
)
def test_a_wrong_model_is_an_error_that_says_so(call, methods, message, rng):
    A, x = own.instance(CONE, rng)
    with pytest.raises(ValueError, match=message):
        CALLS[call](A, np.tanh(A @ x), changed(own.Saturated, **methods))


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (own.Saturated, {}, r"write Saturated\(\)"),
        ("mine.py:Saturated", {}, "must be a pc.Model"),
        (own.Saturated(), {"method": "lasso"}, "for this model"),
        (own.Saturated(), {"device": "cuda"}, "other than 'cpu'"),
    ],
)
def test_what_a_model_does_not_go_with(model, options, message):
    with pytest.raises(ValueError, match=message):
        pc.solve(np.eye(120), np.zeros(120), CONE, model, **options)
