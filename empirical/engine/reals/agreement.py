"""Whether what a claim made in floats is just what it makes in the real numbers."""

import types
from typing import Any

from flint import arb

from priorcheck.empirical.engine.reals.bytecode import names_in
from priorcheck.empirical.engine.reals.foreign import original
from priorcheck.empirical.engine.reals.lifting import lift
from priorcheck.empirical.engine.reals.numbers import Scalar, value_of
from priorcheck.empirical.engine.reals.sources import named


def _reached(function: types.FunctionType, code: types.CodeType) -> tuple[Any, ...]:
    return (
        tuple(cell.cell_contents for cell in function.__closure__ or ()),
        function.__defaults__,
        tuple((function.__kwdefaults__ or {}).items()),
        tuple(
            function.__globals__.get(name) for name in names_in(code) if not name.startswith("__")
        ),
    )


def _place(code: types.CodeType) -> tuple[Any, ...]:
    return code.co_filename, code.co_names, [*code.co_positions()]


def agrees(plain: Any, lifted: Any, seen: frozenset[int] = frozenset()) -> bool:
    """For numbers, tuples and functions, with all that the functions can read."""
    if plain is original(lifted):
        return True
    if isinstance(lifted, Scalar):
        if value_of(plain) is None:
            return False
        meant, value = value_of(lift(abs(plain), "written")), value_of(lifted)
        value = value if plain >= 0 else -value
        if type(meant) is arb and type(value) is arb:  # such as π; any arithmetic widens its ball
            return bool(meant.mid() == value.mid() and meant.rad() == value.rad())
        return bool(meant == value)
    if type(plain) is not type(lifted):
        return False
    if type(plain) is tuple:
        pairs = zip(plain, lifted, strict=False)
        return len(plain) == len(lifted) and all(agrees(a, b, seen) for a, b in pairs)
    if isinstance(plain, types.FunctionType):
        code = plain.__code__
        return _place(lifted.__code__) in (_place(code), _place(named(code) or code)) and (
            id(plain) in seen
            or agrees(_reached(plain, code), _reached(lifted, code), seen | {id(plain)})
        )
    return isinstance(plain, str | int) and plain == lifted
