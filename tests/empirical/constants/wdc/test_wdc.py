import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from oracles import planar_wdc, wdc_deviation

import priorcheck as pc


def assert_exact(W):
    found = pc.wdc(W)
    assert found.exact
    assert found.lower == pytest.approx(planar_wdc(W), rel=1e-9, abs=1e-9)
    assert found.lower == pytest.approx(
        wdc_deviation(W, found.witness["x"], found.witness["z"]), abs=1e-9
    )


@pytest.mark.parametrize("rows", [1, 2, 3, 10, 60, 150])
@pytest.mark.parametrize("scale", [1e-3, 0.7, 1, 30])
def test_two_columns_equal_brute_force(rows, scale):
    assert_exact(scale * np.random.default_rng(rows).normal(size=(rows, 2)) / np.sqrt(rows))


@settings(max_examples=200)
@given(
    arrays(float, st.tuples(st.integers(1, 9), st.just(2)), elements=st.integers(-3, 3)),
    st.integers(0, 4),
)
def test_zero_parallel_and_opposite_rows(W, shrink):
    assert_exact(W / 2**shrink)


@pytest.mark.parametrize("scale", [0.5, 1, 1.5])
def test_mirrored_layers(rng, scale):
    V = scale * rng.normal(size=(30, 2)) / np.sqrt(90)
    assert_exact(np.vstack([V, -V, 2 * V[:10], 0 * V[:3]]))


def test_a_sliver_between_nearly_opposite_rows_is_covered_but_not_claimed():
    W = np.array([[1, 0], [-1, 1e-15]])
    found = pc.wdc(W)
    assert found.upper >= pc.wdc_at(W, [5e-16, 1], [5e-16, 1]) > 1.49
    assert found.lower == pytest.approx(1)
    assert not found.exact
    assert "opposite" in found.method


def test_one_column():
    found = pc.wdc([[0.5], [-2], [0], [0.25]])
    assert found.exact
    assert found.lower == 3.5


@pytest.mark.parametrize("columns", [3, 6])
def test_the_search_beats_sampling_and_stays_under_the_bound(rng, columns):
    W = rng.normal(size=(300, columns)) / np.sqrt(300)
    found = pc.wdc(W)
    assert found.lower == pytest.approx(wdc_deviation(W, found.witness["x"], found.witness["z"]))
    assert (
        max(wdc_deviation(W, *rng.normal(size=(2, columns))) for _ in range(500))
        < found.lower
        < found.upper
    )
    assert pc.wdc(W).lower == found.lower


@pytest.mark.parametrize("W", [np.zeros((4, 3)), np.full((9, 3), 1e-200), np.eye(3) / 2])
def test_layers_with_too_little_mass(W):
    assert pc.wdc(W).lower == pytest.approx(0.5)
    assert pc.wdc(W).exact


@pytest.mark.parametrize(
    ("W", "cause"),
    [
        ([[1, np.nan]], "NaN entry at .0, 1."),
        ([[np.inf, 1]], "infinite"),
        ([[1j, 1]], "complex"),
        (np.zeros((0, 2)), "empty"),
        ([1, 2], "matrix"),
        ([[1, 2], [3]], "rectangular"),
        ([["1", "2"]], "numbers"),
        ([[1e200, 1]], "limit"),
    ],
)
def test_bad_layers_are_refused(W, cause):
    with pytest.raises(ValueError, match=cause):
        pc.wdc(W)


def test_a_bracket_prints_outwards():
    assert str(pc.Bracket(0.123456, 0.654321)) == "[0.1234, 0.6544]"
    assert str(pc.Bracket(-0.123456, -0.0111119)) == "[-0.1235, -0.01111]"
