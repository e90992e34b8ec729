"""A whole chip, with the driver at the other end of its serial line."""

import cocotb
import numpy as np
from cocotb.task import bridge

from foveate.hdl import Design, Driver, SerialBus
from foveate.problems import maxcut
from tests.hdl.benches.serial_line import SerialLine


@cocotb.test()
async def the_driver_cuts_every_edge_of_a_path(dut):
    line = await SerialLine(dut).power_on()
    design, bus = Design(**line.settings["options"]), SerialBus(line)
    path = maxcut(np.eye(4, k=1) + np.eye(4, k=-1))

    def host():
        return Driver(design, bus.read, bus.write).solve(path, visits=12, cycles=3, seed=1)

    assert (dut.busy.value, dut.done.value, dut.wifi_gpio0.value) == (0, 0, 1)
    result = await bridge(host)()
    assert (result.value, result.cost["visits"]) == (3, 12)
    assert (dut.busy.value, dut.done.value) == (0, 1)
