"""Each kind of problem: its data, its exact score and the network that solves it."""
