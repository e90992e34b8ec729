"""A full machine's circuit as its sequencer drives it."""
