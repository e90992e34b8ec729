"""The noise ξ that every back end injects: a hash of the seed, replica, neuron and time slot.

With no generator state, any stretch of a run can be replayed alone, in any order, on any thread.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foveate_model.support.quantities import require_count
from foveate_model.support.types import Floats

# Chris Wellons's `lowbias32` integer hash.
MULTIPLIERS = (0x7FEB352D, 0x846CA68B)
# The sum of four uniform bytes is bell-shaped and bounded, and cheap in SIMD lanes.
BYTE_SUM_MEAN = 510.0
BYTE_SUM_DEVIATION = math.sqrt(4 * (256**2 - 1) / 12)
LARGEST_SAMPLE = BYTE_SUM_MEAN / BYTE_SUM_DEVIATION

BYTE_SUM_FRACTION = 7
"""A digital cell's ξ is the sum of its generator's bytes, less their mean, over 2⁷."""

START_SLOT = 2**32 - 1
"""The slot whose noise disturbs the starting state."""


def mix(words: Any) -> Any:
    x = np.atleast_1d(words).astype(np.uint32)
    x = (x ^ (x >> 16)) * np.uint32(MULTIPLIERS[0])
    x = (x ^ (x >> 15)) * np.uint32(MULTIPLIERS[1])
    return x ^ (x >> 16)


def xorshifted(words: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """The words that follow these in Marsaglia's generator."""
    mixed: Any = words ^ words << 13
    mixed ^= mixed >> 17
    return np.asarray(mixed ^ mixed << 5)


@dataclass(frozen=True)
class Noise:
    seed: int
    replica: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "seed", require_count("the seed", self.seed, least=0, most=2**63 - 1)
        )

    @property
    def key(self) -> int:
        """The one word that tells this seed's replica from the others."""
        return int(self.keys(1)[0])

    def keys(self, count: int) -> NDArray[np.uint32]:
        """Those of so many replicas, from this one on."""
        low, high = self.seed % 2**32, self.seed >> 32
        replicas = np.arange(self.replica, self.replica + count).astype(np.uint32)
        return np.asarray(mix(mix(mix(high + 1) ^ np.uint32(low)) + replicas))

    def generators(self, cells: int) -> NDArray[np.uint32]:
        """Where each cell of a digital array starts its xorshift32, which would stay at 0."""
        return np.asarray(mix(np.arange(cells, dtype=np.uint32) ^ np.uint32(self.key)) | 1)

    def sample(self, neurons: int, slot: int) -> Floats:
        """ξ for neurons 0, 1, …, with zero mean and unit variance."""
        places = mix(mix(slot) + np.arange(neurons, dtype=np.uint32))
        words = mix(places ^ np.uint32(self.key))
        total: Floats = words.view(np.uint8).reshape(neurons, 4).sum(axis=1, dtype=np.float64)
        return (total - BYTE_SUM_MEAN) / BYTE_SUM_DEVIATION
