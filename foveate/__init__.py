"""Compile an optimisation problem into analog hardware that solves it."""
