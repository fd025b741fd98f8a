"""Imports run down the list of docs/architecture.md, and the tests mirror the folders."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TOP = ("app", "reports", "empirical", "kernels", "theory")
ORDER = re.findall(
    r"^\| `([\w/]+)/` \|", (ROOT / "docs" / "architecture.md").read_text(), re.MULTILINE
)


def folder_of(parts):
    return (
        "/".join(parts[:2]) if parts[0] == "empirical" else parts[0] if parts[0] in TOP else "app"
    )


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom | ast.Import):
            for alias in node.names:
                parts = [*(getattr(node, "module", None) or "").split("."), *alias.name.split(".")]
                public = "catalogue" in path.parts and parts == ["", "priorcheck"]
                if not public and (parts := [*filter(None, parts), ""])[0] == "priorcheck":
                    yield folder_of(parts[1:])


@pytest.mark.parametrize("folder", ORDER)
def test_imports_run_down(folder):
    allowed = ORDER[ORDER.index(folder) :]
    for path in (ROOT / folder).rglob("*.py"):
        assert set(imported(path)) <= set(allowed), path


def test_every_module_is_in_a_listed_folder_that_has_tests():
    modules = [
        path for top in TOP for path in (ROOT / top).rglob("*.py") if path.stem != "__init__"
    ]
    assert {folder_of(path.relative_to(ROOT).parts) for path in modules} == set(ORDER)
    assert all(any((ROOT / "tests" / folder).rglob("test_*.py")) for folder in ORDER)


def test_every_source_folder_is_packaged():
    listed = re.findall(
        r"^    priorcheck\.([\w.]+)$", (ROOT / "setup.cfg").read_text(), re.MULTILINE
    )
    folders = [x.parent.relative_to(ROOT) for top in TOP for x in (ROOT / top).rglob("__init__.py")]
    assert {".".join(x.parts).removeprefix("app.") for x in folders} - {"app"} == set(listed)


def test_a_paper_imports_only_the_public_names_its_own_modules_and_the_shared_ones():
    for path in (ROOT / "empirical/catalogue").glob("*/*.py"):
        for node in ast.walk(ast.parse(path.read_text())) if path.parent.name != "shared" else ():
            if isinstance(node, ast.ImportFrom):
                top = (node.module or "").split(".")[0]
                assert top != "priorcheck", path
                assert node.level < 2 or (node.level, top) == (2, "shared"), path
            if isinstance(node, ast.Import):
                assert not any(alias.name.startswith("priorcheck.") for alias in node.names), path


def test_no_function_takes_seven_positional_arguments():
    for path in (path for top in TOP for path in (ROOT / top).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.FunctionDef):
                names = {x.arg for x in node.args.posonlyargs + node.args.args} - {"self", "cls"}
                assert len(names) < 7, (path, node.name)
