"""No point leaves an enclosure, on badly scaled, saturated, tied and dead networks."""

from dataclasses import fields

import numpy as np
import pytest
from awkward_networks import KINDS, awkward_generator

from priorcheck.kernels.activations import ACTIVATIONS
from priorcheck.kernels.exact import balls
from priorcheck.kernels.zonotopes import Enclosing, box
from priorcheck.theory.precision import precision

FUNCTIONS = [kind(*[0.2] * len(fields(kind))) for kind in ACTIVATIONS.values()]
FUNCTIONS += [ACTIVATIONS["leaky_relu"](-3.0), ACTIVATIONS["leaky_relu"](2.5)]


@pytest.mark.parametrize("function", FUNCTIONS, ids=str)
def test_an_activation_stays_between_its_lines_and_its_slopes(function, rng):
    x = rng.normal(size=300) * 10.0 ** rng.integers(-8, 3, 300)
    radius = rng.random(300) * 10.0 ** rng.integers(-17, 3, 300)
    value, slope, error = function.relax(x, radius)
    least, most = function.slopes(x - 2 * radius - 1e-9, x + 2 * radius + 1e-9)
    with precision(300):
        for share in (-1, 1, *rng.uniform(-1, 1, (4, 300)), np.clip(-x / radius, -1, 1)):
            step = balls(radius) * share
            moved = function.enclose(balls(x) + step)
            assert not (abs(moved - value - slope * step) > error).any()
            chord = (moved - function.enclose(balls(x))) / step
            assert not ((chord < least) | (chord > most)).any()


def test_the_error_of_a_line_is_of_second_order(rng):
    x = rng.normal(size=50)
    assert ACTIVATIONS["tanh"]().relax(x, 0 * x + 1e-3)[2].max() < 1e-6


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(6))
def test_signals_and_changes_stay_inside(kind, seed):
    rng = np.random.default_rng(seed)
    G = awkward_generator(rng, kind)
    network, size = Enclosing(G.layers), G.latent_dim
    centres, halves = (
        rng.normal(size=(4, size)),
        10.0 ** rng.integers(-12, 1, (4, 1)) + np.zeros(size),
    )
    step, direction = rng.normal(size=(4, size)), rng.normal(size=(4, G.output_dim))
    z = network.signals(box(centres, halves))
    changes = network.changes(box(centres, halves), box(step, 0 * step))
    slack = np.abs(z.symbols[:, size:]).sum(axis=1)
    allowed = z.reach(direction) + np.abs(
        np.einsum("bnd,bd->bn", z.symbols[:, size:], direction)
    ).sum(1)
    with precision(400):
        for place in (*rng.choice([-1.0, 1.0], (2, size)), rng.uniform(-1, 1, size)):
            points = balls(centres) + balls(halves) * place
            exact = np.array([_enclosed(G, x) for x in points])
            rest = exact - z.centre - (balls(z.symbols[:, :size]) * place[:, None]).sum(axis=1)
            assert not (abs(rest) > (z.radius + slack) * (1 + 1e-12)).any()
            assert not (abs((rest * direction).sum(axis=1)) > allowed * (1 + 1e-12)).any()
        length = halves.min(axis=1, keepdims=True) / np.abs(step).max(axis=1, keepdims=True) / 2
        ends = [
            [_enclosed(G, x) for x in balls(centres) + s * balls(step) * length] for s in (1, -1)
        ]
        chords = np.subtract(*ends) / (2 * length)
        assert not (abs(chords - changes.centre) > changes.spread()).any()


def _enclosed(G, x):
    for layer in G.layers:
        x = layer.enclose(x)
    return x


@pytest.mark.parametrize("function", FUNCTIONS, ids=str)
def test_an_overflow_leaves_every_slope_possible(function):
    x = np.linspace(-9, 9, 100)
    with np.errstate(all="ignore"):
        least, most = function.slopes(*np.full((2, 1), np.nan))
    slopes = function.slope(x, function.value(x))
    assert not ((slopes < least) | (slopes > most)).any()
    assert np.abs(slopes).max() <= function.steepest
