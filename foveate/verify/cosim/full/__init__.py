"""A full machine's side of a co-simulation: its sequencer, driving its circuit in ngspice."""
