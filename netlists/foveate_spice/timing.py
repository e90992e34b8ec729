"""The circuit's time: how long a τ lasts, the dead time between phases, and the clock edges."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from foveate_model.devices import Devices
from foveate_model.network import Interval, Stage
from foveate_model.noise import Noise
from foveate_model.schedule import Schedule
from foveate_model.types import Floats
from foveate_spice.diagram import Amplifier, Diagram, Inputs, Wire, round_up

# In τ.
_EDGE = 1e-6
_LEAST_DEAD_TIME = 0.01

# The share of full swing that a signal may move while it passes through the op-amps.
_LAG_BUDGET = 2e-3
_SETTLING_LAGS = 20

Waveform = list[tuple[float, float]]
"""The corners of a piecewise linear source, as seconds and volts."""


@dataclass(frozen=True)
class Clocking:
    """In seconds. Every phase follows a dead time, in which the model's time stands still."""

    tau: float
    dead_time: float

    @property
    def edge(self) -> float:
        return _EDGE * self.tau

    def seconds(self, position: int, time: float) -> float:
        """The circuit's time at the model's `time`, in the interval at this position in the run."""
        return (position + 1) * self.dead_time + time * self.tau

    def end(self, intervals: Sequence[Interval]) -> float:
        return self.seconds(len(intervals), intervals[-1].end)

    def clock(self, intervals: Sequence[Interval], stage: Stage) -> Waveform:
        corners = [(0.0, 0.0)]
        for position, interval in enumerate(intervals):
            if interval.stage is stage:
                rise, fall = (self.seconds(position, t) for t in (interval.start, interval.end))
                half = self.edge / 2
                corners += [(rise - half, 0), (rise + half, 1), (fall - half, 1), (fall + half, 0)]
        return corners

    def gain(self, intervals: Sequence[Interval], scale: float) -> Waveform:
        changes = [self._early_in_dead_time(k, interval) for k, interval in enumerate(intervals)]
        return _steps(changes, [interval.gain / scale for interval in intervals])

    def noise(
        self, intervals: Sequence[Interval], schedule: Schedule, noise: Noise, neurons: int
    ) -> Iterator[Waveform]:
        """σ·ξ for each neuron in turn, in the model's units."""
        changes, levels = [], []
        for position, interval in enumerate(intervals):
            jumps = schedule.noise_jumps(interval.start, interval.end) if interval.noise else []
            changes.append(self._early_in_dead_time(position, interval))
            moments = (self.seconds(position, jump) for jump in jumps)
            changes += [(moment - self.edge / 2, moment + self.edge / 2) for moment in moments]
            for span in pairwise([interval.start, *jumps, interval.end]):
                levels.append(interval.noise * noise.sample(neurons, schedule.noise_slot(*span)))
        return (_steps(changes, column) for column in np.transpose(levels))

    def _early_in_dead_time(self, position: int, interval: Interval) -> tuple[float, float]:
        """When a level changes for this interval, leaving time to settle before it is sampled."""
        last_fall = self.seconds(position - 1, interval.start)
        return last_fall + self.edge / 2, last_fall + self.dead_time / 4


def _steps(changes: Sequence[tuple[float, float]], levels: Sequence[float] | Floats) -> Waveform:
    corners = [(0.0, levels[0])]
    for (start, end), (before, after) in zip(changes[1:], pairwise(levels), strict=True):
        if after != before:
            corners += [(start, before), (end, after)]
    return corners


def choose_clocking(diagram: Diagram, devices: Devices, tau: float | None) -> Clocking:
    """Slow the circuit from the devices' own τ, unless one is given, until its op-amps keep up."""
    lags: dict[Wire, float] = {}

    def latest(inputs: Inputs | Sequence[Wire]) -> float:
        # Any input may come through an inverter, whose noise gain is 2.
        return max((lags.get(wire, 0.0) for wire in inputs), default=0.0) + 2

    for wire in diagram.cells():
        if wire.cell is not None:
            own = _noise_gain(wire.cell.inputs) if isinstance(wire.cell, Amplifier) else 0.0
            lags[wire] = latest(wire.cell.inputs) + own

    unit = 1 / (2 * math.pi * devices.opamp_bandwidth)
    lag = unit * latest(list(lags))
    # An integrator's finite bandwidth lengthens its time constant by its noise gain, in units.
    stretch = unit * max(
        (
            _noise_gain(drive.inputs) / neuron.variable.tau
            for neuron in diagram.neurons
            for drive in neuron.drives
        ),
        default=1.0,
    )
    if tau is None:
        tau = max(devices.tau, round_up(max(lag * diagram.speed, stretch) / _LAG_BUDGET))
    return Clocking(tau, max(_LEAST_DEAD_TIME * tau, round_up(_SETTLING_LAGS * lag)))


def _noise_gain(inputs: Inputs) -> float:
    return 1 + sum(map(abs, inputs.values()))
