from itertools import islice

import numpy as np
import own_models as own
import pytest
from scipy.ndimage import gaussian_filter1d

import priorcheck as pc

G = pc.Generator.gaussian([2, 40, 120])
X = G([1, -2])
A = np.random.default_rng(0).normal(size=(60, 120)) / 60**0.5


def largest(v):
    return np.where(abs(v) >= np.sort(abs(v))[-5], v, 0)


@pytest.mark.parametrize("model", ["linear", "magnitude"])
@pytest.mark.parametrize("factor", [7, 3 + 4j])
def test_a_problem_is_at_the_users_own_scale(model, factor):
    B = factor * A
    y = B @ X if model == "linear" else abs(B @ X)

    def once(problem):
        assert np.array_equal(problem.A, B)
        assert np.array_equal(problem.y, y)
        t = B @ problem.start
        residual = t - y * (1 if model == "linear" else t / abs(t))
        assert problem.loss(problem.start) == pytest.approx(np.linalg.norm(residual) ** 2 / 2)
        np.testing.assert_allclose(problem.gradient(problem.start), (B.conj().T @ residual).real)
        yield X

    found = pc.solve(B, y, G, model, method=once)
    assert (found.status, found.method, found.point, len(found.history)) == (
        "converged",
        "once",
        None,
        2,
    )


@pytest.mark.parametrize("model", ["linear", own.Saturated()], ids=str)
def test_a_function_gets_a_history_a_path_and_progress(model):
    y, told = A @ X if model == "linear" else np.tanh(A @ X), []
    found = pc.solve(A, y, G, model, method=own.pgd, progress=lambda _, loss: told.append(loss))
    np.testing.assert_allclose(found.point, [1, -2])
    assert found.status == "converged"
    assert len(found.path) == len(found.history) < 400
    t = A @ G(found.path[1])
    expected = np.sum((t - y) ** 2) / (y @ y) if model == "linear" else model.loss(t, y)
    assert found.history[1] == pytest.approx(expected)
    assert set(found.history) <= set(told)


def test_the_lowest_of_the_restarts_is_kept():
    ends = []

    def guess(problem):
        x = problem.start
        x *= problem.rng.uniform(0.5, 1)
        ends.append((problem.loss(x), x.copy()))
        yield x
        x *= 0  # what was yielded is kept as it was

    found = pc.solve(A, A @ X, G, method=guess, restarts=6, seed=3)
    assert len({loss for loss, _ in ends}) == found.statistics["restarts"] == 6
    assert np.array_equal(found.signal, min(ends)[1])
    assert np.array_equal(
        found.signal, pc.solve(A, A @ X, G, method=guess, restarts=6, seed=3).signal
    )


def test_restarts_leave_the_spurious_minimum():
    stuck = pc.solve(A, A @ X, G, method=own.pgd, init=[-1, 2])
    assert (stuck.status, stuck.statistics["restarts"]) == ("stalled", 1)
    for seed in range(5):
        assert pc.nmse(pc.solve(A, A @ X, G, method=own.pgd, seed=seed).signal, X) < 1e-15


def test_the_status_of_a_short_or_a_wild_run():
    short = pc.solve(A, A @ X, G, method=own.pgd, init=[1, -1.9], step=0.01, steps=30)
    assert (short.status, len(short.history)) == ("budget", 31)
    for prior in (G, own.trained(), largest):
        wild = pc.solve(A, A @ X, prior, method=own.pgd, step=1e200)
        assert wild.status == "diverged"
        assert np.isfinite(wild.signal).all()


def test_the_projection_starts_from_its_last_point():
    D = pc.Decoder.for_image((8, 8))
    image, errors = np.outer(np.hanning(8), np.hanning(8)).ravel(), []

    def again(problem):
        for _ in range(5):
            errors.append(pc.nmse(x := problem.project(image), image))
            yield x

    found = pc.solve(np.eye(64), image, D, method=again, restarts=1)
    assert errors[-1] < errors[0] / 2
    np.testing.assert_allclose(D(found.point), found.signal)


def test_the_printed_algorithm_is_such_a_function():
    def algorithm2(problem):
        x, A, y = problem.start, problem.A, problem.y
        while True:
            x = problem.project(x - A.T @ (A @ x - y * np.sign(A @ x)))
            yield x

    runs = (pc.iterate(A, abs(A @ X), G, "magnitude", method=m) for m in (None, algorithm2))
    ours, theirs = ([now.signal for now in islice(run, 5)] for run in runs)
    np.testing.assert_allclose(ours, theirs, atol=1e-7)


@pytest.mark.parametrize("scale", [1e-5, 1, 1e5])
@pytest.mark.parametrize("model", ["linear", own.Saturated()], ids=str)
def test_hard_thresholding_as_the_prior(model, scale, rng):
    x = largest(rng.normal(size=120)) / 3 / scale
    y = scale * A @ x if model == "linear" else np.tanh(scale * A @ x)
    found = pc.solve(scale * A, y, largest, model)
    assert (found.status, found.point) == ("converged", None)
    assert pc.nmse(found.signal, x) < 1e-15
    assert pc.plot(found).axes


def test_a_denoiser_as_the_prior_ends_at_its_fixed_point():
    x, S = np.sin(np.arange(120) / 15), gaussian_filter1d(np.eye(120), 2, axis=0)
    found = pc.solve(A, A @ x, lambda v: S @ v, step=0.5)
    fixed = np.linalg.solve(np.eye(120) - S + 0.5 * S @ A.T @ A, 0.5 * S @ A.T @ A @ x)
    np.testing.assert_allclose(found.signal, fixed, atol=1e-4)
    assert pc.nmse(pc.solve(A, A @ x, lambda v: S @ v).signal, x) < 0.01


@pytest.mark.parametrize(
    ("prior", "options", "message"),
    [
        (G, {"method": lambda problem: problem.start}, "must yield its signals"),
        (G, {"method": lambda problem: iter(())}, "yielded no signal"),
        (G, {"method": lambda problem: [np.ones(2)]}, "real signal of 120 entries"),
        (G, {"method": own.pgd, "radius": 3}, "'pgd' takes no radius"),
        (G, {"method": own.pgd, "init": [1, 1], "restarts": 2}, "not both"),
        (lambda v: None, {}, "what the prior returns"),
        (largest, {"method": "net-gd"}, "needs a network"),
        (largest, {"projection": "lm"}, "the prior is a function"),
    ],
)
def test_mistakes_are_named(prior, options, message):
    with pytest.raises(ValueError, match=message):
        pc.solve(A, A @ X, prior, **options)
