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
from numba.extending import intrinsic, models, register_model
from numpy.typing import NDArray

from mercari_core.runtime.paths import cache_dir

LANES = 32
_CACHE_LINE = 64
_INT = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)

# Numba refuses to cache unless it has somewhere to write, and installed packages may be read-only.
numba.config.CACHE_DIR = numba.config.CACHE_DIR or str(cache_dir() / "numba")
compiled = numba.njit(
    fastmath=True, nogil=True, cache=True, error_model="numpy", no_cfunc_wrapper=True
)


class _Lanes(numba.types.Type):
    """The type of `LANES` floats."""


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_LANES = _Lanes("lanes")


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
        lanes = builder.load(
            _address(context, builder, array, values, stored), typ=stored, align=1
        )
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


def aligned_rows(rows: int, width: int) -> NDArray[np.float32]:
    """An empty array whose rows each start a cache line."""
    room = np.empty(rows * width + _CACHE_LINE, dtype=np.float32)
    start = -room.ctypes.data % _CACHE_LINE // room.itemsize
    return room[start : start + rows * width].reshape(rows, width)
