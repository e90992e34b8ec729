"""Geometry from a circuit: leaf cells, placement and routing, the files, and their checks."""
