"""Where a float from outside a function was written, if that can be known.

The float 1.0 may be what is left of `1 - math.exp(-40)`, and its value cannot tell. But it stays the
same object while it is passed around. So the constants of running code, and the values of a module's
simple assignments, are listed by their identity, each with the expressions that may have made it.
"""

import ast
import functools
import inspect
import math
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from priorcheck.empirical.engine.reals import bytecode
from priorcheck.empirical.engine.reals.purity import MOST_ITEMS, Namespace, in_floats, is_small
from priorcheck.empirical.engine.reals.sources import Source, is_arithmetic, source_of
from priorcheck.empirical.engine.reals.users import is_users

CONSTANTS = math.pi, math.e, math.tau, np.pi, np.e, np.euler_gamma  # these very objects
_COMPARISONS = "at_most", "at_least", "close_to"


class Expression(NamedTuple):
    source: Source
    node: ast.expr
    namespace: Namespace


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
        case ast.expr() if isinstance(value, float | np.ndarray) and is_small(value):
            yield node, value
        case ast.Tuple() | ast.List() if type(value) in (list, tuple):
            parts = [*zip(node.elts, value, strict=False)] * (len(node.elts) == len(value))
        case ast.Dict() if type(value) is dict and len(node.values) == len(value):
            parts = [*zip(node.values, value.values(), strict=True)]
        case ast.ListComp() | ast.Subscript() if type(value) in (list, tuple, dict):
            items = [*(value.items() if type(value) is dict else enumerate(value))]
            for key, item in items * (len(items) <= MOST_ITEMS):
                if type(key) in (int, str):
                    entry = ast.copy_location(
                        ast.Subscript(node, ast.Constant(key), ast.Load()), node
                    )
                    parts.append((ast.fix_missing_locations(entry), item))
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
    again = in_floats(*expression)
    return type(again) is type(x) and np.array_equal(again, x) and np.shape(again) == np.shape(x)


def assigned(x: Any, namespace: Namespace, name: str) -> list[Expression] | None:
    """The expression that a module assigned to the name, if x is still its value."""
    expression = _names.get((id(namespace), name))
    if expression and not isinstance(x, float) and not isinstance(expression.node, ast.Call):
        return None  # it takes a call to make an integer or a fraction of a float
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


def known_modules() -> list[Namespace]:
    return [namespace for namespace, _ in _modules.values()]
