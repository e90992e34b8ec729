"""Run folders: their results, their JSON and their provenance."""
