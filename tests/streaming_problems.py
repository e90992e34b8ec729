"""Random problems for the streaming machines."""

import numpy as np
from scipy.sparse import csr_array

import foveate as fv
from foveate_model.network.mesh import Mesh
from foveate_model.structure.mesh import NO_NEIGHBOUR, neighbour_table


def _ising(first, second, size, rng, steps, biased):
    """The weights are whole numbers up to ±`steps`, or with no steps Gaussian."""
    count = len(first)
    whole = rng.integers(1, (steps or 1) + 1, count) * rng.choice([-1, 1], count)
    weights = whole if steps else rng.normal(size=count)
    couplings = csr_array((weights.astype(float), (first, second)), shape=(size, size))
    return fv.ising(couplings + couplings.T, rng.normal(size=size) * (steps or 1) * biased)


def random_mesh(width, height, periodic="", *, steps=1, biased=False, seed=0):
    table = neighbour_table(Mesh(width, height, periodic))[:, [1, 3]]
    first, way = np.nonzero(table != NO_NEIGHBOUR)
    return _ising(first, table[first, way], len(table), np.random.default_rng(seed), steps, biased)


def random_graph(size, degree, *, steps=1, biased=False, seed=0):
    rng = np.random.default_rng(seed)
    first, second = np.nonzero(np.triu(rng.random((size, size)) < degree / size, 1))
    return _ising(first, second, size, rng, steps, biased)


def noisy_disc(side, *, patch=0, seed=0):
    """A two-label image, with a bright square of side `patch` painted on its background."""
    y, x = np.indices((side, side)) / side - 0.5
    image = np.where(x**2 + y**2 < 0.1, 0.65, 0.3)
    image[side // 16 :, side // 8 :][:patch, :patch] = 0.7
    image += np.random.default_rng(seed).normal(0, 0.12, image.shape)
    return fv.segmentation(image.clip(0, 1), means=(0.3, 0.65), smoothness=0.04)
