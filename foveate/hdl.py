"""Machines as Verilog: write one, co-simulate it, route it, and drive it."""

from foveate.build.design import Design
from foveate.build.driver import Driver
from foveate.build.fpga import build_bitstream
from foveate.build.verilog import write_verilog
from foveate.verify.board.run import run_on_board
from foveate.verify.cosim.run import cosimulate
from foveate_hdl.fpga.link.serial_bus import SerialBus
from foveate_hdl.fpga.link.serial_link import SerialLink

__all__ = [
    "Design",
    "Driver",
    "SerialBus",
    "SerialLink",
    "build_bitstream",
    "cosimulate",
    "run_on_board",
    "write_verilog",
]
