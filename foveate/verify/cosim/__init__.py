"""Co-simulation: the emitted Verilog under cocotb, beside the bit-exact model."""
