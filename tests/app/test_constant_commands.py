import json
import math
from pathlib import Path

import numpy as np
import pytest

import priorcheck as pc


def test_rho(cli):
    assert json.loads(cli("rho", 1, 2, "--json")[1])[1]["rho"] == pytest.approx(1 / math.pi)
    assert "0.4937310902" in cli("rho", 3)[1]


def test_files_give_what_python_gives(cli, rng):
    A, D = rng.normal(size=(12, 16)) / 3, pc.Decoder.random(4, [2, 2], 16)
    W1, W2 = weights = D.random_weights()
    G = pc.Generator([rng.normal(size=(16, 2))], [rng.random(16)], "tanh")
    np.save("A.npy", A)
    np.savez("D.npz", Z=D.latent, U1=D.upsamplers[0], W1=W1, W2=W2)
    np.savez_compressed("G.npz", W1=G.weights[0], b1=G.biases[0], A=A)
    for command, expected in [
        ("wdc G.npz --key W1", pc.wdc(G.weights[0])),
        ("rec A.npy --prior D.npz", pc.rec(A, D)),
        (
            "rec A.npy --prior G.npz --output tanh --radius 2 --over differences",
            pc.rec(A, G, "differences", radius=2),
        ),
        (
            "phase-error A.npy --prior D.npz --no-adjoint --radius 0.5",
            pc.phase_error(A, D, weights, 0.5, adjoint=False),
        ),
    ]:
        record = json.loads(cli(*command.split(), "--json")[1])
        assert (record["lower"], record["upper"]) == (expected.lower, expected.upper)
        assert record["witness"].keys() == expected.witness.keys()


@pytest.mark.parametrize(
    "command",
    [
        "wdc --rows 50 --columns 3",
        "rec --rows 20 --channels 2,2 --latent-rows 8 --pixels 32",
        "rec --rows 20 --generator 2,10,30",
        "phase-error --rows 20 --generator 2,10,30",
    ],
)
def test_random_instances_follow_the_seed(cli, command):
    first, again, other = (cli(*command.split(), "--seed", seed) for seed in (1, 1, 2))
    assert first[0] == 0
    assert first == again != other


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("wdc nan.npy", "NaN entry at (0, 1)"),
        ("wdc inf.npy", "infinite"),
        ("wdc complex.npy", "complex"),
        ("wdc empty.npy", "empty"),
        ("wdc vector.npy", "must be a matrix"),
        ("wdc objects.npy", "objects"),
        ("wdc cut.npy", "cannot read"),
        ("wdc cut.npz", "cannot read"),
        ("wdc missing.npy", "no such file"),
        ("wdc two.npz", "--key"),
        ("wdc two.npz --key C", "W1 (3, 2), W2 (4, 5)"),
        ("wdc good.npy --rows 3", "--rows"),
        ("wdc", "--rows"),
        ("wdc --rows 0 --columns 2", "--rows"),
        ("wdc --rows 100000 --columns 100000", "limit"),
        ("wdc good.npy --effort heroic", "heroic"),
        ("rec good.npy --generator 2,5", "3 columns"),
        ("rec good.npy --prior two.npz --output relu", "(out, in)"),
        ("rec good.npy --prior two.npz --layers W1", "--output"),
        ("rec good.npy --generator 2,x", "whole numbers"),
        ("phase-error nan.npy --generator 2,2", "NaN"),
        ("rho 0", "depth"),
        ("replay good.npy", "not a witness"),
        ("replay missing.json", "missing.json"),
        ("audit nothing", "no claim matches"),
        ("frobnicate", "frobnicate"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(cli, command, cause):
    arrays = {"nan": [[1, np.nan]], "inf": [[np.inf]], "complex": [[1j]], "empty": np.zeros((0, 2))}
    arrays |= {"vector": [1, 2], "objects": np.array([{}]), "good": np.eye(3)}
    for name, array in arrays.items():
        np.save(name, array)
    np.savez("two", W1=np.ones((3, 2)), W2=np.ones((4, 5)))
    Path("cut.npy").write_bytes(Path("good.npy").read_bytes()[:-9])
    Path("cut.npz").write_bytes(Path("two.npz").read_bytes()[:-99])
    status, out, err = cli(*command.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
