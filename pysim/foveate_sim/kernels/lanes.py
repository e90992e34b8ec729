"""A numba type that holds one number for each replica of a batch, as an LLVM vector.

LLVM does not vectorise a loop over replicas reliably, but it splits an explicit vector to fit any
CPU. Nothing is fused or reordered, so a kernel gives the same bits on all of them.
"""

import operator
from collections.abc import Callable
from functools import cache
from math import prod
from typing import Any, TypeAlias

import numba
import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.extending import models, overload, register_model
from numpy.typing import ArrayLike, DTypeLike, NDArray

from foveate_sim.kernels.cache import keep_on_disk

LANES = 8
WIDE_LANES = 32
"""Those of the kernels whose outputs are integers of 8 or 16 bits."""

Lanes: TypeAlias = Any
"""A vector inside a kernel. Arithmetic is lane by lane, and spreads a plain number to all lanes."""
Singles: TypeAlias = NDArray[np.float32]
Words: TypeAlias = NDArray[np.uint32]
Shorts: TypeAlias = NDArray[np.int16]
Bytes: TypeAlias = NDArray[np.int8]

# numba's own hints describe these functions as Python sees them, not as a kernel calls them.
njit: Callable[..., Callable[..., Any]] = numba.njit
intrinsic: Callable[[Any], Callable[..., Lanes]] = extending.intrinsic

_CACHE_LINE = 64
_INDEX = ir.IntType(32)
# Kernels allocate nothing, and counting references to arrays would cost more than their arithmetic.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}


def zeros(*shape: int, lanes: int = LANES, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """An array with the lanes as one more axis, placed so that no vector spans two cache lines."""
    size = prod(shape) * lanes
    buffer = np.zeros(size + _CACHE_LINE, dtype=dtype)
    start = -buffer.ctypes.data % _CACHE_LINE // buffer.itemsize
    return buffer[start : start + size].reshape(*shape, lanes)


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
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        self.is_real = isinstance(dtype, types.Float)
        self.is_signed = self.is_real or dtype.signed
        reals = {32: ir.FloatType(), 64: ir.DoubleType()}
        element = reals[dtype.bitwidth] if self.is_real else ir.IntType(dtype.bitwidth)
        self.llvm = ir.VectorType(element, width)
        super().__init__(f"lanes({dtype}, {width})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.llvm)  # type: ignore[no-untyped-call]


_vector = cache(_Vector)


def _splat(context: Any, builder: Any, value: Any, kind: Any, vector: _Vector) -> Any:
    if isinstance(kind, _Vector):
        return value
    blank = ir.Constant(vector.llvm, ir.Undefined)
    first = builder.insert_element(
        blank, context.cast(builder, value, kind, vector.dtype), _INDEX(0)
    )
    everywhere = ir.Constant(ir.VectorType(_INDEX, vector.width), None)
    return builder.shuffle_vector(first, blank, everywhere)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, stride: int) -> Any:
    """Of the entry of a C-ordered array that lies `stride` times the index from its start."""
    array, index = signature.args[:2]
    data = context.make_array(array)(context, builder, arguments[0]).data
    place = context.cast(builder, arguments[1], index, types.intp)
    return builder.gep(data, [builder.mul(place, place.type(stride))])


def _loading(width: int, stride: int) -> Callable[..., Lanes]:
    def load(typing: Any, array: Any, index: Any) -> Any:
        vector, is_flat = _vector(array.dtype, width), array.ndim == 1

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            address = _address(context, builder, signature, arguments, 1 if is_flat else stride)
            if is_flat:
                return _splat(context, builder, builder.load(address), array.dtype, vector)
            return builder.load(builder.bitcast(address, vector.llvm.as_pointer()), align=1)

        return (vector(array, index), emit) if array.layout == "C" and array.ndim <= 2 else None

    return intrinsic(load)


def _storing(*, by_rows: bool) -> Callable[..., None]:
    def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            address = _address(
                context, builder, signature, arguments, value.width if by_rows else 1
            )
            builder.store(arguments[2], builder.bitcast(address, value.llvm.as_pointer()), align=1)

        fits = array.layout == "C" and array.ndim == 2 and value.dtype == array.dtype
        return (types.void(array, index, value), emit) if fits else None

    return intrinsic(store)


load, load_wide = _loading(LANES, LANES), _loading(WIDE_LANES, WIDE_LANES)
"""A row of an array with the lanes as its second axis, or an entry of a flat one in all lanes."""
store = _storing(by_rows=True)
load_at, store_at = _loading(WIDE_LANES, 1), _storing(by_rows=False)
"""Wide lanes that start at any entry of such an array, and may run on into its next row."""


def _spreading(width: int) -> Callable[..., Lanes]:
    def splat(typing: Any, number: Any) -> Any:
        vector = _vector(types.float32, width)

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return _splat(context, builder, arguments[0], number, vector)

        return vector(number), emit

    return intrinsic(splat)


splat, splat_wide = _spreading(LANES), _spreading(WIDE_LANES)


@intrinsic
def convert(typing: Any, x: Any, dtype: Any) -> Any:
    """As numpy's `astype`. A real number must lie within the integers' range."""
    target = _vector(dtype.dtype, x.width)
    if x.is_real == target.is_real:
        widen, narrow = (
            ("fpext", "fptrunc") if x.is_real else ("sext" if x.is_signed else "zext", "trunc")
        )
        instruction = widen if target.dtype.bitwidth > x.dtype.bitwidth else narrow
    else:
        instruction = "fptosi" if x.is_real else "sitofp" if x.is_signed else "uitofp"

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(arguments[0], target.llvm)  # or x, if it is that type

    return target(x, dtype), emit


@intrinsic
def view(typing: Any, x: Any, dtype: Any) -> Any:
    """The same bits, as numbers of another type of the same size."""
    target = _vector(dtype.dtype, x.width)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], target.llvm)

    return target(x, dtype), emit


def _operands(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    pairs = zip(arguments, signature.args, strict=True)
    return [_splat(context, builder, *pair, signature.return_type) for pair in pairs]


def _binary(instruction: Callable[[Any, _Vector, Any, Any], Any]) -> Any:
    def apply(typing: Any, a: Any, b: Any) -> Any:
        vector = a if isinstance(a, _Vector) else b

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return instruction(builder, vector, *_operands(context, builder, signature, arguments))

        return vector(a, b), emit

    return intrinsic(apply)


def _define(symbols: tuple[Any, ...], on_reals: str, on_signed: str, on_unsigned: str = "") -> None:
    def instruction(builder: Any, kind: _Vector, a: Any, b: Any) -> Any:
        on_integers = on_signed if kind.is_signed else on_unsigned or on_signed
        return getattr(builder, on_reals if kind.is_real else on_integers)(a, b)

    apply = _binary(instruction)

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
_define((operator.truediv,), "fdiv", "sdiv", "udiv")
_define((operator.xor,), "xor", "xor")
_define((operator.and_,), "and_", "and_")
_define((operator.lshift,), "shl", "shl")
_define((operator.rshift,), "ashr", "ashr", "lshr")


def _compare(builder: Any, kind: _Vector, relation: str, a: Any, b: Any) -> Any:
    on_integers = builder.icmp_signed if kind.is_signed else builder.icmp_unsigned
    return (builder.fcmp_ordered if kind.is_real else on_integers)(relation, a, b)


def _extreme(relation: str) -> Any:
    return _binary(
        lambda builder, kind, a, b: builder.select(_compare(builder, kind, relation, a, b), a, b)
    )


minimum, maximum = _extreme("<"), _extreme(">")


def _choice(relation: str) -> Callable[..., Lanes]:
    def choose(typing: Any, x: Any, a: Any, b: Any) -> Any:
        vector = next(kind for kind in (a, b, x) if isinstance(kind, _Vector))

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            tested, *choices = _operands(context, builder, signature, arguments)
            holds = _compare(builder, x, relation, tested, ir.Constant(x.llvm, None))
            return builder.select(holds, *choices)

        return vector(x, a, b), emit

    return intrinsic(choose)


if_negative, if_zero = _choice("<"), _choice("==")
"""Of x, a and b: a in the lanes where x is so, and b in the others. x may be of another type."""


@intrinsic
def largest(typing: Any, x: Any) -> Any:
    """The greatest of the lanes, which are of single precision."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [x.llvm])
        name = f"llvm.vector.reduce.fmax.v{x.width}f32"
        return builder.call(builder.module.declare_intrinsic(name, fnty=kind), arguments)

    return types.float32(x), emit


@inlined
def clip(x: Lanes, low: Lanes, high: Lanes) -> Lanes:
    return minimum(maximum(x, low), high)


@inlined
def high_product(a: Lanes, b: Lanes) -> Lanes:
    """a·b/2¹⁶, rounded down, for lanes of 16 bits. It compiles to one instruction."""
    return convert((convert(a, np.int32) * convert(b, np.int32)) >> 16, np.int16)
