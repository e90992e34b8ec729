"""The transistor macro in ngspice: one anneal through its pins, against its fitted model."""
