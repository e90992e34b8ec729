"""Steepest descent with an analog line search, written out as in Part II, eq. 18."""

import numpy as np

import foveate as fv

A = np.array([[2.0, 0.5, 0.0], [0.5, 1.0, 0.3], [0.0, 0.3, 1.5]])
b = np.array([1.0, -0.5, 0.8])

x, old, w, s = fv.linear("x", 3), fv.linear("y", 3), fv.linear("w", 3), fv.linear("s")
E = (x @ A @ x / 2 - b @ x).named("E")

cycle = (
    s**2 / 2 + ((old - x.held) ** 2).sum() / 2 + ((w - fv.grad(E, x).held) ** 2).sum() / 2
    ^ E.subs({x: x.held + s * w.held})
    ^ ((x - old.held - s.held * w.held) ** 2).sum() / 2
)
problem = fv.Problem(fv.clocked(cycle, energy=E), fv.Schedule(cycles=3))

# The same construction comes ready-made. Here it stops once a cycle gains less than it costs.
ready_made = fv.Problem(fv.line_minimization(E, x), fv.Schedule(cycles=20), cycle_cost=1e-3)
