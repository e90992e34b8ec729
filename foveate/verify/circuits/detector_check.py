"""The cross-check of a self-timed phase's detector, against the motion of the circuit's states."""

import numpy as np

from foveate_model.network.network import Network
from foveate_model.support.types import Bools
from foveate_spice.run.probes import MeasuredInterval
from foveate_spice.tech.cells import SENSOR_LAG

# ngspice's points give a speed only roughly, so within this factor of `settle` any reading holds.
_MARGIN = 2.0


def wrong_readings(network: Network, measured: MeasuredInterval, is_free: Bools) -> Bools:
    """The points at which the detector is polled, and says the opposite of what the states do."""
    interval, times = measured.interval, measured.times
    is_wrong, phase = np.zeros(len(times), dtype=np.bool_), interval.stage.phase
    if measured.settled is None or phase.settle is None:
        return is_wrong
    slopes = np.diff(measured.states, axis=0) / np.maximum(np.diff(times), 1e-30)[:, None]
    speeds = slopes * network.per_neuron(lambda x: x.taus) / phase.settle
    points = np.searchsorted(times[measured.in_phase], interval.start + interval.polls, "right") - 1
    points = np.minimum(points, len(speeds) - 1)
    for first, point in zip([0, *points], points, strict=False):
        # A sensor gives the mean speed, with weights that fade by its time constant.
        weights = np.diff(
            np.exp((times[first : point + 1] - times[point]) / SENSOR_LAG / phase.poll)
        )
        recent = speeds[first:point]
        if measured.settled[point]:
            least = np.minimum(np.abs(weights @ recent), np.abs(speeds[point]))
            is_wrong[point] = np.any(least[is_free] > _MARGIN)
        else:
            is_wrong[point] = first < point and np.all(weights @ np.abs(recent) < 1 / _MARGIN)
    return is_wrong
