"""A function as formulas, one for each way through its branches."""

import builtins
import types
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import sympy

from priorcheck.empirical.engine.prover.functions import traceable
from priorcheck.empirical.engine.prover.terms import Path, Term, path, term, written
from priorcheck.empirical.engine.reals import Undecided, Unsupported, evaluation, lift
from priorcheck.empirical.engine.reals.lifting import BUILTINS
from priorcheck.empirical.engine.reals.numbers import Real
from priorcheck.empirical.engine.reals.state import Rounded, Tracer
from priorcheck.empirical.engine.reals.users import is_users

MOST_PATHS = 32

# Nothing here can tell a term from a float, as `type` and `isinstance` can.
_PLAIN = "abs all any bool list max min pow reversed sorted tuple zip".split()
_BUILTINS = {
    **{name: getattr(builtins, name) for name in _PLAIN},
    **{name: BUILTINS[name] for name in "enumerate len print range sum __import__".split()},
    "float": term,
}


class Excluded(BaseException):
    """The path misses a hypothesis."""


def _stand_in(x: Any, known: Mapping[Any, Any]) -> Any:
    if isinstance(x, float):
        if (formula := written(float(x))) is None:
            raise Rounded(float(x))
        return Term(formula)
    if isinstance(x, Term) or (callable(x) and any(x is own for own in known.values())):
        return x
    for function, replacement in known.items():
        if x is function:
            return replacement
    plain = isinstance(x, int | Fraction | Real | types.ModuleType) or type(x) is tuple
    users = isinstance(x, types.FunctionType) and is_users(x.__globals__.get("__name__"))
    return NotImplemented if plain or users else traceable(x)


def variables(names: Sequence[str]) -> list[Any]:
    return [sympy.Symbol(name) for name in names]


def trace(
    function: Any,
    call: Callable[[Any], Any],
    known: Mapping[Any, Any] | None = None,
    *,
    trusting: bool = False,
) -> list[Path]:
    """Every path of `call(copy)`, where the copy of the function computes with terms.

    `known` replaces further library functions. It raises `Unsupported` unless all of it is followed.
    With `trusting`, a float from outside is read as it prints.
    """
    tracer = Tracer(lambda x: _stand_in(x, known or {}), _BUILTINS, trusting)
    paths, pending = list[Path](), [list[bool]()]
    while pending:
        given = len(choices := pending.pop())
        token = path.set(way := Path(choices))
        try:
            with evaluation(128) as state:
                state.tracer = tracer
                way.result = call(lift(function))
        except Excluded:
            pass
        except (Exception, SystemExit, Undecided) as error:  # the function's own code, on terms
            raise Unsupported(f"on formulas it raises {type(error).__name__}: {error}") from None
        finally:
            path.reset(token)
        if state.rounded or state.allowances or state.sampled or state.singular:
            raise Unsupported("it rests on a number that is not enclosed")
        paths.append(way)
        pending += [[*choices[:i], False] for i in range(given, len(choices))]
        if len(paths) + len(pending) > MOST_PATHS:
            raise Unsupported("it has too many branches")
    return paths
