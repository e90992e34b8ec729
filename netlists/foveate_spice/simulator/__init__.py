"""The circuit simulator: running ngspice on a deck, and reading its waveforms."""
