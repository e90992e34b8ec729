"""Co-simulation: the emitted Verilog under cocotb, beside its model. `loop.py` has the flow."""
