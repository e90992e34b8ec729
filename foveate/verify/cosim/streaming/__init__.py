"""The co-simulation of a streaming machine."""
