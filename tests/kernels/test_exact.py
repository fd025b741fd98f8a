from fractions import Fraction

import numpy as np

from priorcheck.kernels import exact


def test_signs_are_exact_where_float64_cancels():
    W = np.array([[1e16, 1, -1e16], [1e16, -1, -1e16], [1e16, 0, -1e16], [1e-200, 0, 0]])
    assert exact.active_rows(W, np.full(3, 1e-200)).tolist() == [True, False, False, True]


def test_slots_follow_exact_cross_products(rng):
    base = np.r_[rng.normal(size=(4, 2)), np.eye(2)]
    rows = np.vstack([factor * base for factor in (1, 3, -1, -0.3, 0.7, 1e-200)])
    slots, directions = exact.circle_slots(rows)
    for (a, b), s in zip(rows.tolist(), slots, strict=True):
        for (c, d), t in zip(rows.tolist(), slots, strict=True):
            cross = Fraction(a) * Fraction(d) - Fraction(b) * Fraction(c)
            assert (cross > 0) == (0 < (t - s) % len(directions) < len(directions) // 2)


def test_whitening_resolves_columns_that_differ_by_one_ulp():
    columns = np.array([[1, 1], [1, 1 + 2**-52], [0, 0]])
    basis, change = exact.whiten(exact.rationals(columns))
    np.testing.assert_allclose(basis, np.array([[1, -1], [1, 1], [0, 0]]) / np.sqrt(2), atol=1e-15)
    assert change[0, 1] < 0 < change[1, 1]
    assert exact.whiten(exact.rationals(np.array([[1.0, 3], [2, 6]]))) is None
