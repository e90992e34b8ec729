"""The Wishbone port of a small digital crossbar: what it stores, and what it refuses."""

import json
import random
from pathlib import Path

import cocotb
import networkx as nx
import pytest
from cocotb.clock import Clock
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles, Timer

import foveate as fv
from foveate.verify.cosim.bench import Bus
from foveate.verify.cosim.relay import BusError
from foveate_hdl.fabric.registers import DONE
from foveate_hdl.host.register_map import RegisterMap


@cocotb.test()
async def the_port_keeps_its_rules(dut):
    settings = json.loads(Path("bench.json").read_text())["settings"]
    design = fv.hdl.Design(settings["machine"], **settings["options"])
    await Timer(1, "ns")
    bus, layout = Bus(dut), RegisterMap(design.build)
    bus.read = bus.write = resume(bus.access)
    Clock(dut.clk, 10, "ns").start()
    dut.rst.value = 1
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0
    await bridge(while_idle)(bus, layout)
    await bridge(while_running)(bus, layout, design)


def is_refused(access, address, *word):
    try:
        access(4 * address, *word)
    except BusError:
        return True
    return False


def while_idle(bus, layout):
    for name, register in layout.registers.items():
        span, address = register.span, register.address
        for value in (span.start - 1, span.stop, 2**31 + span.start) if span else [0]:
            assert is_refused(bus.write, address, value % 2**32), f"{name} took {value}"
        if span and name != "control":
            assert bus.read(4 * address) == span.start
            bus.write(4 * address, span[-1])
            assert bus.read(4 * address) == span[-1]
    assert is_refused(bus.read, 15)
    assert is_refused(bus.read, layout.windows["cell_seed"].address)

    stored = {}
    for window in layout.windows.values():
        assert window.depth >> layout.index_bits or is_refused(
            bus.read, window.address + window.depth
        )
        if table := layout.tables.get(window.table):
            fields = enumerate(table.columns[window.column])
            mask = sum((1 << table.field_bits(field)) - 1 << 16 * half for half, field in fields)
            for address in (window.address, window.address + window.depth - 1):
                bus.write(4 * address, word := random.getrandbits(32))
                stored[address] = word & mask
    assert {address: bus.read(4 * address) for address in stored} == stored


def while_running(bus, layout, design):
    driver = fv.hdl.Driver(design, bus.read, bus.write)
    driver.load(fv.maxcut(nx.path_graph(4)), visits=10_000, cycles=1, dwell=1, attention="cyclic")
    driver.start()
    assert is_refused(bus.write, layout.registers["dwell"].address, 1)
    assert is_refused(bus.read, layout.windows["neuron_state"].address)
    with pytest.raises(fv.InputError, match="the machine is running"):
        driver.result()
    driver.stop()
    while driver.busy:
        pass
    assert bus.read(4 * layout.registers["status"].address) == DONE
    assert driver.result().cost["visits"] == 1

    # A second problem needs no reset.
    assert driver.solve(fv.maxcut(nx.cycle_graph(6)), visits=6, cycles=3, dwell=2).value == 6
