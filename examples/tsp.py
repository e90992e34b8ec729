"""Hopfield and Tank's network for a tour of ten cities, with and without multiplier neurons."""

import numpy as np

import foveate as fv

cities = np.random.default_rng(0).random((10, 2))

# Ready-made problems decode V into a tour, and score it by the cities' own distances.
with_multipliers = fv.tsp(cities)
with_penalties = fv.tsp(cities, constraints="penalty")

# The same network written out. V[city, day] is 1 if the city is visited on that day.
D = np.linalg.norm(cities[:, None] - cities, axis=2)
V = fv.binary("V", (10, 10), initial=0.1, jitter=0.1)
rows, columns = V.sum(axis=1) - 1, V.sum(axis=0) - 1
length = (V * (D @ V.roll(1, axis=1))).sum()
E = length + (rows @ rows + columns @ columns) / 2 - 0.2 * (V**2).sum()
E += fv.multiplier("λ", 10) @ rows + fv.multiplier("μ", 10) @ columns

problem = fv.Problem(
    fv.clocked(E, duration=1, energy=length), fv.Schedule(cycles=60, gain=(2.5, 50))
)
