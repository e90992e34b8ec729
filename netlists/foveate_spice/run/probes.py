"""The node map: where a deck's voltages are, and what they mean in the model."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from foveate_model.machines.sequencing.nodes import clock_node, settled_node
from foveate_model.network.network import Interval, Stretch
from foveate_model.support.types import Bools, Floats
from foveate_spice.generators.fixed.design import CircuitDesign
from foveate_spice.generators.fixed.timing import Clocking
from foveate_spice.simulator.raw import Waveforms


@dataclass(frozen=True)
class MeasuredInterval(Stretch):
    """One interval of a circuit, and the dead time after it, in which `times` stand still.

    `opened` is the share of the clamps' opening that has reached the outputs, and `waited` the τ
    since they opened. `settled` is the output of a self-timed phase's detector.
    """

    outputs: Floats
    seconds: Floats
    in_phase: Bools
    opened: Floats
    waited: Floats
    rows: slice
    settled: Bools | None


@dataclass(frozen=True)
class Probes:
    """The map from a deck's nodes to the model's signals.

    Each neuron has its nodes, and in two rows, for u and for v, their scales and full swings.
    `signals` gives the name, phase and meaning of every saved wire. A run folder stores these.
    """

    states: Sequence[str]
    outputs: Sequence[str]
    scales: Floats
    swings: Floats
    signals: Sequence[tuple[str, int, str]]
    clocks: Sequence[str]
    tau: float
    dead_time: float
    edge: float

    @classmethod
    def of(cls, design: CircuitDesign) -> Self:
        neurons, clocking = design.diagram.neurons, design.clocking
        return cls(
            states=[neuron.state.name for neuron in neurons],
            outputs=[neuron.output.name for neuron in neurons],
            scales=design.diagram.scales(),
            swings=design.diagram.swings,
            signals=[(wire.name, wire.phase, wire.meaning) for wire in design.diagram.signals()],
            clocks=[clock_node(stage.number) for stage in design.problem.network.stages],
            tau=clocking.tau,
            dead_time=clocking.dead_time,
            edge=clocking.edge,
        )

    @property
    def clocking(self) -> Clocking:
        return Clocking(self.tau, self.dead_time, self.edge)

    def measure(
        self,
        waveforms: Waveforms,
        intervals: Sequence[Interval],
        lag: float = 0.0,
        rises: Sequence[float] = (),
    ) -> Iterator[MeasuredInterval]:
        """Each interval, from the last point before its clock rises to the next such point.

        Op-amps with a `lag`, in τ, show the model's time as through a low-pass filter. `rises` has
        the seconds at which the clocks rise, where those are not one dead time after the last.
        """
        rises = rises or [self.clocking.seconds(k, x.start) for k, x in enumerate(intervals)]
        before = np.searchsorted(waveforms.times, np.subtract(rises, 0.499 * self.edge)) - 1
        firsts = [*np.maximum(before, 0), len(waveforms.times) - 1]
        for k, (interval, rise) in enumerate(zip(intervals, rises, strict=True)):
            rows = slice(firsts[k], firsts[k + 1] + 1)
            seconds = waveforms.times[rows]
            times = interval.start + (seconds - rise) / self.tau
            closed, opened = (_risen(times - t, lag) for t in (interval.start, interval.end))
            shown = np.clip(times, interval.start, interval.end) - lag * (closed - opened)
            yield MeasuredInterval(
                interval,
                np.maximum.accumulate(np.clip(shown, interval.start, interval.end)),
                waveforms.volts(self.states, rows) * self.scales[0],
                waveforms.volts(self.outputs, rows) * self.scales[1],
                seconds,
                times <= interval.end - 0.499 * self.edge / self.tau,
                opened,
                np.maximum(times - interval.end, 0),
                rows,
                _detector_output(waveforms, interval, rows),
            )

    def droop(self, measured: MeasuredInterval) -> float:
        """The most volts that a neuron moves in the wait after an interval.

        The first half of a dead time is left out, since the clamps' charge lands there.
        """
        states, points = measured.states, np.arange(len(measured.states))
        place = float(np.interp(self.dead_time / self.tau / 2, measured.waited, points))
        before, after = states[math.floor(place)], states[math.ceil(place)]
        moved = states[-1] - before - place % 1 * (after - before)
        return float(np.abs(moved / self.scales[0]).max(initial=0))

    def at_rails(self, waveforms: Waveforms, measured: MeasuredInterval, rail: float) -> str | None:
        """The meaning of the first signal that reaches a rail while its phase runs, if any does."""
        phases = (0, measured.interval.stage.number)
        live = {
            x: meaning for x, phase, meaning in self.signals if phase in phases and waveforms.has(x)
        }
        hits = np.argwhere(np.abs(waveforms.volts(live, measured.rows)[measured.in_phase]) >= rail)
        return list(live.values())[hits[0, 1]] if hits.size else None


def settling_time(waveforms: Waveforms, outputs: Sequence[str]) -> float:
    """The seconds after which every output keeps its final sign, and so the answer stands."""
    signs = waveforms.volts(outputs) > 0
    unsettled = np.flatnonzero((signs != signs[-1]).any(axis=1))
    return float(waveforms.times[unsettled[-1] + 1]) if unsettled.size else 0.0


def _detector_output(waveforms: Waveforms, interval: Interval, rows: slice) -> Bools | None:
    if interval.stage.phase.settle is None:
        return None
    return waveforms.volts([settled_node(interval.stage.number)], rows)[:, 0] > 0.5


def _risen(times: Floats, lag: float) -> Floats:
    """A unit step at time 0, through one pole."""
    return -np.expm1(-np.maximum(times, 0) / lag) if lag else (times > 0).astype(np.float64)
