import io
from functools import cache

import pytest

from foveate_hdl.fpga.link.serial_bus import SerialBus
from foveate_hdl.fpga.top import FpgaTop
from foveate_model.support.errors import InputError, ToolError
from tests.hdl.icarus import BenchError, Design, run_bench
from tests.hdl.scratchpad import Scratchpad


@cache
def design(clocks_per_bit):
    return Design.emit(FpgaTop(Scratchpad(), clocks_per_bit=clocks_per_bit))


@pytest.mark.parametrize(
    ("clocks_per_bit", "standard"), [(8, "2012"), pytest.param(11, "2005", marks=pytest.mark.slow)]
)
def test_the_host_reaches_the_bus_over_the_line(clocks_per_bit, standard, tmp_path):
    emitted = design(clocks_per_bit)
    run_bench("serial_bridge", emitted, tmp_path, standard=standard, clocks_per_bit=clocks_per_bit)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pattern", "fault", "symptom"),
    [
        ("failed <= bus_refused", "failed <= 0", "an error went unreported"),
        (r"garbled <= [^;]+;", "garbled <= 0;", "a garbled command was obeyed"),
    ],
    ids=["error dropped", "break ignored"],
)
def test_the_bench_finds_a_planted_fault(pattern, fault, symptom, tmp_path):
    with pytest.raises(BenchError, match=f"AssertionError: {symptom}"):
        run_bench("serial_bridge", design(8).edited(pattern, fault), tmp_path, clocks_per_bit=8)


def answering(reply):
    """A bus on a stream whose first five bytes the command overwrites."""
    return SerialBus(io.BytesIO(bytes(5) + reply))


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (b"", "no reply to the read at 0x10; check the port"),
        (b"\x81\0\0", "no reply to the read at 0x10"),
        (b"\x81\0\0\x81\0\0", "the reply to the read at 0x10 is garbled"),
        (b"\x81\x7f\0\0\0\0", "the reply to the read at 0x10 is garbled"),
        (b"login: " * 1000, "4096 bytes came, but no reply"),
    ],
    ids=["silence", "cut short", "header in a word", "word too wide", "another device"],
)
def test_a_bad_reply_is_an_error(reply, message):
    with pytest.raises(ToolError, match=message):
        answering(reply).read(16)


@pytest.mark.parametrize(
    ("address", "value", "message"),
    [
        (6, 0, "the address is 0x6; give a multiple of 4"),
        (1 << 30, 0, "the address is 1073741824; give a whole number from 0 to 1073741820"),
        (0, -1, "the word is -1; give a whole number from 0 to 4294967295"),
    ],
)
def test_an_impossible_access_is_refused(address, value, message):
    with pytest.raises(InputError, match=message):
        answering(b"").write(address, value)
