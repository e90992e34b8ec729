"""Circuits: write a deck, run it in ngspice, and check it against the model."""
