import json
from itertools import pairwise

import numpy as np
import pytest
from awkward import AWKWARD
from awkward_networks import KINDS, awkward_generator
from oracles import enumerated_lipschitz

import priorcheck as pc
from priorcheck.empirical.constants.branching import branch
from priorcheck.empirical.constants.lipschitz import boxes, ellipsoids, norms, quantity
from priorcheck.empirical.constants.lipschitz.slopes import slopes
from priorcheck.kernels.convolution import Convolution

ACTIVATIONS = "relu leaky_relu:0.2 leaky_relu:-3 sigmoid tanh elu softplus silu gelu linear".split()


@pytest.fixture
def brief(monkeypatch):
    monkeypatch.setattr(quantity, "BOX_WORK", (1e9, 4e9, 8e9))
    monkeypatch.setattr(quantity, "ROUNDS", (1, 2, 3))


def network(rng, widths, family="gaussian", gain=1, bias=0.3, **kinds):
    weights = [gain * AWKWARD[family](rng, out, into) for into, out in pairwise(widths)]
    return pc.Generator(weights, [bias * rng.normal(size=n) for n in widths[1:]], **kinds)


def every_bound(G, radius):
    """Each method alone, so that a good one cannot hide an unsound one."""
    ranges = slopes(G, radius)
    found = [norms.bound(G, ranges), ellipsoids.bound(G, ranges, 2e10, 15)]
    if G.latent_dim <= 3 and (problem := boxes.problem(G, radius, lambda x: (0.0, None))):
        found.append(branch(problem, np.inf, 2e9, 0).bound)
    return found


def steepest_sampled(G, rng, radius, count=150):
    x = rng.normal(size=(count, G.latent_dim)) * 10 ** rng.uniform(-3, 2, (count, 1))
    if radius:
        x /= np.maximum(np.linalg.norm(x, axis=1, keepdims=True) / radius, 1)
    return max(np.linalg.norm(G.jacobian(point), 2) for point in x)


@pytest.mark.parametrize("widths", [[1, 5, 4], [2, 4, 4, 5], [3, 4, 3, 4], [6, 4, 3]])
@pytest.mark.parametrize("bias", [0, 0.3])
def test_the_exact_value_is_inside(rng, brief, widths, bias):
    G = network(rng, widths, bias=bias, output="linear")
    found, exact = pc.lipschitz(G), enumerated_lipschitz(G)
    x, other = found.witness["x"], found.witness["other"]
    assert found.lower <= exact <= min(found.upper, *every_bound(G, None))
    assert found.lower == pytest.approx(np.linalg.norm(G(x) - G(other)) / np.linalg.norm(x - other))


@pytest.mark.parametrize(("number", "family"), list(enumerate(AWKWARD)))
@pytest.mark.parametrize("gain", [1e-25, 1, 30, 1e25])
def test_no_slope_passes_a_bound(number, family, gain):
    rng = np.random.default_rng([number, int(np.log(gain)) + 100])
    for radius in (None, 10 ** rng.uniform(-3, 1)):
        hidden, output = rng.choice(ACTIVATIONS, 2) if rng.random() < 0.7 else ("relu", "relu")
        widths, bias = [rng.integers(1, 5), 7, 6, 8], rng.choice([0, 0.3, 30])
        G = network(rng, widths, family, gain, bias, hidden=hidden, output=output)
        found = pc.lipschitz(G, radius, effort="quick")
        seen = max(found.lower, steepest_sampled(G, rng, radius))
        assert seen <= min(found.upper, *every_bound(G, radius))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("radius", [None, 0.1, 3])
def test_awkward_networks(rng, kind, radius):
    G = awkward_generator(rng, kind)
    seen = max(pc.lipschitz(G, radius, effort="quick").lower, steepest_sampled(G, rng, radius))
    assert seen <= min(every_bound(G, radius))


@pytest.mark.parametrize("seed", range(12))
def test_convolutions_and_skip_links(rng, seed):
    from architectures import torch_generator

    G = pc.Generator.from_torch(*torch_generator(seed))
    for radius in (None, 1e-4):
        found = pc.lipschitz(G, radius, effort="quick")
        assert max(found.lower, steepest_sampled(G, rng, radius, 10)) <= found.upper < np.inf


@pytest.mark.parametrize("seed", range(30))
def test_a_convolution_against_its_matrix(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    taps, stride, dilation, coarse, fine = (tuple(rng.integers(1, n, 2)) for n in (5, 4, 3, 6, 9))
    weight = rng.normal(size=(2, *taps, 2, 3)) + seed % 2
    layer = Convolution(weight, 0, fine, coarse, stride, dilation, rng.integers(-1, 3, 2), False)
    exact = np.linalg.norm(layer.apply(np.eye(4 * np.prod(fine))), 2)
    assert exact <= norms._convolution(layer) * (1 + 1e-14)
    monkeypatch.setattr(norms, "MOST_WORK", 0)
    assert exact <= norms._convolution(layer) * (1 + 1e-14)


def test_it_closes_with_two_inputs():
    found = pc.lipschitz(pc.Generator.gaussian([2, 20, 50]))
    assert found.upper < 1.01 * found.lower


def test_a_dead_network_and_one_that_overflows():
    dead = pc.Generator([np.ones((3, 2)), -np.ones((2, 3))])
    assert pc.lipschitz(dead, effort="quick").lower == 0
    with pytest.raises(ValueError, match="overflows"):
        pc.lipschitz(pc.Generator([1e60 * np.eye(2)] * 7, output="linear", hidden="linear"), 1)


@pytest.mark.parametrize("inputs", [2, 8])
def test_more_effort_is_never_worse(rng, brief, inputs):
    G = network(rng, [inputs, 12, 12, 9], output="tanh")
    found = [pc.lipschitz(G, 2, effort=effort) for effort in ("quick", "normal", "thorough")]
    assert all(a.lower <= b.lower and b.upper <= a.upper for a, b in pairwise(found))


def test_replay_proves_the_bound_again_without_a_search(rng, tmp_path, monkeypatch):
    G = network(rng, [3, 8, 8, 5])

    @pc.claim("steep")
    def steep():
        return pc.at_least(pc.lipschitz(G, 2, effort="quick"), 100)

    pc.check(steep).witness.save(tmp_path / "w.json")
    monkeypatch.setattr(quantity, "search", None)
    assert pc.replay(tmp_path / "w.json", steep).confirmed
    monkeypatch.setattr(quantity.Lipschitz, "prove", lambda *_: quantity.Proof(np.inf, 0, ""))
    assert not pc.replay(tmp_path / "w.json", steep).confirmed


def test_bad_input():
    with pytest.raises(ValueError, match="radius"):
        pc.lipschitz(pc.Generator.gaussian([2, 3]), 0)
    with pytest.raises(ValueError, match="needs a Generator"):
        pc.lipschitz(pc.Decoder.random(4, [2, 1], 16))


def test_the_commands(cli):
    np.savez("G.npz", W1=np.diag([3.0, 4.0]))
    found = json.loads(cli("lipschitz", "G.npz", "--output", "relu", "--radius", 1, "--json")[1])
    assert found["lower"] <= 4 <= found["upper"] < 4.001
    assert "Lipschitz constant [" in cli("inspect", "G.npz", "--output", "relu")[1]
    assert "--generator" in cli("lipschitz")[2]


@pytest.mark.parametrize("output", ["sigmoid", "tanh"])
@pytest.mark.parametrize("seed", range(4))
def test_boxes_reach_every_latent_behind_a_sigmoid(output, seed):
    rng = np.random.default_rng(seed)
    G = network(rng, [1 + seed % 2, 6, 8], gain=3, bias=10 ** (seed / 2), output=output)
    seen = max(pc.lipschitz(G, effort="quick").lower, steepest_sampled(G, rng, None, 2000))
    assert seen <= branch(boxes.problem(G, None, lambda x: (0.0, None)), np.inf, 8e9, 0).bound


def test_an_underflow_that_later_layers_magnify_is_no_slope():
    G = pc.Generator([[[1e-54]]] * 6 + [[[1e54]]] * 6, output="linear", hidden="linear")
    found = pc.lipschitz(G, effort="quick")
    assert found.lower <= 1 <= found.upper
