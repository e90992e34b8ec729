"""The coherent Ising machine, by Euler steps, one amplitude after another, with a monitor."""

from typing import NamedTuple

import numpy as np

from foveate_model.support.types import Floats
from foveate_sim.kernels.functions import Span, ramp
from foveate_sim.kernels.lanes import (
    Singles,
    clip,
    convert,
    if_negative,
    inlined,
    kernel,
    load,
    minimum,
    splat,
    store,
)
from foveate_sim.kernels.sparse import CsrMatrix, weighted_sum

MONITOR_PERIOD = 10
_MOST_AMPLITUDE = 2.0  # so that a step that is too long does not run away


class Monitor(NamedTuple):
    """Room for the present signs, and the best signs so far, with their energy."""

    signs: Singles
    best: Singles
    least_energy: Singles


@kernel
def anneal(
    couplings: CsrMatrix,
    fields: Singles,
    ramps: tuple[Floats, Floats],
    steps: tuple[float, float, float],
    error_limits: tuple[float, float],
    span: Span,
    x: Singles,
    e: Singles,
    monitor: Monitor,
) -> None:
    """The `ramps` are the pump and the target. `steps` are dt, dt·coupling and dt·control."""
    dt, coupling, control = steps
    for step in range(span[0], span[1]):
        gain = splat(ramp(ramps[0], step, span[2]) - 1)
        target = splat(ramp(ramps[1], step, span[2]))
        for i in range(len(fields)):
            amplitude, error = load(x, i), load(e, i)
            power, field = amplitude * amplitude, weighted_sum(couplings, i, x) + load(fields, i)
            amplitude += dt * amplitude * (gain - power) - coupling * error * field
            store(x, i, clip(amplitude, -_MOST_AMPLITUDE, _MOST_AMPLITUDE))
            error += control * error * (target - power)
            store(e, i, clip(error, error_limits[0], error_limits[1]))
        if (span[2] - 1 - step) % MONITOR_PERIOD == 0:
            _sample(couplings, fields, x, monitor)


@inlined
def _sample(couplings: CsrMatrix, fields: Singles, x: Singles, monitor: Monitor) -> None:
    signs, best, least_energy = monitor
    for i in range(len(fields)):
        store(signs, i, if_negative(0 - load(x, i), 1.0, -1.0))
    energy = convert(splat(0.0), np.float64)
    for i in range(len(fields)):
        term = load(signs, i) * (weighted_sum(couplings, i, signs) / 2 + load(fields, i))
        energy += convert(term, np.float64)
    rise = energy - load(least_energy, 0)
    store(least_energy, 0, minimum(energy, load(least_energy, 0)))
    for i in range(len(fields)):
        store(best, i, if_negative(rise, load(signs, i), load(best, i)))
