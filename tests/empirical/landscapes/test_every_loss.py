from itertools import combinations

import grids
import numpy as np
import pytest
from awkward_networks import KINDS, awkward_generator

import priorcheck as pc
from priorcheck.empirical.catalogue.shared.notation import even_layer
from priorcheck.empirical.landscapes.surface import surface


@pytest.mark.parametrize("biased", [False, True])
@pytest.mark.parametrize("model", grids.MODELS)
def test_random_networks_against_a_grid(model, biased):
    """benchmarks/landscapes.py runs 100 of each."""
    found = [grids.check(*grids.problem(seed, model, biased), size=120) for seed in range(20)]
    # Without noise, a spiked loss can have a multiple root where G = 0.
    assert sum(not land.complete for land, _ in found) <= (biased and model == "spiked")
    assert sum(dips for _, dips in found) >= 10


@pytest.mark.parametrize("model", grids.MODELS)
def test_sectors_and_polygons_give_one_list(model):
    for seed in (3, 6, 9, 21):
        G, y, options = grids.problem(seed, model, False)
        lands = pc.landscape(G, y, **options), pc.landscape(G, y, **options, radius=3)
        first, second = (
            [p for p in land.stationary if not p.flat and 1e-9 < p.x @ p.x < 8] for land in lands
        )
        assert [p.kind for p in first] == [p.kind for p in second]
        assert np.allclose(*(sorted(p.x @ [1, 0.7] for p in part) for part in (first, second)))


@pytest.mark.parametrize("model", grids.MODELS)
def test_derivatives_and_stuck_points(model, rng):
    G, y, options = grids.problem(6, model, False)
    x, v = rng.normal(size=2), np.array([0.6, 0.8])
    slope = (
        grids.loss(G, y, x + 1e-6 * v, **options) - grids.loss(G, y, x - 1e-6 * v, **options)
    ) / 2e-6
    assert pc.risk(G, y, x, **options) == pytest.approx(grids.loss(G, y, x, **options))
    assert pc.risk_gradient(G, y, x, **options) @ v == pytest.approx(slope, rel=1e-6)
    assert pc.directional_derivative(G, y, x, v, **options) == pytest.approx(slope, rel=1e-6)
    radii, rho = pc.stuck_radii(G, y, v, **options), pc.theory.rho(G.depth, model)
    for point in pc.landscape(G, y, **options).minima:
        beyond = np.linalg.norm([point.x - v, point.x + rho * v], axis=1) - radii
        assert beyond.min() <= 1e-9


@pytest.mark.parametrize("model", ["linear", "magnitude", "spiked"])
def test_infinite_width(model, rng):
    """Even rows have next to no WDC error, and so has this first layer along the axis."""
    x0, A = np.array([1.0, 0]), rng.normal(size=(2000, 100)) / 2000**0.5

    def noiseless(*weights):
        s = (G := pc.Generator(weights))(x0)
        y = {"linear": s, "magnitude": abs(A @ s), "spiked": np.outer(s, s)}[model]
        return pc.landscape(G, y, x0, model=model, matrix=A if model == "magnitude" else None)

    sampled = surface(noiseless(even_layer(100)), extent=1)
    assert np.linalg.norm(sampled.values - sampled.expected) < 0.06 * np.linalg.norm(sampled.values)
    ray = -np.linspace(0, 1, 201)[:, None] * x0
    losses = noiseless([[1, 0.1], [-1, 0.1]], even_layer(100)).loss(ray)
    assert ray[losses.argmin(), 0] == pytest.approx(-pc.theory.rho(2, model), abs=0.03)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("model", ["magnitude", "spiked"])
def test_no_point_of_a_disc_lies_below_the_bound(kind, model, rng):
    G, A = awkward_generator(rng, kind), rng.normal(size=(5, 9))
    s = G([0.5, -1]) + 0.1 * rng.normal(size=9)
    y, options = (np.outer(s, s), {}) if model == "spiked" else (abs(A @ s), {"matrix": A})
    land = pc.landscape(G, y, model=model, radius=2, effort="quick", tolerance=1e-4, **options)
    near = land.minimiser + rng.normal(size=(5000, 2)) * np.geomspace(1e-6, 3, 5000)[:, None]
    lowest = grids.loss(G, y, grids.inside(near, 2), model, **options).min()
    assert land.bound <= lowest
    assert land.certified or kind in ("scaled", "saturated")
    assert not land.certified or land.minimum <= lowest + 1e-4 * (y * y).sum()


def test_a_convolutional_network_with_a_skip_link(rng):
    full = awkward_generator(rng, "convolutional")
    last = max(i for i, layer in enumerate(full.layers) if str(layer) == "tanh")
    G = pc.Generator.of_layers(full.layers[:last], 2, (9,))
    land, _ = grids.check(G, G([1, 1]) + rng.normal(size=9), {"model": "linear", "radius": 2})
    assert land.complete


def test_one_input_on_an_interval():
    G = pc.Generator([[[1], [-1]]], [[-0.5, -1]])
    land = pc.landscape(G, [1, 3], model="linear", radius=3)
    found = [(p.kind, p.flat, p.on_rim, p.value) for p in land.stationary]
    assert found == [
        ("minimum", False, True, pytest.approx(2)),
        ("minimum", False, False, pytest.approx(9)),
        ("dead", True, False, pytest.approx(10)),
    ]
    assert land.minimiser == pytest.approx([-3])


def test_a_point_inside_an_interval_is_not_on_its_rim():
    land = pc.landscape(pc.Generator([[[1], [-1]]], [[-1, 1]]), [-1, -1], radius=3)
    assert [(p.kind, p.on_rim) for p in land.minima] == [("minimum", False)]
    for seed in range(8):
        G, y, options = grids.problem(seed, "magnitude", True, inputs=1)
        for point in pc.landscape(G, y, **options).stationary:
            assert not point.on_rim or abs(point.x[0]) == pytest.approx(options["radius"])


@pytest.mark.parametrize("turn", [0, 0.3, 1, 2])
def test_a_kink_that_grazes_the_disc_changes_nothing(turn):
    """Inside, L = (⟨w, x⟩ ± 2)². Past the kink at ⟨w, x⟩ = 1 it turns round."""
    w = np.array([np.cos(turn), np.sin(turn)])
    G = pc.Generator([[w, w], [[1, -3]]], [[2, -1], None], "linear")
    for sign in 1, -1:
        land = pc.landscape(G, [2 - 2 * sign], model="linear", radius=1)
        assert land.complete
        assert [point.kind for point in land.stationary] == ["minimum"]
        assert land.minimiser == pytest.approx(-sign * w)


@pytest.mark.parametrize(
    ("G", "M"),
    [
        (pc.Generator([[[0, 1], [-1, 0]]]), np.diag([0, 1])),
        (pc.Generator([[[0, 1], [1, 0]]], [[0.5, 0]], "linear"), np.diag([0, 1])),
        (pc.Generator([[[1, 2], [1, 0]]], [[1, 0]], "linear"), np.zeros((2, 2))),
    ],
)
def test_a_multiple_root_is_listed_once_and_clears_complete(G, M):
    land = pc.landscape(G, M, model="spiked", radius=3)
    assert not land.complete
    assert "maximum" not in [point.kind for point in land.stationary]
    assert all(np.linalg.norm(a.x - b.x) > 0.1 for a, b in combinations(land.stationary, 2))


def test_rounding_is_no_descent():
    G = pc.Generator([[[1, 0], [-1, -1], [0, -1]], [[1, 1, 0]]], [None, [-1]], "linear")
    sloped = pc.Generator([[[-1, 0], [1, 0], [1, 0]]], [[0, 0, 1]], "leaky_relu:-0.5")
    for land in pc.landscape(G, [0], radius=5), pc.landscape(sloped, [0, 0, 1], radius=2**0.5):
        assert {land.steepest(point.x).slope for point in land.minima} == {0}


@pytest.mark.parametrize("model", ["magnitude", "spiked"])
def test_a_huge_disc_is_searched(model):
    G, y, options = grids.problem(7, model, False)
    land = pc.landscape(G, y, radius=1e6, effort="quick", **options)
    assert not land.complete
    assert land.bound <= pc.landscape(G, y, **options).minimum
    for point in land.minima:
        around = grids.inside(point.x + 1e-6 * np.linalg.norm(point.x) * grids.CIRCLE, 1e6)
        assert land.loss(around).min() >= point.value * (1 - 1e-9) - 1e-9


def test_a_slice_is_certified_and_the_whole_is_not(rng):
    G = pc.Generator(pc.Generator.gaussian([6, 12, 20]).weights, [rng.normal(size=12) / 4, None])
    x0 = rng.normal(size=6)
    land = pc.landscape(G, G(x0) + rng.normal(size=20) / 4, x0, radius=3, effort="quick")
    assert (land.certified, land.slice.certified) == (False, True)
    assert "plane alone" in land.slice.note
    assert land.loss(land.slice.minimiser @ land.basis) == pytest.approx(land.slice.minimum)
    assert land.bound <= land.minimum <= land.slice.minimum + 1e-9


def test_the_search_finds_x0_and_keeps_to_plausible_latents(rng):
    weights = [rng.normal(size=(30, 12)) / 3, 6 * rng.normal(size=(60, 30))]
    G, x0 = pc.Generator(weights, [rng.normal(size=30) / 10, None], "tanh"), rng.normal(size=12)
    land = pc.landscape(G, G(x0), x0, effort="quick")
    assert land.certified
    assert land.minimiser == pytest.approx(x0)
    saturated = pc.landscape(G, np.sign(G(x0)), effort="quick")
    assert np.linalg.norm(saturated.minimiser) <= 12**0.5 + 3


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (np.ones(3), {"model": "magnitude"}, "needs the matrix"),
        (np.ones(3), {"model": "spiked"}, "symmetric 3 × 3"),
        (np.tri(3), {"model": "spiked"}, "not symmetric"),
        (np.ones(3), {"matrix": np.ones((2, 3))}, "2 rows"),
        (np.ones(2), {"matrix": np.ones((2, 4))}, "4 columns"),
        (-np.ones(3), {"matrix": np.eye(3), "model": "magnitude"}, "cannot be negative"),
        (np.ones(3), {"matrix": 1j * np.eye(3), "model": "magnitude"}, "real A"),
        (np.ones(3), {"matrix": np.eye(3), "model": "onebit"}, "takes no matrix"),
        (np.ones(3), {"radius": -1}, "radius"),
    ],
)
def test_bad_input_is_named(data, options, cause):
    with pytest.raises(ValueError, match=cause):
        pc.landscape(pc.Generator.gaussian([2, 3]), data, **options)


def test_a_gentle_valley_has_no_minimum_where_it_meets_the_rim():
    land, _ = grids.check(*grids.problem(163, "onebit", True), size=120)
    assert not land.complete
