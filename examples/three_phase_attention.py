"""Three-phase attention (Part II, eq. 65): two of six neurons relax at a time, chosen by a kWTA."""

import numpy as np

import foveate as fv

s = fv.spin("s", 6, gain=1.5)
E = (-s @ s.roll(1) / 5 - np.array([0.9, -0.75, 0.6, -0.5, 0.4, -0.3]) @ s).named("E")

problem = fv.Problem(fv.three_phase_attention(E, s, k=2), fv.Schedule(cycles=3))
