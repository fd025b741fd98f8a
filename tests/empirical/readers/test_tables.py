import pytest

import priorcheck as pc

MATRIX = [[0.5, -1.25], [2e-3, 4.0], [7.0, 0.125]]
CLEAN = "0.5,-1.25\n2e-3,4\n7,0.125\n"


def read(tmp_path, content):
    (tmp_path / "A.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return pc.load_matrix(tmp_path / "A.csv").tolist()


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
        "# 3 by 2\n" + CLEAN + "# end 1\n",
        ("Größe,Maß\n" + CLEAN).encode("cp1252"),
        ",0,1\n0,0.5,-1.25\n1,2e-3,4\n2,7,0.125\n",
        '"","V1","V2"\n"1",0.5,-1.25\n"2",2e-3,4\n"3",7,0.125\n',
    ],
)
def test_the_same_matrix_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == MATRIX


def test_whole_numbers_that_count_up_are_data(tmp_path):
    assert read(tmp_path, "1,2\n2,4\n") == [[1, 2], [2, 4]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("0,1\n" + CLEAN, "line 1 .* column numbers"),
        ("id,a\n1,0.5\n2,0.7\n", "row numbers"),
        ("1,234;2,500\n3,125;4\n", "decimals or thousands"),
        ("1.234,5;2\n3;4\n", "decimals or thousands"),
        ("0,05\n0,25\n", "line 1, column 2"),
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
