"""The sparse layer's inner loops, compiled by Numba. Only training imports this.

They spend most of their time waiting for weights to arrive from memory, and Numba would not
vectorise rows this short. Asking LLVM for whole vectors, and to fetch the weights that the next
entries will need, makes them about three times as fast.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from mercari_core.pricer.quick.sparse_net import Floats
from mercari_core.runtime.paths import cache_dir

# Floats in a cache line. A layer's width must be a multiple of it.
LANES = 16
_ENTRIES_AHEAD = 24
_INT = ir.IntType(32)

# Numba refuses to cache unless it has somewhere to write, and installed packages may be read-only.
numba.config.CACHE_DIR = numba.config.CACHE_DIR or str(cache_dir() / "numba")
_compiled = numba.njit(fastmath=True, nogil=True, cache=True, error_model="numpy")


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any, of: Any) -> Any:
    start = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(start, [offset]), of.as_pointer())


@intrinsic
def _add_scaled(typing: Any, to: Any, at: Any, factor: Any, source: Any, start: Any) -> Any:
    """`to.flat[at : at + LANES] += factor * source.flat[start : start + LANES]`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES)
        target = _address(context, builder, to, values[0], values[1], vector)
        origin = _address(context, builder, source, values[3], values[4], vector)
        first_lane = builder.insert_element(vector(None), values[2], _INT(0))
        factors = builder.shuffle_vector(first_lane, first_lane, ir.VectorType(_INT, LANES)(None))
        old, added = (builder.load(place, typ=vector, align=4) for place in (target, origin))
        builder.store(builder.fadd(old, builder.fmul(factors, added)), target, align=4)

    return numba.void(to, numba.intp, numba.float32, source, numba.intp), emit


@intrinsic
def _prefetch(typing: Any, array: Any, at: Any) -> Any:
    """Start bringing `array.flat[at]` into the cache."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        place = _address(context, builder, array, values[0], values[1], ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [place.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, into_every_cache, as_data = _INT(0), _INT(3), _INT(1)
        builder.call(function, [place, for_reading, into_every_cache, as_data])

    return numba.void(array, numba.intp), emit


@_compiled
def multiply_out(
    starts: NDArray,
    features: NDArray,
    feature_weights: Floats,
    block_ends: NDArray,
    factors: Floats,
    rows: NDArray,
    new_values: Floats,
    new_features: NDArray,
    new_starts: NDArray,
) -> None:
    """Write these rows of a `FactoredMatrix` in CSR form."""
    filled = 0
    for i in range(len(rows)):
        block = 0
        for entry in range(starts[rows[i]], starts[rows[i] + 1]):
            feature = features[np.uint64(entry)]
            if feature >= len(feature_weights):
                break
            while feature >= block_ends[np.uint64(block)]:
                block += 1
            factor = factors[np.uint64(rows[i]), np.uint64(block)]
            new_values[np.uint64(filled)] = feature_weights[np.uint32(feature)] * factor
            new_features[np.uint64(filled)] = feature
            filled += 1
        new_starts[i + 1] = filled


@_compiled
def add_up(
    starts: NDArray, features: NDArray, values: Floats, weights: Floats, sums: Floats
) -> None:
    """`sums += matrix @ weights`, for a matrix in CSR form."""
    width = weights.shape[1]
    for i in range(len(starts) - 1):
        for entry in range(starts[i], starts[i + 1]):
            coming = features[np.uint64(min(entry + _ENTRIES_AHEAD, len(features) - 1))] * width
            feature, value = features[np.uint64(entry)] * width, values[np.uint64(entry)]
            for lane in range(0, width, LANES):
                _prefetch(weights, coming + lane)
                _add_scaled(sums, i * width + lane, value, weights, feature + lane)


@_compiled
def descend(
    starts: NDArray,
    features: NDArray,
    values: Floats,
    weights: Floats,
    accumulators: Floats,
    gradients: Floats,
    squares: Floats,
    rate: np.float32,
) -> None:
    """An Adagrad step on the weights of the features that a matrix's rows have."""
    width = weights.shape[1]
    for i in range(len(starts) - 1):
        for entry in range(starts[i], starts[i + 1]):
            coming = features[np.uint64(min(entry + _ENTRIES_AHEAD, len(features) - 1))]
            _prefetch(accumulators, coming)
            feature, value = np.uint32(features[np.uint64(entry)]), values[np.uint64(entry)]
            accumulators[feature] += value * value * squares[i]
            step = -rate * value / np.sqrt(accumulators[feature])
            for lane in range(0, width, LANES):
                _prefetch(weights, coming * width + lane)
                _add_scaled(weights, feature * width + lane, step, gradients, i * width + lane)


def aligned_rows(rows: int, width: int) -> Floats:
    """An empty array whose rows each start a cache line."""
    room = np.empty(rows * width + LANES, dtype=np.float32)
    start = -room.ctypes.data // room.itemsize % LANES
    return room[start : start + rows * width].reshape(rows, width)
