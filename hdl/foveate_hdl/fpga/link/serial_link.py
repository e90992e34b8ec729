"""The host's end of a serial line, for bursts that are checked and retried."""

import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import cycle, islice

import numpy as np

from foveate_hdl.fpga.link.framing import MOST_DIGITS, Burst, bursts, unframed
from foveate_hdl.fpga.link.protocol import DEFAULT_TIMEOUT, FRAME_TAG_BITS, TOP_BIT
from foveate_hdl.fpga.link.serial_bus import (
    BUS_ERROR,
    REMEDY,
    ByteStream,
    require_address,
    require_word,
)
from foveate_hdl.host.register_map import WORD_BYTES
from foveate_model.support.errors import ToolError
from foveate_model.support.quantities import require_positive
from foveate_model.support.types import Ints

WINDOW_FRAMES = 31  # as many reads as the bridge can hold
_FIRST_RETRY_SECONDS = 0.05
_LAST_DIGIT = b"\0"  # which ends any frame that was broken off
_UNFINISHED = bytes(range(TOP_BIT, 2 * TOP_BIT))
_FRAME = re.compile(rb"[\x80-\xff]*[\x00-\x7f]")


@dataclass
class LinkTraffic:
    """What a link has moved. In a round trip it sends some frames and waits for their replies."""

    bytes_sent: int = 0
    bytes_received: int = 0
    round_trips: int = 0
    retries: int = 0


class SerialLink:
    """A `Driver`'s `read`, `write` and `bursts`, over a serial line to `foveate fpga`'s bridge.

    Every frame has a CRC-32, and is sent again until it is answered. A single write is made just
    once. `stream` is as `SerialBus`'s, and a short time limit, such as 20 ms, makes retries quick.
    After `timeout` seconds with no good reply, the link raises `ToolError`.
    """

    def __init__(self, stream: ByteStream, *, timeout: float = DEFAULT_TIMEOUT) -> None:
        self._stream, self._timeout = stream, require_positive("the time limit", timeout)
        self._tags = cycle(range(1 << FRAME_TAG_BITS))
        self._retry_seconds, self._unparsed, self._is_in_step = _FIRST_RETRY_SECONDS, b"", False
        self.traffic = LinkTraffic()

    def read(self, address: int) -> int:
        """The 32-bit word at a byte address."""
        return int(self.read_words(np.array([require_address(address)]))[0])

    def write(self, address: int, value: int) -> None:
        """Write a 32-bit word at a byte address, and wait until the machine has taken it."""
        self.write_words(np.array([require_address(address)]), np.array([require_word(value)]))

    def read_words(self, addresses: Ints) -> Ints:
        """The words at these byte addresses."""
        distinct, places = np.unique(addresses, return_inverse=True)
        data = self._exchange(bursts(distinct // WORD_BYTES))
        return np.frombuffer(data, dtype="<u4").astype(np.int64)[places]

    def write_words(self, addresses: Ints, words: Ints) -> None:
        """Write at distinct byte addresses. A retry may repeat some, or change their order."""
        self._exchange(bursts(addresses // WORD_BYTES, words.astype(np.uint32)))

    def _exchange(self, accesses: Iterable[Burst]) -> bytes:
        """The data of the bursts' replies."""
        if not self._is_in_step:
            # Or the next write might have the tag of the last one made, and pass for a retry.
            self._complete([Burst(0, 1)])
        waiting, data, self._is_in_step = iter(accesses), list[bytes](), False
        while window := list(islice(waiting, WINDOW_FRAMES)):
            data += self._complete(window)
        self._is_in_step = True
        return b"".join(data)

    def _complete(self, window: list[Burst]) -> list[bytes]:
        """Send the frames at once, and then those that got no reply, until each has one."""
        pending = {next(self._tags): burst for burst in window}
        replies, retry_seconds = dict.fromkeys(pending, b""), self._retry_seconds
        self._deadline = time.monotonic() + self._timeout
        while True:
            sent = _LAST_DIGIT + b"".join(burst.frame(tag) for tag, burst in pending.items())
            self._stream.write(sent)
            self.traffic.bytes_sent += len(sent)
            self.traffic.round_trips += 1
            answered = self._collect(pending, retry_seconds)
            replies |= answered
            pending = {tag: burst for tag, burst in pending.items() if tag not in answered}
            if not pending:
                return list(replies.values())
            if time.monotonic() > self._deadline:
                burst = next(iter(pending.values()))
                raise ToolError(f"no good reply to {burst} in {self._timeout:g} s; {REMEDY}")
            self.traffic.retries += len(pending)
            retry_seconds = (
                self._retry_seconds if answered else min(2 * retry_seconds, 8 * self._retry_seconds)
            )

    def _collect(self, pending: dict[int, Burst], retry_seconds: float) -> dict[int, bytes]:
        """Replies by tag, up to the last frame's, or until the line has been quiet for a while."""
        answered: dict[int, bytes] = {}
        last, heard = next(reversed(pending)), time.monotonic()
        due = sum(burst.reply_digits for burst in pending.values())
        while last not in answered:
            if received := self._stream.read(max(due, 1)) or b"":
                due, heard = due - len(received), time.monotonic()
                self.traffic.bytes_received += len(received)
            for reply in self._replies(received):
                failed, tag = divmod(reply[-1], 1 << FRAME_TAG_BITS)
                if tag not in pending or tag in answered:
                    # A frame was answered twice, so it was sent again too soon.
                    self._retry_seconds = min(2 * self._retry_seconds, self._timeout / 8)
                elif failed:
                    raise ToolError(BUS_ERROR.format(pending[tag]))
                elif len(reply) == pending[tag].reply_bytes:
                    answered[tag], self._deadline = reply[:-1], time.monotonic() + self._timeout
            if time.monotonic() > min(heard + retry_seconds, self._deadline):
                break
        return answered

    def _replies(self, received: bytes) -> list[bytes]:
        """The payloads of the good frames that these bytes complete."""
        text = self._unparsed + received
        finished = text.rstrip(_UNFINISHED)
        self._unparsed = text[len(finished) :][-MOST_DIGITS:]
        return [payload for frame in _FRAME.findall(finished) if (payload := unframed(frame))]
