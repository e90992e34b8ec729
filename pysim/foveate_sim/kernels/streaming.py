"""The cells of the streaming machines, bit for bit, as sweeps of one neuron after another."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from foveate_model.machines.streaming.rules import COSM
from foveate_model.machines.streaming.words import (
    ANGLE_BITS,
    NOISE_FRACTION,
    RAIL,
    RANDOM_BITS,
    SIGNS,
    SIZES,
    CellArithmetic,
)
from foveate_model.support.types import Ints
from foveate_sim.kernels.lanes import Words, inlined, kernel

States = NDArray[np.int16]

_TOP = RAIL // 2
_HALF_TURN = 1 << COSM.state_bits - 1
_ANGLE_SHIFT = COSM.state_bits - ANGLE_BITS
_COSM_RAIL_BITS = COSM.rail.bit_length() - 1


class PlacedNetwork(NamedTuple):
    """A program's links, biases and scales by place. A row is `width` places."""

    width: int
    starts: Words
    sources: Words
    weights: NDArray[np.int16]
    biases: Ints
    scales: Ints


@inlined
def _xorshift(word: int) -> int:
    word ^= word << 13 & 0xFFFFFFFF
    word ^= word >> 17
    return word ^ word << 5 & 0xFFFFFFFF


@kernel
def hopfield_sweeps(
    network: PlacedNetwork,
    points: CellArithmetic,
    levels: tuple[int, int, int, int],
    rows: Ints,
    sweeps: int,
    generators: Ints,
    states: States,
) -> None:
    carry, gain, noise, descends = levels
    carry <<= points.fraction - points.carry_fraction
    width, starts, sources, weights, biases, scales = network
    for _ in range(sweeps):
        for row in rows:
            for generator in range(len(generators)):
                word = generators[generator] = _xorshift(generators[generator])
                first = row * width + generator * SIGNS
                for cell in range(min(SIGNS, width - generator * SIGNS)):
                    place = np.uint64(first + cell)
                    drive, code = biases[place], states[place]
                    for link in range(starts[place], starts[place + np.uint64(1)]):
                        drive += weights[link] * (2 * states[sources[link]] + 1)
                    if descends:
                        states[place] = _TOP if drive - (code < 0) >= 0 else ~_TOP
                        continue
                    random = word >> cell % SIZES * RANDOM_BITS & 2**RANDOM_BITS - 1
                    sign = -(word >> SIZES * RANDOM_BITS + cell & 1)
                    total = (random * noise >> NOISE_FRACTION ^ sign) << points.fraction
                    total += (gain * scales[place] >> points.scale_fraction) * drive
                    total -= carry * (2 * code + 1)
                    states[place] = min(max(total >> points.fraction + 1, ~_TOP), _TOP)


@inlined
def _side(difference: int) -> int:
    """+1 or −1: the sign of a difference of phases, once it is wrapped."""
    return 1 - (difference & _HALF_TURN) // (_HALF_TURN // 2)


@kernel
def cosm_sweeps(
    network: PlacedNetwork,
    points: CellArithmetic,
    levels: tuple[int, int],
    rows: Ints,
    sweeps: int,
    generators: Ints,
    states: States,
) -> None:
    step, kick = levels
    width, starts, sources, weights, biases, _ = network
    for _sweep in range(sweeps):
        angle = generators[0] = _xorshift(generators[0])
        for row in rows:
            for cell in range(width):
                place = np.uint64(row * width + cell)
                phase, pull = states[place], 0
                for link in range(starts[place], starts[place + np.uint64(1)]):
                    pull += weights[link] * _side(phase - states[sources[link]])
                pull = (pull << _COSM_RAIL_BITS) + biases[place] * _side(phase)
                in_window = (phase >> _ANGLE_SHIFT) - angle >> ANGLE_BITS - 2 & 1
                moved = (
                    phase + kick * in_window - (step * pull >> points.fraction + _COSM_RAIL_BITS)
                )
                states[place] = (moved + _HALF_TURN & 2 * _HALF_TURN - 1) - _HALF_TURN
