"""A paged machine's analog array: its design, its fast model, its run in ngspice and its trims."""
