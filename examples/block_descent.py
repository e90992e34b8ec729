"""Block coordinate descent on a frustrated ring, with the blocks found by graph colouring."""

import numpy as np

import foveate as fv

s = fv.spin("s", 7)
E = s @ s.roll(1) / 2 + np.linspace(-0.1, 0.1, 7) @ s

problem = fv.Problem(fv.blocks(E, duration=2), fv.Schedule(cycles=8, gain=(1, 6)))

# Each phase lasts until its block has settled, or at most 10 τ.
self_timed = fv.Problem(fv.blocks(E, settle=1e-3), problem.schedule)
