"""Complex measurements and masks, against NumPy's transforms and the definitions."""

import numpy as np
import pytest
from numpy.fft import fft2, fftshift, ifftshift
from scipy import sparse
from scipy.io import savemat
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import priorcheck as pc
from priorcheck.empirical.engine import witnesses
from priorcheck.empirical.measurements.masks import Masked
from priorcheck.empirical.measurements.operators import operator

G = pc.Generator.gaussian([3, 12, 36])
X = G([1, -2, 0.5])
KINDS = [np.asarray, sparse.csr_array, sparse.coo_matrix, aslinearoperator]


def gaussian(rng, *shape):
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)) / np.sqrt(2 * shape[-2])


def lines(side, rng):
    """As in Cartesian MRI: the middle columns, and every fourth."""
    kept = (np.arange(side) % 4 == rng.integers(4)) | (abs(np.arange(side) - side // 2) < 3)
    return np.tile(kept, (side, 1))


@pytest.mark.parametrize("shape", [(6, 8), (5, 7), (4, 5, 3)])
def test_the_operators_are_what_the_manual_says(shape, rng):
    x, mask = rng.random(shape), rng.random(shape) < 0.5
    spectrum, coded = fft2(x, axes=(0, 1), norm="ortho"), pc.coded_diffraction(shape, 3)
    waves = [fft2((p.T * x.T).T, axes=(0, 1), norm="ortho") / 3**0.5 for p in coded.patterns]
    for A, expected in [
        (pc.pixel_mask(mask), x[mask]),
        (pc.fourier_mask(mask, centred=False), spectrum[mask]),
        (pc.fourier_mask(255 * mask, centred=True), fftshift(spectrum, (0, 1))[mask]),
        (coded, np.ravel(waves)),
        (pc.coded_diffraction(shape, coded.patterns), np.ravel(waves)),
    ]:
        assert A @ x.ravel() == pytest.approx(expected)
        dense, v = A @ np.eye(x.size), gaussian(rng, len(expected), 2)
        assert A.H @ v == pytest.approx(dense.conj().T @ v)
        assert A.T @ v[:, 0] == pytest.approx(dense.T @ v[:, 0])
        batch, paired = rng.random((2, x.size), "f"), operator(A)
        assert (back := paired.adjoint(paired.apply(batch))).dtype == "f"
        assert back == pytest.approx(batch @ (dense.conj().T @ dense).real, abs=1e-5)


@pytest.mark.parametrize("side", [32, 33])
def test_only_a_plainly_centred_mask_goes_without_saying(side, rng):
    mask = lines(side, rng)
    assert pc.fourier_mask(mask).centred
    for unclear in (ifftshift(mask), ~mask, np.ones_like(mask), rng.random(mask.shape) < 0.5):
        with pytest.raises(ValueError, match="centred=True"):
            pc.fourier_mask(unclear)


@pytest.mark.parametrize("model", ["linear", "magnitude"])
@pytest.mark.parametrize("method", ["net-pgd", "net-gd", "printed"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_signal_in_the_range_is_recovered(kind, method, model, rng):
    y = (A := 7 * gaussian(rng, 60, 36)) @ X
    near = {"init": [1.2, -1.7, 0.3]} if method == "printed" else {}  # it has no restarts
    found = pc.solve(kind(A), y if model == "linear" else abs(y), G, model, method=method, **near)
    assert pc.nmse(found.signal, X, model) < 1e-15


def test_iterate_takes_the_printed_step(rng):
    y = abs((A := gaussian(rng, 30, 36)) @ X)
    first, second = pc.iterate(A, y, G, "magnitude", init=[1, 1, 1], step=0.7, steps=1)
    z = A @ first.signal
    assert second.target == pytest.approx(
        first.signal - 0.7 * (A.conj().T @ (z - y * z / abs(z))).real
    )
    assert first.loss == pytest.approx(np.sum((abs(z) - y) ** 2) / (y @ y))


def test_solve_many_takes_a_stack(rng):
    As, xs = gaussian(rng, 2, 40, 36), G(rng.normal(size=(2, 3)))
    ys = np.einsum("bij,bj->bi", As, xs)
    for found in (pc.solve_many(As, ys, G), pc.solve_many(As, abs(ys), G, "magnitude")):
        assert np.array([each.signal for each in found]) == pytest.approx(xs, abs=1e-6)


def test_a_gpu_takes_a_complex_matrix(cupy, rng):
    y = abs((A := gaussian(rng, 60, 36)) @ X)
    found = pc.solve(A, y, G, "magnitude", device="cuda", effort="quick")
    assert pc.nmse(found.signal, X, "magnitude") < 1e-15


def test_the_baselines(rng):
    image = np.zeros((16, 16))
    image[4:10, 5:12] = 1
    A = pc.fourier_mask(lines(16, rng) | lines(16, rng).T, centred=True)
    y = A @ image.ravel()
    tv, lasso = (pc.solve(A, y, (16, 16), method=name).signal for name in ("tv", "lasso"))
    assert pc.nmse(tv, image) < 1e-4
    assert pc.nmse(lasso, image) < 0.1
    y = abs((A := gaussian(rng, 216, 36)) @ X)
    assert pc.nmse(pc.solve(A, y, (36,), "magnitude", method="sparta").signal, X) < 1e-8


def test_a_decoder_recovers_from_diffraction_without_a_matrix(monkeypatch):
    image = np.outer(np.hanning(16), np.linspace(0.2, 0.9, 16))
    A, product = pc.coded_diffraction(image.shape, 2), Masked._matmat

    def few(self, x):
        assert x.shape[1] <= 32  # of 256 pixels
        return product(self, x)

    monkeypatch.setattr(Masked, "_matmat", few)
    found = pc.solve(A, abs(A @ image.ravel()), pc.Decoder.for_image(image.shape), "magnitude")
    assert pc.nmse(found.signal, image, "magnitude") < 0.01


@pytest.mark.parametrize("part", [np.real, np.asarray])
def test_noisy_magnitudes_may_dip_below_zero(part, rng):
    y = abs((A := part(gaussian(rng, 400, 36))) @ X)
    y += 0.3 * np.sqrt(np.mean(y**2)) * rng.normal(size=400)
    assert y.min() < 0
    signal = pc.solve(A, y, G, "magnitude").signal
    assert np.linalg.norm(abs(A @ signal) - y) <= np.linalg.norm(abs(A @ X) - y)
    with pytest.raises(ValueError, match="too much for noise"):
        pc.solve(A, A.real @ X, G, "magnitude")


@pytest.mark.parametrize("shape", [(7,), (5, 6), (4, 5, 3)])
def test_nmse_allows_for_what_fourier_magnitudes_cannot_tell(shape, rng):
    x, axes = rng.random(shape), (0, 1)[: len(shape)]
    A = pc.fourier_mask(rng.random(shape) < 0.7, centred=True)
    twin = -np.roll(np.flip(x, axes), 2, axes)
    assert abs(A @ twin.ravel()) == pytest.approx(abs(A @ x.ravel()))
    assert pc.nmse(twin, x, "magnitude", A) == 0
    assert min(pc.nmse(twin, x, "magnitude"), pc.nmse(twin, x, "linear", A)) > 0.05


def test_rec_is_that_of_the_hermitian_form(rng):
    A, U = gaussian(rng, 9, 12), np.linalg.qr(rng.normal(size=(12, 3)))[0]
    values = np.linalg.eigvalsh(U.T @ (A.conj().T @ A).real @ U)
    found = pc.rec(sparse.csr_array(A), subspace := pc.Generator([U], output="linear"))
    assert found.gamma.lower <= values[0] <= values[-1] <= found.beta.upper
    assert (found.gamma.upper, found.beta.lower) == pytest.approx(values[[0, -1]])
    inspected = pc.inspect(A, subspace)
    assert "9 × 12 complex" in inspected.subject
    assert inspected.gain == pytest.approx(np.linalg.norm(A) ** 2 / 12)


MASK = np.arange(36).reshape(6, 6) % 5 < 2


@pytest.mark.parametrize(
    "A",
    [
        gaussian(np.random.default_rng(0), 20, 36),
        pc.fourier_mask(MASK, centred=True),
        pc.pixel_mask(MASK),
        pc.coded_diffraction((6, 6), 2),
    ],
    ids=["dense", "fourier", "pixels", "diffraction"],
)
def test_witnesses_hold_the_operator_and_replay(A):
    @pc.claim("complex", cases=[{"A": A}])
    def small(A):
        pc.assume(pc.at_most(pc.rec(A, G, effort="quick"), 100))
        found = pc.solve(A, abs(A @ X), G, "magnitude", effort="quick")
        return pc.at_most(pc.phase_error(A, G, found.point, 2, effort="quick"), -1)

    witness = witnesses.loads(pc.check(small).witness.dumps())
    assert np.array_equal(witness["A"] @ X, A @ X)
    assert pc.replay(witness, small)


def test_a_claim_may_build_its_own_operator():
    @pc.claim("built", cases=[{"masks": 2}])
    def tiny(masks):
        A = pc.coded_diffraction((6, 6), masks)
        return pc.at_most(pc.rec(A, G, effort="quick").beta, 0.5)

    witness = witnesses.loads(pc.check(tiny).witness.dumps())
    assert witness.cases[0].built["A"].shape == (72, 36)
    assert pc.replay(witness, tiny)


def test_complex_files(tmp_path, rng):
    A = gaussian(rng, 3, 4)
    np.save(tmp_path / "a.npy", A)
    np.savez(tmp_path / "a.npz", A=A, y=A[0])
    sparse.save_npz(tmp_path / "s.npz", sparse.csr_array(A))
    savemat(tmp_path / "a.mat", {"A": A})
    savemat(tmp_path / "s.mat", {"A": sparse.csc_array(A)})
    for path in tmp_path.iterdir():
        assert np.array_equal(pc.load_matrix(path) @ np.eye(4), A)


C = gaussian(np.random.default_rng(1), 5, 36)
UNCONJUGATED = LinearOperator(C.shape, C.__matmul__, C.T.__matmul__)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pc.solve(C, abs(C @ X), G), "y is real"),
        (lambda: pc.solve(C.real, C @ X, G), "A is real"),
        (lambda: pc.solve(C, C @ X, G, "magnitude"), "y is complex"),
        (lambda: pc.solve(C, np.ones(5), G, "onebit", dither=1), "complex"),
        (lambda: pc.solve(UNCONJUGATED, C @ X, G), "conjugated"),
        (lambda: pc.solve(LinearOperator(C.shape, C.__matmul__), C @ X, G), "without rmatvec"),
        (lambda: pc.solve(C, C @ X + complex(0, np.inf), G), "infinite"),
        (lambda: pc.solve(MASK, np.ones(15), G), "if it is a mask"),
        (lambda: pc.rec(MASK, G), "if it is a mask"),
        (lambda: pc.nmse(1j * X, X), "complex"),
        (lambda: pc.pixel_mask([[0, 0.5]]), "holds 0, and 1"),
        (lambda: pc.pixel_mask([0, 0]), "keeps nothing"),
        (lambda: pc.pixel_mask(np.ones((1, 6, 6))), "height × width"),
        (lambda: pc.fourier_mask(MASK, centred="no"), "True, False"),
        (lambda: pc.coded_diffraction((6, 6), 0), "masks"),
        (lambda: pc.coded_diffraction((6, 6), MASK), "stack of patterns"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
