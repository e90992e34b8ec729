"""The generator of a circuit that is wired for one problem."""
