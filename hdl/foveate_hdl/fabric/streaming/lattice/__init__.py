"""The lattice: a row of cells, and the memories that stream a mesh through it."""
