import math

import mpmath
import numpy as np
import pytest
from flint import arb, ctx
from hypothesis import given
from hypothesis import strategies as st
from oracles import q_matrix

from priorcheck import theory


def printed_g(theta):
    return mpmath.acos(((mpmath.pi - theta) * mpmath.cos(theta) + mpmath.sin(theta)) / mpmath.pi)


@given(st.floats(-12, math.log10(3.14159)))
def test_the_angle_map_has_full_relative_accuracy(exponent):
    theta = 10**exponent
    with mpmath.workdps(60):
        assert theory.angle_map(theta) == pytest.approx(
            float(printed_g(mpmath.mpf(theta))), rel=1e-14, abs=0
        )


def test_the_angle_map_at_its_ends_and_on_arrays():
    assert theory.angle_map(np.array([0, 1e-300, math.pi])).tolist() == [0, 1e-300, math.pi / 2]


@pytest.mark.parametrize("depth", [1, 2, 3, 10, 60])
def test_rho_is_the_printed_sum(depth):
    with mpmath.workdps(40):
        angles = [+mpmath.pi]
        while len(angles) < depth:
            angles.append(printed_g(angles[-1]))
        printed = sum(
            mpmath.sin(angle)
            / mpmath.pi
            * mpmath.fprod(1 - later / mpmath.pi for later in angles[i + 1 :])
            for i, angle in enumerate(angles)
        )
    assert theory.rho(depth) == pytest.approx(float(printed), rel=1e-13, abs=1e-30)


def test_one_minus_rho_at_a_million_layers():
    # The printed recursion in 120 bits, on c = cos θ.
    with ctx.workprec(120):
        c, pi = arb(0), arb.pi()
        for _ in range(10**6 - 1):
            c = (((-c).acos() * c + (1 - c * c).sqrt()) / pi).mid()
        assert theory.one_minus_rho(10**6) == pytest.approx(float(1 - c), rel=1e-10, abs=0)


def test_angles_between_nearly_parallel_and_tiny_vectors():
    assert theory.angle_between([1, 0], [1, 1e-12]) == pytest.approx(1e-12, rel=1e-12, abs=0)
    assert theory.angle_between([1e-300, 0], [0, 1e-300]) == pytest.approx(math.pi / 2)


def test_q_follows_its_definition(rng):
    x, z = rng.normal(size=(2, 5))
    np.testing.assert_allclose(theory.wdc_matrix(x, z), q_matrix(x, z), atol=1e-14)
    np.testing.assert_allclose(theory.wdc_matrix(x, 3 * x), np.eye(5) / 2, atol=1e-15)
    np.testing.assert_allclose(theory.wdc_matrix(x, -3 * x), 0, atol=1e-15)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: theory.rho(0), "depth"),
        (lambda: theory.rho(2.5), "depth"),
        (lambda: theory.rho(10**12), "10,000,000"),
        (lambda: theory.angle_map(-0.1), "theta"),
        (lambda: theory.angle_map(math.nan), "theta"),
        (lambda: theory.wdc_matrix([0, 0], [1, 0]), "zero vector"),
        (lambda: theory.wdc_matrix([1, 0], [1, 0, 0]), "entries"),
        (lambda: theory.loss_rate(1, 0.9, 1.1), "1/beta"),
    ],
)
def test_arguments_outside_a_formula_are_refused(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
