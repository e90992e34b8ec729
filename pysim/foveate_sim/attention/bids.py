"""What each neuron bids for a place in the focus: its score, and under noise its wait as well."""

import math

import numpy as np

from foveate_model.types import Ints
from foveate_sim.paging.scene import Scene

AGEING = 1.0


class Bids:
    """`values` holds score + ageing·σ·(sweeps since the neuron's last visit), with the noise σ.

    Noise leaves the restless neurons with high scores however often they are visited, and the
    rest would never be annealed. A sweep is as many visits as could cover the network once.
    """

    def __init__(self, scene: Scene, ageing: float) -> None:
        self._scene, self._ageing, self._scores = scene, ageing, scene.scores()
        self.values, self._waits = self._scores.copy(), np.zeros(scene.size)
        self._sweep, self._visits = math.ceil(scene.size / scene.capacity), 0
        self._rate = 0.0

    def refresh(self, visited: Ints) -> Ints:
        """Gives the neurons whose bids may have changed."""
        changed, rate = self._scene.refresh(), self._ageing * self._scene.noise
        if not rate and not self._rate:
            self.values[changed] = self._scores[changed]
            return changed
        self._waits[visited] = 0
        self._visits += 1
        if is_older := self._visits % self._sweep == 0:
            self._waits += 1
        is_general, self._rate = is_older or rate != self._rate, rate
        if is_general:
            self.values[:] = self._scores + rate * self._waits
            return np.arange(len(self.values))
        changed = np.concatenate([changed, visited])
        self.values[changed] = self._scores[changed] + rate * self._waits[changed]
        return changed

    def are_spent(self, best: float) -> bool:
        """Whether a visit would be in vain, given the best bid."""
        return not best and not self._scene.noise
