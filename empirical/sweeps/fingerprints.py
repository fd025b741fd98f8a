"""Telling whether a user's function is still the one whose trials a folder holds."""

import ast
import dis
import inspect
import pickle
import textwrap
from collections.abc import Iterator
from functools import partial
from types import CodeType, FunctionType
from typing import Any

import joblib


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in filter(inspect.iscode, code.co_consts):
        yield from _codes(constant)


def _logs(tree: ast.AST) -> Iterator[str]:
    """Names that the code only adds to, such as a count of its calls. They are not its settings."""
    for node in ast.walk(tree):
        match node:
            case ast.Attribute(ast.Name(name), "append") | ast.AugAssign(
                ast.Subscript(ast.Name(name))
            ):
                yield name
            case ast.Global(names) | ast.Nonlocal(names):
                yield from names


def _function(function: FunctionType) -> tuple[Any, list[Any]]:
    """Its code, comments and layout aside, and the values that it refers to."""
    codes = list(_codes(function.__code__))
    used = {
        op.argval
        for code in codes
        for op in dis.get_instructions(code)
        if op.opname == "LOAD_GLOBAL"
    }
    used.update(function.__code__.co_freevars)
    text: Any = [
        (c.co_code, c.co_names, [repr(x) for x in c.co_consts if not inspect.iscode(x)])
        for c in codes
    ]
    # Source outlasts a new Python, but a lambda's is its whole line, and a prompt keeps none.
    if function.__name__ != "<lambda>":
        try:
            tree = ast.parse(textwrap.dedent(inspect.getsource(function.__code__)))
            text, used = ast.unparse(tree), used.difference(_logs(tree))
        except (OSError, SyntaxError):
            pass
    scope = {**function.__globals__, **inspect.getclosurevars(function).nonlocals}
    return text, [function.__defaults__, function.__kwdefaults__, *map(scope.get, sorted(used))]


def _ingredients(value: Any, home: str, seen: list[Any]) -> Iterator[Any]:
    if inspect.ismodule(value) or any(value is other for other in seen):
        return
    parts: list[Any]
    if isinstance(value, partial):
        parts = [value.func, value.args, value.keywords]
    elif callable(value) and hasattr(value, "__wrapped__"):  # under @cache, @njit and the like
        parts = [value.__wrapped__]
    elif isinstance(value, list | tuple | dict):
        parts = list(value.items() if isinstance(value, dict) else value)
    elif (inspect.isroutine(value) or inspect.isclass(value)) and getattr(
        value, "__module__", None
    ) != home:
        parts = [getattr(value, "__qualname__", "")]
    elif isinstance(value, FunctionType):
        text, parts = _function(value)
        yield text
    elif inspect.ismethod(value):
        parts = [value.__self__, value.__func__]
    elif inspect.isclass(value):
        parts = [
            item
            for name, item in vars(value).items()
            if name[:2] != "__" or name in ("__init__", "__call__")
        ]
    elif type(value).__module__ == home:
        parts = [type(value), getattr(value, "__dict__", None) or repr(value)]
    else:
        try:
            yield joblib.hash(value)
        except (pickle.PicklingError, TypeError):  # a file or a lock holds no settings
            yield type(value).__name__
        return
    for part in parts:
        yield from _ingredients(part, home, [*seen, value])


def fingerprint(function: Any, home: str) -> str:
    """A hash of the function, the code of the module `home` that it uses, and all their data."""
    return str(joblib.hash(repr(list(_ingredients(function, home, [])))))
