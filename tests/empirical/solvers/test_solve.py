import numpy as np
import pytest
from scipy import sparse
from scipy.fft import dctn, idctn
from scipy.optimize import minimize
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import priorcheck as pc
from priorcheck.empirical.measurements.operators import gaussian_matrix
from priorcheck.empirical.readers.samples import drawn_zero
from priorcheck.empirical.solvers import classical

ZERO, DECODER = drawn_zero().ravel(), pc.Decoder.for_image((28, 28))


def measure(A, x, model):
    return A @ x if model == "linear" else np.abs(A @ x)


@pytest.mark.parametrize("method", ["net-pgd", "net-gd"])
@pytest.mark.parametrize(("model", "rows"), [("linear", 160), ("magnitude", 390)])
def test_a_digit_is_recovered(model, rows, method, rng):
    A = gaussian_matrix(rng, rows, 784)
    y = measure(A, ZERO, model)
    found = pc.solve(A, y, DECODER, model, method=method)
    assert pc.nmse(found.signal, ZERO) < 0.02
    assert found.status == "converged"
    assert np.array_equal(found.signal, DECODER(found.point))
    assert found.history.dtype == float
    residual = np.sum((measure(A, found.signal, model) - y) ** 2) / np.sum(y**2)
    assert found.statistics["loss"] == pytest.approx(residual)


@pytest.mark.parametrize("model", ["linear", "magnitude"])
def test_neither_the_scale_of_a_nor_a_second_run_changes_the_answer(model, rng):
    A = gaussian_matrix(rng, 390, 784)
    y = measure(A, ZERO, model)
    first, *others = (
        pc.solve(c * A, c * y, DECODER, model, effort="quick") for c in (1, 1, 1e-3, 1e3)
    )
    assert np.array_equal(others[0].signal, first.signal)
    assert max(pc.nmse(other.signal, ZERO) for other in others) < 2 * pc.nmse(first.signal, ZERO)


OPERATORS = {
    "orthonormal rows": lambda rng: np.linalg.qr(rng.normal(size=(1089, 218)))[0].T,
    "zeros and ones": lambda rng: rng.integers(2, size=(218, 1089)),
    "sparse": lambda rng: sparse.csr_array(
        rng.normal(size=(218, 1089)) * (rng.random((218, 1089)) < 0.1)
    ),
    "wrapped": lambda rng: aslinearoperator(rng.normal(size=(218, 1089))),
    "dct": lambda rng: pc.subsampled_dct(218, 1089),
}


@pytest.mark.parametrize("kind", OPERATORS)
def test_other_operators_on_an_odd_size(kind, rng):
    A, x = OPERATORS[kind](rng), np.pad(drawn_zero(), (2, 3)).ravel()
    assert pc.nmse(pc.solve(A, A @ x, pc.Decoder.for_image((33, 33))).signal, x) < 0.02


def test_a_colour_image_keeps_its_colours(rng):
    down, across = np.mgrid[0:1:20j, 0:1:30j]
    image = 0.1 + 0.8 * np.dstack([down, across, down * across])
    A = pc.subsampled_dct(500, image.size)
    found = pc.solve(A, A @ image.ravel(), pc.Decoder.for_image(image.shape), effort="quick")
    assert pc.nmse(found.signal, image) < 0.01


def test_the_subsampled_dct_is_a_scaled_partial_isometry():
    A = pc.subsampled_dct(10, 37)
    dense = A @ np.eye(37)
    assert dense @ dense.T == pytest.approx(3.7 * np.eye(10), abs=1e-12)
    assert A.T @ np.eye(10) == pytest.approx(dense.T)
    assert A @ np.arange(37.0) == pytest.approx(dense @ np.arange(37))


@pytest.mark.parametrize("model", ["linear", "magnitude"])
@pytest.mark.parametrize("output", ["relu", "linear", "sigmoid", "tanh"])
def test_a_generators_signal_is_recovered_to_rounding(output, model, rng):
    layers = [rng.normal(size=(30, 4)) / 2, rng.normal(size=(100, 30)) / 4]
    G = pc.Generator(layers, [rng.normal(size=30) / 3, rng.normal(size=100) / 3], output)
    x, A = G(rng.normal(size=4)), gaussian_matrix(rng, 50, 100)
    found = pc.solve(A, measure(A, x, model), G, model)
    assert (found.status, pc.nmse(found.signal, x, model) < 1e-20) == ("converged", True)


@pytest.mark.parametrize("size", [1e-6, 1e6])
@pytest.mark.parametrize(
    "prior",
    [
        pc.Generator.gaussian([3, 30, 100]),
        pc.Decoder.random(25, [2, 2], 100),
        pc.Decoder.random(25, [3, 2], 100),
    ],
)
def test_a_cone_takes_signals_of_any_size(prior, size, rng):
    x, A = size * prior.linearise(prior.start(rng))[0], gaussian_matrix(rng, 50, 100)
    found = pc.solve(A, A @ x, prior)
    assert pc.nmse(found.signal, x) < 1e-20
    assert prior(found.point) == pytest.approx(found.signal)


def test_a_start_is_used_and_left_unchanged(rng):
    start = pc.fit(DECODER, ZERO, 500).point
    kept, A = DECODER.flatten(start), gaussian_matrix(rng, 100, 784)  # too few for a random start
    found = pc.solve(A, np.abs(A @ ZERO), DECODER, "magnitude", init=start)
    assert pc.nmse(found.signal, ZERO) < 0.02
    assert np.array_equal(DECODER.flatten(start), kept)


def test_failure_shows_in_the_status(rng):
    A = gaussian_matrix(rng, 300, 784)
    assert pc.solve(A, A @ (255 * ZERO), DECODER, effort="quick").status == "stalled"
    assert pc.solve(A[:50], np.abs(A[:50] @ ZERO), DECODER, "magnitude").status == "stalled"
    D = pc.Decoder.random(9, [2, 1], 784)
    y = A @ D(D.random_weights(1))
    assert pc.solve(A, y, D, method="printed", step=50).status == "diverged"
    assert pc.solve(A, y, D, method="printed").status == "converged"


@pytest.mark.parametrize("method", ["net-pgd", "lasso", "tv"])
def test_zero_measurements_give_a_dark_image(method, rng):
    found = pc.solve(
        gaussian_matrix(rng, 200, 784), np.zeros(200), DECODER, method=method, effort="quick"
    )
    assert np.abs(found.signal).mean() < 0.01


A = np.ones((3, 784))
ONE_WAY = LinearOperator((3, 784), lambda x: x[:3], dtype=float)
LOPSIDED = LinearOperator((3, 784), lambda x: A @ x, lambda y: 2 * A.T @ y)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [1, -2, 1], "model": "magnitude"}, r"negative, but y\[1\] is -2"),
        ({"y": [1, 2]}, "y must have 3 entries"),
        ({"y": [1, np.nan, 1]}, "NaN"),
        ({"A": A[:, 1:]}, "783 columns"),
        ({"A": 0 * A}, "A is zero"),
        ({"A": 1j * A}, "complex"),
        ({"A": np.broadcast_to(1.0, (10**6, 784)), "y": np.ones(10**6)}, "GiB"),
        ({"A": ONE_WAY}, "without rmatvec"),
        ({"A": LOPSIDED}, "not the transpose"),
        ({"prior": "decoder"}, "Decoder or a Generator"),
        ({"model": "cubic"}, "model must be"),
        ({"method": "sparta"}, "method must be"),
        ({"method": "tv", "step": 1}, "takes no step"),
        ({"step": -1}, "step must be"),
        ({"init": [np.ones(3)]}, "shapes"),
    ],
)
def test_refusals(change, message):
    with pytest.raises(ValueError, match=message):
        pc.solve(**{"A": A, "y": np.ones(3), "prior": DECODER, **change})


def test_lasso_meets_its_optimality_conditions(rng):
    A = gaussian_matrix(rng, 60, 144)
    A /= np.linalg.norm(A) / 12
    y = A @ rng.random(144)
    x = pc.solve(A, y, (12, 12), method="lasso").signal
    terms, slopes = (dctn(v.reshape(12, 12), norm="ortho") for v in (x, A.T @ (y - A @ x)))
    penalty, on = classical.LASSO_PENALTY * np.linalg.norm(y) / np.sqrt(60), np.abs(terms) > 1e-9
    assert slopes[on] == pytest.approx(penalty * np.sign(terms[on]), rel=0.01)
    assert np.abs(slopes).max() <= 1.01 * penalty


def test_total_variation_matches_a_general_solver(rng):
    A, x = gaussian_matrix(rng, 8, 20), rng.random(20)

    def variation(v):
        image = v.reshape(4, 5)
        down, across = (
            np.diff(image, axis=0, append=image[-1:]),
            np.diff(image, append=image[:, -1:]),
        )
        return np.sqrt(down**2 + across**2 + 1e-10).sum()

    fits = {"type": "eq", "fun": lambda v: A @ (v - x)}
    best = minimize(
        variation, x, bounds=[(0, None)] * 20, constraints=fits, options={"maxiter": 500}
    )
    found = pc.solve(A, A @ x, (4, 5), method="tv").signal
    assert variation(found) == pytest.approx(best.fun, rel=0.01)
    assert A @ found == pytest.approx(A @ x, abs=5e-3)


def test_sparta_recovers_a_sparse_spectrum_from_fewer_magnitudes_than_pixels(rng):
    terms = np.zeros((20, 20))
    terms[0, 0], terms[2, 1], terms[5, 7] = 3, -1, 1
    x, A = idctn(terms, norm="ortho").ravel(), gaussian_matrix(rng, 300, 400)
    assert (
        pc.nmse(pc.solve(A, np.abs(A @ x), (20, 20), "magnitude", method="sparta").signal, x) < 1e-8
    )


def test_only_magnitudes_forgive_the_sign():
    assert (pc.nmse(-ZERO, ZERO, "magnitude"), pc.nmse(-ZERO, ZERO)) == (0, pytest.approx(4))
