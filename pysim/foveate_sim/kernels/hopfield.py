"""Spins with a piecewise-linear sigmoid, stepped in place, one after another."""

from typing import NamedTuple

from foveate_sim.kernels.functions import Span, exp, interpolate
from foveate_sim.kernels.lanes import (
    Singles,
    Words,
    clip,
    kernel,
    load,
    splat,
    store,
)
from foveate_sim.kernels.noise import draw, stream
from foveate_sim.kernels.sparse import CsrMatrix, weighted_sum

_HARD_GAIN = 1e9


class SpinSchedule(NamedTuple):
    """Knots for each lane, of the step v ← clip(carry·v − gain·∂E/∂v + noise·ξ)."""

    carry: Singles
    log_gain: Singles
    noise: Singles


@kernel
def anneal(
    couplings: CsrMatrix,
    fields: Singles,
    schedule: SpinSchedule,
    keys: Words,
    span: Span,
    v: Singles,
) -> None:
    annealing = span[2] - min(1 + span[2] // 16, 12)
    for step in range(span[0], span[1]):
        # The last steps have no noise and a hard gain, so each neuron ends at a limit.
        carry, gain, noise = splat(1.0), splat(_HARD_GAIN), splat(0.0)
        if step < annealing:
            progress = step / annealing
            carry = interpolate(schedule.carry, progress)
            noise = interpolate(schedule.noise, progress)
            gain = exp(interpolate(schedule.log_gain, progress))
        state = stream(load(keys, 0), step)
        for i in range(len(fields)):
            state, xi = draw(state)
            gradient = weighted_sum(couplings, i, v) + load(fields, i)
            store(v, i, clip(carry * load(v, i) + noise * xi - gain * gradient, -1.0, 1.0))
