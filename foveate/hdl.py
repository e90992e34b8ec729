"""Machines as Verilog: write one, co-simulate it, route it, and drive it."""

from foveate.cosim.run import cosimulate
from foveate.design import Design
from foveate.driver import Driver
from foveate.fpga import build_bitstream
from foveate.verilog import write_verilog
from foveate_hdl.fpga.serial_bus import SerialBus

__all__ = ["Design", "Driver", "SerialBus", "build_bitstream", "cosimulate", "write_verilog"]
