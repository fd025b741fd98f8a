"""A generator with convolutions and skip links, in everything that takes a prior."""

import numpy as np
import pytest
from architectures import Step, nn, torch
from flint import ctx
from hypothesis import strategies as st

import priorcheck as pc
from priorcheck.empirical.engine import witnesses


@pytest.fixture(scope="module")
def G():
    torch.manual_seed(0)
    skip = Step(lambda x, f: x + f(x), nn.Sequential(nn.Conv2d(3, 3, 3, 1, 1), nn.LeakyReLU(0.2)))
    parts = (
        nn.ConvTranspose2d(2, 3, 3),
        nn.ReLU(),
        skip,
        nn.Upsample(scale_factor=2, mode="bilinear"),
    )
    end = nn.Conv2d(3, 1, 3, 1, 1), nn.Tanh(), Step(lambda x: (x + 1) / 2)
    return pc.Generator.from_torch(nn.Sequential(*parts, *end).eval(), (2, 1, 1))


def test_it_knows_its_ending(G):
    assert (G.output, G.hidden, G.limits) == ("tanh", ["relu", "leaky_relu:0.2"], (0, 1))
    with pytest.raises(ValueError, match="not a chain of dense"):
        _ = G.weights


def test_balls_hold_the_signal_within_its_rounding(G, rng):
    x = rng.normal(size=2)
    with ctx.workprec(200):
        error = (G.enclose(x) - G(x)).astype(float)
    assert 0 < np.linalg.norm(error) <= G.rounding(x) < 1e-11


def test_no_sample_beats_a_bracket(G, rng):
    A, x = rng.normal(size=(12, 36)) / 12**0.5, rng.normal(size=2)
    latents = rng.uniform(-2, 2, (500, 2))
    ratios = np.sum((G(latents) @ A.T) ** 2, axis=1) / np.sum(G(latents) ** 2, axis=1)
    found = pc.rec(A, G, radius=3)
    assert found.gamma.upper <= ratios.min() <= ratios.max() <= found.beta.lower
    assert pc.phase_error(A, G, x, effort="quick").lower >= 0


def test_it_is_solved_and_fitted(G, rng):
    A, x = rng.normal(size=(12, 36)), G([0.7, -1])
    assert pc.nmse(pc.solve(A, A @ x, G).signal, x) < 1e-8
    assert pc.nmse(pc.fit(G, x).signal, x) < 1e-8


def test_slopes_on_a_kink_are_one_sided(G, rng):
    first, b = G.layers[0], rng.random(36)
    row = first.push_forward(np.zeros(2), np.eye(2))[4]
    x = -first.bias[4] * row / (row @ row)
    slopes = [pc.directional_derivative(G, b, x, v) for v in (row, -row)]
    for v, slope in zip((row, -row), slopes, strict=True):
        step = 1e-7 * v / np.linalg.norm(v)
        assert slope == pytest.approx((pc.risk(G, b, x + step) - pc.risk(G, b, x)) / 1e-7, abs=1e-6)
    assert abs(sum(slopes)) > 1e-5
    assert pc.steepest_descent(G, b, x).slope <= min(slopes)


def test_its_landscape_is_drawn(G):
    land = pc.landscape(G, G([1, 0.5]), [1, 0.5], effort="quick")
    np.testing.assert_allclose(land.minimiser, [1, 0.5], atol=1e-4)
    assert len(pc.plot(land, view=["contours", "sectors"]).axes) >= 2


def test_inspect_says_what_cannot_apply(G):
    found = {h.needs: h for h in pc.inspect(G).hypotheses}
    why = "3 of 3 layers are convolutions, it has skip links, it has leaky_relu:0.2"
    assert found["dense layers with ReLUs between"].found == why
    assert found["a small WDC error"].outcome == "cannot apply"


def test_a_leaky_network_is_never_given_a_relu_networks_certificate(rng):
    G = pc.Generator([rng.normal(size=(8, 2)), rng.normal(size=(20, 8))], hidden="leaky_relu:0.2")
    b, A = rng.normal(size=20), rng.normal(size=(6, 20))
    latents = 3 * rng.normal(size=(2000, 2))
    assert pc.landscape(G, b).bound <= pc.risk(G, b, latents).min()
    ratios = np.sum((G(latents) @ A.T) ** 2, axis=1) / np.sum(G(latents) ** 2, axis=1)
    assert pc.rec(A, G).beta.upper >= ratios.max()
    with pytest.raises(ValueError, match="dense ReLU"):
        pc.wdc(rng.normal(size=(30, 20)), after=G)


@pytest.mark.parametrize("leaky", [False, True])
def test_a_witness_holds_it(G, leaky):
    network = pc.Generator([np.eye(2)] * 2, hidden="leaky_relu:0.2") if leaky else G

    @pc.claim("dark", forall={"G": st.just(network)})
    def dark(G):
        return pc.at_most(G([1, 1]).max(), 0.01)

    found = pc.check(dark)
    stored = witnesses.loads(found.witness.dumps())
    np.testing.assert_array_equal(stored["G"]([-1, 2]), network([-1, 2]))
    assert repr(stored["G"]) == repr(network)
    assert pc.replay(stored, dark).confirmed
