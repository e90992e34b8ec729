"""ngspice behind a sequencer's pins, in spans that each end when the ADC or a detector is read."""

import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from foveate.verify.circuits.run import CircuitRun, WaveformAnalysis
from foveate.verify.circuits.waveform_plot import AdcSamples
from foveate.verify.cosim.full.design import by_neuron
from foveate.verify.cosim.options import SimulatorOptions
from foveate_model.machines.sequencing.gates import Gate
from foveate_model.machines.sequencing.nodes import settled_node
from foveate_model.machines.sequencing.restoration import KwtaRound
from foveate_model.machines.sequencing.timetable import Timetable
from foveate_model.network.network import Stage, retimed
from foveate_model.problems.constrained.multipliers import BITS
from foveate_spice.generators.fixed.design import CircuitDesign
from foveate_spice.ir.waveforms import Change
from foveate_spice.run.sequenced.converters import SequencerConverters
from foveate_spice.run.sequenced.spans import SpanSimulation
from foveate_spice.simulator.raw import Waveforms


@dataclass
class PhaseRun:
    """One phase as the model ran it: the clock at which it rose, its enables, and its length."""

    stage: Stage
    rise: int
    enables: dict[Gate, bool]
    clocks: int = 0


class SequencedCircuit:
    """The circuit hears only the Verilog's pins, and works in `folder`. `points` are ngspice's."""

    def __init__(
        self,
        design: CircuitDesign,
        timetable: Timetable,
        folder: Path,
        settings: SimulatorOptions,
        edit: Callable[[str], str],
    ) -> None:
        self._design, self._progress, self.points = design, settings.progress, 0
        self._converters = SequencerConverters(design, timetable)
        self.period = self._converters.period
        self._tau_clocks = timetable.tau_clocks
        self._spans = SpanSimulation(design, folder, settings.timeout, edit)
        self._clock, self._length = 0.0, timetable.run_clocks(design.intervals[-1].cycle + 1)
        self.readings: list[AdcSamples] = []

    def convert(self, changes: Sequence[Change], kwta_round: KwtaRound, clock: int) -> list[int]:
        """Run on through the whole reading, in which no pin moves: one neuron in mid-clock each."""
        start, clocks = self._clock, clock + 0.5 + np.arange(len(kwta_round.channels))
        waveforms = self._run(changes, float(clocks[-1]), is_last=False)
        seconds = (clocks - start) * self.period
        codes, outputs = self._converters.read(waveforms, kwta_round.variable, seconds)
        self.readings.append(AdcSamples(kwta_round.variable, clocks * self.period, outputs))
        return list(codes.tolist())

    def has_settled(self, changes: Sequence[Change], stage: Stage, clock: int) -> bool:
        """Run on to the middle of this clock, and read the phase's detector there."""
        waveforms = self._run(changes, clock + 0.5, is_last=False)
        return bool(waveforms.volts([settled_node(stage.number)], slice(-1, None)).item() > 0.5)

    def compare(self, changes: Sequence[Change], clock: int) -> int:
        """Run on to the middle of this clock, and give the bits whose states are then above 0 V."""
        neurons = self._design.diagram.neurons
        states = [x.state.name for x in neurons if x.variable.name == BITS]
        volts = self._run(changes, clock + 0.5, is_last=False).volts(states)[-1]
        return sum(1 << k for k in np.flatnonzero(volts > 0).tolist())

    def finish(
        self, changes: Sequence[Change], clock: int, phases: Sequence[PhaseRun]
    ) -> WaveformAnalysis:
        """Run up to this clock, and cross-check the whole run with the times and the enables of
        the `phases` that the sequencer's model made.
        """
        if clock > self._clock:
            self._run([change for change in changes if change[0] < clock], clock, is_last=True)
        design, waveforms = self._design, self._spans.waveforms()
        self.points = len(waveforms.times)
        intervals = list(retimed(design.intervals, (x.clocks / self._tau_clocks for x in phases)))
        enables = {
            interval: by_neuron(design.problem.network, phase.enables)
            for interval, phase in zip(intervals, phases, strict=True)
        }
        rises = [phase.rise * self.period for phase in phases]
        run = CircuitRun.of(design)
        return run.analyse(waveforms, intervals, self._progress, rises, enables)

    def deck_at(self, clock: int) -> str:
        return self._spans.deck_at(clock * self.period)

    def _run(self, changes: Sequence[Change], end: float, *, is_last: bool) -> Waveforms:
        start, self._clock = self._clock, end
        first = bisect.bisect(changes, start, key=lambda change: change[0]) - 1
        stimulus = self._converters.stimulus(changes[first:], start, end)

        def report(work: str, share: float) -> None:
            self._progress(work, (start + share * (end - start)) / self._length)

        report("ngspice", 0.0)
        return self._spans.run(stimulus, report, is_last=is_last)
