"""Where a float from outside a function was written, if that can be known.

The float 1.0 may be what is left of `1 - math.exp(-40)`, and its value cannot tell. But it stays the
same object while it is passed around. So the constants of running code, and the values of a module's
simple assignments, are listed by their identity, each with the expressions that may have made it.
"""

import ast
import builtins
import functools
import inspect
import math
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from priorcheck.empirical.engine.reals import bytecode, routines
from priorcheck.empirical.engine.reals.arrays import LARGE
from priorcheck.empirical.engine.reals.numbers import is_short
from priorcheck.empirical.engine.reals.sources import Source, is_arithmetic, is_number, source_of

Namespace = dict[str, Any]

_LIBRARY_FOLDERS = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
CONSTANTS = math.pi, math.e, math.tau, np.pi, np.e, np.euler_gamma  # these very objects
_COMPARISONS = "at_most", "at_least", "close_to"
_CLIENTS: set[str] = set()


def count_as_users(package: str) -> None:
    """For an installed package whose functions state claims, and so are followed as a user's are."""
    _CLIENTS.add(package + ".")


def is_users(module: str | None) -> bool:
    """Whether code from this module states the claim, and is no library that it calls."""
    if not isinstance(module, str | None):  # the type of Cython 3.1's functions, as in NumPy 2.3
        return False
    if f"{module}.".startswith(tuple(_CLIENTS)):
        return True
    if (module or "").split(".")[0] == "priorcheck":
        return False
    found = sys.modules.get(module or "")
    if found is None or module == "__main__":
        return True
    path = getattr(found, "__file__", None)
    return bool(path) and not path.startswith(_LIBRARY_FOLDERS) and "-packages" not in path  # type: ignore[union-attr, operator]


class Expression(NamedTuple):
    source: Source
    node: ast.expr
    namespace: Namespace


def _resolve(node: ast.expr, namespace: Namespace) -> Any:
    if isinstance(node, ast.Name):
        return namespace.get(node.id, getattr(builtins, node.id, None))
    if isinstance(node, ast.Attribute):
        owner = _resolve(node.value, namespace)
        return getattr(owner, node.attr, None) if isinstance(owner, ModuleType) else None
    return None


def _is_small(x: Any) -> bool:
    if type(x) is np.ndarray:
        return x.size <= LARGE and x.dtype.kind in "biuf"
    return isinstance(x, int | float | Fraction) or x is float


def _is_pure(node: ast.expr, source: Source, namespace: Namespace) -> bool:
    """Whether evaluating it again is harmless, and gives what it gave."""

    def pure(*parts: ast.expr) -> bool:
        return all(_is_pure(part, source, namespace) for part in parts)

    match node:
        case ast.Constant():
            return is_number(node) or isinstance(node.value, str)
        case ast.BinOp():
            return pure(node.left, node.right)
        case ast.UnaryOp():
            return pure(node.operand)
        case ast.Tuple() | ast.List():
            return pure(*node.elts)
        case ast.Name() | ast.Attribute():
            once = not isinstance(node, ast.Name) or source.bindings[node.id] <= 1
            return once and _is_small(_resolve(node, namespace))
        case ast.Call():
            name = getattr(function := _resolve(node.func, namespace), "__name__", "")
            numpys = name in routines.ROUTINES or (
                isinstance(function, np.ufunc) and len(node.args) == function.nin
            )
            known = any(
                function is f for f in (float, Fraction, abs, getattr(math, name, float))
            ) or (numpys and function is getattr(np, name, None) and name != "fill_diagonal")
            options = [word.value for word in node.keywords if word.arg == "dtype"]
            return known and len(options) == len(node.keywords) and pure(*node.args, *options)
    return False


def _value(source: Source, node: ast.expr, namespace: Namespace) -> Any:
    """In floats; None if it is not pure, or fails."""
    with suppress(Exception), np.errstate(all="ignore"):
        if _is_pure(node, source, namespace):
            return eval(source.compiled(ast.Expression(node), named=False), dict(namespace))
    return None


def _uses_up(node: ast.AST, part: ast.AST) -> bool:
    """Whether the part is a constant that goes no further than the node."""
    compares = isinstance(node, ast.Call) and ast.unparse(node.func).endswith(_COMPARISONS)
    return (compares or isinstance(node, ast.BinOp | ast.Compare)) and is_arithmetic(part)


@functools.lru_cache(maxsize=500)
def _folded(source: Source) -> dict[float, list[Expression]]:
    """Equal constants of one file are one object, so each of these may be what it stands for."""
    found: dict[float, dict[str, Expression]] = {}
    pending: list[ast.AST] = [source.tree]
    while pending:
        node = pending.pop()
        value = node.value if isinstance(node, ast.Constant) else None
        if isinstance(node, ast.BinOp | ast.UnaryOp) and is_arithmetic(node):
            value = bytecode.folded(source.compiled(ast.Expression(node), named=False))
        if type(value) is float and isinstance(node, ast.expr):
            line = source.lines[node.lineno - 1][node.col_offset : node.end_col_offset]
            text = f"{ast.dump(node)} {line!r}"
            found.setdefault(value, {})[text] = Expression(source, node, {})
        else:
            pending += (x for x in ast.iter_child_nodes(node) if not _uses_up(node, x))
    return {value: [*texts.values()] for value, texts in found.items()}


Pair = tuple[ast.expr, Any]


def _pairs(node: ast.expr | None, value: Any) -> Iterator[Pair]:
    """The floats and arrays inside a value, each with the part of the expression that gave it."""
    parts: list[tuple[Any, Any]] = []
    match node:
        case ast.expr() if isinstance(value, float | np.ndarray) and _is_small(value):
            yield node, value
        case ast.Tuple() | ast.List() if type(value) in (list, tuple):
            parts = [*zip(node.elts, value, strict=False)] * (len(node.elts) == len(value))
        case ast.Dict() if type(value) is dict and len(node.values) == len(value):
            parts = [*zip(node.values, value.values(), strict=True)]
        case ast.Call():  # of `dict`, a named tuple or a dataclass
            names = getattr(type(value), "__match_args__", ())
            fields = value if type(value) is dict else {n: getattr(value, n, None) for n in names}
            parts = [*zip(node.args, map(fields.get, names), strict=False)]
            parts += [(word.value, fields.get(word.arg)) for word in node.keywords]
    for part in parts:
        yield from _pairs(*part)


def _statement(node: ast.stmt, namespace: Namespace) -> Iterator[tuple[str, Any, Any]]:
    """What it binds: each name, with an expression and its value. `f.c` is the default of f's c."""
    match node:
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=parts)):
            for target, part in zip(targets, parts, strict=False):
                yield from _statement(ast.Assign([target], part), namespace)
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            yield name, node.value, namespace.get(name)
        case ast.FunctionDef(name=name, args=arguments):
            claim = namespace.get(name)  # or a plain function
            if isinstance(function := getattr(claim, "body", claim), FunctionType):
                note_code(function.__code__)
            given = getattr(function, "__kwdefaults__", None) or {}
            yield f"{name}.", ast.Tuple(arguments.defaults), getattr(function, "__defaults__", None)
            for x, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
                yield f"{name}.{x.arg}", default, given.get(x.arg)
            for word in (x for call in node.decorator_list for x in getattr(call, "keywords", ())):
                if word.arg == "cases":
                    yield f"{name}.", word.value, getattr(claim, "cases", None)


# By identity. Each entry holds its object, so that no other can take the identity over.
_codes: dict[int, CodeType] = {}
_constants: dict[int, tuple[float, CodeType]] = {}
_assigned: dict[int, tuple[Any, Expression]] = {}
_modules: dict[int, tuple[Namespace, int]] = {}
_names: dict[tuple[int, str], Expression] = {}


def _floats_in(constant: Any) -> Iterator[float]:
    if type(constant) is float:
        yield constant
    elif type(constant) in (tuple, frozenset):
        for item in constant:
            yield from _floats_in(item)


def note_code(code: CodeType) -> None:
    if id(code) not in _codes:
        for part in bytecode.within(code):
            _codes[id(part)] = part
            _constants.update((id(x), (x, code)) for x in _floats_in(part.co_consts))


def note_callers() -> None:
    """A module's code is gone once it has run, so a claim calls this as it is defined."""
    frame = inspect.currentframe()
    while frame:
        if is_users(frame.f_globals.get("__name__")):
            note_code(frame.f_code)
        frame = frame.f_back


def note_module(namespace: Namespace) -> None:
    if _modules.get(id(namespace), (None, -1))[1] == len(namespace):
        return
    _modules[id(namespace)] = namespace, len(namespace)
    if not (source := source_of(namespace.get("__file__") or "")):
        return
    for statement in source.tree.body:
        for name, node, value in _statement(statement, namespace):
            if node is None or source.bindings[name.split(".")[0]] > 1:
                continue
            _names[id(namespace), name] = Expression(source, node, namespace)
            for part, x in _pairs(node, value):
                if not isinstance(part, ast.Name | ast.Attribute):  # `B = A` is no second origin
                    _assigned.setdefault(id(x), (x, Expression(source, part, namespace)))


@functools.lru_cache(maxsize=1)
def _note_imported(count: int) -> None:
    for name, module in [*sys.modules.items()]:
        if isinstance(module, ModuleType) and not name.startswith("priorcheck.") and is_users(name):
            note_module(vars(module))


def _gives(expression: Expression, x: Any) -> bool:
    again = _value(*expression)
    return type(again) is type(x) and np.array_equal(again, x) and np.shape(again) == np.shape(x)


def assigned(x: float, namespace: Namespace, name: str) -> list[Expression] | None:
    """The expression that a module assigned to the name, if x is still its value."""
    expression = _names.get((id(namespace), name))
    return [expression] if expression and _gives(expression, x) else None


def _find(x: Any) -> list[Expression] | None:
    if id(x) in _assigned and _gives(expression := _assigned[id(x)][1], x):
        folded = _folded(expression.source).get(x) if is_arithmetic(expression.node) else None
        return folded or [expression]
    if id(x) not in _constants:
        return None
    code = _constants[id(x)][1]
    if source := source_of(code.co_filename):
        return _folded(source).get(x)
    loads = [ok for part in bytecode.within(code) for y, ok in bytecode.spelt_out(part) if y is x]
    tupled = any(
        y is x
        for part in bytecode.within(code)
        for y in _floats_in(tuple(c for c in part.co_consts if type(c) is not float))
    )
    return [] if loads and all(loads) and not tupled else None


def expressions(x: Any, search: bool) -> list[Expression] | None:
    """All that may have made this very float or array; [] for a literal whose source is gone.

    It is None if nothing is known. With `search`, all of the user's modules are looked through.
    """
    if (found := _find(x)) is None and search:
        note_callers()
        _note_imported(len(sys.modules))
        found = _find(x)
    return found


@functools.lru_cache(maxsize=500)
def _ends(source: Source, module: int) -> dict[float, list[Expression]]:
    """The floats that a file hands to its strategies.

    Two computations seldom agree in all 53 bits, so a long float counts in any call.
    """
    found: dict[float, list[Expression]] = {}
    namespace = _modules[module][0]
    for call in (node for node in ast.walk(source.tree) if isinstance(node, ast.Call)):
        strategy = ast.unparse(call.func).endswith(("floats", "box"))
        for node in (*call.args, *(word.value for word in call.keywords)):
            names = {x.id for x in ast.walk(node) if isinstance(x, ast.Name)}
            x = None if names & source.locals else _value(source, node, namespace)
            if isinstance(x, float) and (strategy or not is_short(x)):
                found.setdefault(x, []).append(Expression(source, node, namespace))
    return found


def _ends_in(namespace: Namespace, x: float) -> list[Expression]:
    note_module(namespace)
    source = source_of(namespace.get("__file__") or "")
    return _ends(source, id(namespace)).get(x, []) if source else []


def expressions_of_end(x: Any, function: Any) -> list[Expression] | None:
    """The same for an end of an interval over which the function is taken.

    Hypothesis reuses a strategy for equal ends, so the ends in the function's file count by value.
    """
    written = []
    if isinstance(function, FunctionType):
        note_module(namespace := function.__globals__)
        if source := source_of(function.__code__.co_filename):
            written = _ends(source, id(namespace)).get(x, [])
    if (own := expressions(x, search=not written)) is not None or written:
        return written + (own or [])
    if any(x is constant for constant in CONSTANTS):
        return []
    # The strategy may come from another of the user's files.
    others = () if is_short(x) else [namespace for namespace, _ in _modules.values()]
    return [found for namespace in others for found in _ends_in(namespace, x)] or None
