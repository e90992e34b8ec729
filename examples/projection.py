"""Find the input for which a feed-forward network gives a wanted output (Part II, eqs. 22–24)."""

import numpy as np

import foveate as fv

rng = np.random.default_rng(1)
T1, T2 = rng.normal(size=(4, 3)), rng.normal(size=(2, 4)) / 2
wanted = np.array([0.5, -0.3])

x = fv.linear("x", 3, initial=[0.2, -0.1, 0.1])
h, y = fv.spin("h", 4, gain=1), fv.spin("y", 2, gain=1)

# The relaxation moves x down the error that the layers pass back; projection then catches them up.
error_at_h = (1 - h.held**2) * (T2.T @ ((1 - y.held**2) * (y.held - wanted)))
layers = [(h, T1 @ x), (y, T2 @ h)]
cycle = fv.projection(error_at_h @ T1 @ x, layers, relax_duration=0.3)

miss = ((y - wanted) ** 2).sum() / 2
problem = fv.Problem(fv.clocked(cycle, energy=miss), fv.Schedule(cycles=6))
