"""Twelve radio masts share two channels, so that the closest pairs differ."""

import numpy as np

import foveate as fv

places = np.random.default_rng(1).uniform(0, 10, (12, 2))
distances = np.linalg.norm(places[:, None] - places, axis=2)
interference = np.round(np.maximum(6 - distances, 0))
np.fill_diagonal(interference, 0)
problem = fv.maxcut(interference)
