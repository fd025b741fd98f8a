"""The formulas behind these two papers' claims, against computations that share nothing with them."""

import math

import numpy as np
import pytest
from scipy import stats

import priorcheck as pc
from priorcheck.empirical.catalogue import catalogue, select
from priorcheck.empirical.catalogue.hand import isometry, ramps
from priorcheck.empirical.catalogue.huang import losses
from priorcheck.empirical.catalogue.shared import networks, notation, zeros

E1 = np.array([1.0, 0])


@pytest.mark.parametrize("theta", [0.3, 1.7, 3.0])
def test_the_means_are_those_of_a_wide_layer(theta):
    G, x = (
        pc.Generator([notation.even_layer(20_000)]),
        0.7 * np.array([np.cos(theta), np.sin(theta)]),
    )
    residual = G(x) - G(E1)
    assert losses.mean_loss(x, E1, 1) == pytest.approx(residual @ residual / 2, abs=1e-6)
    gradient = G.gradient(x, residual)
    assert zeros.level(1, theta, 0.7) == pytest.approx(2 * np.linalg.norm(gradient), abs=1e-3)


@pytest.mark.parametrize("d", [2, 5])
def test_h_is_the_gradient_of_the_mean_loss(d):
    x = np.array([-0.4, 0.9])
    pc.testing.check_gradient(
        lambda x: losses.mean_loss(x, E1, d), lambda x: notation.h(x, E1, d), x
    )


@pytest.mark.parametrize("d", [2, 3, 10])
def test_the_widest_angle_is_where_the_level_is_reached(d):
    theta = math.pi - 1e-4 * zeros.widest_angle(d)
    r = math.cos(pc.theory.angle_after(d, theta))
    assert zeros.level(d, theta, r) == pytest.approx(1e-8, rel=1e-2)


def test_a_stretched_line_has_the_error_that_was_asked_for():
    for W in networks.stretched_line(400, 0.01).weights:
        assert pc.wdc(W).upper == pytest.approx(0.01, rel=0.02)


@pytest.mark.parametrize("ratio", [0.2, 3.0])
def test_a_stretched_line_nearly_reaches_the_largest_loss_on_the_ray(ratio):
    G, bound = networks.stretched_line(400, 0.01), networks.loss_on_the_ray(2, 0.01, 0.7, ratio)
    assert 0.98 * bound < np.sum((G([0.7 * ratio]) - G([0.7])) ** 2) / 2 <= bound


def test_the_chance_in_lemma_14_is_that_of_a_gaussian_matrix():
    columns = np.random.default_rng(0).normal(size=(5000, 100)) / 10
    seen = np.mean(abs((columns**2).sum(axis=1) - 1) > 0.1)
    assert isometry.lemma14(100, 0.1).measured.best == pytest.approx(seen, abs=0.03)


def test_the_weight_of_a_ramp_is_an_integral():
    for comparison, power in zip(ramps.mean(0.8), (0, 2), strict=True):
        integral = stats.norm.expect(lambda z, power=power: z**power, lb=0, ub=0.8)
        assert comparison.measured.best == pytest.approx(integral)


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("hand.angles", "proved"),
        ("hand.lemma14", "refuted"),
        ("hand.theorem4", "vacuous"),
        ("huang.theorem31.steps", "refuted"),
    ],
)
def test_verdict(name, verdict):
    (claim,) = select(catalogue(), [name])
    assert pc.check(claim, effort="quick").verdict == verdict
