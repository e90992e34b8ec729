"""What is particular to the torus: a mesh in memory, and a window that rolls and jumps."""
