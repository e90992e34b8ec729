"""Machines as Verilog: write one, co-simulate it, route it, and drive it."""

from foveate.cosim.run import cosimulate
from foveate.fabric.design import Design
from foveate.fabric.driver import Driver
from foveate.fabric.fpga import build_bitstream
from foveate.fabric.verilog import write_verilog
from foveate_hdl.fpga.serial_bus import SerialBus

__all__ = ["Design", "Driver", "SerialBus", "build_bitstream", "cosimulate", "write_verilog"]
