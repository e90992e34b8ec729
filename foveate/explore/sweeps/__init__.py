"""Design-space sweeps: simulate many designs, choose the smallest, and co-simulate it."""
