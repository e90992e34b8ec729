"""A clocked objective as a network: its equations, schedule and noise."""
