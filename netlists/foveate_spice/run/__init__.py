"""Runs of the generated circuits, and their waveforms in the model's units."""
