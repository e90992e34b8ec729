"""Bit-exact models of the switching fabric, against which its Verilog is checked."""
