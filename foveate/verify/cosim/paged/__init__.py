"""A paged machine's side of a co-simulation: its fabric, against the bit-exact model."""
