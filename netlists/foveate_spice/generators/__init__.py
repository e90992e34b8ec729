"""The circuit generators: one for a fixed problem, and one for programmable arrays."""
