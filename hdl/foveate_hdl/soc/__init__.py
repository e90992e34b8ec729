"""A machine in a system on a chip: its bus and interrupt, load image, C driver and testbench."""
