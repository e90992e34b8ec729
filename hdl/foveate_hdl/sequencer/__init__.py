"""The sequencer of a full machine: the clocks, levels and clamp enables of its deck."""
