"""A root found by spreading activation through an infinite tree of neurons (Part II, eq. 94)."""

import math

import foveate as fv

tree = fv.bisection_tree(lambda x: math.cos(x) - x, 0, 1, tolerance=1e-3)
