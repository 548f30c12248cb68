"""Operations that Numba lacks. Each has a Python definition, and the LLVM instructions that replace it."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable
from numpy.typing import NDArray


def unlikely(condition: bool | np.bool) -> bool | np.bool:
    """Return `condition`, with a hint that it is rarely true. The hint makes a scan about 25% faster."""
    return condition


@type_callable(unlikely)
def _infer_unlikely_type(_: Any) -> Any:
    return lambda condition: numba.boolean


@lower_builtin(unlikely, numba.boolean)
def _lower_unlikely(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
    boolean_type = arguments[0].type
    expect = builder.module.declare_intrinsic(
        "llvm.expect.i1", (), ir.FunctionType(boolean_type, [boolean_type, boolean_type])
    )
    return builder.call(expect, [arguments[0], boolean_type(0)])


def add_vector(matrix: NDArray, row: int, values: tuple[float, ...]) -> None:
    """Add `values` to one row of a contiguous float64 `matrix`, in one vector instruction."""
    matrix[row] += values


@type_callable(add_vector)
def _infer_add_vector_type(_: Any) -> Any:
    return lambda matrix, row, values: numba.void if matrix.layout == "C" else None


@lower_builtin(add_vector, numba.types.Array, numba.types.Integer, numba.types.UniTuple)
def _lower_add_vector(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (matrix_type, row_type, values_type), (matrix, row, values) = signature.args, arguments
    vector_type = ir.VectorType(ir.DoubleType(), values_type.count)
    vector = ir.Constant(vector_type, None)
    for lane in range(values_type.count):
        vector = builder.insert_element(vector, builder.extract_value(values, lane), ir.IntType(32)(lane))
    data = builder.bitcast(
        context.make_array(matrix_type)(context, builder, matrix).data, vector_type.as_pointer()
    )
    address = builder.gep(data, [context.cast(builder, row, row_type, numba.uint64)])
    builder.store(builder.fadd(builder.load(address, align=8), vector), address, align=8)
    return context.get_dummy_value()


def prefetch(matrix: NDArray, row: int) -> None:
    """Ask the processor to load the start of one row of `matrix` into its cache."""


@type_callable(prefetch)
def _infer_prefetch_type(_: Any) -> Any:
    return lambda matrix, row: numba.void


@lower_builtin(prefetch, numba.types.Array, numba.types.Integer)
def _lower_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (matrix_type, row_type), (matrix, row) = signature.args, arguments
    indices = [context.cast(builder, row, row_type, numba.intp), context.get_constant(numba.intp, 0)]
    array = context.make_array(matrix_type)(context, builder, matrix)
    address = builder.bitcast(
        cgutils.get_item_pointer(context, builder, matrix_type, array, indices), cgutils.voidptr_t
    )
    flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # for reading, into every cache level, as data
    function_type = ir.FunctionType(ir.VoidType(), [address.type, *(flag.type for flag in flags)])
    builder.call(
        cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0"), [address, *flags]
    )
    return context.get_dummy_value()
