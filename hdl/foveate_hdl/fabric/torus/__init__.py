"""The torus's own logic: a mesh in memory, and a window that rolls and jumps."""
