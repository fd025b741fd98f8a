from itertools import combinations

import numpy as np
import pytest

import priorcheck as pc
from priorcheck.empirical.catalogue import catalogue
from priorcheck.empirical.catalogue.netpgd import steps as netpgd_steps
from priorcheck.empirical.catalogue.netpgd import traces as netpgd_traces
from priorcheck.empirical.measurements.operators import gaussian_matrix
from priorcheck.empirical.readers.samples import drawn_zero
from priorcheck.theory.contraction import stall_step

LATENTS = {
    "generic": np.random.default_rng(1).normal(size=(6, 2)),
    "degenerate": np.array([[1, 0], [2, 0], [-1, 0], [0, 0], [1, 1], [0, 3]]),
    "one channel": np.array([[1], [-2], [3], [0], [1], [-1]]),
}


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize("kind", LATENTS)
def test_no_grid_of_neurons_beats_the_exact_projection(kind, width, rng):
    Z, U = LATENTS[kind], rng.normal(size=(10, 6))
    D, angles = pc.Decoder.plain(Z, [width], [U]), np.linspace(0, 2 * np.pi, 120, endpoint=False)
    neurons = U @ np.maximum(Z @ np.array([np.cos(angles), np.sin(angles)])[: Z.shape[1]], 0)
    spans = neurons.T[np.array(list(combinations(range(120), width)))].mT
    projectors = spans @ np.linalg.pinv(spans, rtol=1e-9)
    for target in rng.normal(size=(5, 10)):
        found = pc.fit(D, target)
        assert found.status == "certified"
        ours, grid = (
            np.sum((D(found.point) - target) ** 2),
            np.sum((projectors @ target - target) ** 2, 1).min(),
        )
        assert 0.97 * grid <= ours <= grid + 1e-9
    image = D([rng.normal(size=shape) for shape in D.shapes])
    assert pc.fit(D, image).signal == pytest.approx(image, abs=1e-12)


@pytest.mark.parametrize("width", [1, 2])
def test_rays_that_the_upsampler_cancels_are_not_fitted(width, rng):
    # Equal rows of Z meet opposite columns of U, so only the multiples of one column are left.
    for _ in range(10):
        Z, U, target = rng.normal(size=(2, 2)), rng.normal(size=(5, 2)), rng.normal(size=5)
        found = pc.fit(pc.Decoder.plain(Z[[0, 1, 1]], [width], [np.c_[U, -U[:, 1]]]), target)
        assert found.status == "certified"
        assert found.signal == pytest.approx(U[:, 0] * (U[:, 0] @ target) / (U[:, 0] @ U[:, 0]))


@pytest.mark.parametrize("factor", [0.3, -0.3])
def test_rows_parallel_up_to_rounding_are_not_certified(factor, rng):
    Z = np.array([[0.7, 1.1], [0.7 * factor, 1.1 * factor], [1, -0.4]])
    D, target = pc.Decoder.plain(Z, [2], [rng.normal(size=(6, 3))]), rng.normal(size=6)
    found = pc.fit(D, target)
    assert found.status != "certified"
    assert found.statistics["loss"] < 1
    with pytest.raises(ValueError, match="within rounding"):
        pc.iterate(np.eye(6), target, D, projection="exact")


@pytest.mark.parametrize("scale", [0, 1e-170, 1e50])
def test_the_exact_projection_scales_with_its_target(scale, rng):
    D, target = pc.Decoder.random(9, [2, 2], 36), rng.normal(size=36)
    expected = scale * pc.fit(D, target).signal
    assert pc.fit(D, scale * target).signal == pytest.approx(expected, rel=1e-9, abs=1e-12 * scale)


def test_a_zero_upsampler_projects_on_zero():
    found = pc.fit(pc.Decoder.plain(LATENTS["generic"], [2], [np.zeros((7, 6))]), np.ones(7))
    assert (found.status, found.signal.any()) == ("certified", False)


def test_fit_takes_exactly_the_steps_asked_for():
    D = pc.Decoder.for_image((28, 28))
    short, default = pc.fit(D, drawn_zero(), 37), pc.fit(D, drawn_zero())
    assert len(short.history) == 37
    assert pc.nmse(default.signal, drawn_zero()) < 0.005 < pc.nmse(short.signal, drawn_zero())


def test_fit_reaches_a_generators_own_signal(rng):
    G = pc.Generator.gaussian([4, 40, 90])
    signal = G(rng.normal(size=4))
    assert pc.fit(G, signal).signal == pytest.approx(signal, abs=1e-10)


@pytest.mark.parametrize(
    ("image", "message"), [(np.ones((30, 20)), "shape"), (np.full((20, 30), 200), "rescale")]
)
def test_fit_refuses_a_transposed_or_unscaled_image(image, message):
    with pytest.raises(ValueError, match=message):
        pc.fit(pc.Decoder.for_image((20, 30)), image)


def planted_errors(rng, channels, projection, model, steps):
    D = pc.Decoder.plain(rng.normal(size=(16, channels)), [2], [pc.upsampler((4, 4), (16, 16))])
    weights, A = [rng.normal(size=shape) for shape in D.shapes], 2 * gaussian_matrix(rng, 128, 256)
    x, start = D(weights), netpgd_traces.nearby(rng, D, weights, 0.1)
    y = A @ x if model == "linear" else np.abs(A @ x)
    run = list(
        pc.iterate(A, y, D, model, init=start, step=0.25, steps=steps, projection=projection)
    )
    first = run[0].signal
    signs = 1 if model == "linear" else np.sign(A @ first)
    assert run[1].target == pytest.approx(first - 0.25 * A.T @ (A @ first - y * signs))
    return netpgd_traces.errors(run, x)


@pytest.mark.parametrize("model", ["linear", "magnitude"])
def test_the_printed_algorithms_converge_linearly(model, rng):
    errors = planted_errors(rng, 2, "exact", model, 45)
    assert errors[0] == pytest.approx(0.1)
    assert (errors <= 0.1001 * 0.6 ** np.arange(46)).all()


@pytest.mark.parametrize("model", ["linear", "magnitude"])
def test_most_runs_do_with_the_local_projection_too(model, rng):
    assert np.median([planted_errors(rng, 3, "lm", model, 45)[-1] for _ in range(5)]) < 1e-10


def test_iterate_refuses_at_the_call_not_at_the_first_step():
    with pytest.raises(ValueError, match="two latent channels"):
        pc.iterate(np.eye(36), np.ones(36), pc.Decoder.random(9, [3, 2], 36), projection="exact")


@pytest.mark.parametrize("cosine", [0.2, 0.6, 0.9])
def test_two_lines_stall_exactly_below_the_closed_form(cosine):
    problem = np.eye(2), *netpgd_traces.two_lines(cosine, cosine)
    below, above = (netpgd_steps.left_after(*problem, f * stall_step(cosine)) for f in (0.99, 1.01))
    assert above < 0.5 < below


def test_the_check_on_projections_catches_a_poor_one(rng):
    D = pc.Decoder.random(9, [2, 1], 36)
    problem = gaussian_matrix(rng, 30, 36), D, D(D.random_weights(1)), D.random_weights(2)
    run = netpgd_traces.trace(
        *problem, model="linear", eta=1, steps=3, project=lambda signal, start: start
    )
    assert netpgd_traces.projected_well(run, problem[2]).status == "fails"


@pytest.mark.parametrize(
    ("name", "effort", "verdict"),
    [
        ("netpgd.theorem1", "quick", "supported"),
        ("netpgd.theorem1.small-step", "quick", "refuted"),
        ("netpgd.theorem2", "normal", "supported"),
        ("netpgd.theorem2.repaired", "quick", "supported"),
        ("netpgd.table1", "normal", "refuted"),
    ],
)
def test_verdict(name, effort, verdict):
    finding = pc.check({claim.id: claim for claim in catalogue()}[name], effort=effort)
    assert finding.verdict == verdict, finding.summary
    assert finding.exhibit.rows
    assert finding.exhibit.charts
