"""Many runs at once: sweeps, yield and the 1987 experiments."""
