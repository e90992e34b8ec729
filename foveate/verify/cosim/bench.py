"""The cocotb test, inside the simulator. It carries out the requests that `relay.py` sends."""

from pathlib import Path
from typing import Any

import cocotb
from cocotb.triggers import ClockCycles, Timer
from cocotbext.wishbone.driver import WBOp, WishboneMaster

from foveate.verify.cosim.relay import BUS_FAULT, REPLIES, REQUESTS, BusError

_WIRES = {x: x for x in ("cyc", "stb", "we", "adr", "ack")} | {"datwr": "dat_w", "datrd": "dat_r"}
_ACKNOWLEDGED = 1
_PATIENCE_CLOCKS = 100_000


class Bus:
    """A master on the machine's Wishbone port."""

    def __init__(self, dut: Any) -> None:
        self._master = WishboneMaster(dut, "wb", dut.clk, signals_dict=_WIRES)
        self._word_bytes = len(dut.wb_dat_w) // 8

    async def access(self, address: int, word: int | None = None) -> int:
        """Write the word at a byte's address, or with no word read one."""
        access = WBOp(address // self._word_bytes, word, acktimeout=_PATIENCE_CLOCKS)
        (reply,) = await self._master.send_cycle([access])
        if reply.ack != _ACKNOWLEDGED or not reply.datrd.is_resolvable:
            raise BusError(address)
        return int(reply.datrd)


@cocotb.test()
async def serve_requests(dut: Any) -> None:
    await Timer(1, "ns")
    bus = Bus(dut) if hasattr(dut, "wb_cyc") else None
    with Path(REQUESTS).open() as requests, Path(REPLIES).open("wb", buffering=0) as replies:
        replies.write(b"0")
        for request, *words in map(str.split, requests):
            numbers, reply = [int(word, 16) for word in words], 0
            if request == "access" and bus:
                try:
                    reply = await bus.access(*numbers)
                except BusError:
                    reply = BUS_FAULT
            elif request == "clocks":
                await ClockCycles(dut.clk, numbers[0])
            elif request == "wait":
                await dut.callback.value_change
            else:
                getattr(dut, request).value = numbers[0]
            replies.write(b"%x" % reply)
