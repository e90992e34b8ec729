"""Which machine to build: many designs run on the fast simulator, and the smallest confirmed."""
