"""The host's end of a serial line, for one unchecked word at a time."""

from typing import Protocol

from foveate_hdl.fpga.link.protocol import (
    ADDRESS_BITS,
    ADDRESS_DIGITS,
    DIGIT_BITS,
    FLAG,
    TAG_BITS,
    TOP_BIT,
    WORD_DIGITS,
)
from foveate_hdl.host.register_map import WORD_BITS, WORD_BYTES
from foveate_model.support.errors import InputError, ToolError
from foveate_model.support.quantities import require_count

_MOST_STALE_BYTES = 4096
REMEDY = "check the port, the cable, the baud rate and that the bitstream is loaded"
BUS_ERROR = (
    "the machine answered {} with a bus error; "
    "check that it is idle, and that the design is the bitstream's"
)


class ByteStream(Protocol):
    def read(self, size: int, /) -> bytes | None: ...
    def write(self, data: bytes, /) -> object: ...


class SerialBus:
    """The `read` and `write` that a `Driver` needs, over a serial line to `foveate fpga`'s bridge.

    `stream` is anything unbuffered that reads and writes bytes, such as pyserial's `Serial`. Give
    it a time limit: a read that returns nothing is taken to mean that no reply is coming.
    """

    def __init__(self, stream: ByteStream) -> None:
        self._stream = stream
        self._tag = 0

    def read(self, address: int) -> int:
        """The 32-bit word at a byte address."""
        access = self._command("read", address)
        word = 0
        for _ in range(WORD_DIGITS):
            word = word << DIGIT_BITS | (digit := self._receive(access))
            if digit & TOP_BIT or word >> WORD_BITS:
                raise ToolError(f"the reply to {access} is garbled; {REMEDY}")
        return word

    def write(self, address: int, value: int) -> None:
        """Write a 32-bit word at a byte address, and wait until the machine has taken it."""
        self._command("write", address, _digits(require_word(value), WORD_DIGITS))

    def _command(self, verb: str, address: int, word: bytes = b"") -> str:
        """Send a command and await its reply's header. Return its name, for messages."""
        address = require_address(address)
        access = f"the {verb} at {address:#x}"
        self._tag = (self._tag + 1) % (1 << TAG_BITS)
        header = bytes([TOP_BIT | (FLAG if word else 0) | self._tag])
        self._stream.write(header + _digits(address // WORD_BYTES, ADDRESS_DIGITS) + word)

        for _ in range(_MOST_STALE_BYTES):
            reply = self._receive(access)
            if reply == TOP_BIT | self._tag:
                return access
            if reply == TOP_BIT | FLAG | self._tag:
                raise ToolError(BUS_ERROR.format(access))
        raise ToolError(f"{_MOST_STALE_BYTES} bytes came, but no reply to {access}; {REMEDY}")

    def _receive(self, access: str) -> int:
        received = self._stream.read(1)
        if not received:
            raise ToolError(f"no reply to {access}; {REMEDY}")
        return received[0]


def require_address(address: int) -> int:
    last = (WORD_BYTES << ADDRESS_BITS) - WORD_BYTES
    address = require_count("the address", address, least=0, most=last)
    if address % WORD_BYTES:
        raise InputError(f"the address is {address:#x}; give a multiple of {WORD_BYTES}")
    return address


def require_word(value: int) -> int:
    return require_count("the word", value, least=0, most=(1 << WORD_BITS) - 1)


def _digits(number: int, count: int) -> bytes:
    return bytes((number >> place * DIGIT_BITS) % TOP_BIT for place in reversed(range(count)))
