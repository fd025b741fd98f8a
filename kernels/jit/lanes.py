"""Vectors of 16 float32 lanes for Numba, and pointers to load them from.

LLVM maps a vector to whatever registers the processor has. Vectors take + − * / with each other
and with numbers. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, overload, register_model

LANES = 16

_FLOATS, _INTEGERS = (ir.VectorType(kind, LANES) for kind in (ir.FloatType(), ir.IntType(32)))

# For annotations: both exist only inside compiled code.
Vector = Any
Pointer = Any


class _VectorType(types.Type):
    pass


_vector, _pointer = _VectorType("float32x16"), types.CPointer(types.float32)
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _widen(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == _vector:
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _lanewise(emit: Callable[..., Any], *kinds: Any, result: Any = _vector) -> Any:
    """The signature and code of an operation on vectors, numbers being repeated in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(signature.args, values, strict=True)
        return emit(builder, *(_widen(context, builder, *pair) for pair in pairs))

    return result(*kinds), generate


def _unary(emit: Callable[..., Any], result: Any = _vector) -> Any:
    return intrinsic(lambda typer, a: _lanewise(emit, a, result=result))


def _binary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda typer, a, b: _lanewise(emit, a, b))


def _operator(symbols: list[Any], instruction: str) -> None:
    # "contract" fuses a product with a sum and allows no other reordering.
    apply = _binary(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    for symbol in symbols:
        overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if _vector in (a, b) else None)


_operator([operator.add, operator.iadd], "fadd")
_operator([operator.sub, operator.isub], "fsub")
_operator([operator.mul, operator.imul], "fmul")
_operator([operator.truediv], "fdiv")


def _call(name: str) -> Callable[..., Any]:
    def emit(builder: Any, a: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS])
        function = get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
        return builder.call(function, [a])

    return emit


def _interleaved_sums(run: int) -> Callable[..., Any]:
    """Halve two vectors by adding neighbouring runs of lanes, and interleave the results."""

    def emit(builder: Any, a: Any, b: Any) -> Any:
        near = [lane + LANES * bool(lane & run) for lane in range(LANES)]  # a blend, which is cheap
        far = [lane ^ run for lane in near]
        return builder.fadd(*(builder.shuffle_vector(a, b, _INTEGERS(m)) for m in (near, far)))

    return emit


def _total(builder: Any, a: Any) -> Any:
    for run in (1, 2, 4, 8):
        a = _interleaved_sums(run)(builder, a, a)
    return builder.extract_element(a, ir.IntType(32)(0))


def _power_of_two(builder: Any, a: Any) -> Any:
    biased = builder.add(builder.fptosi(a, _INTEGERS), _INTEGERS([127] * LANES))
    return builder.bitcast(builder.shl(biased, _INTEGERS([23] * LANES)), _FLOATS)


def _where_positive(builder: Any, test: Any, a: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", test, _FLOATS(None)), a, _FLOATS(None))


splat = _unary(lambda builder, a: a)
sqrt = _unary(_call("sqrt"))
nearest = _unary(_call("rint"))
power_of_two = _unary(_power_of_two)  # of whole numbers from −126 to 127
total = _unary(_total, types.float32)
# A tree of these, in this order, turns sixteen vectors into the vector of their totals.
merge_ones, merge_twos, merge_fours, merge_eights = (
    _binary(_interleaved_sums(run)) for run in (1, 2, 4, 8)
)
where_positive = _binary(_where_positive)
# Both pass on a NaN in their first argument.
maximum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), b, a))
minimum = _binary(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), b, a))


@intrinsic
def address(typer: Any, array: Any) -> Any:
    """The first entry of a float32 array, which the caller must keep alive."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return _pointer(array), generate


@intrinsic
def at(typer: Any, pointer: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.gep(values[0], [values[1]])

    return _pointer(_pointer, types.intp), generate


def _place(builder: Any, values: Any) -> Any:
    return builder.bitcast(builder.gep(values[0], [values[1]]), _FLOATS.as_pointer())


@intrinsic
def load(typer: Any, pointer: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_place(builder, values), align=4, typ=_FLOATS)

    return _vector(_pointer, types.intp), generate


@intrinsic
def store(typer: Any, pointer: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _place(builder, values), align=4)

    return types.void(_pointer, types.intp, _vector), generate
