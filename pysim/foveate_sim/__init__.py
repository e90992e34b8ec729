"""Behavioural simulation of networks and machines."""
