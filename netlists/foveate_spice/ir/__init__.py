"""Circuits as data."""
