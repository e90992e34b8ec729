"""Errors, checks on numbers, folders and outside tools: what every other part uses."""
