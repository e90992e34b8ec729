"""The cocotb bench, inside the simulator: the driver on a Wishbone master, and a referee."""

import json
from pathlib import Path
from typing import Any, TextIO

import cocotb
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles, Timer
from cocotbext.wishbone.driver import WBOp, WishboneMaster

from foveate.build.driver import Driver
from foveate.verify.cosim import harness, monitor
from foveate.verify.cosim.circuit import CircuitArray
from foveate.verify.cosim.config import OUTCOME, PROGRESS, CosimConfig
from foveate.verify.cosim.scoreboard import Scoreboard
from foveate_hdl.host.host import Host
from foveate_hdl.host.register_map import WORD_BYTES
from foveate_model.support.errors import ToolError

_WIRES = {x: x for x in ("cyc", "stb", "we", "adr", "ack")} | {"datwr": "dat_w", "datrd": "dat_r"}
_ACKNOWLEDGED = 1
_PATIENCE_CLOCKS = 100_000


class BusError(Exception):
    """The machine refused an access, or gave an X."""


class Bus:
    """The driver's two functions, for the thread that it runs in."""

    def __init__(self, dut: Any) -> None:
        self._master = WishboneMaster(dut, "wb", dut.clk, signals_dict=_WIRES)
        self.read, self.write = resume(self._access), resume(self._access)

    async def _access(self, address: int, word: int | None = None) -> int:
        access = WBOp(address // WORD_BYTES, word, acktimeout=_PATIENCE_CLOCKS)
        (reply,) = await self._master.send_cycle([access])
        if reply.ack != _ACKNOWLEDGED or not reply.datrd.is_resolvable:
            raise BusError(f"the bus gives an error or an X at address {address:#x}")
        return int(reply.datrd)


@cocotb.test()
async def machine_follows_the_model(dut: Any) -> None:
    order = CosimConfig.load(Path())
    circuit = None
    if order.circuit is not None:
        circuit = CircuitArray(order.job, order.array_design, Path(), order.circuit.timeout)
    await Timer(1, "ns")
    bus = Bus(dut)
    with Path(monitor.TRACE).open() as trace:
        if order.reset_after is not None:
            await _begin(dut, bus, order)
            await ClockCycles(dut.clk, order.reset_after)
        driver = await _begin(dut, bus, order)
        referee = Scoreboard(order.job, lambda x: dut.samples.set(x), circuit)
        try:
            await _follow(dut, trace, referee, driver)
        except ToolError as error:
            failure = f"visit {len(referee.visits) + 1}: {error}"
            Path(OUTCOME).write_text(json.dumps({"failure": failure}))
            return
    outcome: dict[str, Any] = {"state": None, "counters": {}}
    if not referee.has_hung:
        outcome = await bridge(_read_back)(bus, order, referee)
    outcome |= {"visits": referee.visits, "mismatches": referee.mismatches}
    outcome["predicted_clocks"] = None if referee.mismatches else referee.twin.timing.clocks
    outcome["circuit"] = circuit and vars(circuit.findings)
    Path(OUTCOME).write_text(json.dumps(outcome, default=lambda array: array.tolist()))


async def _begin(dut: Any, bus: Bus, order: CosimConfig) -> Driver:
    dut.rst.value = 1
    await ClockCycles(dut.clk, 1)
    dut.rst.value = 0

    def load_and_start() -> Driver:
        driver = Driver(order.design, bus.read, bus.write)
        driver.load(order.problem, **order.run)
        driver.start()
        return driver

    return await bridge(load_and_start)()


async def _follow(dut: Any, trace: TextIO, referee: Scoreboard, driver: Driver) -> None:
    """From the last reset to the end of the run, which the first mismatch brings forward."""
    await dut.heed.value_change
    lines, is_stopping = trace.read().rpartition(f"{harness.RESET}\n")[2].splitlines(), False
    while True:
        for line in lines:
            referee.follow(line)
        if referee.has_ended:
            return
        if referee.mismatches and not is_stopping:
            is_stopping = True
            await bridge(driver.stop)()
        else:
            Path(PROGRESS).write_text(str(referee.twin.last.progress if referee.twin.last else 0))
            await dut.heed.value_change
        lines = trace.read().splitlines()


def _read_back(bus: Bus, order: CosimConfig, referee: Scoreboard) -> dict[str, Any]:
    job, host = order.job, Host(order.job.build, bus.read, bus.write)
    (u, v, lines), counters = host.memory(job), host.counters()
    if not referee.mismatches:
        referee.mismatches += referee.twin.final_differences(u, v, counters)
    return {"state": job.mapping.state(v, job.last_gain, lines), "counters": counters}
