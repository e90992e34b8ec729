"""`SerialLink` against the bridge's Verilog, in front of a `Scratchpad`."""

import io
import re
import zlib

import numpy as np
import pytest

from foveate.hdl import SerialBus, SerialLink
from foveate_hdl.fpga.flow import TOP
from foveate_hdl.fpga.link.framing import Burst, framed, unframed
from foveate_hdl.fpga.top import FpgaTop
from foveate_hdl.lib.verilog import to_verilog
from foveate_model.support.errors import ToolError
from tests.hdl.scratchpad import REFUSED, SILENT, WRITES, Scratchpad
from tests.hdl.simulated_board import SimulatedBoard, build

pytestmark = pytest.mark.xdist_group("serial link")
WORDS = 2048
PLAIN = 4 * np.arange(WRITES + 1, WORDS)


@pytest.fixture(scope="module")
def verilog():
    chip = FpgaTop(Scratchpad(words=WORDS, counts_writes=True), clocks_per_bit=8)
    return to_verilog(chip, name=TOP)


@pytest.fixture(scope="module")
def chip(verilog, tmp_path_factory):
    return build(verilog, tmp_path_factory.mktemp("chip"))


@pytest.fixture
def board(chip):
    with SimulatedBoard(chip) as board:
        yield board


def random_words(rng, count):
    """They differ in a random choice of bits, from none to all."""
    mask = sum(1 << int(bit) for bit in rng.choice(32, rng.integers(33), replace=False))
    return rng.integers(2**32, size=count) & mask ^ rng.integers(2**32)


def move_random_words(link, seed, rounds, most):
    rng = np.random.default_rng(seed)
    for _ in range(rounds):
        first, count = rng.integers(len(PLAIN)), rng.integers(1, most)
        addresses = PLAIN[first : first + count]
        addresses = addresses[rng.random(len(addresses)) < rng.choice([0.9, 1, 1])]
        words = random_words(rng, len(addresses))
        link.write_words(addresses, words)
        order = rng.permutation(len(addresses))
        assert link.read_words(addresses[order]).tolist() == words[order].tolist(), "a wrong word"


def test_a_clean_line_needs_no_retry_even_at_eight_clocks_a_bit(board):
    link = SerialLink(board)
    move_random_words(link, seed=1, rounds=8, most=300)
    for mask in (0, 0b111, 0b1111111):
        link.write_words(PLAIN, words := np.arange(len(PLAIN)) * 2654435761 & mask)
    assert link.read_words(PLAIN).tolist() == words.tolist()
    assert link.traffic.retries == 0


def test_a_word_costs_only_the_bits_that_differ(board):
    link = SerialLink(board)
    link.write_words(PLAIN, 0xABCD0000 + np.arange(len(PLAIN)) % 128 * 4)
    assert len(PLAIN) < link.traffic.bytes_sent < 1.15 * len(PLAIN)
    assert link.traffic.round_trips == 2


@pytest.mark.parametrize(("rate", "most"), [(0.001, 600), (0.01, 30)])
def test_a_faulty_byte_never_becomes_a_wrong_word(rate, most, board):
    link, board.fault_rate = SerialLink(board), rate
    move_random_words(link, seed=2, rounds=10, most=most)
    assert board.faults > 10
    assert link.traffic.retries > 5


def write_singly(board, count):
    link, board.fault_rate = SerialLink(board), 0.02
    before = link.read(4 * WRITES)
    for word in range(count):
        link.write(PLAIN[0], word)
    assert link.traffic.retries > 0
    assert link.read(4 * WRITES) - before == count, "a write was made twice"


def test_a_single_write_is_made_once_however_often_it_is_sent(board):
    write_singly(board, 40)


def test_a_new_links_first_write_is_not_taken_for_a_retry(board):
    for word in (1, 2):
        SerialLink(board).write(PLAIN[0], word)
    assert SerialLink(board).read(PLAIN[0]) == 2


@pytest.mark.parametrize(
    ("pattern", "fault", "trial", "symptom"),
    [
        (
            r"assign match_detected = [^;]*;",
            "assign match_detected = data_in != 0;",
            "words",
            "a wrong word",
        ),
        (r"is_retry <= [^;]+;", "is_retry <= 0;", "writes", "a write was made twice"),
    ],
    ids=["CRC ignored", "retry obeyed"],
)
def test_a_planted_fault_is_found(pattern, fault, trial, symptom, verilog, tmp_path):
    faulty, count = re.subn(pattern, fault, verilog)
    assert count
    chip = build(faulty, tmp_path, simulator="icarus")
    with SimulatedBoard(chip, seed=1) as board, pytest.raises(AssertionError, match=symptom):
        if trial == "writes":
            write_singly(board, 15)
        else:
            a_corrupt_write_does_nothing(board)


def a_corrupt_write_does_nothing(board):
    link = SerialLink(board)
    link.write(PLAIN[0], 7)
    frame = bytearray(Burst(PLAIN[0] // 4, 1, np.array([7], dtype=np.uint32)).frame(tag=99))
    frame[15] ^= 1
    board.write(frame)
    assert link.read(PLAIN[0]) == 7, "a wrong word"


def test_a_corrupt_write_does_nothing(board):
    a_corrupt_write_does_nothing(board)


def test_an_error_ends_its_burst_and_is_reported(board):
    link = SerialLink(board)
    link.write(0, 7)
    for address in (4 * REFUSED, 4 * SILENT, 4 * WORDS, 1 << 29):
        with pytest.raises(ToolError, match=f"the read at {address:#x} with a bus error"):
            link.read(address)
        with pytest.raises(ToolError, match=f"the write at {address:#x} with a bus error"):
            link.write(address, 9)
    with pytest.raises(ToolError, match="the write of 2 words at 0x1ffc with a bus error"):
        link.write_words(4 * np.array([WORDS - 1, WORDS]), np.array([1, 2]))
    assert link.read(0) == 7


def test_a_frame_too_short_for_its_count_is_an_error_that_spares_the_next(board):
    fields = np.array([5 | 1 << 7 | 99 << 8, PLAIN[0] // 4, 2**32 - 1, 0], dtype="<u4")
    board.write(framed(fields.tobytes() + b"\0"))
    assert unframed(board.read(6)) == bytes([5 | 1 << 7])
    move_random_words(SerialLink(board), seed=3, rounds=1, most=5)


def test_word_messages_and_frames_share_the_line(board):
    bus, link = SerialBus(board), SerialLink(board)
    for word in range(3):
        bus.write(PLAIN[0], word)
        link.write(PLAIN[1], word + 10)
        assert (link.read(PLAIN[0]), bus.read(PLAIN[1])) == (word, word + 10)


def digits(payload):
    """Written out, so that the documented protocol cannot drift."""
    number = int.from_bytes(payload + zlib.crc32(payload).to_bytes(4, "little"), "little")
    count = -(-(len(payload) + 4) * 8 // 7)
    return bytes(number >> 7 * k & 0x7F | 0x80 * (k < count - 1) for k in range(count))


def test_the_bytes_are_as_documented(board):
    # Tag 3 writes three words from word 16, which differ in bits 0 and 4.
    board.write(digits(bytes.fromhex("83020000 10000000 11000000 00ff0000 0d")))
    assert board.read(99) == digits(b"\3")
    board.write(digits(bytes.fromhex("04020000 10000000 0000")))
    assert board.read(99) == digits(bytes.fromhex("00ff0000 01ff0000 11ff0000 04"))


class Babbler(io.RawIOBase):
    def __init__(self, text):
        self._text = text

    def read(self, size):
        return self._text

    def write(self, data):
        return len(data)


@pytest.mark.parametrize("text", [b"", b"login: ", b"\xff" * 99], ids=["silence", "text", "noise"])
def test_a_line_with_no_board_is_an_error(text):
    with pytest.raises(ToolError, match=r"no good reply to the read at 0x0 in 0.2 s; check the"):
        SerialLink(Babbler(text), timeout=0.2).read(16)
