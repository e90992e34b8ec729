"""Small combinational circuits: one-hot selection, arithmetic with a constant, random words."""

from collections.abc import Callable, Iterable, Sequence
from operator import or_
from typing import Any

from amaranth import Cat, Const, Mux


def one_hot_mux(choices: Iterable[tuple[Any, Any]]) -> Any:
    """The value whose condition holds, of which there is one at most; otherwise 0."""
    return reduce_tree(or_, [Mux(when, value, 0) for when, value in choices] or [Const(0)])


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


def xorshift(word: Any) -> Any:
    """The 32-bit word that follows this one in Marsaglia's generator."""
    word ^= word.shift_left(13)[:32]
    word ^= word.shift_right(17)
    return word ^ word.shift_left(5)[:32]


def is_below(value: Any, limit: int) -> Any:
    """Of an unsigned value. A few gates, where `<` would take a whole carry chain."""
    result: Any = Const(limit >> len(value) > 0)
    if not result.value:
        for place, bit in enumerate(value):
            result = ~bit | result if limit >> place & 1 else ~bit & result
    return result


def quotient(value: Any, divisor: int) -> Any:
    """`value` // `divisor`, as a product and a shift, which is far quicker than a divider."""
    if divisor.bit_count() == 1:
        return value.shift_right(divisor.bit_length() - 1)
    shift = len(value) + divisor.bit_length()
    return (value * -(-(1 << shift) // divisor)).shift_right(shift)
