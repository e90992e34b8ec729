"""The programmable array in SKY130 transistors: its netlist, and decks that drive its pins."""
