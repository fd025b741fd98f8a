import numpy as np
import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

import priorcheck as pc
from priorcheck import testing


def test_a_false_claim_prints_its_counterexample():
    claim = pc.claim("a", forall={"x": st.floats(0, 2)})(lambda x: pc.at_most(x * x, 3))
    with pytest.raises(AssertionError, match=r"(?s)a is refuted.*4 > 3.*x = 2\.0"):
        testing.assert_claim(claim)
    with pytest.raises(AssertionError, match="inconclusive"):
        testing.assert_claim(pc.claim("b")(lambda: pc.at_most(np.nan, 1)))


@given(
    testing.generators([3, st.integers(20, 30), 12]),
    testing.rngs(),
    st.sampled_from([1e-4, 1, 1e4]),
)
def test_the_gradient_check_tells_right_from_wrong(G, rng, scale):
    b, x = scale * rng.normal(size=12), scale * rng.normal(size=3)
    testing.check_gradient(lambda x: pc.risk(G, b, x), lambda x: pc.risk_gradient(G, b, x), x)
    if G(x).any():
        with pytest.raises(AssertionError, match="differences give"):
            testing.check_gradient(
                lambda x: pc.risk(G, b, x), lambda x: 1.0001 * pc.risk_gradient(G, b, x), x
            )


@pytest.mark.parametrize(
    ("gradient", "cause"), [(np.sign, "kink"), (lambda x: x * np.nan, "nan"), (np.sum, "shape")]
)
def test_the_gradient_check_names_the_cause(gradient, cause):
    with pytest.raises(AssertionError, match=cause):
        testing.check_gradient(lambda x: np.maximum(x, 0).sum(), gradient, np.array([0.0, 1]))


def test_the_strategies_reach_the_hard_cases():
    W = np.array([[1.0, 2, 3]])
    pairs = testing.hard_pairs(3, W)
    assert find(pairs, lambda p: 0 < pc.theory.angle_between(*p) < 1e-8)
    assert find(pairs, lambda p: pc.theory.angle_between(*p) > np.pi - 1e-8)
    assert find(pairs, lambda p: abs(W @ p[0])[0] < 1e-15)
    assert find(testing.layers(3, 2, degenerate=True), lambda W: (W[0] == -W[1]).all()).shape == (
        3,
        2,
    )


def test_a_false_bound_on_set_rec_that_sampling_passes_is_refuted(rng):
    G, A = pc.Generator.gaussian([20, 100, 256]), rng.normal(size=(100, 256)) / 10
    signals = G(rng.normal(size=(20_000, 20)))
    assert np.abs(np.sum((signals @ A.T) ** 2, axis=1) / np.sum(signals**2, axis=1) - 1).max() < 0.7
    finding = pc.check(pc.claim("rec")(lambda: pc.at_most(pc.rec(A, G), 0.7)))
    assert finding.verdict == "refuted"
    signal = G(finding.witness.cases[0].brackets[0]["witness"]["beta"]["x"])
    assert np.sum((A @ signal) ** 2) > 1.7 * np.sum(signal**2)


@settings(max_examples=15)
@given(
    testing.decoders(st.integers(2, 6), [2, 1], 12), testing.sensing_matrices(8, 12), testing.rngs()
)
def test_no_image_lies_outside_its_bracket(D, A, rng):
    found, x = pc.rec(A, D), D(D.unflatten(D.start(rng)))
    assert found.gamma.lower * (x @ x) <= np.sum((A @ x) ** 2) <= found.beta.upper * (x @ x)
