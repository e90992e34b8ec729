"""Lowering of networks to circuits, and running them in ngspice."""
