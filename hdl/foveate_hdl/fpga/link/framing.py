"""The host's framing: bursts packed into the bytes of frames, and replies out of them."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from foveate_hdl.fpga.link.protocol import (
    BUFFER_DIGITS,
    COUNT_BITS,
    DIGIT_BITS,
    FRAME_TAG_BITS,
    TOP_BIT,
)
from foveate_hdl.host.register_map import WORD_BITS, WORD_BYTES
from foveate_model.support.types import Ints

_GROUP_DIGITS, _GROUP_BYTES = 8, 7
# One frame arrives while another is obeyed.
MOST_DIGITS = (BUFFER_DIGITS - 1) // 2 // _GROUP_DIGITS * _GROUP_DIGITS
_CRC_BYTES = 4
_MOST_CHANGED_BITS = MOST_DIGITS * DIGIT_BITS - 5 * WORD_BITS
_MOST_WORDS_READ = 48  # so that a reply is as likely to arrive whole as the longest command


@dataclass(frozen=True)
class Burst:
    """`count` accesses from a word `address`: writes of the `words`, or with none, reads."""

    address: int
    count: int
    words: NDArray[np.uint32] | None = None

    @property
    def reply_bytes(self) -> int:
        """Without the CRC: any words read, and then the status."""
        return WORD_BYTES * self.count * (self.words is None) + 1

    @property
    def reply_digits(self) -> int:
        return -(-8 * (self.reply_bytes + _CRC_BYTES) // DIGIT_BITS)

    def frame(self, tag: int) -> bytes:
        header = tag | (self.words is not None) << FRAME_TAG_BITS
        fields = [header | self.count - 1 << FRAME_TAG_BITS + 1, self.address]
        if self.words is None:
            return framed(_in_groups(np.array(fields, dtype="<u4").tobytes()))
        mask = _differing_bits(self.words)
        start = np.array([*fields, mask, self.words[0]], dtype="<u4").tobytes()
        places = np.flatnonzero(mask >> np.arange(WORD_BITS) & 1)
        changes = np.packbits(self.words[1:, None] >> places & 1, bitorder="little").tobytes()
        # The bridge takes about 45 clocks a word however few bits change, and a digit at least 80.
        least_digits = _GROUP_DIGITS + 3 * self.count // 4
        return framed(_in_groups((start + changes).ljust(least_digits * DIGIT_BITS // 8, b"\0")))

    def __str__(self) -> str:
        verb, address = "read" if self.words is None else "write", self.address * WORD_BYTES
        return f"the {verb}{f' of {self.count} words' * (self.count > 1)} at {address:#x}"


def bursts(addresses: Ints, words: NDArray[np.uint32] | None = None) -> Iterator[Burst]:
    """The reads of these word addresses, or the writes of their `words`, in order."""
    starts = np.flatnonzero(np.diff(addresses, prepend=-2) != 1).tolist()
    for start, stop in zip(starts, [*starts[1:], len(addresses)], strict=False):
        most = _MOST_WORDS_READ
        if words is not None:
            width = max(_differing_bits(words[start:stop]).bit_count(), 1)
            most = min(1 + _MOST_CHANGED_BITS // width, 1 << COUNT_BITS)
        for first in range(start, stop, most):
            end = min(first + most, stop)
            yield Burst(
                int(addresses[first]), end - first, None if words is None else words[first:end]
            )


def framed(payload: bytes) -> bytes:
    """With its CRC, in digits from the lowest bit up."""
    octets = np.frombuffer(payload + _crc(payload), dtype=np.uint8)
    bits = np.unpackbits(octets, bitorder="little")
    by_digit = np.pad(bits, (0, -len(bits) % DIGIT_BITS)).reshape(-1, DIGIT_BITS)
    digits = np.packbits(by_digit, axis=1, bitorder="little").ravel()
    digits[:-1] |= TOP_BIT
    return digits.tobytes()


def unframed(frame: bytes) -> bytes | None:
    """Its payload, or None if the CRC does not match."""
    digits = np.frombuffer(frame, dtype=np.uint8)[:, None]
    bits = np.unpackbits(digits, axis=1, count=DIGIT_BITS, bitorder="little")
    octets = np.packbits(bits, bitorder="little").tobytes()[: bits.size // 8]
    payload, crc = octets[:-_CRC_BYTES], octets[-_CRC_BYTES:]
    return payload if payload and crc == _crc(payload) else None


def _in_groups(command: bytes) -> bytes:
    """The bridge checks whole digits, so a command's CRC must end with one."""
    return command + bytes(-(len(command) + _CRC_BYTES) % _GROUP_BYTES)


def _crc(payload: bytes) -> bytes:
    return zlib.crc32(payload).to_bytes(_CRC_BYTES, "little")


def _differing_bits(words: NDArray[np.uint32]) -> int:
    return int(np.bitwise_or.reduce(words ^ words[0]))
