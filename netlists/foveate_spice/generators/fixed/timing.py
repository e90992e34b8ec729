"""The circuit's time: how long a τ lasts, the dead time between phases, and the clock edges."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from foveate_model.machines.sequencing.timetable import Timetable
from foveate_model.network.network import Interval, Stage
from foveate_model.network.noise import Noise
from foveate_model.network.schedule import Schedule
from foveate_model.support.errors import InputError
from foveate_model.support.types import Floats
from foveate_spice.ir.diagram import Amplifier, Diagram, Inputs, Wire, round_up
from foveate_spice.ir.waveforms import Waveform, steps
from foveate_spice.tech.technology import Technology

_LEAST_DEAD_TAUS = 0.01
# ngspice steps through a dead time as finely as through a phase.
_MOST_DEAD_TAUS = 1000
_SETTLING_LAGS = 20
_SETTLING_DELAYS = 5


@dataclass(frozen=True)
class Clocking:
    """A circuit's τ, dead time and clock edge, in seconds.

    Every phase follows a dead time, in which the model's time stands still.
    """

    tau: float
    dead_time: float
    edge: float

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
                corners += zip((*self.around(rise), *self.around(fall)), (0, 1, 1, 0), strict=True)
        return corners

    def level(self, intervals: Sequence[Interval], volts: Floats) -> Waveform:
        """The gain's line or a parameter's, with these volts in each interval."""
        return steps(volts, [self._fall_before(k, intervals) for k in range(1, len(intervals))])

    def noise(
        self, intervals: Sequence[Interval], schedule: Schedule, noise: Noise, neurons: int
    ) -> Iterator[Waveform]:
        """σ·ξ for each neuron in turn, in the model's units."""
        changes, levels = [], []
        for position, interval in enumerate(intervals):
            spans = schedule.noise_spans(interval.start, interval.end, interval.noise)
            changes.append(self._fall_before(position, intervals))
            changes += [self.around(self.seconds(position, start)) for start, _ in spans[1:]]
            levels += [
                interval.noise * noise.sample(neurons, schedule.noise_slot(*x)) for x in spans
            ]
        return (steps(column, changes[1:]) for column in np.transpose(levels))

    def _fall_before(self, position: int, intervals: Sequence[Interval]) -> tuple[float, float]:
        """Levels change as the previous clock falls, so they have settled when they are sampled."""
        return self.around(
            self.seconds(position - 1, intervals[position - 1].end if position else 0)
        )

    def around(self, moment: float) -> tuple[float, float]:
        """The start and the end of an edge."""
        return moment - self.edge / 2, moment + self.edge / 2


def choose_clocking(
    diagram: Diagram,
    intervals: Sequence[Interval],
    schedule: Schedule,
    technology: Technology,
    tau: float | None,
    timetable: Timetable | None = None,
) -> Clocking:
    """Slow the circuit from the devices' own τ, unless one is given, until its op-amps keep up.

    A sequencer's `timetable` fixes the dead time in τ, so that too may need a longer τ.
    """
    devices, accuracy = technology.devices, technology.accuracy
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
            _noise_gain(drive.inputs) / neuron.tau
            for neuron in diagram.neurons
            for drive in neuron.drives
        ),
        default=1.0,
    )
    # The seconds in which an op-amp slews from rail to rail. No signal's full swing is wider.
    crossing = 2 * devices.rail / (devices.opamp_slew or math.inf)
    settling = _SETTLING_LAGS * lag + _SETTLING_DELAYS * technology.delay + crossing
    if tau is None:
        lagging = max((lag + technology.delay) * diagram.speed, stretch) / accuracy.lag_budget
        charging = devices.resistance * technology.least_farads
        tau = max(devices.tau, round_up(max(lagging, crossing * diagram.speed, charging)))
    elif tau < (least := round_up(max(settling / _MOST_DEAD_TAUS, lag * technology.has_flaws))):
        raise InputError(
            f"tau is {tau:g} s, in which these op-amps hardly move; give at least {least:g}"
        )
    spans = (span for x in intervals for span in schedule.noise_spans(x.start, x.end, x.noise))
    shortest = min(end - start for start, end in spans)
    edge = min(accuracy.edge_budget / round_up(max(diagram.speed, 1.0)), shortest / 10)
    if timetable is None:
        return Clocking(tau, max(_LEAST_DEAD_TAUS * tau, round_up(settling)), edge * tau)
    dead, clock = timetable.dead_clocks / timetable.tau_clocks, 1 / timetable.tau_clocks
    tau = max(tau, round_up(settling / dead))
    return Clocking(tau, dead * tau, min(edge, clock / 4) * tau)


def _noise_gain(inputs: Inputs) -> float:
    return 1 + sum(map(abs, inputs.values()))
