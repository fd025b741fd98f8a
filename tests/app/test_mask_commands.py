import json

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

import priorcheck as pc
from priorcheck.empirical.readers.images import to_png

IMAGE = np.pad(np.ones((6, 7)), ((4, 6), (5, 4)))
MASK = np.tile((np.arange(16) % 4 == 0) | (abs(np.arange(16) - 8) < 4), (16, 1))
KSPACE = np.fft.fftshift(np.fft.fft2(IMAGE, norm="ortho")) * MASK


@pytest.fixture(autouse=True)
def _files(tmp_path, rng):
    (tmp_path / "box.png").write_bytes(to_png(IMAGE))
    (tmp_path / "red.png").write_bytes(to_png(IMAGE[..., None] * [1, 0.2, 0]))
    (tmp_path / "grey.png").write_bytes(to_png(MASK / 2))
    for name in ("mask.png", "mask.jpg"):
        Image.fromarray(np.uint8(255 * MASK)).save(tmp_path / name)
    np.save(tmp_path / "mask.npy", MASK)
    np.save(tmp_path / "corner.npy", np.fft.ifftshift(MASK))
    np.savetxt(tmp_path / "mask.csv", MASK, "%d", ",")
    savemat(tmp_path / "scan.mat", {"mask": MASK, "y": KSPACE})
    A = rng.normal(size=(100, 512)).view(complex)
    savemat(tmp_path / "data.mat", {"A": A, "y": A @ IMAGE.ravel()})


@pytest.mark.parametrize(
    "arguments",
    [
        "box.png --fourier-mask mask.png",
        "box.png --fourier-mask mask.jpg",
        "box.png --fourier-mask mask.csv",
        "red.png --fourier-mask mask.npy",
        "box.png --fourier-mask corner.npy --no-centred",
        "--fourier-mask scan.mat --measurements scan.mat",
        "--matrix data.mat --measurements data.mat",
        "box.png --pixel-mask mask.png",
        "box.png --sensing diffraction --rate 1",
    ],
)
def test_solve(cli, arguments):
    assert cli("solve", *arguments.split(), "--method", "tv", "--out", "o")[0] == 0
    assert pc.nmse(np.atleast_3d(np.load("o/solution.npz")["signal"])[..., 0], IMAGE) < 0.02


def test_the_constants(cli):
    A, given = pc.fourier_mask(MASK), ("--fourier-mask", "mask.png", "--effort", "quick", "--json")
    found = json.loads(cli("rec", *given, "--generator", "2,4,256")[1])
    assert found["lower"] == pc.rec(A, pc.Generator.gaussian([2, 4, 256]), effort="quick").lower
    assert json.loads(cli("phase-error", *given, "--generator", "2,20,256")[1])["lower"] > 0
    assert f"{MASK.sum()} × 256 complex" in json.loads(cli("inspect", *given)[1])["subject"]
    assert "100 × 256 complex" in json.loads(cli("inspect", "data.mat", "--json")[1])["subject"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("solve box.png --matrix mask.npy", "--fourier-mask"),
        ("rec mask.npy --generator 2,256", "--fourier-mask"),
        ("solve box.png --fourier-mask corner.npy", "--no-centred"),
        ("solve box.png --fourier-mask grey.png", "greys"),
        ("solve box.png --fourier-mask data.mat --key A", "complex"),
        ("solve box.png --fourier-mask mask.npy --shape 8,32", "mask has shape"),
        ("solve box.png --fourier-mask mask.npy --matrix data.mat", "only one"),
        ("solve box.png --pixel-mask mask.npy --rate 0.5", "does not go with"),
        ("solve box.png --centred", "only with --fourier-mask"),
        ("solve box.png --sensing diffraction --rate 0.5", "number of masks"),
        ("inspect", "give a file"),
    ],
)
def test_refusals(cli, arguments, message):
    status, _, error = cli(*arguments.split())
    assert status == 2
    assert message in error
