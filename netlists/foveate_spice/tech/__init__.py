"""The technologies: the circuit of each cell."""
