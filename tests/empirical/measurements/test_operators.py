"""Whatever takes a matrix takes a sparse one and an operator; whatever takes b takes a OneBit."""

import numpy as np
import pytest
import scipy.sparse
from oracles import gain, phase_ratio

import priorcheck as pc
from priorcheck.empirical.engine import witnesses

D, G = pc.Decoder.random(4, [2, 2], 16), pc.Generator.gaussian([2, 8, 16])
CONSTANTS = {
    "rec": lambda A: pc.rec(A, D, effort="quick"),
    "phase_error": lambda A: pc.phase_error(A, G, [1, 0], 0.5, effort="quick"),
    "wdc": lambda A: pc.wdc(A, effort="quick"),
    "wdc after": lambda A: pc.wdc(A, after=G),
    "inspect": lambda A: pc.inspect(A, G).constants[0].stored,
}


@pytest.mark.parametrize("name", CONSTANTS)
@pytest.mark.parametrize(
    "A",
    [pc.subsampled_dct(10, 16), scipy.sparse.random_array((10, 16), density=0.4, rng=0)],
    ids=["dct", "sparse"],
)
def test_a_constant_is_that_of_the_entries(name, A):
    found, dense = (CONSTANTS[name](matrix) for matrix in (A, A @ np.eye(16)))
    assert (found.lower, found.upper) == pytest.approx((dense.lower, dense.upper), rel=1e-9)


def test_an_operator_past_the_limit_is_refused_at_once():
    with pytest.raises(ValueError, match="2²⁸"):
        pc.wdc(pc.subsampled_dct(2**15, 2**15))


def test_the_constants_take_the_image_decoder_and_their_witnesses_replay(rng):
    network, A = pc.Decoder.for_image((6, 6), (3, 3)), rng.normal(size=(20, 36)) / 20**0.5
    weights = network.random_weights()
    alpha, phase = (
        pc.rec(A, network, effort="quick"),
        pc.phase_error(A, network, weights, effort="quick"),
    )
    assert alpha.beta.lower == pytest.approx(gain(A, network(alpha.beta.witness["weights"])))
    assert phase.lower == pytest.approx(
        phase_ratio(A, network(phase.witness["weights"]), network(weights))
    )
    assert 0 < phase.lower <= phase.upper
    samples = [gain(A, network(network.random_weights(seed))) for seed in range(200)]
    assert alpha.gamma.upper < min(samples) < max(samples) < alpha.beta.lower

    @pc.claim("image", cases=[{"A": A, "network": network, "weights": weights}])
    def small(A, network, weights):
        pc.assume(pc.at_least(pc.phase_error(A, network, weights, effort="quick"), 1e-3))
        return pc.at_most(pc.rec(A, network, effort="quick"), 0.1)

    assert pc.replay(witnesses.loads(pc.check(small).witness.dumps()), small)


@pytest.mark.parametrize(
    "call",
    [
        lambda b: pc.risk(G, b, [1, 0]),
        lambda b: pc.risk_gradient(G, b, [1, 0]),
        lambda b: pc.directional_derivative(G, b, [1, 0], [0, 1]),
        lambda b: pc.steepest_descent(G, b, [1, 0]).slope,
        lambda b: pc.landscape(G, b).minimum,
        lambda b: pc.stuck_radii(G, b, [1, 0]),
        lambda b: pc.threshold(b, 2).signal,
        lambda b: pc.solve(None, b, G, "onebit").signal,
    ],
)
def test_b_may_be_a_onebit(call):
    data = pc.onebit(G([1, 0]), 500)
    assert np.array_equal(call(data), call(data.b))
