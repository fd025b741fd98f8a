import numpy as np
import pytest
import scipy.io
from scipy import sparse

import priorcheck as pc
from priorcheck.empirical.readers import limits, read_arrays

A = np.random.default_rng(0).normal(size=(6, 4))
VERSIONS = ["v7", "v7.3"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def pd():
    return pytest.importorskip("pandas")


def save_mat(version, **variables):
    pytest.importorskip("matio").save_to_mat("a.mat", variables, version=version)


def cell(arrays):
    result = np.empty((1, len(arrays)), object)
    for i, array in enumerate(arrays):
        result[0, i] = array
    return result


@pytest.mark.parametrize("version", VERSIONS)
def test_a_matlab_table_is_never_read_as_its_handle(version, pd):
    table = pd.DataFrame(A, columns=list("abcd"))
    save_mat(version, T=table)
    with pytest.raises(ValueError, match=r"T in a\.mat is a MATLAB table"):
        pc.load_matrix("a.mat")
    save_mat(version, T=table, rate=np.array([[0.5]]))
    with pytest.raises(ValueError, match=r"T \(a MATLAB table\)"):
        pc.load_matrix("a.mat")
    save_mat(version, T=table, A=A, U=table, s={"t": table}, c=cell([table]))
    np.testing.assert_array_equal(pc.load_matrix("a.mat"), A)
    assert list(read_arrays("a.mat")) == ["A"]


@pytest.mark.parametrize("form", ["dia", "csr", "csc", "coo", "bsr", *VERSIONS])
def test_a_large_sparse_matrix_stays_sparse(form):
    S = sparse.diags_array([2.0, -3.0], offsets=[0, 2], shape=(30_000, 40_000))
    if form in VERSIONS:
        save_mat(form, S=S.tocsc())
    else:
        sparse.save_npz("a.npz", S.asformat(form))
    found = pc.load_matrix(name := "a.mat" if form in VERSIONS else "a.npz")
    assert isinstance(found, sparse.csr_array)
    assert (found != S).nnz == 0
    with pytest.raises(ValueError, match=r"made dense.* past the limit"):
        read_arrays(name)


@pytest.mark.parametrize(("entry", "cause"), [(np.nan, "NaN"), (complex(0, np.inf), "infinite")])
def test_a_sparse_matrix_must_be_finite(entry, cause):
    sparse.save_npz("a.npz", sparse.csr_array([[entry, 0], [0, 1]]))
    with pytest.raises(ValueError, match=cause):
        pc.load_matrix("a.npz")


def test_a_damaged_sparse_matrix_is_refused():
    np.savez("a.npz", format="csr", shape=(1, 2), data=[1.0], indices=[9], indptr=[0, 1])
    with pytest.raises(ValueError, match="must be < 2"):
        pc.load_matrix("a.npz")


@pytest.mark.parametrize("version", VERSIONS)
def test_cells_of_weights_are_layers_in_order(version):
    rng = np.random.default_rng(0)
    weights, biases = list(rng.normal(size=(11, 3, 3))), list(rng.normal(size=(11, 3, 1)))
    save_mat(version, weights=cell(weights), biases=cell(biases))
    G = pc.load_generator("a.mat", output="relu")
    np.testing.assert_array_equal(G.weights, weights)
    np.testing.assert_array_equal(G.biases, np.squeeze(biases))
    np.testing.assert_array_equal(pc.load_matrix("a.mat", "weights11"), weights[10])


def test_a_cell_does_not_hide_a_variable():
    scipy.io.savemat("a.mat", {"W": cell([A]), "W1": -A})
    with pytest.raises(ValueError, match="both be called W1"):
        pc.load_matrix("a.mat", "W1")


def test_a_cell_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1 << 20)
    scipy.io.savemat("a.mat", {"W": cell([np.zeros((1000, 1000))])}, do_compression=True)
    with pytest.raises(ValueError, match="limit of 1 MiB"):
        pc.load_matrix("a.mat")


@pytest.mark.parametrize("gap", range(3))
@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("index", [True, False])
def test_a_missing_value_of_a_series_is_not_dropped(gap, header, index, pd):
    y = pd.Series([1.5, 2.5, 3.5])
    y.where(y.index != gap).to_csv("y.csv", header=header, index=index)
    with pytest.raises(ValueError, match=f"line {gap + 1 + header}.* no value"):
        pc.load_matrix("y.csv", header=header, index=index)


def test_every_level_of_an_index_is_dropped(pd):
    pd.DataFrame(A, pd.MultiIndex.from_product([range(2), range(3)])).to_csv("a.csv")
    np.testing.assert_array_equal(pc.load_matrix("a.csv"), A)


def test_answers_about_text_do_not_go_with_other_files():
    np.save("a.npy", A)
    with pytest.raises(ValueError, match="for text files"):
        pc.load_matrix("a.npy", header=True)
