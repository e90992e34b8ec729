"""Pipelined selection, and arithmetic that takes no DSP."""

from operator import or_
from typing import Any

from amaranth import Cat, Const, Module, Mux

from foveate_hdl.lib.logic import one_hot_mux, reduce_tree, times
from foveate_hdl.lib.pipeline import delayed

SELECT_CLOCKS = 2
_CHOICES = 8


def selected(m: Module, choices: list[tuple[Any, Any]], name: str) -> Any:
    """`one_hot_mux` over many choices, `SELECT_CLOCKS` late."""
    size = max(min(_CHOICES, len(choices) // 4), 1)
    parts = [
        delayed(m, one_hot_mux(choices[first : first + size]), f"{name}_from_{first}")
        for first in range(0, len(choices), size)
    ]
    return delayed(m, reduce_tree(or_, parts), name)


def product(value: Any, factor: Any) -> Any:
    """`times`, cut to the bits that it can need."""
    return _cut(times(value, factor), value, len(factor))


def long_product(m: Module, value: Any, factor: Any, name: str) -> Any:
    """`product`, two clocks late."""
    half = len(factor) // 2
    low = delayed(m, product(value, factor[:half]), f"{name}_low")
    high = delayed(m, product(value, factor[half:]), f"{name}_high")
    return delayed(m, _cut(low + high.shift_left(half), value, len(factor)), name)


def output(code: Any, negated: Any = 0) -> Any:
    """The odd number 2k + 1 that a code k stands for. Inverting the code negates it."""
    return Cat(Const(1), Mux(negated, ~code, code)[: len(code)]).as_signed()


def clipped_code(total: Any, bits: int, at_rail: Any) -> Any:
    """The code nearest to a whole number, or if it is `at_rail` the rail on its side."""
    halved, is_negative = total.shift_right(1), total[-1]
    beyond = halved[bits - 1 :]
    is_beyond = at_rail | (beyond.any() & ~beyond.all())
    return Cat(Mux(is_beyond, (~is_negative).replicate(bits - 1), halved[: bits - 1]), is_negative)


def _cut(total: Any, value: Any, factor_bits: int) -> Any:
    kept = total[: len(value) + factor_bits - (factor_bits == 1)]
    return kept.as_signed() if value.shape().signed else kept
