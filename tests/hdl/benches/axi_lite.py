"""A machine's AXI-Lite port under cocotbext-axi's master, with stalls on all five channels."""

import json
import logging
import random
from pathlib import Path

import cocotb
import networkx as nx
from cocotb.clock import Clock
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles, RisingEdge, Timer
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp

import foveate as fv
from foveate.build.verilog import address_map
from foveate_hdl.fabric.registers import DONE


def stalls():
    """Spells of none, of some and of many."""
    while True:
        chance = random.choice([0, 0.3, 0.8])
        yield from (random.random() < chance for _ in range(40))


async def watch(dut, channel, payload):
    """An answer stays as it is until it is taken."""
    valid, ready, waiting = dut[f"s_axi_{channel}valid"], dut[f"s_axi_{channel}ready"], None
    while True:
        await RisingEdge(dut.clk)
        offer = [str(x.value) for x in (valid, *(dut[f"s_axi_{name}"] for name in payload))]
        assert waiting in (None, offer), f"an answer on {channel} changed before it was taken"
        waiting = offer if valid.value and not ready.value else None


@cocotb.test(timeout_time=5, timeout_unit="ms")
async def the_port_keeps_the_rules(dut):
    settings = json.loads(Path("bench.json").read_text())["settings"]
    design = fv.hdl.Design(settings["machine"], **settings["options"])
    layout = address_map(design)
    await Timer(1, "ns")
    master = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axi"), dut.clk, dut.rst)
    writer, reader = master.write_if, master.read_if
    for side in (writer, reader):
        side.log.setLevel(logging.WARNING)
    writing = writer.aw_channel, writer.w_channel, writer.b_channel
    for channel in (*writing, reader.ar_channel, reader.r_channel):
        channel.set_pause_generator(stalls())
    dut.rst.value = 1
    Clock(dut.clk, 10, "ns").start(start_high=False)
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0
    cocotb.start_soon(watch(dut, "b", ["bresp"]))
    cocotb.start_soon(watch(dut, "r", ["rresp", "rdata"]))

    async def write(address, word):
        assert (await master.write(address, word.to_bytes(4, "little"))).resp == AxiResp.OKAY

    async def read(address):
        answer = await master.read(address, 4)
        assert answer.resp == AxiResp.OKAY
        return int.from_bytes(answer.data, "little")

    async def exercise(address):
        for word in random.sample(range(256), 4):
            await write(address, word)
            assert await read(address) == word, "a word was not kept"

    table = 4 * layout.windows[settings["window"]].address
    for task in [cocotb.start_soon(exercise(table + 4 * k)) for k in range(8)]:
        await task

    await write(table, 0x1234)
    assert (await master.write(table + 1, b"\xff")).resp == AxiResp.SLVERR, "a byte was taken"
    assert (await master.read(table + 1, 1)).data == b"\x12"
    assert (await master.read(4 * 15, 4)).resp == AxiResp.SLVERR
    assert (await master.write(0, bytes(4))).resp == AxiResp.SLVERR

    problem, run = fv.maxcut(nx.cycle_graph(6)), settings["run"]
    driver = await bridge(fv.hdl.Driver)(design, resume(read), resume(write))
    await bridge(lambda: driver.load(problem, **run))()
    status = 4 * layout.registers["status"].address
    for clears in (False, True):
        await bridge(driver.start)()
        await ClockCycles(dut.clk, 4)
        assert not dut.irq.value, "irq is high during a run"
        await RisingEdge(dut.irq)
        await read(0)
        assert dut.irq.value and dut.done.value, "irq fell before status was read"
        if clears:
            assert await read(status) == DONE
            assert not dut.irq.value, "irq stays high"

    found = await bridge(lambda: driver.solve(problem, **run))()
    model = fv.solve(problem, machine=design, replicas=1, **run)
    assert (found.cost, list(found.solution)) == (model.cost, list(model.solution))
