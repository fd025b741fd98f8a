"""A function compiled again from its source, with every number left as a name.

Python turns `1 - 1e-20` into 1.0 as it compiles, and each version stores numbers in its own way.
A name such as "#1e-20" is looked up among the globals by all of them, and is never folded.
"""

import ast
import dis
import functools
import linecache
import warnings
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from types import CodeType
from typing import Any

LITERAL = "#"  # starts the name of a number; no identifier can


def is_number(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and type(node.value) in (int, float, complex)


def is_arithmetic(node: ast.AST) -> bool:
    """Whether it has only literals and operators, so that Python may fold it."""
    kinds = ast.BinOp | ast.UnaryOp | ast.operator | ast.unaryop
    return all(isinstance(part, kinds) or is_number(part) for part in ast.walk(node))


class _Naming(ast.NodeTransformer):
    def __init__(self, lines: list[bytes]) -> None:
        self.lines, self.real = lines, False

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if not is_number(node):
            return node
        if type(node.value) is int:
            text = f"{node.value}{'/1' * self.real}"
        else:
            text = self.lines[node.lineno - 1][node.col_offset : node.end_col_offset].decode()
        return ast.copy_location(ast.Name(LITERAL + text, ast.Load()), node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        """In 2 ** (1 / 2) the integers are marked as reals, so that the prover keeps a formula."""
        before = self.real
        operators = {type(part.op) for part in ast.walk(node) if isinstance(part, ast.BinOp)}
        plain = operators <= {ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow}
        self.real |= plain and ast.Div in operators and is_arithmetic(node)
        node, self.real = self.generic_visit(node), before  # type: ignore[assignment]
        return node

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        pattern, node.pattern = node.pattern, ast.MatchAs()  # a pattern must keep its literals
        self.generic_visit(node)
        node.pattern = pattern
        return node


def _nested(code: CodeType) -> Iterator[tuple[Any, CodeType]]:
    """All functions that the code defines, each with its place in the source."""
    if any(isinstance(constant, CodeType) for constant in code.co_consts):
        for step in dis.get_instructions(code):
            if isinstance(inner := step.argval, CodeType):
                yield (step.positions, inner.co_name), inner
                yield from _nested(inner)


def _bindings(node: ast.AST) -> Iterator[str]:
    """The module's names that a statement may bind, once for each place."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield node.name
            yield from (n for x in ast.walk(node) if isinstance(x, ast.Global) for n in x.names)
            return
        case ast.Name(ctx=ast.Store() | ast.Del()):
            yield node.id
        case ast.Subscript(value=ast.Name(id=name), ctx=ast.Store()):
            yield name
    for child in ast.iter_child_nodes(node):
        yield from _bindings(child)


class Source:
    def __init__(self, file: str, text: str) -> None:
        self.file, self.lines, self.tree = file, text.encode().split(b"\n"), ast.parse(text)
        self._copies: dict[tuple[ast.stmt, ...], dict[CodeType, CodeType]] = {}

    def compiled(self, tree: ast.Module | ast.Expression, named: bool) -> CodeType:
        tree = _Naming(self.lines).visit(deepcopy(tree)) if named else tree
        with warnings.catch_warnings(action="ignore"):  # Python gave them when it ran the file
            mode = "exec" if isinstance(tree, ast.Module) else "eval"
            return compile(tree, self.file, mode, dont_inherit=True)

    def _pairs(self, statements: list[ast.stmt]) -> dict[CodeType, CodeType]:
        if (key := tuple(statements)) not in self._copies:
            module = ast.Module(statements, [])
            plain, named = (set(_nested(self.compiled(module, flag))) for flag in (False, True))
            counts, copies = Counter(place for place, _ in named), dict(named)
            self._copies[key] = {code: copies[place] for place, code in plain if counts[place] == 1}
        return self._copies[key]

    def copy_of(self, code: CodeType) -> CodeType | None:
        """None unless this source compiles to the code, which an edited file does not."""
        body = self.tree.body
        own = [x for x in body if (x.end_lineno or 0) >= code.co_firstlineno][:1]
        imports = [x for x in body if isinstance(x, ast.Import | ast.ImportFrom)]
        # A module's imports change how it calls their functions, but a notebook compiles each
        # statement alone.
        for statements in (imports + own, own, body):
            try:
                if copy := self._pairs(statements).get(code):
                    return copy
            except (SyntaxError, RecursionError):
                continue
        return None

    @functools.cached_property
    def bindings(self) -> Counter[str]:
        return Counter(_bindings(self.tree))

    @functools.cached_property
    def locals(self) -> set[str]:
        """The names that some function binds, and which may therefore hide the module's."""
        scopes = (x for x in ast.walk(self.tree) if isinstance(x, ast.FunctionDef | ast.Lambda))
        return {
            x.arg if isinstance(x, ast.arg) else x.id
            for scope in scopes
            for x in ast.walk(scope)
            if isinstance(x, ast.arg) or (isinstance(x, ast.Name) and type(x.ctx) is ast.Store)
        }


@functools.lru_cache(maxsize=500)
def _parsed(file: str, text: str) -> Source | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return Source(file, text) if text else None
    except (SyntaxError, RecursionError):
        return None


def source_of(file: str) -> Source | None:
    linecache.checkcache(file)
    return _parsed(file, "".join(linecache.getlines(file)))


@functools.lru_cache(maxsize=2000)
def _named(code: CodeType, identity: int) -> CodeType | None:
    return source.copy_of(code) if (source := source_of(code.co_filename)) else None


def named(code: CodeType) -> CodeType | None:
    """The code with names for its numbers, or None if its source is not to be had."""
    return _named(code, id(code))  # code that was folded from other text may be equal to it
