"""Where an end of a strategy's interval was written.

Hypothesis reuses a strategy for equal ends, so an end's identity tells too little. The calls that
make strategies are read instead, and their arguments count by value.
"""

import ast
import functools
import inspect
from types import FunctionType
from typing import Any

from priorcheck.empirical.engine.reals import origins, purity
from priorcheck.empirical.engine.reals.numbers import is_short
from priorcheck.empirical.engine.reals.origins import Expression
from priorcheck.empirical.engine.reals.purity import Namespace
from priorcheck.empirical.engine.reals.sources import Source, source_of

_ENDS = None, "min_value", "max_value", "low", "high"


def _makes_interval(call: ast.Call) -> bool:
    return ast.unparse(call.func).endswith(("floats", "box"))


def _calls(node: ast.AST) -> list[ast.Call]:
    return [x for x in ast.walk(node) if isinstance(x, ast.Call)]


def _arguments(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(word.value for word in call.keywords)]


def _value(source: Source, node: ast.expr, namespace: Namespace) -> Any:
    names = {x.id for x in ast.walk(node) if isinstance(x, ast.Name)}
    return None if names & source.locals else purity.in_floats(source, node, namespace)


def _namespace(identity: int) -> Namespace:
    return next(namespace for namespace in origins.known_modules() if id(namespace) == identity)


@functools.lru_cache(maxsize=500)
def _ends(source: Source, module: int) -> dict[float, list[Expression]]:
    """The floats that a file hands to its strategies, or to functions of its own that may make one.

    Two computations seldom agree in all 53 bits, so a long float counts in any call.
    """
    found: dict[float, list[Expression]] = {}
    namespace = _namespace(module)
    for call in _calls(source.tree):
        own = purity.definition(purity.resolve(call.func, namespace))
        strategy = _makes_interval(call) or (own and any(map(_makes_interval, _calls(own[1]))))
        for node in _arguments(call):
            x = _value(source, node, namespace)
            if isinstance(x, float) and (strategy or not is_short(x)):
                found.setdefault(x, []).append(Expression(source, node, namespace))
    return found


def _reached(function: FunctionType) -> dict[ast.stmt, tuple[Source, Namespace]]:
    """The top-level statements that hold or name the function, and all that those name."""
    if not (own := purity.definition(function)):
        return {}
    pending = [(*own, function.__globals__)] + [
        (own[0], statement, function.__globals__)
        for statement in own[0].tree.body
        if any(function.__name__ == getattr(x, "id", "") for x in ast.walk(statement))
    ]
    reached = {}
    while pending:
        source, statement, namespace = pending.pop()
        if statement in reached:
            continue
        reached[statement] = source, namespace
        names = [x for x in ast.walk(statement) if isinstance(x, ast.Name | ast.Attribute)]
        for value in (purity.resolve(name, namespace) for name in names):
            inner = inspect.unwrap(value) if isinstance(value, FunctionType) else None
            if inner and (found := purity.definition(inner)):
                pending.append((*found, inner.__globals__))
        words = {name.id for name in names if isinstance(name, ast.Name)} - source.locals
        for other in source.tree.body:
            if any(getattr(x, "id", "") in words for x in getattr(other, "targets", ())):
                pending.append((source, other, namespace))
    return reached


def _has_unknown_end(statement: ast.stmt, source: Source, namespace: Namespace) -> bool:
    """Whether it makes a strategy with an end that cannot be computed again."""
    names = [x for x in ast.walk(statement) if isinstance(x, ast.Name)]
    given = {x.arg for x in ast.walk(statement) if isinstance(x, ast.arg)}
    given -= {x.id for x in names if type(x.ctx) is ast.Store}
    for call in filter(_makes_interval, _calls(statement)):
        ends = call.args[ast.unparse(call.func).endswith("box") :]
        for end in ends + [word.value for word in call.keywords if word.arg in _ENDS]:
            end = end.operand if isinstance(end, ast.UnaryOp) else end
            end = end.value if isinstance(end, ast.Starred) else end
            passed = isinstance(end, ast.Constant) or getattr(end, "id", "") in given
            if not passed and _value(source, end, namespace) is None:
                return True
    return False


@functools.lru_cache(maxsize=500)
def _computes_an_end(function: FunctionType) -> bool:
    return any(_has_unknown_end(x, *place) for x, place in _reached(function).items())


@functools.lru_cache(maxsize=5000)
def _module_computes_an_end(module: int) -> bool:
    namespace = _namespace(module)
    source = source_of(namespace.get("__file__") or "")
    return source is not None and any(
        _has_unknown_end(x, source, namespace) for x in source.tree.body
    )


def _ends_in(namespace: Namespace, x: float) -> list[Expression]:
    origins.note_module(namespace)
    source = source_of(namespace.get("__file__") or "")
    return _ends(source, id(namespace)).get(x, []) if source else []


def expressions_of_end(x: Any, function: Any) -> list[Expression] | None:
    """All that may have made an end of an interval over which the function is taken, or None."""
    written = []
    if isinstance(function, FunctionType):
        origins.note_module(namespace := function.__globals__)
        if is_short(x) and _computes_an_end(function):
            return None
        if source := source_of(function.__code__.co_filename):
            written = _ends(source, id(namespace)).get(x, [])
    if (own := origins.expressions(x, search=not written)) is not None or written:
        return written + (own or [])
    if any(x is constant for constant in origins.CONSTANTS):
        return []
    # The strategy may come from another of the user's files.
    others = origins.known_modules()
    if is_short(x) and any(_module_computes_an_end(id(namespace)) for namespace in others):
        return None
    return [found for namespace in others for found in _ends_in(namespace, x)] or None
