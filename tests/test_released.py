"""Release 0.1.0's documented programs still run, and the files that it wrote still open."""

import json
import re
import shlex
import shutil
from pathlib import Path

import h5py
import numpy as np
import onnx
import pytest
import scipy.io
from PIL import Image

import priorcheck as pc
from priorcheck.empirical.readers.samples import drawn_zero

RELEASED = Path(__file__).with_name("released")
PAGES = dict(
    re.findall(r"^## (\S+)\n(.*?)(?=^## |\Z)", (RELEASED / "programs.md").read_text(), re.S | re.M)
)
LATENT, OUTPUT = (
    np.random.default_rng(0).normal(size=(2, 5)),
    np.random.default_rng(1).normal(size=(5, 64)),
)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.S)


@pytest.fixture
def files(cli, tmp_path, rng):
    """Small stand-ins for the files that the pages name."""
    shutil.copytree(RELEASED.parents[1] / "examples", "examples")
    for name in ("digit.png", "photo.png", "face.jpg", "block.png"):
        Image.fromarray(np.uint8(255 * drawn_zero())).save(name)
    with h5py.File("vae.h5", "w") as file:
        file.attrs["layer_names"] = ["decoder"]
        names = []
        for layer, kernel in (("dense_14", LATENT), ("dense_15", OUTPUT)):
            file[f"decoder/{layer}/kernel:0"], file[f"decoder/{layer}/bias:0"] = kernel, kernel[0]
            names += [f"{layer}/kernel:0", f"{layer}/bias:0"]
        file["decoder"].attrs["weight_names"] = names
    make = onnx.helper
    nodes = [make.make_node("MatMul", ["z", "W"], ["h"]), make.make_node("Relu", ["h"], ["x"])]
    ends = [[make.make_tensor_value_info(name, 11, [1, n])] for name, n in (("z", 2), ("x", 5))]
    graph = make.make_graph(nodes, "g", *ends, [onnx.numpy_helper.from_array(LATENT, "W")])
    onnx.save(make.make_model(graph), "generator.onnx")
    A = rng.normal(size=(10, 64))
    np.savez("decoder.npz", W1=LATENT.T, W2=OUTPUT.T)
    for name, array in {"A": A, "y": A @ np.full(64, 0.5), "b": rng.random(64)}.items():
        np.save(name, array)
    scipy.io.savemat("A.mat", {"A": A})
    scipy.io.savemat("phi.mat", {"phi": rng.normal(size=(109, 1089))})
    Path("draft.py").write_text(blocks("docs/claims.md", "python")[0])
    shutil.copy(RELEASED / "trial.py", "mine.py")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_python_of_a_page_runs(page, files, emulated, rng, monkeypatch):
    monkeypatch.setattr("priorcheck.kernels.cuda.image_decoder.THREADS", 32)  # fewer to emulate
    D = pc.Decoder.for_image((4, 4), (2, 2))
    A, images = rng.normal(size=(12, 16)), rng.random((1, 16))
    names = {"pc": pc, "D": D, "A": A, "As": A[None], "ys": images @ A.T, "images": images}
    for program in blocks(page, "python"):
        if "SLURM" in program:
            continue
        if "pc.iterate" in program:  # it goes on from the page's first program
            names |= {"y": abs(names["A"] @ names["found"].signal), "weights": names["found"].point}
        exec(program, names)


@pytest.mark.parametrize("page", [page for page in PAGES if "\npriorcheck " in PAGES[page]])
def test_the_commands_of_a_page_run(page, files, cli):
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("priorcheck "):
            if "vae.h5" in line:  # the changelog's upgrade step
                line = line.replace("--output", "--hidden relu --output")
            if page == "docs/laws.md":  # these grids take minutes, so one point stands for each
                line = re.sub(r"--trials \d+", "--trials 1", re.sub(r"(=\d+)(,\d+)+", r"\1", line))
            status, _, error = cli(*shlex.split(line, comments=True)[1:])
            assert status in ((1,) if "check draft.py" in line else (0, 3)), (line, error)


@pytest.mark.parametrize(
    ("name", "experiment", "grid"), [("wdc", "wdc", "d=10,40"), ("own", "trial.py:trial", "n=1,10")]
)
def test_a_sweep_resumes(name, experiment, grid, cli):
    shutil.copytree(RELEASED / "sweeps" / name, "law")
    shutil.copy(RELEASED / "trial.py", ".")
    before = Path("law/results.csv").read_text().splitlines()
    command = "sweep", experiment, "--set", grid, "--trials", 4, "--out", "law", "--jobs", 1
    status, out, error = cli(*command)
    if name == "own":  # the release kept no hashes of files, so only the user knows
        assert (status, "--same-code" in error) == (2, True), error
        status, out, error = cli(*command, *re.search(r"--same-code \w+", error)[0].split())
    assert status == 0, error
    assert "8 trials, 2 of them new" in out
    assert set(before) < set(Path("law/results.csv").read_text().splitlines())


def test_a_witness_with_networks_and_a_solver_replays(cli):
    witness = RELEASED / "report" / "witnesses" / "draft.solved.json"
    status, out, _ = cli("replay", witness, "--claims", RELEASED / "solved.py", "--json")
    assert status == 0
    assert "The file holds no solution, so it was searched for again." in json.loads(out)["notes"]
