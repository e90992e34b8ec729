"""Noise in lanes: the model's own ξ, and a cheaper stream for the coarse steppers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from foveate_model.network.noise import BYTE_SUM_DEVIATION, BYTE_SUM_MEAN, MULTIPLIERS, Noise
from foveate_sim.kernels.lanes import (
    LANES,
    Lanes,
    Singles,
    Words,
    convert,
    inlined,
    kernel,
    load,
    store,
    view,
)

_MULTIPLIER, _INCREMENT = 747796405, 2891336453  # the congruence of O'Neill's PCG
_WORD = 2**32 - 1


def lane_noises(seed: int, first: int) -> list[Noise]:
    """The noise of each lane of the batch that starts with replica `first`."""
    return [Noise(seed, first + lane) for lane in range(LANES)]


def lane_keys(seed: int, first: int, lanes: int = LANES) -> Words:
    return Noise(seed, first).keys(lanes).reshape(1, lanes)


@inlined
def _signed_value(words: Lanes) -> Lanes:
    return convert(view(words, np.int32), np.float32)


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
        total = _signed_value((pairs & 0xFFFF) + (pairs >> 16))
        store(xi, k, (total - BYTE_SUM_MEAN) * (1 / BYTE_SUM_DEVIATION))


@inlined
def stream(keys: Lanes, step: int) -> Lanes:
    """A generator's state. Each step has its own, so a run may be cut into slices anywhere."""
    return _mix(_mixed_slot(keys, step) ^ keys)


@inlined
def draw(state: Lanes) -> tuple[Lanes, Lanes]:
    """The next state, and a number uniform on −1…1."""
    state = state * _MULTIPLIER + _INCREMENT
    return state, _signed_value(state) * 2.0**-31


@inlined
def scalar_stream(key: int, step: int) -> int:
    """As `stream`, for a kernel that draws one word for all its lanes."""
    word = step
    for _ in range(2):
        word = ((word ^ (word >> 16)) * MULTIPLIERS[0]) & _WORD
        word = ((word ^ (word >> 15)) * MULTIPLIERS[1]) & _WORD
        word ^= (word >> 16) ^ key
    return word


@inlined
def next_word(word: int) -> int:
    """Its high bits are the most random."""
    return (word * _MULTIPLIER + _INCREMENT) & _WORD


@kernel
def fill_uniform(keys: Words, slot: int, scale: float, numbers: NDArray[Any]) -> None:
    """Numbers uniform on ±`scale`. There is a column for each key, which depends on that alone."""
    for row in range(len(numbers)):
        place = scalar_stream(slot, row)
        for lane in range(numbers.shape[1]):
            word = np.uint32(place ^ keys[0, lane])
            word = np.uint32(np.uint32(word ^ (word >> 16)) * MULTIPLIERS[0])
            word = np.uint32(np.uint32(word ^ (word >> 15)) * MULTIPLIERS[1])
            numbers[row, lane] = np.float32(np.int32(word)) * np.float32(scale / 2**31)
