"""A paged machine's analog array: its circuit, its fast model and its trimming."""
