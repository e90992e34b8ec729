"""A component as Verilog that people can review, and that is the same on every computer.

Amaranth's own back end goes through Yosys, which writes a module for every instance, numbers the
ports, and gives each gate a wire and each register a block. This one starts from the same netlist.
"""

from foveate_hdl.lib.verilog.library import add_copies, to_verilog

__all__ = ["add_copies", "to_verilog"]
