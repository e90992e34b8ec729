"""Put four talks into three sessions, so that most listeners can come. Run talks.py:problem."""

import numpy as np

import foveate as fv

minutes = np.array([40, 30, 30, 20])
listeners = np.array([[9, 5, 2], [8, 6, 3], [7, 7, 1], [6, 2, 4]])  # by talk and session

x = fv.binary("x", listeners.shape)
problem = fv.Problem(
    (listeners * x).sum(),
    sense="max",
    constraints={
        "once": x.sum(axis=1) == 1,
        "hour": minutes @ x <= 60,
        "apart": x[1] + x[2] <= 1,
    },
)
