"""Verilog's expressions.

Each is exactly as wide as its word, and so are the operands that take their width from it. So
Verilog never extends one, and an expression means the same wherever it is pasted.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from foveate_hdl.lib.verilog.graph import MUX, ZERO, Bit, Bits

NEEDS_A_WIRE = ("*", "s>>")
"""The operators whose result depends on the width or the sign of what is round them."""

_ASSOCIATIVE = ("&", "|", "^", "+")
_BINARY = (*_ASSOCIATIVE, "-", "==", "!=", "<<")


class Expression(NamedTuple):
    """`operator` is the outermost, if any. `may_be_signed` errs on the side of yes."""

    text: str
    operator: str = ""
    may_be_signed: bool = False

    def within(self, outer: str = "") -> str:
        """As an operand."""
        is_bare = not self.operator or (self.operator == outer and outer in _ASSOCIATIVE)
        return self.text if is_bare or (self.operator == "~" and outer) else f"({self.text})"

    def unsigned(self) -> "Expression":
        """A cast also keeps a formula at its own width, where a product would extend it."""
        is_plain = not self.may_be_signed and not self.operator
        return self if is_plain else Expression(f"$unsigned({self.text})")

    def signed(self) -> "Expression":
        return Expression(f"$signed({self.text})", may_be_signed=True)


class Run(NamedTuple):
    """Some bits of a `word`, so many `times`. With no word, `start` is a constant's value."""

    word: object
    start: int
    width: int
    times: int = 1


def runs(bits: Bits, places: Mapping[Bit, tuple[object, int]]) -> Iterator[Run]:
    """Lowest first. `places` says where the bits lie that are not read from their own node."""
    found, first = [places.get(bit, bit) for bit in bits], 0
    while first < len(found):
        (word, start), last = found[first], first + 1
        if word is None:
            while last < len(found) and found[last][0] is None:
                start, last = start | found[last][1] << last - first, last + 1
            yield Run(None, start, last - first)
        elif found[last : last + 1] == [(word, start)]:
            while last < len(found) and found[last] == (word, start):
                last += 1
            yield Run(word, start, 1, last - first)
        else:
            while last < len(found) and found[last] == (word, start + last - first):
                last += 1
            yield Run(word, start, last - first)
        first = last


def literal(value: int, width: int) -> str:
    return f"{width}'h{value % (1 << width):x}"


def selection(start: int, width: int, whole: int) -> str:
    if width == whole:
        return ""
    return f"[{start}]" if width == 1 else f"[{start + width - 1}:{start}]"


def concatenation(parts: Sequence[Expression]) -> Expression:
    """Of parts that are given lowest first."""
    if len(parts) == 1:
        return parts[0]
    return Expression("{" + ", ".join(x.text for x in reversed(parts)) + "}")


def factors(operands: Sequence[Bits]) -> tuple[list[Bits], bool]:
    """A product's operands without their extension, so that it fits a DSP, and whether signed."""
    is_signed, shortened = any(bits[-1] != ZERO for bits in operands), []
    for bits in operands:
        while len(bits) > 1 and bits[-1] == (bits[-2] if is_signed else ZERO):
            bits = bits[:-1]
        shortened.append(bits)
    return shortened, is_signed


def operation(kind: str, operands: Sequence[Expression]) -> Expression:
    """`kind` is as in Amaranth's netlist, where "u" or "s" begins one that depends on the sign."""
    may_be_signed = any(x.may_be_signed for x in operands)
    if len(operands) == 1:
        text = kind.removeprefix("r") + operands[0].within()
        return Expression(text, "~" if kind == "~" else "unary", may_be_signed and len(kind) == 1)
    if kind == MUX:
        test, then, otherwise = operands
        rest = otherwise.text if otherwise.operator == MUX else otherwise.within(MUX)
        return Expression(f"{test.within(MUX)} ? {then.within(MUX)} : {rest}", MUX, may_be_signed)
    left, right = operands
    if kind in ("u>>", "s>>"):
        left, symbol = (left.signed(), ">>>") if kind == "s>>" else (left, ">>")
    elif kind in _BINARY:
        symbol = kind
    elif kind[1:] in ("*", "<", "<=", ">", ">="):
        left, right = (x.signed() if kind[0] == "s" else x.unsigned() for x in operands)
        symbol = kind[1:]
    else:
        raise NotImplementedError(f"no Verilog is written for the operator {kind}")
    return Expression(
        f"{left.within(symbol)} {symbol} {right.within(symbol)}", symbol, may_be_signed
    )
