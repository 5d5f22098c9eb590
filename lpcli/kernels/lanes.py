"""Updating a row of eight float32 numbers by single vector instructions.

numba vectorises loops, but not eight statements side by side, so this one step is written for LLVM.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from lpcli.arrays import Floats

LANES = 8
_ROW_BYTES = 4 * LANES


def zero_rows(*shape: int) -> Floats:
    """Allocate [*shape, LANES] zeros, aligned so that no row lies across two lines of the cache."""
    size = int(np.prod(shape)) * LANES
    room = np.zeros(size + LANES, np.float32)
    start = -room.ctypes.data % _ROW_BYTES // room.itemsize
    return room[start : start + size].reshape(*shape, LANES)


@intrinsic  # type: ignore[untyped-decorator]
def accumulate(context: Any, rows: Any, row: Any, terms: Any, weight: Any) -> Any:
    """In a kernel, gather a tuple of eight terms into one row of [rows, LANES] sums.

    The first term is a count, and is added as it is. The next six are multiplied by `weight` and
    added. The last one replaces the row's last number if it is higher.
    """
    if rows != types.float32[:, ::1] or terms != types.UniTuple(types.float32, LANES):
        return None  # numba then reports that the types do not fit

    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> None:
        """Emit one load, the arithmetic on whole vectors, and one store."""
        rows_value, row_value, terms_value, weight_value = arguments
        data = target.make_array(rows)(target, builder, rows_value).data
        vector_type = ir.VectorType(ir.FloatType(), LANES)
        address = builder.gep(builder.bitcast(data, vector_type.as_pointer()), [row_value])

        def as_vector(values: list[Any]) -> Any:
            vector = ir.Constant(vector_type, ir.Undefined)
            for lane, value in enumerate(values):
                vector = builder.insert_element(vector, value, ir.IntType(32)(lane))
            return vector

        def blend(first: Any, second: Any, lanes_of_second: set[int]) -> Any:
            """Take some lanes from the second vector, and the others from the first."""
            lanes = [lane + LANES * (lane in lanes_of_second) for lane in range(LANES)]
            return builder.shuffle_vector(
                first, second, ir.VectorType(ir.IntType(32), LANES)(lanes)
            )

        old = builder.load(address, align=4)
        new = as_vector(cgutils.unpack_tuple(builder, terms_value))
        weighted = builder.fmul(new, as_vector([weight_value] * LANES))
        sums = builder.fadd(old, blend(weighted, new, {0}))
        highest = builder.select(builder.fcmp_ordered(">", new, old), new, old)
        builder.store(blend(sums, highest, {LANES - 1}), address, align=4)

    return types.void(rows, types.int64, terms, types.float32), generate
