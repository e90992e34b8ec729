"""Each kind of problem: its data, its decoder and its exact score."""
