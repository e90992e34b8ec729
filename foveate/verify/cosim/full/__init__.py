"""The closed loop of a full machine: its sequencer under cocotb, and its circuit in ngspice."""
