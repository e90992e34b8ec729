"""What each neuron bids for a place in the focus: its score, and under noise its wait as well."""

import math

import numpy as np

from foveate_model.machines.words import WAIT_BITS
from foveate_model.support.types import Ints
from foveate_sim.paging.scene import Scene

AGEING = 1.0


class Priorities:
    """`values` holds score + ageing·σ·(sweeps since the neuron's last visit), with the noise σ.

    Noise leaves the restless neurons with high scores however often they are visited, and the
    rest would never be annealed. A sweep is as many visits as could cover the network once.
    """

    def __init__(self, scene: Scene, ageing: float) -> None:
        self._scene, self._ageing, self._scores = scene, ageing, scene.scores()
        self.values, self._stamps = scene.bids, np.zeros(scene.size, dtype=np.int64)
        self.values[:] = self._scores
        self._sweep, self._visits = math.ceil(scene.size / scene.capacity), 0
        self._rate = ageing * scene.noise

    def refresh(self, visited: Ints) -> Ints:
        """Gives the neurons whose bids may have changed."""
        changed, rate = self._scene.refresh(), self._ageing * self._scene.noise
        self._stamps[visited] = before = self._visits // self._sweep
        self._visits += len(visited) > 0
        sweeps = self._visits // self._sweep
        if rate != self._rate or (rate and sweeps > before):
            changed = np.arange(len(self.values))
        elif rate:
            changed = np.concatenate([changed, visited])
        self._rate, waits = rate, (sweeps - self._stamps[changed]) & (1 << WAIT_BITS) - 1
        self._scene.set_bids(changed, self._scores[changed] + rate * waits)
        return changed

    def are_spent(self, best: float) -> bool:
        """Whether a visit would be in vain, given the best bid."""
        return not best and not self._scene.noise
