"""Which of a user's expressions can be evaluated again, with no harm and with the same result."""

import ast
import builtins
import math
from contextlib import suppress
from fractions import Fraction
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from priorcheck.empirical.engine.reals import routines
from priorcheck.empirical.engine.reals.arrays import LARGE
from priorcheck.empirical.engine.reals.sources import Source, is_number, source_of
from priorcheck.empirical.engine.reals.users import is_users

Namespace = dict[str, Any]

_BUILTINS = float, int, Fraction, abs, min, max, sum, round, range
MOST_ITEMS = 50  # of a comprehension, which is evaluated again for each


def resolve(node: ast.expr, namespace: Namespace) -> Any:
    if isinstance(node, ast.Name):
        return namespace.get(node.id, getattr(builtins, node.id, None))
    if isinstance(node, ast.Attribute):
        owner = resolve(node.value, namespace)
        # Not `getattr`, which would import what a package loads lazily.
        return vars(owner).get(node.attr) if isinstance(owner, ModuleType) else None
    return None


def is_small(x: Any) -> bool:
    if type(x) is tuple:
        return len(x) <= MOST_ITEMS and all(map(is_small, x))
    if type(x) is np.ndarray:
        return x.size <= LARGE and x.dtype.kind in "biuf"
    return isinstance(x, int | float | Fraction) or x is float


def definition(function: Any) -> tuple[Source, ast.stmt] | None:
    """The top-level statement that holds one of the user's functions."""
    if not isinstance(function, FunctionType) or not is_users(function.__module__):
        return None
    code = function.__code__
    if not (source := source_of(code.co_filename)):
        return None
    later = (x for x in source.tree.body if (x.end_lineno or 0) >= code.co_firstlineno)
    return next(((source, statement) for statement in later), None)


def _is_formula(function: Any, depth: int) -> bool:
    """Whether it is a function of the user's that only assigns and returns pure expressions."""
    source, node = definition(function) or (None, None)
    if not source or not isinstance(node, ast.FunctionDef) or function.__closure__ or depth > 5:
        return False
    parts = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
    for statement in node.body:
        if not isinstance(statement, ast.Assign | ast.Return | ast.Expr) or not statement.value:
            return False
        if not all(isinstance(x, ast.Name) for x in getattr(statement, "targets", ())):
            return False
        parts.append(statement.value)
    local = frozenset(function.__code__.co_varnames)
    return node.name == function.__qualname__ and all(
        _is_pure(part, source, function.__globals__, local, depth + 1) for part in parts
    )


def _is_pure(
    node: ast.expr,
    source: Source,
    namespace: Namespace,
    local: frozenset[str] = frozenset(),
    depth: int = 0,
) -> bool:
    """Whether evaluating it again is harmless, and gives what it gave."""

    def pure(*parts: ast.expr | None) -> bool:
        return all(x is not None and _is_pure(x, source, namespace, local, depth) for x in parts)

    match node:
        case ast.Constant():
            return is_number(node) or isinstance(node.value, str)
        case ast.BinOp():
            return pure(node.left, node.right)
        case ast.UnaryOp():
            return pure(node.operand)
        case ast.Compare():
            return pure(node.left, *node.comparators)
        case ast.IfExp():
            return pure(node.test, node.body, node.orelse)
        case ast.Tuple() | ast.List():
            return pure(*node.elts)
        case ast.Dict():
            return pure(*node.keys, *node.values)
        case ast.Subscript():
            return pure(node.value, node.slice)
        case ast.ListComp() | ast.GeneratorExp():
            targets = (x for loop in node.generators for x in ast.walk(loop.target))
            local |= {x.id for x in targets if isinstance(x, ast.Name)}
            return pure(node.elt, *(x for loop in node.generators for x in (loop.iter, *loop.ifs)))
        case ast.Name(id=name) if name in local:
            return True
        case ast.Name() | ast.Attribute():
            once = not isinstance(node, ast.Name) or source.bindings[node.id] <= 1
            return once and is_small(resolve(node, namespace))
        case ast.Call() if getattr(node.func, "id", "") not in local:
            name = getattr(function := resolve(node.func, namespace), "__name__", "")
            numpys = name in routines.ROUTINES or (
                isinstance(function, np.ufunc) and len(node.args) == function.nin
            )
            options = [word.value for word in node.keywords]
            if function is dict or _is_formula(function, depth):
                return pure(*node.args, *options)
            known = any(function is f for f in (*_BUILTINS, getattr(math, name, float))) or (
                numpys and function is getattr(np, name, None) and name != "fill_diagonal"
            )
            plain = all(word.arg == "dtype" for word in node.keywords)
            return known and plain and pure(*node.args, *options)
    return False


def in_floats(source: Source, node: ast.expr, namespace: Namespace) -> Any:
    """In floats; None if it is not pure, or fails."""
    with suppress(Exception), np.errstate(all="ignore"):
        if _is_pure(node, source, namespace):
            return eval(source.compiled(ast.Expression(node), named=False), dict(namespace))
    return None
