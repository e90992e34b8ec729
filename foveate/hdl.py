"""Machines as Verilog: write one, co-simulate it, route it, and drive it."""

from foveate.build.design import Design
from foveate.build.driver import Driver
from foveate.build.fpga import build_bitstream
from foveate.build.verilog import write_verilog
from foveate.verify.cosim.run import cosimulate
from foveate_hdl.fpga.serial_bus import SerialBus

__all__ = ["Design", "Driver", "SerialBus", "build_bitstream", "cosimulate", "write_verilog"]
