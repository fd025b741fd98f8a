"""Batches of fits and solves: on CPU threads, and in step on the GPU."""

import numpy as np
import pytest

import priorcheck as pc
from priorcheck.empirical.measurements.losses import LOSSES
from priorcheck.empirical.runtime import devices
from priorcheck.empirical.solvers.problem import problems_of
from priorcheck.empirical.solvers.runs import Runs
from priorcheck.empirical.solvers.stepper import Stepper

SMALL = pc.Decoder.for_image((6, 6), channels=(4, 4))


def images(count):
    down, across = np.mgrid[:6, :6] / 5
    return np.array([(0.2 + 0.3 * down + 0.1 * i * across).ravel() for i in range(count)])


def measured(A, signals, model):
    ys = (A @ signals[..., None])[..., 0]
    return np.abs(ys) if model == "magnitude" else ys


@pytest.mark.parametrize("model", ["linear", "magnitude"])
@pytest.mark.parametrize(
    ("stacked", "offset", "step"),
    [(False, 0, None), (True, 0, None), (True, 3, None), (False, 3, None), (True, 0, 0.01)],
)
def test_rounds_in_step_match_each_problem_alone(cupy, rng, model, stacked, offset, step):
    # An offset gives A an outsized singular value. A generator keeps everything in float64.
    D, A = (
        pc.Generator.gaussian([3, 20, 36]),
        offset + rng.normal(size=(3, 20, 36) if stacked else (20, 36)),
    )
    ys, gpu = measured(A, images(3), model), devices.require_device("cuda")
    pairs = zip(A, zip(ys), strict=True) if stacked else [(A, ys)]
    problems = [p for pair in pairs for p in problems_of(*pair, LOSSES[model], 36)]
    starts, schedule = (
        [D.start_near(rng, 2.0) for _ in range(4)],
        (np.ones(40), np.full(40, 0.003), 2),
    )
    together = Stepper(problems, 0.4, step, gpu).advance(Runs.at(D, starts, gpu), [0, 2], *schedule)
    alone = [
        Stepper([problems[i]], 0.4, step, devices.CPU).advance(
            Runs.at(D, starts[i : i + 2]), [0], *schedule
        )
        for i in (0, 2)
    ]
    np.testing.assert_allclose(together, np.hstack(alone), rtol=1e-9)


@pytest.mark.parametrize(("model", "method"), [("linear", "net-pgd"), ("magnitude", "net-gd")])
def test_whole_solves_on_the_fused_kernel(cupy, rng, monkeypatch, model, method):
    from priorcheck.kernels.cuda import image_decoder

    monkeypatch.setattr(image_decoder, "THREADS", 32)  # an eighth of the fibers to emulate
    A, truths = rng.normal(size=(2, 22, 36)), images(2)
    ys = measured(A, truths, model)
    found = pc.solve_many(A, ys, SMALL, model, method=method, effort="quick", device="cuda")
    for solution, matrix, y, truth in zip(found, A, ys, truths, strict=True):
        plain = pc.solve(matrix, y, SMALL, model, method=method, effort="quick")
        assert pc.nmse(solution.signal, truth) < 2 * pc.nmse(plain.signal, truth) + 0.01
        np.testing.assert_array_equal(solution.signal, SMALL(solution.point))


@pytest.mark.parametrize(
    "prior", [pc.Generator.gaussian([3, 20, 36]), pc.Decoder.random(9, [3, 2], 36)], ids=repr
)
def test_other_priors_run_as_array_code_in_several_launches(cupy, rng, monkeypatch, prior):
    monkeypatch.setattr(devices, "LAUNCH_ENTRIES", 2 * 36 * 200)
    A, truths = (
        rng.normal(size=(30, 36)),
        np.array([prior.linearise(prior.start(rng))[0] for _ in range(3)]),
    )
    there, here = (
        pc.solve_many(A, truths @ A.T, prior, effort="quick", device=d) for d in ("cuda", "cpu")
    )
    for first, second in zip(there, here, strict=True):
        np.testing.assert_allclose(first.signal, second.signal, atol=1e-5)


def test_fits(cupy):
    there, here = (pc.fit_many(SMALL, images(3), 20, device=d) for d in ("cuda", "cpu"))
    for first, second in zip(there, here, strict=True):
        np.testing.assert_allclose(first.history, second.history, rtol=1e-2)
    G = pc.Generator.gaussian([3, 20, 36])
    assert pc.fit(G, G([1, 0, 2]), device="cuda").point == pytest.approx([1, 0, 2], abs=1e-8)


def test_threads_give_what_single_calls_give(rng):
    A = rng.normal(size=(3, 20, 36))
    ys = measured(A, images(3), "linear")
    for i, solution in enumerate(pc.solve_many(A, ys, SMALL, effort="quick", jobs=2)):
        np.testing.assert_array_equal(
            solution.signal, pc.solve(A[i], ys[i], SMALL, effort="quick").signal
        )
    np.testing.assert_array_equal(
        pc.fit_many(SMALL, images(3), 9)[2].signal, pc.fit(SMALL, images(3)[2], 9).signal
    )


def test_what_cannot_run_on_the_gpu_is_refused(cupy):
    for call, cause in [
        (lambda: pc.solve(pc.subsampled_dct(9, 36), np.ones(9), SMALL, device="cuda"), "dense"),
        (
            lambda: pc.solve(np.eye(36), np.ones(36), SMALL, method="tv", device="cuda"),
            "only net-pgd",
        ),
        (
            lambda: pc.solve_many(np.ones((2, 9, 36)), np.ones((3, 9)), SMALL, device="cuda"),
            "2 matrices",
        ),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


@pytest.mark.parametrize(("stacked", "radius"), [(False, None), (True, None), (True, 9.0)])
def test_latents_are_searched_in_step(cupy, rng, stacked, radius):
    G = pc.Generator([rng.normal(size=(36, 3))], [rng.normal(size=36)], "tanh")
    A, latents = 1 + rng.normal(size=(2, 20, 36) if stacked else (20, 36)), rng.normal(size=(2, 3))
    ys = measured(A, G(latents), "linear")
    found = pc.solve_many(A, ys, G, radius=radius, effort="quick", device="cuda")
    found += pc.fit_many(G, G(latents), radius=radius, effort="quick", device="cuda")
    np.testing.assert_allclose([x.point for x in found], [*latents, *latents], atol=1e-8)
