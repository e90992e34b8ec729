"""A lattice's anneals. The constants were chosen on generated spin glasses and images."""

import math

from foveate_model.machines.streaming.ticks import LevelCodes, Tick, ramp
from foveate_model.machines.streaming.words import noise_level

STEP_BITS, KICK_BITS = 6, 4

Stages = tuple[tuple[int, float, float], ...]
"""Equal parts of an anneal, each with its carry and its noise's first and last amplitude."""

EQUAL_WEIGHTS: Stages = ((2, 2.1, 0.6),)
# Under a carry of 2, a neuron with light weights would never stop flipping.
UNEQUAL_WEIGHTS: Stages = ((2, 1.8, 0.6), (1, 1.5, 0.1))
IMAGE: Stages = ((1, 1.0, 0.2),)

_FIRST_STEP_DEGREES = 14
_FALL_POWER = 0.6
_KICK_SHARE = 1 / 4


def hopfield_ticks(sweeps: int, typical: float, weight_bits: int, stages: Stages) -> list[Tick]:
    """Over-relaxed steps in falling noise, then a descent. `typical` is a weight's RMS code.

    The carry and the gain are powers of two, so that a cell needs no multiplier.
    """
    power = round(math.log2(stages[0][0] / typical)) + weight_bits - 2
    gain = 1 << min(max(power, 0), weight_bits - 1)

    def levels(progress: float) -> LevelCodes:
        stage, within = divmod(progress * len(stages), 1)
        carry, first, last = stages[int(stage)]
        noise = noise_level(first + (last - first) * within)
        return {"carry": carry, "gain": gain, "noise": noise, "descends": 0}

    settling = max(math.isqrt(sweeps // 2), 1)
    descent = {"carry": 0, "gain": 1 << weight_bits - 1, "noise": 0, "descends": 1}
    return [*ramp(sweeps - settling, levels), Tick(settling, descent)]


def cosm_ticks(sweeps: int, typical: float, weight_bits: int, turn: int) -> list[Tick]:
    """A step that falls to zero. A whole `turn` of a phase is so many codes."""

    def levels(progress: float) -> LevelCodes:
        step = _FIRST_STEP_DEGREES / 360 * turn * (1 - progress) ** _FALL_POWER
        code = round(step * 2 ** (weight_bits - 2) / typical)
        return {"step": min(code, 2**STEP_BITS - 1), "kick": round(step * _KICK_SHARE)}

    return ramp(sweeps, levels)
