"""Exact evaluation on this Python, with a source and without, and the check that guards it."""

import ast
import linecache
import runpy
from fractions import Fraction

import pytest

import priorcheck as pc
from priorcheck.empirical.engine import interpreter
from priorcheck.empirical.engine.reals import bytecode, evaluation, lift, sources


def union():
    n, m = 64, 100
    return pc.at_most(1, (1 - 1 / 2**n) ** m)


def cancelling():
    n = 60
    return pc.at_most(1 / 2**n, (1 + 1 / 2**n) - 1)


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        (union, "refuted"),
        (cancelling, "supported"),
        (eval("lambda n=64: pc.at_most(1, 1 + (-1) / 2**n)"), "refuted"),
        (eval("lambda n=60: pc.at_most(1 / 2**n, (1 + 1 / 2**n) - 1)"), "supported"),
    ],
)
def test_small_integers_divide_exactly(body, verdict):
    assert pc.check(pc.claim("c")(body)).verdict == verdict


def test_a_python_that_hides_a_number_gives_no_verdict(monkeypatch):
    monkeypatch.setattr(bytecode, "with_numbers", lambda code, read: code)
    interpreter.check_interpreter.cache_clear()
    with pytest.raises(RuntimeError, match="cannot evaluate claims exactly on Python"):
        pc.check(pc.claim("c")(union))


def test_a_python_that_renames_an_instruction_gives_no_verdict(monkeypatch):
    monkeypatch.setattr(bytecode, "_BLOCKING", bytecode._BLOCKING - {"STORE_GLOBAL"})
    interpreter.check_interpreter.cache_clear()
    with pytest.raises(RuntimeError, match="does not notice"):
        pc.supremum(lambda x: x[0], x=pc.sets.sphere(2))


def test_an_edited_file_is_not_taken_for_the_source(tmp_path):
    (path := tmp_path / "draft.py").write_text("def f(x):\n    return x + 0.25\n")
    function = runpy.run_path(str(path))["f"]
    path.write_text("def f(x):\n    return x - 0.25\n")
    assert sources.named(function.__code__) is None
    with evaluation(64):
        assert lift(function)(lift(1)).midpoint == 1.25


def test_a_notebook_cell_is_read_from_its_source(monkeypatch):
    text, names = "import math\ndef f():\n    return math.fabs(1 - 1e-20)\n", {}
    monkeypatch.setitem(
        linecache.cache, "<cell>", (len(text), None, text.splitlines(True), "<cell>")
    )
    for statement in ast.parse(text).body:
        exec(compile(ast.Module([statement], []), "<cell>", "exec"), names)
    with evaluation(64):
        assert lift(names["f"])() == 1 - Fraction(1, 10**20)
