from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from awkward import AWKWARD
from oracles import wdc_deviation

import priorcheck as pc
from priorcheck.empirical.catalogue.onebit import wdc as onebit_wdc
from priorcheck.empirical.measurements.operators import gaussian_matrix
from priorcheck.empirical.runtime import tape


def corners(W, rng, most):
    """Points just inside each cell at each vertex of the rows' hyperplanes, and some at random."""
    rows, k = W[W.any(axis=1)], W.shape[1]
    rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    points = []
    for subset in combinations(rows, k - 1):
        vertex, steps = np.linalg.svd(subset)[2][-1], np.linalg.pinv(subset, 1e-9)
        for side, *signs in product([-1, 1], repeat=k):
            points.append(side * vertex + 1e-10 * steps @ signs)
    return np.vstack([rng.permutation(points)[:most], rng.normal(size=(30, k))])


def worst_pair(W, points):
    """The largest deviation over all pairs, with Q from the two eigenvectors in their plane."""
    points = points / np.linalg.norm(points, axis=1, keepdims=True)
    products = points @ W.T
    sure = ((np.abs(products) > 1e-14 * np.abs(W).sum(axis=1)) | ~W.any(axis=1)).all(axis=1)
    points, on = points[sure], (products[sure] > 0) * 1.0
    i, j = np.triu_indices(len(points))
    shared = np.tensordot(on[i] * on[j], np.einsum("ij,ik->ijk", W, W), 1)
    plus, minus = points[i] + points[j], points[i] - points[j]
    theta = 2 * np.arctan2(*np.linalg.norm([minus, plus], axis=2))[:, None, None]
    u, v = (p / (np.linalg.norm(p, axis=1, keepdims=True) + 1e-99) for p in (plus, minus))
    swap = u[:, :, None] * u[:, None] - v[:, :, None] * v[:, None]
    q = ((np.pi - theta) * np.eye(W.shape[1]) + np.sin(theta) * swap) / (2 * np.pi)
    return np.abs(np.linalg.eigvalsh(shared - q)).max()


@pytest.mark.parametrize("seed", range(4))
def test_three_columns_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    W = gaussian_matrix(rng, 8, 3) * (0.6, 1)[seed % 2]
    found, brute = pc.wdc(W), worst_pair(W, corners(W, rng, 1000))
    # The supremum can lie inside a cell's edge, where the brute force has no point.
    assert found.lower - 2e-3 <= brute <= found.upper < found.lower + 1e-3
    assert found.lower == pytest.approx(wdc_deviation(W, **found.witness))


@pytest.mark.parametrize("family", AWKWARD)
@pytest.mark.parametrize(("rows", "columns"), [(7, 3), (16, 3), (9, 4)])
def test_no_pair_is_above_the_upper_end(family, rows, columns):
    rng = np.random.default_rng(rows)
    W = AWKWARD[family](rng, rows, columns)
    assert worst_pair(W, corners(W, rng, 200)) <= pc.wdc(W, effort="quick").upper


@pytest.mark.parametrize("columns", [3, 4, 5])
def test_a_rotation_moves_every_box_but_not_the_error(rng, columns):
    W, turn = gaussian_matrix(rng, 12, columns), np.linalg.qr(rng.normal(size=(columns,) * 2))[0]
    first, second = pc.wdc(W), pc.wdc(W @ turn, seed=1)
    assert max(first.lower, second.lower) <= min(first.upper, second.upper)
    assert "branch" in first.method


def test_the_bound_does_not_lean_on_the_search(rng, monkeypatch):
    W = gaussian_matrix(rng, 20, 3)
    searched = pc.wdc(W)
    monkeypatch.setattr(
        "priorcheck.empirical.constants.wdc.search.search", lambda *_: [(np.ones(3), -np.ones(3))]
    )
    alone = pc.wdc(W)
    assert searched.lower <= alone.upper < 1.01 * searched.lower
    assert alone.lower > 0.99 * searched.lower


def test_more_effort_narrows_the_bracket(rng):
    W = gaussian_matrix(rng, 100, 3)
    quick, normal = pc.wdc(W, effort="quick"), pc.wdc(W)
    assert normal.upper < quick.upper < np.linalg.norm(W, 2) ** 2
    assert normal.upper < 1.01 * normal.lower


def test_a_replay_proves_the_bound_again_and_distrusts_its_recipe(rng):
    W = gaussian_matrix(rng, 30, 3)
    with tape.running(written := tape.Tape()):
        found = pc.wdc(W, effort="quick")
    with tape.running(tape.Tape([*written.entries])):
        again = pc.wdc(W, effort="quick")
    assert (again.lower, again.upper) == pytest.approx((found.lower, found.upper), rel=1e-12)
    for forged in ([0.0, 1e-9], [0.0, 0.2], [-1.0, -1.0], [0.9 * found.lower, 1e9]):
        written.entries[0]["witness"] |= {"recipe": forged, "x": np.ones(3), "z": -np.ones(3)}
        with tape.running(tape.Tape([*written.entries])):
            assert pc.wdc(W, effort="quick").upper >= found.lower


@pytest.mark.parametrize("claim", [onebit_wdc.spiral, onebit_wdc.on_the_range], ids=repr)
def test_a_claim_about_one_layer_is_proved(claim):
    assert pc.check(replace(claim, exhibit=None)).verdict == "proved"


def test_the_zero_matrix_does_not_pass_the_claim_on_the_range():
    W, G = np.zeros((4, 8)), pc.Generator.gaussian([2, 8])
    assert pc.wdc(W, after=G).lower > 1.1 * onebit_wdc.on_the_range()[1].limit.best
