import numpy as np
import pytest
from awkward import AWKWARD
from oracles import q_matrix
from scipy.linalg import orth

import priorcheck as pc
from priorcheck.empirical.constants.wdc import on_range as wdc_range
from priorcheck.empirical.runtime import tape


def side(W, G, s):
    x, jacobian = np.asarray(s, dtype=float), np.eye(len(s))
    for matrix, bias in zip(G.weights, G.biases, strict=True):
        on = matrix @ x + bias > 0
        x, jacobian = on * (matrix @ x + bias), on[:, None] * (matrix @ jacobian)
    return x, orth(jacobian, 1e-9), W * (W @ x > 0)[:, None]


def restricted(first, second):
    (x, P, Wx), (z, R, Wz) = first, second
    return np.linalg.norm(P.T @ (Wx.T @ Wz - q_matrix(x, z)) @ R, 2)


def on_a_grid(W, G, count):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False) + 0.0123
    sides = [side(W, G, s) for s in np.c_[np.cos(angles), np.sin(angles)]]
    sides = [found for found in sides if found[0].any()]
    return max(restricted(a, b) for i, a in enumerate(sides) for b in sides[: i + 1])


def split(widths, seed=0):
    *before, W = pc.Generator.gaussian(widths, seed).weights
    return W, pc.Generator(before)


@pytest.mark.parametrize("widths", [[2, 3, 4], [2, 6, 9], [2, 5, 6, 7]])
def test_the_bracket_is_narrow_and_agrees_with_a_grid(widths):
    W, G = split(widths)
    found = pc.wdc(W, after=G)
    assert 0.9 * found.lower < on_a_grid(W, G, 100) <= found.upper < found.lower + 1e-3
    s, t = found.witness["s"], found.witness["t"]
    assert found.lower == pytest.approx(restricted(side(W, G, s), side(W, G, t)))
    assert found.lower == pc.wdc_at(W, s, t, after=G)


@pytest.mark.parametrize("family", AWKWARD)
def test_no_pair_of_latents_is_above_the_upper_end(family):
    rng = np.random.default_rng(1)
    G, W = pc.Generator([AWKWARD[family](rng, 6, 2)]), AWKWARD[family](rng, 12, 6)
    found, network = pc.wdc(W, after=G, effort="quick"), wdc_range.Network.of(W, G)
    assert on_a_grid(W, G, 30) <= found.upper
    # Small integers fall exactly on the kinks of tied weights.
    sides = [network.side(np.array([a, b], float)) for a in range(-2, 3) for b in range(-2, 3)]
    sides = [found for found in sides if found]
    assert max(wdc_range.error(W, a, b) for a in sides for b in sides) <= found.upper


def test_a_kink_where_opposite_rows_are_both_off_is_covered():
    G = pc.Generator([np.eye(2)])
    W = np.array([[1, -1], [-1, 1], [1, 1]]) / 2
    assert pc.wdc_at(W, [1, 1], [1, 1], after=G) == pytest.approx(0.5)
    assert pc.wdc(W, after=G).upper >= 0.5


def test_one_input_has_a_closed_form(rng):
    W = rng.normal(size=(9, 1)) / 3
    found = pc.wdc(
        np.abs(W),
        after=pc.Generator(
            [
                [
                    [2.0],
                ]
            ]
        ),
    )
    assert found.lower == pytest.approx(abs(np.sum(W**2) - 0.5))
    assert found.upper < found.lower + 1e-5


def test_a_wide_layer_is_far_under_its_plain_error():
    W, G = split([2, 60, 200])
    found = pc.wdc(W, after=G)
    assert found.upper < found.lower + 1e-5 < pc.wdc(W, effort="quick").lower / 3


@pytest.mark.parametrize(
    ("G", "cause"),
    [
        (pc.Generator.gaussian([3, 8]), "more than two inputs"),
        (pc.Generator(pc.Generator.gaussian([2, 8]).weights, [np.ones(8)]), "biases"),
        (pc.Generator.gaussian([2, 300, 8]), "too many sectors"),
    ],
    ids=repr,
)
def test_other_generators_get_an_open_bracket_that_says_why(rng, G, cause):
    W = rng.normal(size=(20, 8)) / np.sqrt(20)
    found = pc.wdc(W, after=G, effort="quick")
    assert cause in found.method
    assert found.upper == pytest.approx(np.linalg.norm(W, 2) ** 2)
    sides = (side(W, G, found.witness[name]) for name in "st")
    assert found.lower == pytest.approx(restricted(*sides))


@pytest.mark.parametrize("latent_dim", [2, 3])
def test_a_replay_takes_the_stored_latents(monkeypatch, latent_dim):
    W, G = split([latent_dim, 6, 9])
    with tape.running(written := tape.Tape()):
        found = pc.wdc(W, after=G, effort="quick")
    monkeypatch.delattr(wdc_range, "search")
    written.entries[0]["witness"]["t"] = -found.witness["s"]
    with tape.running(tape.Tape([*written.entries])):
        again = pc.wdc(W, after=G, effort="quick")
    assert again.upper == found.upper
    assert again.lower == pc.wdc_at(W, found.witness["s"], -found.witness["s"], after=G)


@pytest.mark.parametrize(
    ("G", "cause"),
    [
        (np.eye(2), "must be a Generator"),
        (pc.Generator([np.eye(2)], output="tanh"), "ReLU"),
        (pc.Generator([np.ones((3, 2))]), "2 columns"),
        (pc.Generator([np.eye(2), -np.eye(2)]), "zero everywhere"),
        (pc.Generator([np.eye(3), -np.ones((2, 3))]), "dead"),
    ],
)
def test_bad_generators_are_refused(G, cause):
    with pytest.raises(ValueError, match=cause):
        pc.wdc(np.eye(2), after=G)
