"""The closed forms behind the claims on phase retrieval and spiked matrices, against simulation."""

import itertools
import math

import numpy as np
import pytest
from scipy.optimize import brentq, linprog

import priorcheck as pc
from priorcheck.empirical.catalogue.phase import formulas as phase
from priorcheck.empirical.catalogue.phase.gradient import _most_along_x
from priorcheck.empirical.catalogue.phase.zeros import _far_radius
from priorcheck.empirical.catalogue.shared.notation import line_network
from priorcheck.empirical.catalogue.spiked import formulas as spiked
from priorcheck.empirical.catalogue.spiked.noise import noise_level, wishart_noise

X0 = np.array([1.0, 0.0])


def frame(theta):
    return np.array([[math.cos(theta), math.sin(theta)], [-math.sin(theta), math.cos(theta)]])


def test_phi_is_the_mean_of_gaussian_rows():
    rng = np.random.default_rng(0)
    (z, w), A = rng.normal(size=(2, 3)), rng.normal(size=(200_000, 3))
    mean = A.T @ (np.sign((A @ z) * (A @ w))[:, None] * A) / len(A)
    assert mean == pytest.approx(phase.phi(z, w), abs=0.015)


@pytest.mark.parametrize("theta", [0.7, 2, 3])
def test_both_h_are_the_gradients_of_a_wide_network(theta):
    rng, G = np.random.default_rng(0), pc.Generator.gaussian([2, 1500, 1500])
    x, A = 0.8 * frame(theta)[0], rng.normal(size=(1500, 1500)) / 1500**0.5
    y, spike = G(x), G(X0)
    gradient = G.gradient(x, A.T @ (A @ y - np.sign(A @ y) * np.abs(A @ spike)))
    assert 4 * gradient == pytest.approx(4 * phase.h(x, X0, 2), abs=0.08)
    gradient = G.gradient(x, (y @ y) * y - (y @ spike) * spike)
    assert 16 * gradient == pytest.approx(16 * spiked.h(x, X0, 2), abs=0.08)


@pytest.mark.parametrize(("theta", "d"), [(0.3, 2), (2, 3), (3, 5)])
def test_polar_forms_and_the_ideal_loss(theta, d):
    r, axes = 0.8, frame(theta)
    x = r * axes[0]
    p, q = phase.polar_h(theta, d)
    assert 2**d * axes @ phase.h(x, X0, d) == pytest.approx([r - p, q])
    p, q = spiked.polar_h(theta, d)
    assert 4**d * axes @ spiked.h(x, X0, d) / r == pytest.approx([r**2 - p, q])
    assert phase.distance(r, theta, 1) == pytest.approx(np.linalg.norm(x - X0))
    ahead, behind = (
        np.array([spiked.expected_loss(x + t * e, X0, d) for e in np.eye(2)]) for t in (1e-6, -1e-6)
    )
    assert (ahead - behind) / 2e-6 == pytest.approx(spiked.h(x, X0, d), rel=1e-5)


def test_where_the_printed_and_the_mended_h_vanish():
    for sign, expected in ((-1, 0.5379), (1, phase.rho(2))):
        zero = brentq(lambda r, sign=sign: phase.h(-r * X0, X0, 2, second=sign)[0], 0.1, 1)
        assert zero == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("rows", [7, 50, 1000])
def test_the_wdc_bounds_the_gradient_opposite_the_truth(rows):
    G, y = line_network(rows), np.array([1.0])
    z, w, epsilon = G(-y), G(y), pc.wdc(G.weights[1]).upper
    along = 4 * G.gradient(-y, z - phase.phi(z, w) @ w) @ -y
    assert along <= _most_along_x(epsilon) <= along + 10 * epsilon


def test_the_far_radius_is_where_h_reaches_beta():
    beta, rho = 1e-8, phase.rho(2)
    x = np.array([-rho, _far_radius(2) * beta**0.5])
    x *= rho / np.linalg.norm(x)
    assert 4 * np.linalg.norm(phase.h(x, X0, 2)) == pytest.approx(beta, rel=0.01)


@pytest.mark.parametrize(("m", "dim"), [(2, 3), (4, 2), (4, 3)])
def test_sign_patterns_by_linear_programs(m, dim):
    A, found = np.random.default_rng(0).normal(size=(m, dim)), 0
    for signs in map(np.array, itertools.product([-1, 0, 1], repeat=m)):
        strict, zero = (-signs[:, None] * A, -np.abs(signs)), (A * (signs == 0)[:, None], 0 * signs)
        found += linprog(np.zeros(dim), *strict, *zero, bounds=(None, None)).success
    assert found == phase.sign_patterns(m, dim)


def test_the_noise_level_is_that_of_a_fine_grid():
    G, H = pc.Generator.gaussian([2, 6, 12]), spiked.goe(np.random.default_rng(0), 12)
    jacobians = [G.jacobian(frame(t)[0]) for t in np.linspace(0, 2 * math.pi, 3000)]
    largest = max(np.linalg.norm(J.T @ H @ J, 2) for J in jacobians)
    assert noise_level(G, H) == pytest.approx(4 * largest)
    assert spiked.complexity(G) == pytest.approx(2 * math.log(3 * 6**2 * 12))


def test_the_noise_models():
    rng, unit = np.random.default_rng(0), np.array([1, 2, 2]) / 3
    forms = [unit @ spiked.goe(rng, 3) @ unit for _ in range(5000)]
    assert np.var(forms) == pytest.approx(2 / 3, rel=0.06)
    assert np.abs(wishart_noise(rng, unit, 0.5, 100_000)).max() < 0.015
