"""Noise in lanes: the model's own ξ, and a cheaper stream for the coarse steppers."""

import numpy as np

from foveate_model.network.noise import BYTE_SUM_DEVIATION, BYTE_SUM_MEAN, MULTIPLIERS, Noise
from foveate_sim.kernels.lanes import (
    LANES,
    Lanes,
    Singles,
    Words,
    inlined,
    kernel,
    load,
    signed_value,
    store,
)


def lane_noises(seed: int, first: int) -> list[Noise]:
    """The noise of each lane of the batch that starts with replica `first`."""
    return [Noise(seed, first + lane) for lane in range(LANES)]


def lane_keys(seed: int, first: int) -> Words:
    return np.array([[noise.key for noise in lane_noises(seed, first)]], dtype=np.uint32)


@inlined
def _mix(x: Lanes) -> Lanes:
    x = (x ^ (x >> 16)) * MULTIPLIERS[0]
    x = (x ^ (x >> 15)) * MULTIPLIERS[1]
    return x ^ (x >> 16)


@inlined
def _mixed_slot(keys: Lanes, slot: int) -> Lanes:
    return _mix((keys & 0) + slot)


@kernel
def sample_noise(keys: Words, slot: int, neurons: Words, xi: Singles) -> None:
    """`Noise.sample`, for the listed neurons alone."""
    key = load(keys, 0)
    base = _mixed_slot(key, slot)
    for k in range(len(neurons)):
        word = _mix(_mix(base + neurons[k]) ^ key)
        pairs = (word & 0x00FF00FF) + ((word >> 8) & 0x00FF00FF)
        total = signed_value((pairs & 0xFFFF) + (pairs >> 16))
        store(xi, k, (total - BYTE_SUM_MEAN) * (1 / BYTE_SUM_DEVIATION))


@inlined
def stream(keys: Words, step: int) -> Lanes:
    """A generator's state. Each step has its own, so a run may be cut into slices anywhere."""
    key = load(keys, 0)
    return _mix(_mixed_slot(key, step) ^ key)


@inlined
def draw(state: Lanes) -> tuple[Lanes, Lanes]:
    """The next state, and a number uniform on −1…1. The congruence is that of O'Neill's PCG."""
    state = state * 747796405 + 2891336453
    return state, signed_value(state) * 2.0**-31
