"""Numba, set up for loops over short rows of weights. It takes 170 MB, so import it late.

Such loops spend most of their time waiting for memory, and Numba would not vectorise rows this
short. So they hold `LANES` numbers in registers as one value, and fetch ahead what they will need.
None of this checks bounds, and arrays must be contiguous.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic, models, register_model
from numpy.typing import NDArray

from mercari_core.runtime.paths import cache_dir

LANES = 32
_CACHE_LINE = 64
_INT = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)

# Numba refuses to cache unless it has somewhere to write, and installed packages may be read-only.
numba.config.CACHE_DIR = numba.config.CACHE_DIR or str(cache_dir() / "numba")
# A first launch waits for the compiler, so it makes no wrapper or allocator that is not needed.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
# With all of fastmath, code that was just compiled rounds otherwise than code from the cache.
_FUSED = {"contract", "nnan", "nsz"}
compiled_exactly = numba.njit(nogil=True, cache=True, **_OPTIONS)
compiled = numba.njit(fastmath=_FUSED, nogil=True, cache=True, **_OPTIONS)
compiled_part = numba.njit(fastmath=_FUSED, no_cpython_wrapper=True, **_OPTIONS)
"""For a function that only compiled ones call. None of the three can make an array."""


class _Lanes(numba.types.Type):
    """The type of `LANES` floats."""


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES = _Lanes("lanes")
# Given to `multiply` as an argument, since compiled code outlives this process and its addresses.
BLAS = get_cython_function_address("scipy.linalg.cython_blas", "sgemm")


def _address(context: Any, builder: Any, array_type: Any, values: Any, of: Any) -> Any:
    array, offset = values[:2]
    start = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(start, [offset]), of.as_pointer())


@intrinsic
def zero_lanes(typing: Any) -> Any:
    """`LANES` zeros."""
    return _LANES(), lambda *_: _VECTOR(None)


@intrinsic
def load_lanes(typing: Any, array: Any, at: Any) -> Any:
    """`array.flat[at : at + LANES]`, from floats or signed bytes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        stored = ir.VectorType(context.get_data_type(array.dtype), LANES)
        lanes = builder.load(_address(context, builder, array, values, stored), typ=stored, align=1)
        return lanes if stored == _VECTOR else builder.sitofp(lanes, _VECTOR)

    return _LANES(array, numba.intp), emit


@intrinsic
def store_lanes(typing: Any, array: Any, at: Any, lanes: Any) -> Any:
    """`array.flat[at : at + LANES] = lanes`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, values, _VECTOR), align=1)

    return numba.void(array, numba.intp, lanes), emit


@intrinsic
def plus_scaled(typing: Any, lanes: Any, factor: Any, added: Any) -> Any:
    """`lanes + factor * added`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first_lane = builder.insert_element(_VECTOR(None), values[1], _INT(0))
        factors = builder.shuffle_vector(first_lane, first_lane, ir.VectorType(_INT, LANES)(None))
        return builder.fadd(values[0], builder.fmul(factors, values[2]))

    return _LANES(lanes, numba.float32, added), emit


@intrinsic
def prefetch(typing: Any, array: Any, at: Any) -> Any:
    """Start bringing `array.flat[at]` into the cache. A place outside the array does no harm."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        place = _address(context, builder, array, values, ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [place.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, into_every_cache, as_data = _INT(0), _INT(3), _INT(1)
        builder.call(function, [place, for_reading, into_every_cache, as_data])

    return numba.void(array, numba.intp), emit


@intrinsic
def multiply(typing: Any, blas: Any, left: Any, right: Any, product: Any) -> Any:
    """`product[:] = left @ right`, where either may be a `.T`. `np.dot` compiles for seconds."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def described(kind: Any, value: Any) -> tuple[Any, ...]:
            array = context.make_array(kind)(context, builder, value)
            shape = cgutils.unpack_tuple(builder, array.shape)
            rows, columns = (builder.trunc(length, _INT) for length in shape)
            is_turned = kind.layout == "F"
            turn = ir.IntType(8)(ord("T" if is_turned else "N"))
            return array.data, rows, columns, turn, rows if is_turned else columns

        a, b, c = map(described, (left, right, product), values[1:])
        one, zero = ir.FloatType()(1), ir.FloatType()(0)
        # BLAS goes by columns, so it is asked for the transposed product, of `right` and `left`.
        given = b[3], a[3], c[2], c[1], a[2], one, b[0], b[4], a[0], a[4], zero, c[0], c[4]
        pointers = [
            each if each.type.is_pointer else cgutils.alloca_once_value(builder, each)
            for each in given
        ]
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in pointers])
        builder.call(builder.inttoptr(values[0], kind.as_pointer()), pointers)

    return numba.void(numba.intp, left, right, product), emit


def aligned_rows(rows: int, width: int) -> NDArray[np.float32]:
    """An empty array whose rows each start a cache line."""
    room = np.empty(rows * width + _CACHE_LINE, dtype=np.float32)
    start = -room.ctypes.data % _CACHE_LINE // room.itemsize
    return room[start : start + rows * width].reshape(rows, width)
