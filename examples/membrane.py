"""The weak membrane: a smooth surface f under a noisy picture, torn where a line is on."""

import numpy as np

import foveate as fv

d = np.pad(np.full((4, 4), 0.6), 2) + 0.2 + np.random.default_rng(0).normal(0, 0.04, (8, 8))
stiffness, line_cost = 2.0, 0.08

f = fv.linear("f", (8, 8), initial=d, tau=8)
lx, ly = fv.binary("lx", (8, 7)), fv.binary("ly", (7, 8))
E = ((f - d) ** 2).sum()
for line, step in ((lx, f.diff(axis=1)), (ly, f.diff(axis=0))):
    E += (stiffness * step**2 * (1 - line) + line_cost * line).sum()

cycle = fv.blocks(E, {"lines": [lx, ly], "surface": f}, duration=2)
problem = fv.Problem(cycle, fv.Schedule(cycles=6, gain=(10, 60)))
