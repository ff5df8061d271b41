"""A row of floats that fills one vector register, as a numba value with ordinary arithmetic.

numba's own vectoriser cannot keep a block of sums in registers across a loop, which is most of the skip-gram's speed.
These are LLVM's generic vectors, so they compile for any processor; only their width follows the machine.
Nothing here checks bounds. This relies on numba's internals, so pyproject.toml caps its version, and
tests/embed/test_simd.py checks each operation against numpy.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import models, overload, register_model

# The features that numba compiles for are also the key of its cache, so cached code always has this width.
_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
WIDTH = 16 if "+avx512f" in _FEATURES else 8 if "+avx" in _FEATURES else 4

intrinsic: Any = extending.intrinsic  # its stub does not know that callers omit the first parameter
_INT = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"Simd{WIDTH}")


_VECTOR_TYPE = _Vector()
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    start = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(start, [args[1]]), _VECTOR.as_pointer())


def _pick(builder: Any, first: Any, second: Any, places: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, WIDTH), list(places)))


@intrinsic
def load(typing: Any, floats: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return _VECTOR_TYPE(floats, types.intp), emit


@intrinsic
def store(typing: Any, floats: Any, at: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return types.void(floats, types.intp, _VECTOR_TYPE), emit


@intrinsic
def prefetch(typing: Any, floats: Any, at: Any) -> Any:
    """Start fetching a cache line that will soon be written."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, _INT(1), _INT(3), _INT(1)])

    return types.void(floats, types.intp), emit


@intrinsic
def broadcast(typing: Any, number: Any) -> Any:
    """The number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, ir.Undefined), args[0], _INT(0))
        return _pick(builder, first, first, [0] * WIDTH)

    return _VECTOR_TYPE(types.float32), emit


@intrinsic
def pair_sums(typing: Any, first: Any, second: Any) -> Any:
    """The sum of each two neighbouring lanes: those of `first`, then those of `second`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        even, odd = (_pick(builder, args[0], args[1], range(start, 2 * WIDTH, 2)) for start in (0, 1))
        return builder.fadd(even, odd)

    return _VECTOR_TYPE(_VECTOR_TYPE, _VECTOR_TYPE), emit


def _define(function: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    @intrinsic
    def apply(typing: Any, a: Any, b: Any) -> Any:
        return _VECTOR_TYPE(_VECTOR_TYPE, _VECTOR_TYPE), lambda context, builder, signature, args: instruction(
            builder, *args
        )

    @overload(function, strict=False)
    def on_vectors(a: Any, b: Any) -> Any:
        return (lambda a, b: apply(a, b)) if a == b == _VECTOR_TYPE else None


_FUSE = ("contract",)
_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=_FUSE))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=_FUSE))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=_FUSE))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_define(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
