"""Every cross-check and co-simulation."""
