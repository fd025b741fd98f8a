import numpy as np
import own_models as own
import pytest

import priorcheck as pc

CONE = pc.Generator.gaussian([2, 20, 60])


@pytest.mark.parametrize("radius", [None, 2])
def test_a_linear_model_of_ones_own_finds_minima_of_the_exact_landscape(radius, rng):
    missed = found = 0
    for _ in range(4):
        A, x = own.instance(CONE, rng, 30)
        y = A @ x + 0.2 * rng.normal(size=30)
        exact, mine = (
            pc.landscape(CONE, y, matrix=A, model=model, radius=radius)
            for model in ("linear", own.Linear())
        )
        assert 2 * mine.minimum == pytest.approx(exact.minimum)
        for point in mine.minima:
            assert min(np.linalg.norm(point.x - other.x) for other in exact.minima) < 1e-5
        found, missed = found + len(mine.minima), missed + len(exact.minima) - len(mine.minima)
    assert found > missed
    assert (mine.certified, mine.complete, mine.bound) == (False, False, -np.inf)
    assert "search found. Nothing is certified" in mine.note


@pytest.mark.parametrize("G", [CONE, own.trained(2)], ids=repr)
@pytest.mark.parametrize("model", [own.Saturated(), own.Absolute(), own.Cells()], ids=str)
def test_no_point_of_a_grid_is_lower(G, model, rng):
    A, x = own.instance(G, rng, 30)
    y = model.measure(A @ x + 0.1 * rng.normal(size=30))
    land = pc.landscape(G, y, matrix=A, model=model, radius=3)
    grid = np.stack(np.meshgrid(*[np.linspace(-2.1, 2.1, 100)] * 2), axis=-1)
    values = model.loss(G(grid) @ A.T, y)
    np.testing.assert_allclose(land.loss(grid), values)
    assert land.minimum == pytest.approx(model.loss(A @ G(land.minimiser), y))
    assert land.minimum <= values.min()


def test_a_plateau_counts_once(rng):
    G, model = pc.Generator([rng.normal(size=(10, 2))], [np.ones(10)], "linear"), own.Cells()
    assert len(pc.landscape(G, model.measure(G([1, 1])), model=model).minima) == 1


@pytest.mark.parametrize("inputs", [1, 2, 4])
def test_every_view_draws_a_loss_with_a_limited_domain(inputs, rng):
    G = pc.Generator([10 * rng.normal(size=(30, inputs))], [np.full(30, 40)], "linear")
    y = rng.poisson(G(x0 := np.full(inputs, 0.3)))
    land = pc.landscape(G, y, x0, model=own.Poisson(), radius=4)
    assert np.isinf(land.loss(4 * np.eye(inputs))).any()
    assert np.linalg.norm(land.minimiser - x0) < 0.6
    found = pc.solve(None, y, G, own.Poisson(), method=own.pgd, step=10, init=0 * x0)
    figure = pc.plot(land, view="all", path=found)
    figure.draw_without_rendering()
    assert figure.axes[0].get_title() == "not certified"


def test_what_needs_a_closed_form_is_refused():
    land = pc.landscape(CONE, y := np.tanh(CONE([1, 0])), [1, 0], model=own.Saturated())
    for view in ("expected", "profile"):
        with pytest.raises(ValueError, match="built-in model"):
            pc.plot(land, view=view)
    with pytest.raises(ValueError, match="closed form"):
        pc.stuck_radii(CONE, y, [1, 0], model=own.Saturated())
    direction, slope = land.steepest([0, 0])
    assert slope == pytest.approx((land.loss(1e-7 * direction) - land.loss([0, 0])) / 1e-7, 1e-5)
