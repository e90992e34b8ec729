"""The parts of a chip: their description, and how a chip departs from it."""
