import json

import numpy as np
import pytest
from scipy import sparse

COMMANDS = [
    "wdc {}",
    "rec {} --generator 2,4",
    "phase-error {} --generator 2,4",
    "inspect {} --prior G.npz --output relu",
    "solve --matrix {} --measurements y.npy --prior G.npz --output relu",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_sparse_and_labelled_files_give_what_a_dense_one_gives(cli, rng, command):
    A, W = rng.integers(-5, 6, (8, 4)), rng.normal(size=(4, 2))
    np.save("A.npy", A)
    np.save("y.npy", A @ np.maximum(W[:, 0], 0))
    np.savez("G.npz", W1=W)
    sparse.save_npz("A.npz", sparse.dia_array(A))
    np.savetxt("A.csv", A, "%d", ",", header="0,1,2,3", comments="")

    def run(file):
        return cli(*command.format(file).split(), "--effort", "quick", "--json")

    assert "--no-header" in run("A.csv")[2]
    dense, *others = (json.loads(run(file)[1]) for file in ("A.npy", "A.npz", "A.csv --header"))
    for key in {"lower", "upper", "gain", "status", "rows"} & set(dense):
        assert [found[key] for found in others] == pytest.approx([dense[key]] * 2)


def test_vectors_have_their_own_options(cli, rng):
    np.save("A.npy", np.eye(4))
    np.savez("G.npz", W1=(W := rng.random((4, 2))))
    np.savetxt("y.csv", W[:, 0], header="0", comments="")
    for command, option in [
        ("solve --matrix A.npy --measurements y.csv --prior G.npz", "--y-header"),
        ("landscape G.npz --b y.csv", "--header"),
    ]:
        words = *command.split(), "--output", "relu", "--effort", "quick"
        assert f"give {option} " in cli(*words)[2]
        assert cli(*words, option)[0] == 0
