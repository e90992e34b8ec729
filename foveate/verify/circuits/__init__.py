"""A problem's own circuit: its design, its run in ngspice and its cross-check."""
