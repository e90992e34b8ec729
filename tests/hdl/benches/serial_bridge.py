"""`SerialBus` against the bridge's Verilog, in front of a `Scratchpad`."""

import random

import cocotb
from cocotb.task import bridge

from foveate_hdl.fpga.link.serial_bus import SerialBus
from foveate_model.support.errors import ToolError
from tests.hdl.benches.serial_line import SerialLine
from tests.hdl.scratchpad import REFUSED, SILENT

# Written out, so that the documented protocol cannot drift: tag 0, word 5, 0x12345678.
WRITE = bytes([0xC0, 0, 0, 0, 5, 0x01, 0x11, 0x51, 0x2C, 0x78])
READ = bytes([0x80, 0, 0, 0, 5])
ADDRESS = 4 * 5


async def run_host(dut, host, **options):
    line = await SerialLine(dut, **options).power_on()
    await bridge(host)(SerialBus(line), line)


def complaint(access, *arguments):
    try:
        access(*arguments)
    except ToolError as error:
        return str(error)
    return "none"


@cocotb.test()
@cocotb.parametrize(skew=[-0.03, 0.0, 0.03])
async def words_come_back(dut, skew):
    def host(bus, line):
        addresses = [0, 4 * 255, *random.sample(range(16, 4 * 255, 4), 2)]
        words = [0, 2**32 - 1, random.getrandbits(32), random.getrandbits(32)]
        for address, word in zip(addresses, words, strict=True):
            bus.write(address, word)
        assert [bus.read(address) for address in addresses] == words, "words differ"

    await run_host(dut, host, skew=skew)


@cocotb.test()
async def the_bytes_are_as_documented(dut):
    def host(bus, line):
        line.write(WRITE)
        assert line.read(1) == b"\x80"
        line.write(READ)
        assert b"".join(line.read(1) for _ in range(7)) == b"\x80" + WRITE[5:]

    await run_host(dut, host)


@cocotb.test()
async def errors_are_reported_and_passed(dut):
    def host(bus, line):
        bus.write(0, 7)
        for address in (4 * REFUSED, 4 * 256, 1 << 29):
            for said in (complaint(bus.read, address), complaint(bus.write, address, 9)):
                assert f"at {address:#x} with a bus error" in said, "an error went unreported"
        assert complaint(bus.read, 4 * SILENT).startswith("no reply to the read at 0x8")
        assert bus.read(0) == 7

    await run_host(dut, host)


@cocotb.test()
async def a_broken_off_command_does_nothing(dut):
    def host(bus, line):
        bus.write(ADDRESS, 1)
        for length in range(1, len(WRITE)):
            line.write(WRITE[:length])
            assert bus.read(ADDRESS) == 1

        line.write(WRITE[:7])
        line.pull_low(15)
        line.write(WRITE[7:])
        assert bus.read(ADDRESS) == 1, "a garbled command was obeyed"

    await run_host(dut, host)


@cocotb.test()
async def a_glitch_and_an_unread_reply_are_ignored(dut):
    def host(bus, line):
        bus.write(0, 7)
        line.write(WRITE[:7])
        line.pull_low(0.25)
        line.write(WRITE[7:] + READ)
        assert bus.read(0) == 7
        assert bus.read(ADDRESS) == 0x12345678

    await run_host(dut, host)
