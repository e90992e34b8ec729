"""The attention mechanisms of Part II, §4, as clocked objectives on one ring of eight neurons."""

import numpy as np

import foveate as fv

s = fv.spin("s", (2, 2, 2), gain=1.5)
ring, fields = s.ravel(), np.array([0.8, 0.2, -0.55, -0.6, 0.1, 0.3, -0.7, 0.45])
E = (-ring @ ring.roll(1) / 5 - fields @ ring).named("E")
blocks, schedule = np.arange(8).reshape(s.shape) // 2, fv.Schedule(cycles=2)

queue = fv.Problem(fv.queue_attention(E, s, k=2), schedule)
variable_queue = fv.Problem(fv.queue_attention(E, s, k=4, above=1.5), schedule)
block = fv.Problem(fv.block_attention(E, s, blocks), schedule)
synergy = fv.Problem(fv.synergy_attention(E, s, blocks, k=2), schedule)
orthogonal = fv.Problem(fv.orthogonal_attention(E, s, (1, 1, 1)), fv.Schedule(cycles=1))
