"""A sparse machine's anneals. The constants were chosen on generated graphs of many degrees."""

import math

import numpy as np

from foveate_model.machines.streaming.ticks import LevelCodes, Tick, ramp
from foveate_model.machines.streaming.words import noise_level

LEVEL_BITS, CARRY_FRACTION, GAIN_FRACTION = 8, 5, 4

# The carry, gain and noise at the start, middle and end. The gain is for weights of length 1.
_SHORT_SWEEPS, _LONG_SWEEPS = 14, 300
_SHORT = np.array([(1.7, 1.2, 0.8), (1.9, 1.8, 2.7), (0.25, 0.2, 0.2)])
_LONG = np.array([(2.0, 1.8, 1.0), (3.4, 3.0, 6.2), (1.7, 0.65, 0.1)])
_IMAGE = np.array([(1.0, 1.0, 1.0), (2.0, 2.0, 2.0), (1.0, 0.6, 0.2)])


def sparse_ticks(sweeps: int, is_frustrated: bool) -> list[Tick]:
    """Over-relaxed steps with a rising gain, then a descent. A longer run has more noise."""
    length = np.interp(math.log(sweeps), np.log([_SHORT_SWEEPS, _LONG_SWEEPS]), [0, 1])
    knots = _SHORT + (_LONG - _SHORT) * length if is_frustrated else _IMAGE

    def levels(progress: float) -> LevelCodes:
        carry, gain, noise = (float(np.interp(progress, [0, 0.5, 1], x)) for x in knots)
        return {
            "carry": round(carry * 2**CARRY_FRACTION),
            "gain": round(gain * 2**GAIN_FRACTION),
            "noise": noise_level(noise),
            "descends": 0,
        }

    settling = max(math.isqrt(sweeps // 8), 1)
    descent = {"carry": 0, "gain": 2**LEVEL_BITS - 1, "noise": 0, "descends": 1}
    return [*ramp(sweeps - settling, levels), Tick(settling, descent)]
