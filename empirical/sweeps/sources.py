"""The user's own source files, as opposed to libraries, and a hash of each."""

import ast
import hashlib
import re
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeGuard

_STANDARD = Path(sysconfig.get_path("stdlib"))
# With these, which file gets imported is decided only when the code runs.
LOADERS = {"import_module", "__import__", "spec_from_file_location", "run_path", "exec"}
_SWEEP = re.compile(r"(.*\.)?sweep|(pc|priorcheck)\.compare", re.DOTALL)


def installed(path: Path) -> bool:
    return path.is_relative_to(_STANDARD) or bool(
        {"site-packages", "dist-packages"} & {*path.parts}
    )


def is_own(namespace: Mapping[str, Any]) -> bool:
    """Whether a module with these globals is the user's. A notebook or a prompt is."""
    spec, file = namespace.get("__spec__"), namespace.get("__file__")
    if str(namespace.get("__name__")).partition(".")[0] == "priorcheck":
        return False
    return not installed(Path(file)) if file else not (spec and spec.origin)


def _is_sweep(node: ast.AST) -> TypeGuard[ast.Call]:
    return isinstance(node, ast.Call) and bool(_SWEEP.fullmatch(ast.unparse(node.func)))


def _names(nodes: Iterable[ast.AST]) -> set[str]:
    return {x.id for node in nodes for x in ast.walk(node) if isinstance(x, ast.Name)}


def _without_grid(tree: ast.Module) -> ast.Module:
    """Less the arguments of its sweeps, the variables that go into them, and all that follows.

    So a script can widen its grid. A variable that the trial reads too still counts, by its value.
    """
    if not (calls := [x for x in ast.walk(tree) if _is_sweep(x)]):
        return tree
    fed = set[str]()
    for call in calls:  # a comparison's methods have hashes of their own
        kept = ast.unparse(call.func).endswith("sweep")
        fed |= _names([*call.args[kept:], *call.keywords])
        call.args, call.keywords = call.args[:kept], []
    settings = [x for x in ast.walk(tree) if isinstance(x, ast.Assign | ast.AnnAssign)]
    dropped = set()
    for setting in sorted(settings, key=lambda x: -x.lineno):
        targets = setting.targets if isinstance(setting, ast.Assign) else [setting.target]
        plain = all(isinstance(target, ast.Name | ast.Tuple) for target in targets)
        if plain and setting.value and fed & _names(targets):
            fed |= _names([setting.value])
            dropped.add(setting)
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [x for x in body if x not in dropped]
    last = [x for x in tree.body if any(map(_is_sweep, ast.walk(x)))][-1:]
    if last and not isinstance(last[0], ast.FunctionDef | ast.ClassDef):
        del tree.body[tree.body.index(last[0]) + 1 :]
    return tree


@lru_cache(4096)
def _read(content: bytes, script: bool) -> tuple[str, list[str], bool]:
    """A hash that ignores comments and layout, what is imported, and whether more may be."""
    try:
        tree = ast.parse(content)
    except (SyntaxError, ValueError):  # a compiled module, or one that cannot be imported either
        return hashlib.sha256(content).hexdigest(), [], False
    imports, computed = [], False
    for node in ast.walk(tree):
        match node:
            case ast.Import(aliases):
                imports += [alias.name for alias in aliases]
            case ast.ImportFrom(str(module), level=0):
                imports.append(module)
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
                computed |= name in LOADERS
            case ast.FunctionDef():
                computed |= "sys.path." in ast.unparse(node)
    text = ast.unparse(_without_grid(tree) if script else tree)
    return hashlib.sha256(text.encode()).hexdigest(), imports, computed


def files_of(name: str) -> Iterator[tuple[str, Path]]:
    """The user's files in a module's top-level package, found without importing it."""
    name = name.partition(".")[0]
    try:
        spec = find_spec(name) if name not in ("", "priorcheck", "__main__") else None
    except ValueError:  # a module that was made in memory
        return
    if spec and spec.submodule_search_locations:
        for folder in map(Path, spec.submodule_search_locations):
            if not installed(folder):
                files = (x for x in folder.rglob("*") if x.suffix in (".py", ".so", ".pyd"))
                yield from ((f"{name}/{x.relative_to(folder).as_posix()}", x) for x in files)
    elif spec and spec.has_location and spec.origin and not installed(Path(spec.origin)):
        yield Path(spec.origin).name, Path(spec.origin)


def _near(folder: Path) -> list[tuple[str, Path]]:
    files = [*folder.glob("*.py"), *folder.glob("*/*.py")]
    return [(file.relative_to(folder).as_posix(), file) for file in files]


def hashes(scripts: Iterable[Path], imports: Iterable[str], computed: bool) -> dict[str, str]:
    """Of the scripts, the imported modules, and all that those import, at any depth of their code."""
    scripts, found = {path.resolve() for path in scripts}, dict[str, str]()
    files = [*(_near(Path.cwd()) if computed else []), *((x.name, x) for x in sorted(scripts))]
    wanted, searched, seen = set(imports), set[str](), set[tuple[str, Path]]()
    while True:
        for top in sorted({name.partition(".")[0] for name in wanted} - searched):
            searched.add(top)
            files += files_of(top)
        if not files:
            return dict(sorted(found.items()))
        name, path = files.pop()
        if (name, path := path.resolve()) in seen or installed(path) or not path.is_file():
            continue
        seen.add((name, path))
        digest, more, computed = _read(path.read_bytes(), path in scripts)
        found[name] = "".join(sorted([found.get(name, ""), digest]))  # two may share a name
        wanted.update(more)
        files += _near(path.parent) if computed else []
