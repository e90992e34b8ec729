"""The 1987 attention network on a small permutation problem: rates r set each neuron's speed."""

import foveate as fv

V = fv.binary("V", (4, 4), gain=20, initial=0.25, jitter=0.2)
rows, columns = V.sum(axis=1) - 1, V.sum(axis=0) - 1
E = (0.1 * (rows @ rows + columns @ columns) - 0.1 * (V**2).sum()).named("E")

settings = {"benefit": 20, "cost": 0.6, "rho": 0.2, "gain": 4}
rates = fv.Problem(fv.rate_attention(E, V, a=6, **settings), fv.Schedule(cycles=5))

# Product windows need one rate for each row and each column, instead of one for each neuron.
windows = fv.Problem(fv.rate_attention(E, V, a=8, windows=True, **settings), fv.Schedule(cycles=5))
