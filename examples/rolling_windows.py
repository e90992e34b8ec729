"""The paper's own rolling windows (Part II, eq. 88): one rolls from its home onto the work."""

import numpy as np

import foveate as fv

target = np.zeros((4, 8))
target[:, 3:7] = 1

x = fv.linear("x", target.shape)
E = (((x - target) ** 2).sum() / 2).named("E")

problem = fv.Problem(fv.rolling_attention(E, x, side=4), fv.Schedule(cycles=1))
