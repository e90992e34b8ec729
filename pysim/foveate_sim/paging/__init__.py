"""Paged machines: a small array of physical neurons visits a large network held in memory."""
