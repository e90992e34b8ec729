"""Small combinational circuits: one-hot selection, arithmetic with a constant, random words."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from operator import add, or_
from typing import Any

from amaranth import Cat, Const, Mux


def one_hot_mux(choices: Iterable[tuple[Any, Any]]) -> Any:
    """The value whose condition holds, of which there is one at most; otherwise 0."""
    return reduce_tree(or_, [Mux(when, value, 0) for when, value in choices] or [Const(0)])


def gated(value: Any, when: Any) -> Any:
    """The value, or else 0, for the register before a multiplier.

    Yosys would turn a `Mux` into that register's reset, which a DSP's own registers lack.
    """
    bits = value & when.replicate(len(value))
    return bits[: len(value)].as_signed() if value.shape().signed else bits


def reduce_tree(operator: Callable[[Any, Any], Any], values: Sequence[Any]) -> Any:
    """`reduce` as a balanced tree, since Amaranth would overflow Python's stack on a long chain."""
    if not (half := len(values) // 2):
        return values[0]
    return operator(reduce_tree(operator, values[:half]), reduce_tree(operator, values[half:]))


def one_hot_index(one_hot: Any) -> Any:
    """The number of the one bit that is set."""
    places = range(len(one_hot))
    return Cat(
        Cat(one_hot[place] for place in places if place >> bit & 1).any()
        for bit in range(max(len(one_hot) - 1, 1).bit_length())
    )


def lowest_bit(mask: Any) -> Any:
    """A short mask with only the first of its bits left."""
    return Cat(bit & ~mask[:place].any() for place, bit in enumerate(mask))


def has_several(mask: Any) -> Any:
    """Whether two or more bits of a short mask are set."""
    return (mask & ~lowest_bit(mask)).any()


def xorshift(word: Any) -> Any:
    """The 32-bit word that follows this one in Marsaglia's generator."""
    word ^= word.shift_left(13)[:32]
    word ^= word.shift_right(17)
    return word ^ word.shift_left(5)[:32]


def is_below(value: Any, limit: int) -> Any:
    """Of an unsigned value. A few gates, where `<` would take a whole carry chain."""
    result: Any = Const(limit >> len(value) > 0)
    if not result.value:
        for digit, run in groupby(range(len(value)), key=lambda place: limit >> place & 1):
            bits = Cat(value[place] for place in run)
            result = ~bits.all() | result if digit else ~bits.any() & result
    return result


def times(value: Any, factor: Any) -> Any:
    """A product by shifts and adds, with no DSP, for a constant or a short unsigned `factor`."""
    if isinstance(factor, int):
        terms = [value.shift_left(x) for x in range(factor.bit_length()) if factor >> x & 1]
    else:
        terms = [Mux(bit, value.shift_left(place), 0) for place, bit in enumerate(factor)]
    return reduce_tree(add, terms)


def quotient(value: Any, divisor: int) -> Any:
    """`value` // `divisor`, as a product and a shift, which is far quicker than a divider."""
    if divisor.bit_count() == 1:
        return value.shift_right(divisor.bit_length() - 1)
    shift = len(value) + divisor.bit_length()
    return times(value, -(-(1 << shift) // divisor)).shift_right(shift)
