"""`Lanes`: sixteen float32 values that a numba kernel treats as one number.

A kernel that puts one frame or one utterance in each lane reads like scalar code, and every
operation in it is a vector instruction; LLVM splits the vectors to fit narrower registers.
Nothing here checks bounds.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from dbnivec.kernels.compiling import compiled

LANES = 16
_FLOAT = ir.FloatType()
_FLOATS = ir.VectorType(_FLOAT, LANES)
_INTS = ir.VectorType(ir.IntType(32), LANES)

_compile = partial(compiled, nogil=True, error_model="numpy", forceinline=True)
# May fuse a * b + c into one instruction. It counts no references, so slices are free, but it
# cannot allocate: pass it scratch arrays.
kernel = _compile(fastmath={"contract"}, _nrt=False)
# Rounds after every operation, as a C compiler would, and may allocate.
exact_kernel = _compile(fastmath=False, _nrt=True)


def zero_lanes(*shape: int) -> np.ndarray:
    """float32 zeros, `shape` x LANES, whose rows never straddle two cache lines."""
    size = math.prod(shape) * LANES
    spare = np.zeros(size + LANES, np.float32)
    start = -spare.ctypes.data // spare.itemsize % LANES
    return spare[start : start + size].reshape(*shape, LANES)


class Lanes(types.Type):
    """The numba type. It takes + - * / and `max` with other Lanes and with plain numbers."""


_lanes = Lanes("Lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _row(context: Any, builder: Any, kind: Any, array: Any, row: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.gep(builder.bitcast(data, _FLOATS.as_pointer()), [row], source_etype=_FLOATS)


def _broadcast(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if kind == _lanes:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(None), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, _INTS(None))


def _llvm(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, args, fastmath=["reassoc", "nnan"])


def _operation(result: Any, generate: Callable[..., Any]) -> Any:
    """Make `generate(builder, x)`, which emits instructions, a function of Lanes or a number."""

    def typed(_: Any, x: Any) -> Any:
        def lower(context: Any, builder: Any, _: Any, args: Any) -> Any:
            return generate(builder, _broadcast(context, builder, x, *args))

        return result(x), lower

    return intrinsic(typed)


def _load(_: Any, array: Any, row: Any) -> Any:
    def lower(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_row(context, builder, array, *args), typ=_FLOATS, align=4)

    return _lanes(array, types.intp), lower


def _store(_: Any, array: Any, row: Any, x: Any) -> Any:
    def lower(context: Any, builder: Any, _: Any, args: Any) -> None:
        value = _broadcast(context, builder, x, args[2])
        builder.store(value, _row(context, builder, array, *args[:2]), align=4)

    return types.none(array, types.intp, x), lower


def _prefetch(_: Any, array: Any, row: Any) -> Any:
    def lower(context: Any, builder: Any, _: Any, args: Any) -> None:
        address = builder.bitcast(_row(context, builder, array, *args), cgutils.voidptr_t)
        operands = [address, *map(cgutils.int32_t, (0, 3, 1))]  # to read, to keep, and data
        kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), operands)

    return types.none(array, types.intp), lower


def _transpose(_: Any, values: Any, step: Any, out: Any) -> Any:
    def lower(context: Any, builder: Any, _: Any, args: Any) -> None:
        data = context.make_array(values)(context, builder, args[0]).data
        starts = (
            builder.gep(data, [builder.mul(args[1], cgutils.intp_t(n))]) for n in range(LANES)
        )
        rows = [builder.load(builder.bitcast(at, _FLOATS.as_pointer()), align=4) for at in starts]
        masks = np.arange(2 * LANES).reshape(2, LANES).T.reshape(2, LANES).tolist()
        for _ in range(LANES.bit_length() - 1):  # riffling the two halves four times transposes
            pairs = zip(rows[: LANES // 2], rows[LANES // 2 :], strict=True)
            rows = [builder.shuffle_vector(*pair, _INTS(mask)) for pair in pairs for mask in masks]
        for n, row in enumerate(rows):
            builder.store(row, _row(context, builder, out, args[2], cgutils.intp_t(n)), align=4)

    return types.none(values, types.intp, out), lower


load: Any = intrinsic(_load)  # load(array, row), from a contiguous array of rows x LANES
store: Any = intrinsic(_store)  # store(array, row, x)
transpose: Any = intrinsic(_transpose)  # out[n, lane] = values[lane * step + n], for n < LANES
prefetch: Any = intrinsic(_prefetch)  # prefetch(array, row): a hint, safe beyond the end
broadcast = _operation(_lanes, lambda builder, number: number)  # the number in every lane
sqrt = _operation(_lanes, lambda builder, x: _llvm(builder, "sqrt", _FLOATS, x))
lane_max = _operation(
    types.float32, lambda builder, x: _llvm(builder, "vector.reduce.fmax", _FLOAT, x)
)
lane_sum = _operation(
    types.float32, lambda builder, x: _llvm(builder, "vector.reduce.fadd", _FLOAT, _FLOAT(0), x)
)


def _define(function: Callable[..., Any], generate: Callable[..., Any]) -> None:
    type_callable(function)(lambda _: lambda a, b: _lanes if _lanes in (a, b) else None)

    @lower_builtin(function, Lanes, Lanes)
    @lower_builtin(function, Lanes, types.Number)
    @lower_builtin(function, types.Number, Lanes)
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(signature.args, args, strict=True)
        return generate(builder, *(_broadcast(context, builder, *pair) for pair in pairs))


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), getattr(ir.IRBuilder, _instruction))
    _define(getattr(operator, "i" + _name), getattr(ir.IRBuilder, _instruction))
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", b, a), b, a))


@exact_kernel
def sum_rows(rows: Any) -> Any:
    total = broadcast(0)
    for row in range(len(rows)):
        total += load(rows, row)
    return total
