"""The sequencer of a full machine, one clock at a time.

It takes the unrolled cycle and the user's own gate expressions, where the RTL has counters and
thresholds.
"""

from collections.abc import Container, Generator, Iterator

import numpy as np

from foveate_model.machines.sequencing.gates import Gate, loser_output
from foveate_model.machines.sequencing.nodes import clock_node, settled_node
from foveate_model.machines.sequencing.restoration import KwtaRound
from foveate_model.machines.sequencing.timetable import Timetable
from foveate_model.network.network import Stage
from foveate_sim.paging.kwta import winners

Clocks = Iterator[None]
"""Yields once for each clock that passes."""


def enable_levels(timetable: Timetable, stage: Stage, bits: int) -> dict[Gate, bool]:
    """Each of a phase's clamp enables, where these `bits` are the winners'."""
    # A gate may name an analog variable in other entries than those that the winners decide.
    outputs = {x.name: np.zeros(x.shape) for x in timetable.problem.network.variables}
    for x, channels in timetable.restoration.channels.items():
        has_won = [bits >> channel & 1 for channel in channels]
        outputs[x.name] = np.where(has_won, 1.0, loser_output(x)).reshape(x.shape)
    with np.errstate(all="ignore"):
        is_free = {x: x.gate.evaluate(outputs) > 0.5 for x in stage.motions if x.gate is not None}
    gates = (gate for gate in timetable.restoration.enables if gate.stage is stage)
    return {gate: bool(is_free[gate.motion].flat[gate.entries[0]]) for gate in gates}


class SequencerModel:
    """`pins` has the outputs on this clock, by port, and `stage` the phase that is high, if any.

    A new model has just been reset.
    """

    def __init__(self, timetable: Timetable) -> None:
        self._timetable, self._restoration = timetable, timetable.restoration
        self.pins = dict.fromkeys(["busy", "done", *timetable.switches], 0)
        if self._restoration.kwta_rounds:
            self.pins |= {"adc_ready": 0, "adc_channel": 0}
        if timetable.polls:
            self.pins["poll"] = 0
        if timetable.monitor:
            self.pins["sample"] = 0
        self.stage: Stage | None = None
        self._start = self._stop = False
        self._code: int | None = None
        self._settled: Container[str] = ()
        self._bits = 0
        self._rewind()
        self._timeline = self._runs()
        next(self._timeline)

    def tick(
        self,
        *,
        start: bool = False,
        stop: bool = False,
        code: int | None = None,
        settled: Container[str] = (),
        bits: int = 0,
    ) -> None:
        """End this clock. `code` is the ADC's, if it offers one; `settled` the high detectors; and
        `bits` the comparators'.
        """
        self._bits = bits
        self._start, self._stop, self._code, self._settled = start, stop, code, settled
        next(self._timeline)

    def _runs(self) -> Clocks:
        while True:
            yield
            if self._start:
                self._rewind()
                self.pins |= {"busy": 1, "done": 0}
                yield from self._run()
                self.pins |= {"busy": 0, "done": 1}

    def _rewind(self) -> None:
        self._running_clocks = self.pins["cycle"] = 0
        self._set_levels(0)
        if self._timetable.noise:
            self.pins["noise_slot"] = 0
        if self._restoration.kwta_rounds:
            self.pins["winners"] = self._restoration.first_winners
        self._least_cost: int | None = None
        if self._timetable.monitor:
            self.pins |= {"answer": 0, "feasible": 0}

    def _set_levels(self, cycle: int) -> None:
        self.pins |= {pin: int(x.codes[cycle]) for pin, x in self._timetable.dacs.items()}

    def _run(self) -> Clocks:
        for cycle in range(self._timetable.cycles):
            self._set_levels(cycle)
            for stage in self._timetable.problem.network.cycle:
                if (yield from self._dead_time()):
                    return
                yield from self._phase(stage)
                if kwta_round := self._restoration.kwta_rounds.get(stage):
                    yield from self._dead_time()
                    yield from self._restore(kwta_round)
            self.pins["cycle"] += 1
            if self._stop:
                break
        yield from self._dead_time()

    def _dead_time(self) -> Generator[None, None, bool]:
        """Gives whether the monitor was solved during its last clock."""
        monitor, is_solved = self._timetable.monitor, False
        for _ in range(self._timetable.dead_clocks):
            is_solved = monitor is not None and self._least_cost == monitor.least_cost
            yield
            if monitor and self.pins["sample"]:
                self.pins["sample"], cost = 0, monitor.cost_if_feasible(self._bits)
                if cost is not None and (self._least_cost is None or cost < self._least_cost):
                    self._least_cost = cost
                    self.pins |= {"answer": self._bits, "feasible": 1}
        return is_solved

    def _phase(self, stage: Stage) -> Clocks:
        levels = enable_levels(self._timetable, stage, self.pins.get("winners", 0))
        high = [clock_node(stage.number), *(gate.node for gate in levels if levels[gate])]
        self.pins |= dict.fromkeys(high, 1)
        self.stage = stage
        if poll := self._timetable.polls.get(stage):
            high.append("poll")
        for clock in range(1, self._timetable.spans[stage].clocks + 1):
            if poll:
                self.pins["poll"] = int(clock % poll.clocks == 0)
            yield
            self._running_clocks += 1
            if noise := self._timetable.noise:
                self.pins["noise_slot"] = self._running_clocks // noise.hold.clocks
            if self.pins.get("poll") and settled_node(stage.number) in self._settled:
                break
        self.pins |= dict.fromkeys(high, 0) | ({"sample": 1} if self._timetable.monitor else {})
        self.stage = None

    def _restore(self, kwta_round: KwtaRound) -> Clocks:
        self.pins["winners"] &= ~kwta_round.mask
        self.pins["adc_ready"], codes = 1, []
        for self.pins["adc_channel"] in kwta_round.channels:
            yield
            while self._code is None:
                yield
            codes.append(self._code)
        self.pins["adc_ready"] = 0
        for rank, entry in enumerate(winners(codes, self._restoration.most_winners)):
            yield
            if rank < kwta_round.k:
                self.pins["winners"] |= 1 << kwta_round.channels[entry]
