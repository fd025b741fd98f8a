"""The CUDA source: compiled by NVRTC, and run against the reference."""

import numpy as np
import pytest
from emulator import cupy as stand_in

import priorcheck as pc
from priorcheck.empirical.runtime import devices
from priorcheck.empirical.solvers.runs import approach
from priorcheck.kernels.cuda import image_decoder as cuda

BARRIERS = [
    number for number, line in enumerate(cuda.source().splitlines(), 1) if "__syncthreads()" in line
]


def worst_error(cupy, shape, channels=None, runs=2, steps=4):
    """Over the images, losses, weights and moments, each relative to its largest entry."""
    D, rng = pc.Decoder.for_image(shape, channels=channels), np.random.default_rng(0)
    weights = np.array([D.start(rng) for _ in range(runs)])
    weights += 0.1 * rng.normal(size=weights.shape)
    state = [
        weights,
        1e-6 * rng.random((runs, 2, weights.shape[1])),
        rng.random((runs, D.output_dim)),
    ]
    there, rates = (
        [cupy.asarray(array, np.float32) for array in state],
        np.linspace(2e-3, 1e-3, steps),
    )
    found = [*cuda.descend(D.layout, D.latent, *there, done=3, rates=rates), *there[:2]]
    expected = [*approach(D, *state, 3, rates), *state[:2]]
    return np.max(
        [
            np.abs(a.get() - b).max() / np.abs(b).max()
            for a, b in zip(found, expected, strict=True)
            if b.size
        ]
    )


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize(
    ("shape", "channels"),
    [
        ((28, 28), None),
        ((33, 21, 3), None),
        ((64, 64, 3), None),
        ((9, 5), (3, 40)),
        ((1, 30), (2, 3, 4)),
    ],
)
def test_the_kernel_matches_the_reference(cupy, monkeypatch, shape, channels, backwards):
    monkeypatch.setattr(stand_in, "backwards", backwards)
    assert worst_error(cupy, shape, channels) < 1e-4


def test_no_steps_and_blocks_that_take_several_runs(cupy, monkeypatch):
    assert worst_error(cupy, (28, 28), steps=0) < 1e-5
    monkeypatch.setattr(cuda, "SHARED_BYTES", 0)
    monkeypatch.setattr(cuda, "SCRATCH_BYTES", 60_000)
    assert worst_error(cupy, (28, 28), runs=5) < 1e-4


def test_arrays_that_the_kernel_would_misread_are_refused(cupy):
    D = pc.Decoder.for_image((8, 8))
    weights = cupy.asarray(D.start(np.random.default_rng(0))[None])
    with pytest.raises(ValueError, match="float32"):
        cuda.descend(D.layout, D.latent, weights, weights, weights, done=0, rates=np.ones(1))


@pytest.mark.parametrize("line", BARRIERS)
def test_every_barrier_is_missed_when_it_is_removed(emulated, monkeypatch, line):
    def goes_wrong(backwards, channels):
        monkeypatch.setattr(emulated, "backwards", backwards)
        try:
            return not worst_error(emulated, (28, 28), channels, runs=1) < 1e-4
        except RuntimeError:  # the warps met different barriers
            return True

    monkeypatch.setattr(emulated, "skipped_line", line)
    assert any(
        goes_wrong(order, channels) for order in (False, True) for channels in (None, (4, 5, 6))
    )


@pytest.mark.parametrize("architecture", ["sm_75", "sm_90"])
def test_nvrtc_compiles_every_kernel(architecture):
    nvrtc = pytest.importorskip("cuda.bindings.nvrtc")
    program = nvrtc.nvrtcCreateProgram(cuda.source().encode(), b"image_decoder.cu", 0, [], [])[1]
    options = [option.encode() for option in (*cuda.OPTIONS, f"--gpu-architecture={architecture}")]
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
    # Not bytes: Python shares those of length 1, and an empty log would overwrite one for everybody.
    nvrtc.nvrtcGetProgramLog(program, log := bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1]))
    assert (status, log.strip(b" \0\n")) == (0, b"")
    nvrtc.nvrtcGetCUBIN(program, binary := bytearray(nvrtc.nvrtcGetCUBINSize(program)[1]))
    assert b"descend_in_shared" in binary
    assert b"descend_in_scratch" in binary


def test_the_stand_in_offers_nothing_that_cupy_lacks():
    real = pytest.importorskip("cupy")
    assert [name for name in stand_in.FUNCTIONS if not hasattr(real, name)] == []
    assert [name for name in stand_in.ATTRIBUTES if not hasattr(real.ndarray, name)] == []
    transforms = pytest.importorskip("cupyx.scipy.fft")
    assert [name for name in stand_in.TRANSFORMS if not hasattr(transforms, name)] == []


@pytest.mark.parametrize(
    ("name", "cause"), [("zeros", "driver"), ("RawKernel", "ctk"), ("matmul", "ctk")]
)
def test_a_missing_library_gets_one_line(emulated, monkeypatch, name, cause):
    def missing(*args):
        raise OSError("libcublas.so: no such file\nSearched in:\n/usr/lib")

    lookup = emulated.__getattr__
    monkeypatch.setattr(emulated, "__getattr__", lambda x: missing if x == name else lookup(x))
    if name == "RawKernel":
        monkeypatch.setattr(emulated, name, missing)
    monkeypatch.setattr(devices, "_probe", devices._probe.__wrapped__)
    with pytest.raises(ValueError, match=f"{cause}.*no such file$"):
        devices.require_device("cuda")
