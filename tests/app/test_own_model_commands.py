import json
import shutil
from pathlib import Path

import numpy as np
import own_models as own
import pytest

import priorcheck as pc

CLAIM = '''
G = pc.Generator.gaussian([4, 20, 50])

@pc.claim("draft.two", cases=[{"rows": 2}])
def two(rows):
    """Two measurements are enough."""
    A, x = np.random.default_rng(0).normal(size=(rows, 50)) / 3, G([0.2, 0.4, 0.6, 0.8])
    found = pc.solve(A, np.tanh(A @ x), G, Saturated(), method=pgd, steps=10)
    return pc.at_most(pc.nmse(found.signal, x), 1e-6)
'''


@pytest.fixture(autouse=True)
def mine(cli):
    shutil.copy(own.__file__, "mine.py")


@pytest.mark.parametrize("method", ["net-pgd", "mine.py:pgd"])
def test_solve(cli, method, rng):
    G = pc.Generator.gaussian([2, 20, 64])
    A, x = rng.normal(size=(40, 64)) / 40**0.5, G([1, 2])
    np.savez("G.npz", W1=G.weights[0], W2=G.weights[1])
    np.save("A.npy", A)
    np.save("y.npy", np.tanh(A @ x))
    files = "--matrix A.npy --measurements y.npy --prior G.npz --output relu --out found".split()
    status, out, error = cli(
        "solve", *files, "--model", "mine.py:Saturated", "--method", method, "--json"
    )
    assert status == 0, error
    assert (json.loads(out)["model"], json.loads(out)["method"]) == (
        "Saturated",
        method.split(":")[-1],
    )
    assert pc.nmse(np.load("found/solution.npz")["signal"], x) < 1e-12


def test_landscape(cli):
    words = "--model mine.py:Saturated --measurements 50 --x0 1,0.5 --out land.png --json"
    status, out, error = cli("landscape", *words.split())
    assert status == 0, error
    assert json.loads(out)["minimiser"] == pytest.approx([1, 0.5])
    assert not json.loads(out)["certified"]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("mine.py:Absent", "defines no"),
        ("mine.py:pgd", "neither a subclass"),
        ("no.py:A", "no such file"),
    ],
)
def test_a_wrong_reference(cli, model, message):
    status, _, error = cli("landscape", "--model", model)
    assert (status, message in error) == (2, True)


def test_a_claim_is_refuted_and_replayed(cli):
    Path("draft.py").write_text(Path("mine.py").read_text() + CLAIM)
    assert "1 refuted" in cli("check", "draft.py", "--jobs", 1)[1]
    status, out, _ = cli(
        "replay", "priorcheck-report/witnesses/draft.two.json", "--claims", "draft.py"
    )
    assert status == 0
    assert "128-bit ball arithmetic" in out
    assert "taken from the file" in out
