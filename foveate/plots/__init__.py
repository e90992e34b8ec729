"""The pictures that a run folder holds."""
