"""A numba type that holds one number for each replica of a batch, as an LLVM vector.

LLVM does not vectorise a loop over replicas reliably, but it splits an explicit vector to fit any
CPU. Nothing is fused or reordered, so a kernel gives the same bits on all of them.
"""

import operator
from collections.abc import Callable
from math import prod
from typing import Any, TypeAlias

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.extending import models, overload, register_model
from numpy.typing import ArrayLike, NDArray

from foveate_sim.kernels.cache import keep_on_disk

LANES = 8

Lanes: TypeAlias = Any
"""A vector inside a kernel. Arithmetic is lane by lane, and spreads a plain number to all lanes."""
Singles: TypeAlias = NDArray[np.float32]
Words: TypeAlias = NDArray[np.uint32]

# numba's own hints describe these functions as Python sees them, not as a kernel calls them.
njit: Callable[..., Callable[..., Any]] = numba.njit
intrinsic: Callable[[Any], Callable[..., Lanes]] = extending.intrinsic

_CACHE_LINE = 64
_INDEX = ir.IntType(32)
# Kernels allocate nothing, and counting references to arrays would cost more than their arithmetic.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}


def zeros(*shape: int) -> Singles:
    """An array with the lanes as one more axis, placed so that no vector spans two cache lines."""
    size = prod(shape) * LANES
    buffer = np.zeros(size + _CACHE_LINE, dtype=np.float32)
    start = -buffer.ctypes.data % _CACHE_LINE // buffer.itemsize
    return buffer[start : start + size].reshape(*shape, LANES)


def lanes_last(by_lane: ArrayLike) -> Singles:
    """A kernel's form of one list of numbers for each lane."""
    return np.ascontiguousarray(np.transpose(by_lane), dtype=np.float32)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, and keep the code on disk if some folder can be written."""
    compiled = njit(function, nogil=True, **_OPTIONS)
    keep_on_disk(compiled)
    return compiled


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A part of a kernel."""
    return njit(function, forceinline=True, **_OPTIONS)


class _Vector(types.Type):
    def __init__(self, dtype: Any, element: Any) -> None:
        self.dtype, self.llvm = dtype, ir.VectorType(element, LANES)
        super().__init__(f"lanes({dtype})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.llvm)  # type: ignore[no-untyped-call]


_REALS = _Vector(types.float32, ir.FloatType())
_WORDS = _Vector(types.uint32, ir.IntType(32))


def _vector_of(dtype: Any) -> _Vector:
    return _REALS if isinstance(dtype, types.Float) else _WORDS


def _splat(context: Any, builder: Any, value: Any, kind: Any, vector: _Vector) -> Any:
    if isinstance(kind, _Vector):
        return value
    blank = ir.Constant(vector.llvm, ir.Undefined)
    first = builder.insert_element(
        blank, context.cast(builder, value, kind, vector.dtype), _INDEX(0)
    )
    return builder.shuffle_vector(first, blank, ir.Constant(_WORDS.llvm, None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of a row of a C-ordered array of shape (rows, LANES), or of an entry of a flat one."""
    array, index = signature.args[:2]
    data = context.make_array(array)(context, builder, arguments[0]).data
    if array.ndim == 2:
        data = builder.bitcast(data, _vector_of(array.dtype).llvm.as_pointer())
    return builder.gep(data, [context.cast(builder, arguments[1], index, types.intp)])


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """A row of an array of shape (rows, LANES), or an entry of a flat one spread to all lanes."""
    vector = _vector_of(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = builder.load(_address(context, builder, signature, arguments), align=4)
        return value if array.ndim == 2 else _splat(context, builder, value, array.dtype, vector)

    return (vector(array, index), emit) if array.layout == "C" and array.ndim <= 2 else None


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    fits = array.layout == "C" and array.ndim == 2 and value == _vector_of(array.dtype)
    return (types.void(array, index, value), emit) if fits else None


@intrinsic
def splat(typing: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _splat(context, builder, arguments[0], number, _REALS)

    return _REALS(number), emit


def _conversion(source: _Vector, target: _Vector, instruction: str) -> Any:
    def convert(typing: Any, x: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(arguments[0], target.llvm)

        return target(source), emit

    return intrinsic(convert)


signed_value = _conversion(_WORDS, _REALS, "sitofp")
_bits = _conversion(_REALS, _WORDS, "bitcast")
_from_bits = _conversion(_WORDS, _REALS, "bitcast")


def _binary(instruction: Callable[[Any, _Vector], Callable[[Any, Any], Any]]) -> Any:
    def apply(typing: Any, a: Any, b: Any) -> Any:
        vector = a if isinstance(a, _Vector) else b

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            pairs = zip(arguments, signature.args, strict=True)
            operands = [_splat(context, builder, *pair, vector) for pair in pairs]
            return instruction(builder, vector)(*operands)

        return vector(a, b), emit

    return intrinsic(apply)


def _define(symbols: tuple[Any, ...], on_reals: str, on_words: str) -> None:
    apply = _binary(
        lambda builder, kind: getattr(builder, on_reals if kind == _REALS else on_words)
    )

    def choose(a, b):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        # numba demands the same annotations here as on the lambda, which can have none.
        if isinstance(a, _Vector) or isinstance(b, _Vector):
            return lambda a, b: apply(a, b)
        return None

    for symbol in symbols:
        overload(symbol, jit_options={"forceinline": True})(choose)


_define((operator.add, operator.iadd), "fadd", "add")
_define((operator.sub, operator.isub), "fsub", "sub")
_define((operator.mul, operator.imul), "fmul", "mul")
_define((operator.truediv,), "fdiv", "udiv")
_define((operator.xor,), "xor", "xor")
_define((operator.and_,), "and_", "and_")
_define((operator.lshift,), "shl", "shl")
_define((operator.rshift,), "lshr", "lshr")


def _selection(comparison: str) -> Any:
    return _binary(
        lambda builder, _: lambda a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)
    )


minimum = _selection("<")
maximum = _selection(">")


@intrinsic
def largest(typing: Any, x: Any) -> Any:
    """The greatest of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [_REALS.llvm])
        name = f"llvm.vector.reduce.fmax.v{LANES}f32"
        return builder.call(builder.module.declare_intrinsic(name, fnty=kind), arguments)

    return types.float32(_REALS), emit


@inlined
def clip(x: Lanes, low: Lanes, high: Lanes) -> Lanes:
    return minimum(maximum(x, low), high)


@inlined
def absolute(x: Lanes) -> Lanes:
    return _from_bits(_bits(x) & 0x7FFFFFFF)


@inlined
def exp(x: Lanes) -> Lanes:
    """eˣ = 2ᵏ·eʳ to single precision. x is clipped to ±30, so no product of two is subnormal."""
    x = clip(x, -30.0, 30.0)
    # Adding 1.5·2²³ rounds to a whole number, and leaves that number in the low bits.
    shifted = x * np.log2(np.e) + 1.5 * 2**23
    r = x - (shifted - 1.5 * 2**23) * np.log(2.0)
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return _from_bits(_bits(series) + (_bits(shifted) << 23))


@inlined
def logistic(x: Lanes) -> Lanes:
    return 1 / (1 + exp(0 - x))


@inlined
def interpolate(knots: Singles, progress: float) -> Lanes:
    """The broken line through evenly spaced knots, at a progress from 0 to 1."""
    position = progress * (len(knots) - 1)
    left = min(int(position), len(knots) - 2)
    return load(knots, left) + (position - left) * (load(knots, left + 1) - load(knots, left))
