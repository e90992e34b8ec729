"""A machine's digital side: its description, Verilog, bitstream, driver and predicted run."""
