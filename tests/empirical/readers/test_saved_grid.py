"""Every way to save an array gives it back, at once or after the questions that the reader asks."""

import itertools
import re
from collections import Counter

import numpy as np
import pytest
import scipy.io
from scipy import sparse

import priorcheck as pc

pd = pytest.importorskip("pandas")

SHAPES = [(1, 1), (1, 2), (1, 5), (2, 1), (6, 1), (2, 2), (6, 2), (3, 4), (120, 3)]
KINDS = {
    "floats": lambda rng, shape: rng.normal(size=shape),
    "integers": lambda rng, shape: rng.integers(-9, 10, shape),
    "counts": lambda rng, shape: rng.integers(0, 2000, shape),
    "signs": lambda rng, shape: rng.choice([-1, 1], shape),
    "bits": lambda rng, shape: rng.integers(0, 2, shape),
    "booleans": lambda rng, shape: rng.random(shape) < 0.5,
    "range": lambda rng, shape: np.arange(np.prod(shape)).reshape(shape),
}


def ways(A):
    """Each file once written: its name, the true answers, and whether that way is a default."""
    plain = {"header": False, "index": False, "decimal": "."}
    np.save("a.npy", A)
    np.savez("a.npz", A)
    np.savetxt("a.dat", A)
    scipy.io.savemat("a.mat", {"A": A})
    yield from ((name, plain, True) for name in ("a.npy", "a.npz", "a.dat", "a.mat"))
    for form in ("csr", "csc", "coo", "bsr", "dia")[: 4 if len(A) > 99 else 5]:
        sparse.save_npz("s.npz", sparse.coo_array(A).asformat(form))
        yield "s.npz", plain, True
    for mark, header in itertools.product(", \t", ["", "a matrix"]):
        np.savetxt("a.txt", A, "%.17g", mark, header=header)
        yield "a.txt", plain, False
    named = pd.DataFrame(A).add_prefix("x").add_prefix("row ", axis=0)
    frames = [pd.DataFrame(A), named, pd.DataFrame(A).add_prefix("x").rename_axis("id")]
    frames += [pd.Series(A[:, 0]), pd.Series(A[:, 0], name="y")] * (A.shape[1] == 1)
    for frame, header, index, (mark, decimal) in itertools.product(
        frames, [True, False], [True, False], [",.", "\t.", ";,"]
    ):
        frame.to_csv("a.csv", sep=mark, header=header, index=index, decimal=decimal)
        answers = {"header": header, "index": index, "decimal": decimal}
        yield "a.csv", answers, header and index and mark == ","


def load(name, answers):
    """The array, and how many questions it took. A refusal must name an option not yet given."""
    given = {}
    for asked in itertools.count():
        try:
            found = pc.load_matrix(name, **given)
            return found.toarray() if sparse.issparse(found) else found, asked
        except ValueError as error:
            named = re.findall(r"\((header|index|decimal)=", str(error))
            if set(named) <= set(given):
                raise
            given |= {key: answers[key] for key in named}


@pytest.mark.parametrize("kind", KINDS)
def test_no_way_to_save_is_misread(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, counts = np.random.default_rng(0), Counter()
    for shape in SHAPES:
        for name, answers, default in ways(A := KINDS[kind](rng, shape)):
            found, asked = load(name, answers)
            assert np.array_equal(found, A), (name, answers, (tmp_path / name).read_bytes()[:200])
            assert asked <= 1 or not default
            counts["default" if default else "other", asked] += 1
    print(dict(counts))
