"""Batches of fits and solves: on CPU threads, and in step on the GPU."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

import priorcheck as pc
from priorcheck.empirical.measurements.builtin import MODELS
from priorcheck.empirical.runtime import devices
from priorcheck.empirical.runtime.threads import limited
from priorcheck.empirical.solvers import descent, race, runs, scaled
from priorcheck.empirical.solvers.runs import Runs
from priorcheck.empirical.solvers.scaled import pose
from priorcheck.empirical.solvers.stepper import Stepper
from priorcheck.kernels.activations import ACTIVATIONS, activation
from priorcheck.kernels.convolution import Convolution
from priorcheck.kernels.layers import Dense
from priorcheck.kernels.wiring import Beside, Taps

SMALL = pc.Decoder.for_image((6, 6), channels=(4, 4))


def images(count):
    down, across = np.mgrid[:6, :6] / 5
    return np.array([(0.2 + 0.3 * down + 0.1 * i * across).ravel() for i in range(count)])


def measured(A, signals, model):
    ys = (A @ signals[..., None])[..., 0]
    return np.abs(ys) if model == "magnitude" else ys


def check_rounds(A, model, rng, step=None):
    """Two of three problems in step, against each alone. A generator keeps all in float64."""
    G, own = pc.Generator.gaussian([3, 20, 36]), A if len(A.shape) == 3 else [A] * 3
    ys = [MODELS[model].measure(matrix @ x) for matrix, x in zip(own, images(3), strict=True)]
    starts = [G.start_near(rng, 2.0) for _ in range(4)]

    def losses(A, ys, who, starts, backend):
        stepper = Stepper(pose(A, ys, G, MODELS[model]).batch(backend), 0.4, step, backend)
        schedule = np.ones(35), np.full(35, 0.003), 2, ""
        return stepper.select(who).advance(Runs.at(G, starts, backend), *schedule)

    together = losses(A, ys, [0, 2], starts, devices.require_device("cuda"))
    alone = [losses(own[i], [ys[i]], [0], starts[i : i + 2], devices.CPU) for i in (0, 2)]
    np.testing.assert_allclose(together, np.hstack(alone), rtol=1e-9)


@pytest.mark.parametrize("model", ["linear", "magnitude"])
@pytest.mark.parametrize(
    ("stacked", "offset", "step"),
    [(0, 0, None), (1, 0, None), (1, 3, None), (0, 3, None), (1, 0, 0.01), (1, 1j, None)],
)
def test_rounds_in_step_match_each_problem_alone(cupy, rng, model, stacked, offset, step):
    # An offset gives A an outsized singular value.
    check_rounds(offset + rng.normal(size=(3, 20, 36) if stacked else (20, 36)), model, rng, step)


@pytest.mark.parametrize("model", ["linear", "magnitude"])
@pytest.mark.parametrize(
    "A",
    [
        pc.subsampled_dct(20, 36),
        pc.pixel_mask(np.tri(6)),
        pc.fourier_mask(np.tri(6), centred=True),
        pc.coded_diffraction((3, 4, 3), 2),
        sparse.coo_array(np.tri(20, 36, 16, int)),
        sparse.random_array((20, 36), density=0.3, dtype=complex, rng=0),
    ],
    ids=["dct", "pixels", "fourier", "diffraction", "sparse", "complex"],
)
def test_operators(cupy, rng, A, model):
    check_rounds(A, model, rng)


def wired(rng, name="tanh"):
    """3 → 36, with a skip link around two convolutions."""
    grid = (6, 6), (3, 3), (2, 2), (1, 1), (1, 1)
    down = Convolution(rng.normal(size=(1, 3, 3, 1, 2)) / 3, np.zeros(18), *grid, False)
    up = Convolution(rng.normal(size=(1, 3, 3, 1, 2)) / 3, np.zeros(36), *grid, True)
    twice, hidden = sparse.vstack([sparse.eye(36)] * 2), activation(name)
    layers = [Dense(rng.normal(size=(36, 3)), rng.normal(size=36)), Taps.of(twice, np.zeros(72))]
    layers += Beside(down, 36, 36), Beside(hidden, 18, 36), Beside(up, 18, 36)
    return pc.Generator.of_layers([*layers, Taps.of(twice.T, np.zeros(36))], 3, (6, 6))


@pytest.mark.parametrize("name", [x + ":0.2" * (x == "leaky_relu") for x in ACTIVATIONS])
def test_layers(cupy, rng, name):
    G, z, back = wired(rng, name), rng.normal(size=(4, 3)), rng.normal(size=(4, 36))
    signals, pull_back = G.converted(cupy.asarray).linearise(cupy.asarray(z))
    np.testing.assert_allclose(signals.get(), G(z), atol=1e-12)
    found = pull_back(cupy.asarray(back)).get()
    np.testing.assert_allclose(found, G.linearise(z)[1](back), atol=1e-12)


def test_no_product_needs_a_copy_of_the_stack(emulated, rng, monkeypatch):
    """CuPy copies an operand of a stacked product unless it is contiguous."""
    A, G, seen = rng.normal(size=(36, 23, 2)).T, pc.Generator.gaussian([3, 36]), []

    def matmul(left, right):
        seen.extend(x.flags.c_contiguous for x in (left, right) if x.ndim == 3 and x.size == A.size)
        return emulated.ndarray(left._data @ right._data)

    monkeypatch.setattr(emulated.ndarray, "__matmul__", matmul)
    for method in ("latent", "net-pgd"):
        pc.solve_many(A, np.ones((2, 23)), G, method=method, effort="quick", device="cuda")
    assert set(seen) == {True}


@pytest.mark.parametrize("options", [{}, {"restarts": 11}, {"init": [1, 0, 1]}, {"step": 1e-6}])
def test_each_problem_of_a_batch_ends_as_it_does_alone(cupy, rng, options):
    """One has rows of uneven gain, one noise in its weak rows too, and one is all noise."""
    G, A = pc.Generator.gaussian([3, 20, 36]), rng.normal(size=(4, 20, 36))
    A[1:3, :5] *= 100
    ys = measured(A, G(rng.normal(size=(4, 3))), "linear")
    ys[2:] += 5 * rng.normal(size=(2, 20))
    there, here = (
        pc.solve_many(A, ys, G, effort="quick", device=d, **options) for d in ("cuda", "cpu")
    )
    for first, second in zip(there, here, strict=True):
        assert first.status == second.status
        assert first.statistics == pytest.approx(second.statistics, abs=1e-4)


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
        np.testing.assert_allclose(solution.signal, SMALL(solution.point), atol=1e-12)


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


@pytest.mark.parametrize("shared", ["batches", "runs", "transforms", "latents"])
def test_one_solve_is_the_same_on_any_number_of_threads(rng, monkeypatch, shared):
    if large := shared in ("runs", "transforms"):
        for module, name in (descent, "THREAD_WORK"), (runs, "THREAD_WORK"), (scaled, "LARGE"):
            monkeypatch.setattr(module, name, 1)
    monkeypatch.setattr(race, "WIDE", 0)
    prior, A, y = (
        wired(rng) if shared == "latents" else SMALL,
        rng.normal(size=(4, 36)),
        rng.normal(size=4),
    )
    A, found = pc.subsampled_dct(4, 36) if shared == "transforms" else A, []
    for threads in (1, 3):
        with limited(threads):
            found.append(pc.solve(A, y, prior, effort="quick" if large else "normal"))
    assert found[0].statistics == found[1].statistics
    assert found[0].statistics["restarts"] > 4 or large
    np.testing.assert_array_equal(found[0].signal, found[1].signal)


def test_long_calls_report_and_give_the_same(rng, monkeypatch):
    whole, said = pc.fit(SMALL, images(1)[0], 30), []
    monkeypatch.setattr(runs, "CALL_WORK", 36 * 10)
    monkeypatch.setattr(runs, "report", lambda task, detail: said.append(detail))
    np.testing.assert_array_equal(pc.fit(SMALL, images(1)[0], 30).signal, whole.signal)
    assert said == [f"fitting, step {step} of 30" for step in (1, 11, 21)]


def test_a_solve_that_cannot_fit_in_memory_is_refused():
    D = pc.Decoder.for_image((2048, 2048, 3))
    with pytest.raises(ValueError, match=r"10,000 restarts needs .* GiB of memory"):
        pc.solve(sparse.eye(1, D.output_dim), [1], D, restarts=10_000)


def test_what_cannot_run_on_the_gpu_is_refused(cupy):
    flawed = np.ones((2, 9, 36)) * [[[1]], [[np.nan]]]
    for call, cause in [
        (
            lambda: pc.solve(aslinearoperator(np.eye(36)), np.ones(36), SMALL, device="cuda"),
            "other",
        ),
        (lambda: pc.solve_many(flawed, np.ones((2, 9)), SMALL, device="cuda"), "NaN"),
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


def test_a_convolutional_generator_behind_a_fourier_mask(cupy, rng):
    G, A, latents = wired(rng), pc.fourier_mask(np.tri(6), centred=False), rng.normal(size=(2, 3))
    found = pc.solve_many(A, (A @ G(latents).T).T, G, effort="quick", device="cuda")
    np.testing.assert_allclose([x.point for x in found], latents, atol=1e-8)
