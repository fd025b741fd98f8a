from pathlib import Path

import pytest

import priorcheck as pc

MATRIX = [[0.5, -1.25], [2e-3, 4.0], [7.0, 0.125]]
SAVED = Path(__file__).parent / "saved"
CLEAN = "0.5,-1.25\n2e-3,4\n7,0.125\n"


def read(tmp_path, content, **options):
    (tmp_path / "A.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return pc.load_matrix(tmp_path / "A.csv", **options).tolist()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , ").replace("-1", "−1"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " ").replace(".", ","),
        '"0,5","-1,25"\n"2e-3","4"\n"7","0,125"',
        "Sensing matrix; run 7\n\nx1,x2\n" + CLEAN.replace("\n", "\n,\n\n"),
        "sep=;\n" + CLEAN.replace(",", ";").replace("\n", ";;\n"),
        ",a,b\n" + "".join(f",{line}\n" for line in CLEAN.split()),
        CLEAN.replace(",", "|"),
        "# 3 by 2\n" + CLEAN + "# end 1\n",
        ("Größe,Maß\n" + CLEAN).encode("cp1252"),
        ",a,b\n0,0.5,-1.25\n2,2e-3,4\n5,7,0.125\n",
        ",0,1\n0,0.5,-1.25\n1,2e-3,4\n2,7,0.125\n",
        '"","V1","V2"\n"1",0.5,-1.25\n"2",2e-3,4\n"3",7,0.125\n',
    ],
)
def test_the_same_matrix_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == MATRIX


def test_whole_numbers_that_count_up_are_data(tmp_path):
    assert read(tmp_path, "1,2,3\n4,5,6\n") == [[1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("0,1\n" + CLEAN, "line 1 .* column numbers"),
        ("0,1,2\n1,-1,1\n-1,-1,1\n", "column numbers"),
        ("1,1,-1\n2,-1,1\n3,1,1\n", "row numbers"),
        ("# name: A\n# type: matrix\n1.5 2\n# name: B\n# type: matrix\n3 4\n", "Octave"),
        ("%%MatrixMarket matrix coordinate\n2 2 1\n2 2 0.5\n", "Matrix Market"),
        (CLEAN + "####,0.2\n", "line 4"),
        ("id,a\n1,0.5\n2,0.7\n", "row numbers"),
        ("1,234;2,500\n3,125;4\n", "decimals or thousands"),
        ("1.234,5;2\n3;4\n", "decimals or thousands"),
        ("0,05\n0,25\n", "two columns or one of decimal commas"),
        ("1,034.5\n1,250.5\n", "thousands"),
        ("1.5\n\n2.5\n", "line 2 .* no value"),
        ("y\n\n1.5\n2.5\n", "line 2 .* no value"),
        ("1.5\n#N/A\n2.5\n", "line 2"),
        (CLEAN + "1,2,3\n", "line 4, column 3 .* extra"),
        (",a\n0,1.5\n1,2.5,3.5\n", "line 3, column 3 .* extra"),
        (",0\n0.5,4\n", "row numbers"),
        (CLEAN.replace("0.5", "oops"), "line 1, column 1 .*oops"),
        ("NA,NA\n" + CLEAN, "line 1"),
        (CLEAN + "5\n", "line 4, column 2 .* no value"),
        ("a,b,c\n" + CLEAN.replace("\n", ",\n"), "column 3 .* no value"),
        (CLEAN + "Total,9\n", "Total"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        ("a,b\n", "no numbers"),
        ("", "no numbers"),
    ],
)
def test_what_is_ambiguous_or_damaged_is_named(tmp_path, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "name", "readings"),
    [
        ("0,1\n1,-1\n", "header", {True: [[1, -1]], False: [[0, 1], [1, -1]]}),
        ("0\n2.5\n", "header", {True: [[2.5]], False: [[0], [2.5]]}),
        ("0,2.5\n1,3.5\n", "index", {True: [[2.5], [3.5]], False: [[0, 2.5], [1, 3.5]]}),
        ("7,2.5\n2,3.5\n", "index", {True: [[2.5], [3.5]], False: [[7, 2.5], [2, 3.5]]}),
        ("1,5\n-2,25\n", "decimal", {",": [[1.5], [-2.25]], ".": [[1, 5], [-2, 25]]}),
    ],
)
def test_both_readings_are_named_and_can_be_had(tmp_path, content, name, readings):
    for answer, expected in readings.items():
        with pytest.raises(ValueError, match=f"--{name}.*{name}={answer!r}"):
            read(tmp_path, content)
        answers = {"header": False, "index": False, name: answer}
        assert read(tmp_path, content, **answers) == expected


def test_a_header_in_a_comment_costs_no_row(tmp_path):
    with pytest.raises(ValueError, match="text above"):
        read(tmp_path, "# a,b\n" + CLEAN, header=True)


def test_pandas_way_to_say_that_there_is_a_header_is_not_taken_for_false(tmp_path):
    with pytest.raises(ValueError, match="True, False or None"):
        read(tmp_path, CLEAN, header=0)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *[(name, MATRIX) for name in ("r.txt", "r.csv", "r2.csv", "octave.txt", "octave.dat")],
        ("octave7.mat", MATRIX),
        ("r_vector.txt", [[3], [1], [2]]),
        ("r_logical.csv", [[0, 0], [0, 1], [1, 0]]),
    ],
)
def test_what_r_and_octave_write(name, expected):
    assert pc.load_matrix(SAVED / name).tolist() == expected


@pytest.mark.parametrize("name", ["octave.mat", "octave_sparse.txt"])
def test_octaves_own_format_is_named(name):
    with pytest.raises(ValueError, match="Octave"):
        pc.load_matrix(SAVED / name)
