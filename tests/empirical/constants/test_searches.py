import numpy as np
import pytest
from oracles import gain, phase_ratio, wdc_deviation

import priorcheck as pc
from priorcheck.empirical.constants.driver import Proof, Supremum, measuring
from priorcheck.empirical.constants.rec import quantity as rec
from priorcheck.empirical.measurements.operators import gaussian_matrix

EFFORTS = "quick", "normal", "thorough"


def assert_nested(brackets):
    lowers, uppers = zip(*((each.lower, each.upper) for each in brackets), strict=True)
    assert list(lowers) == sorted(lowers)
    assert list(uppers) == sorted(uppers, reverse=True)


class Erratic(Supremum):
    """Its witnesses and both its proofs are random, whatever the effort."""

    def value(self, witness):
        return witness["x"]

    def prove(self, job):
        return Proof(1 + job.stream(job.effort).random(), 0, "luck")

    def search(self, job, rng, proof, best):
        return [{"x": rng.random(job.by_effort(1, 2, 3))[-1]}]

    def tighten(self, job, proof, best, replaying):
        return Proof(min(proof.bound, 1 + job.stream(best["x"], job.effort).random()), 0, "aim")


def test_the_driver_nests_the_brackets_of_any_quantity():
    def bracket(effort, seed):
        with measuring("erratic", effort, seed, "cpu") as driver:
            return driver.bracket(Erratic())

    for seed in range(50):
        assert_nested(bracket(effort, seed) for effort in EFFORTS)


def test_more_effort_never_gives_a_worse_bracket(rng):
    A, G = gaussian_matrix(rng, 12, 16), pc.Generator.gaussian([4, 8, 16])
    recs = [pc.rec(A, G, "differences", effort=effort) for effort in EFFORTS[:2]]
    for brackets in (recs, [each.gamma for each in recs], [each.beta for each in recs]):
        assert_nested(brackets)
    assert_nested(pc.wdc(A[:, :8], effort=effort) for effort in EFFORTS)
    assert_nested(pc.wdc(A[:, :4], effort=effort) for effort in EFFORTS[:2])
    assert_nested(pc.phase_error(A, G, np.ones(4), 0.5, effort=e) for e in EFFORTS[:2])


def test_rec_on_differences_beats_the_derivatives_at_many_points(rng):
    A, G = gaussian_matrix(rng, 30, 80), pc.Generator.gaussian([6, 40, 80])
    found = pc.rec(A, G, "differences").beta
    bases = (np.linalg.qr(G.jacobian(x))[0] for x in rng.normal(size=(3000, 6)))
    assert found.lower > max(np.linalg.norm(A @ basis, 2) ** 2 for basis in bases)
    assert gain(A, G(found.witness["x"]) - G(found.witness["other"])) == pytest.approx(found.lower)


def test_the_wdc_of_a_sign_matrix_beats_a_pair_built_on_its_ties(rng):
    W, axes = rng.choice([-1, 1], (1000, 30)) / np.sqrt(1000), np.eye(30)
    # The rows with w₁ = −w₂ and w·u > 0 are shared, and Q is nearly 0.
    built = [
        wdc_deviation(W, axes[0] + axes[1] + 1e-3 * u, 1e-3 * u - axes[0] - axes[1])
        for u in rng.normal(size=(50, 30))
    ]
    assert pc.wdc(W).lower > max(built) > 0.5


def test_a_fitted_image_decoder_has_a_phase_error(rng):
    D, A = pc.Decoder.for_image((28, 28)), gaussian_matrix(rng, 78, 784)
    weights = pc.fit(D, np.kron(0.9 * (rng.random((7, 7)) > 0.7), np.ones((4, 4))), 1000).point
    found = pc.phase_error(A, D, weights, effort="quick")
    x, target = D(found.witness["weights"]), D(weights)
    assert np.linalg.norm(x - target) <= 0.1 * np.linalg.norm(target)
    assert 1 < found.lower == pytest.approx(phase_ratio(A, x, target, True))


def test_a_large_network_gives_up_its_rounding(rng, monkeypatch):
    A, G = gaussian_matrix(rng, 12, 16), pc.Generator.gaussian([4, 8, 16])
    x = rng.normal(size=4)
    witness, gains = {"x": x, "other": x + 1e-6}, rec._gains(A, G, 2, None)
    in_balls = [each.value(witness) for each in gains]
    monkeypatch.setattr(rec, "MOST_IN_BALLS", 0)
    for each, value in zip(gains, in_balls, strict=True):
        assert value - 1e-4 < each.value(witness) < value - 1e-9
