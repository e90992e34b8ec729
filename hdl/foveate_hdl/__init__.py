"""The switching fabric in Amaranth, and its Verilog."""
