"""Errors, checks on numbers, safe writing of folders, and running outside tools."""
