"""Simulated bifurcation in wide lanes, by symplectic Euler steps, one particle after another."""

from typing import NamedTuple

import numpy as np

from foveate_model.support.types import Floats
from foveate_sim.kernels.couplings import (
    MOST_OUTPUT,
    Couplings,
    FieldGains,
    local_field,
    set_output,
)
from foveate_sim.kernels.functions import Span, ramp
from foveate_sim.kernels.lanes import (
    Bytes,
    Shorts,
    clip,
    convert,
    high_product,
    if_negative,
    if_zero,
    kernel,
    load_wide,
    splat_wide,
    store,
)

MOST_FINE_BITS = 6
STIFFEST_SPRING = 4


class Particles(NamedTuple):
    """A position has `fine_bits` more than an output. The walls are at the greatest outputs.

    A speed is the distance of a step, dt·y.
    """

    fine_bits: int
    positions: Shorts
    speeds: Shorts


@kernel
def anneal(
    couplings: Couplings,
    kicks: FieldGains,
    ramps: tuple[Floats, Floats],
    quench: int,
    is_discrete: bool,
    span: Span,
    particles: Particles,
    outputs: Bytes,
) -> None:
    """A step takes spring·position from the speed, and adds share·local field.

    The `ramps` are the spring's and the share's. The last `quench` steps have no spring.
    """
    (springs, shares), annealing = ramps, span[2] - quench
    fine_bits, positions, speeds = particles
    wall = MOST_OUTPUT << fine_bits
    up = convert(splat_wide(1), np.int8)
    for step in range(span[0], span[1]):
        stiffness, part = 0.0, shares[-1]
        if step < annealing:
            stiffness, part = ramp(springs, step, annealing), ramp(shares, step, annealing)
        spring = convert(splat_wide(stiffness * (2**15 - 1) / STIFFEST_SPRING), np.int16)
        beyond_half = convert(splat_wide((part - 0.5) * (2**16 - 2)), np.int16)
        for i in range(len(positions)):
            position = load_wide(positions, i)
            field = local_field(couplings, kicks, outputs, i)
            kick = (field >> 1) + high_product(field, beyond_half)
            speed = load_wide(speeds, i) + kick - high_product(position << 3, spring)
            free = position + speed
            position = clip(free, -wall, wall)
            store(speeds, i, if_zero(free - position, speed, 0))
            store(positions, i, position)
            if is_discrete:
                set_output(couplings, outputs, i, if_negative(position, 0 - up, up))
            else:
                rounded = (position + ((1 << fine_bits) >> 1)) >> fine_bits
                set_output(couplings, outputs, i, convert(rounded, np.int8))
