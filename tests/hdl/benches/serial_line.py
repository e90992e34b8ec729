"""The far end of a chip's serial line, as the blocking byte stream that a host program expects.

Call it from a function under `cocotb.task.bridge`.
"""

import json
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.queue import Queue
from cocotb.task import resume
from cocotb.triggers import FallingEdge, SimTimeoutError, Timer, with_timeout

from foveate_hdl.fpga.top import RESET_CLOCKS

CLOCK_PS = 10_000
PATIENCE_BITS = 60


class SerialLine:
    """`skew` is the fraction by which the host's bits are longer than the chip's."""

    def __init__(self, dut, *, skew=0.0):
        self.settings = json.loads(Path("bench.json").read_text())["settings"]
        self._dut = dut
        self._bit_ps = 2 * round(self.settings["clocks_per_bit"] * CLOCK_PS * (1 + skew) / 2)
        self._received = Queue()

    async def power_on(self):
        self._dut.uart_rx.value = 1
        Clock(self._dut.clk, CLOCK_PS, "ps", impl="gpi").start(start_high=False)
        cocotb.start_soon(self._listen())
        await Timer((RESET_CLOCKS + 4) * CLOCK_PS, "ps")
        return self

    @resume
    async def write(self, data):
        for byte in data:
            for level in (0, *(byte >> bit & 1 for bit in range(8)), 1):
                await self._hold(level, 1)

    @resume
    async def read(self, size):
        assert size == 1
        try:
            byte = await with_timeout(self._received.get(), PATIENCE_BITS * self._bit_ps, "ps")
        except SimTimeoutError:
            return b""
        return bytes([byte])

    @resume
    async def pull_low(self, bits):
        """A glitch or a break, and then time for any frame to end."""
        await self._hold(0, bits)
        await self._hold(1, 12)

    async def _hold(self, level, bits):
        self._dut.uart_rx.value = level
        await Timer(round(bits * self._bit_ps), "ps")

    async def _listen(self):
        while True:
            await FallingEdge(self._dut.uart_tx)
            levels = []
            for wait in (self._bit_ps // 2, *[self._bit_ps] * 9):
                await Timer(wait, "ps")
                levels.append(int(self._dut.uart_tx.value))
            assert (levels[0], levels[9]) == (0, 1), f"the chip sent a bad frame: {levels}"
            self._received.put_nowait(sum(level << bit for bit, level in enumerate(levels[1:9])))
