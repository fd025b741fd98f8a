import numpy as np
import pytest
from awkward import AWKWARD
from oracles import phase_ratio

import priorcheck as pc
from priorcheck.empirical.measurements.operators import gaussian_matrix


def live(D, rng):
    return next(x for x in (D.start(rng) for _ in range(100)) if D.signal(x).any())


def climbed(A, D, centre, radius, adjoint, rng):
    """The best ratio that hill climbing finds, from near x* and from anywhere."""
    target = D.signal(centre)
    measured, size = A @ target, np.linalg.norm(target)

    def scores(points):
        x = D.signal(points)
        u, distances = (
            measured * (1 - np.sign(measured * (x @ A.T))),
            np.linalg.norm(x - target, axis=1),
        )
        ratios = np.linalg.norm(u @ A if adjoint else u, axis=1) / np.maximum(
            distances, 1e-6 * size
        )
        return np.where(distances <= radius * size, ratios, -distances)

    points = centre * (
        1 + rng.normal(size=(200, len(centre))) * np.geomspace(1e-3, 10, 200)[:, None]
    )
    tops = scores(points)
    for _ in range(300):
        trials = points * (1 + rng.normal(size=points.shape) * 10 ** rng.uniform(-4, 0.3, (200, 1)))
        better = (values := scores(trials)) > tops
        points[better], tops[better] = trials[better], values[better]
    return tops.max()


@pytest.mark.parametrize("adjoint", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_a_narrow_decoder_closes(seed, adjoint):
    rng, D = np.random.default_rng(seed), pc.Decoder.random(16, [2, 2], 256, seed)
    A, weights = gaussian_matrix(rng, 78, 256), D.unflatten(live(D, rng))
    found = pc.phase_error(A, D, weights, adjoint=adjoint)
    x = D(found.witness["weights"])
    assert phase_ratio(A, x, D(weights), adjoint) == pytest.approx(found.lower)
    assert climbed(A, D, D.flatten(weights), 0.1, adjoint, rng) <= found.upper < 1.001 * found.lower


@pytest.mark.parametrize("part", ["Z", "U", "A"])
@pytest.mark.parametrize("family", AWKWARD)
def test_no_point_of_an_awkward_decoder_is_above_the_upper_end(family, part):
    rng = np.random.default_rng([*map(ord, family + part)])
    inputs, width = [(1, 2), (2, 1), (2, 2), (2, 3), (3, 1)][rng.integers(5)]
    shapes = {"Z": (5, inputs), "U": (9, 5), "A": (20, 9)}
    Z, U, A = (AWKWARD[family if k == part else "gaussian"](rng, *x) for k, x in shapes.items())
    D, adjoint = pc.Decoder.plain(Z, [width], [U]), bool(rng.integers(2))
    centre = live(D, rng)
    found = pc.phase_error(A, D, D.unflatten(centre), 0.5, adjoint=adjoint)
    assert climbed(A, D, centre, 0.5, adjoint, rng) <= found.upper


def test_a_replay_proves_the_bound_again(rng):
    D, A = pc.Decoder.random(9, [2, 2], 36), gaussian_matrix(rng, 40, 36)
    found = pc.phase_error(A, D, D.random_weights(), 0.3)
    assert "cones" in found.method
    claim = pc.claim("a")(
        lambda: pc.at_least(pc.phase_error(A, D, D.random_weights(), 0.3), 1.001 * found.upper)
    )
    finding = pc.check(claim)
    assert finding.verdict == "refuted"
    assert pc.replay(finding.witness, claim)
