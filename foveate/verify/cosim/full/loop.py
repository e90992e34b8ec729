"""A full machine's loop: the sequencer drives the problem's circuit, and models judge both."""

from pathlib import Path
from typing import Any

from foveate.build.design import Design, design_of, machine_of
from foveate.build.results import FabricResult
from foveate.runs.results import answer_fields, cost
from foveate.verify.arrays.spice_array import DECK
from foveate.verify.circuits.designing import circuit_problem, under_dynamics
from foveate.verify.circuits.run import WaveformAnalysis
from foveate.verify.cosim.full import harness
from foveate.verify.cosim.full.circuit import SequencedCircuit
from foveate.verify.cosim.full.design import design_circuit
from foveate.verify.cosim.full.plot import sequencer_panels
from foveate.verify.cosim.full.scoreboard import SequencerScoreboard
from foveate.verify.cosim.loop import CircuitOutcome, ClosedLoop, Outcome
from foveate.verify.cosim.options import ChipOptions
from foveate.verify.cosim.relay import Relay
from foveate_model.machines.sequencing.timetable import Timetable
from foveate_model.problems.instance import INFEASIBLE
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError

MAX_CLOCKS = 20_000_000
_COLUMNS = ("cycle", "phase", "first_clock", "clocks", "enables_high", "error")


class SequencerLoop(ClosedLoop):
    """A `Design` gives the sequencer's options, and is wired anew for the problem and cycles."""

    usual_simulator = "icarus"  # a sequencer runs too few clocks to repay Verilator's build

    def plan(self) -> tuple[Problem, Design]:
        keywords = self.machine.keywords if isinstance(self.machine, Design) else self.options
        source = under_dynamics(self.source, machine_of(self.machine), keywords.get("dynamics"))
        problem = circuit_problem(source, self.run.cycles)
        design = design_of(self.machine, self.options, problem=problem)
        if design.problem is not problem:
            design = Design(problem=problem, **design.keywords)
        return problem, design

    @property
    def _timetable(self) -> Timetable:
        assert isinstance(self.design.hardware, Timetable)
        return self.design.hardware

    def require_within_reach(self) -> None:
        if (clocks := self._timetable.run_clocks(self._timetable.cycles)) > MAX_CLOCKS:
            raise InputError(
                f"the run has {clocks:,} clocks, and a co-simulation takes {MAX_CLOCKS:,}; "
                "lower --tau-clocks, --dead-clocks or --cycles"
            )

    def prepare_circuit(self) -> dict[str, str]:
        chip = self.chip or ChipOptions()
        self._analog = design_circuit(self._timetable, chip, self.run.seed, self.settings)
        self._cycles = self._analog.intervals[-1].cycle + 1
        return {}

    def harness(self, top: Any) -> str:
        self._pins = harness.watched_pins(top)
        return harness.harness(top, cycles=self._cycles, waves=self.settings.waves)

    def score(self, simulation: Relay) -> list[str]:
        timetable, folder = self._timetable, simulation.folder
        self._circuit = SequencedCircuit(self._analog, timetable, folder, self.settings, self.edit)
        self._board = SequencerScoreboard(
            timetable, self._pins, self._cycles, self._circuit, simulation.set
        )
        while not self._board.has_ended:
            for line in simulation.events():
                self._board.follow(line)
        return self._board.mismatches

    def conclude(self, scratch: Path) -> Outcome:
        timetable, board, circuit = self._timetable, self._board, self._circuit
        phases = board.phases
        if not phases:
            return Outcome(self._answer(None), [_COLUMNS])
        # A mismatch ends the run early, but its last phase still needs a dead time.
        end = board.clock + timetable.dead_clocks * bool(board.mismatches)
        found = circuit.finish(board.changes, end, phases)
        check, intervals = found.verdict, self._analog.intervals[: len(phases)]
        rows = [
            (x.cycle + 1, x.stage.number, run.rise, run.clocks, sum(run.enables.values()), error)
            for x, run, error in zip(intervals, phases, check.errors, strict=True)
        ]
        strays = (k for k, error in enumerate(check.errors) if error > check.tolerance)
        shown = phases[next(strays, check.errors.index(check.max_error))]
        (scratch / DECK).write_text(circuit.deck_at(shown.rise), encoding="utf-8")
        panels = sequencer_panels(timetable, board.changes, circuit.period)

        def draw(path: Path, title: str) -> None:
            found.picture.save(path, check, title, panels, circuit.readings)

        return Outcome(
            self._answer(found),
            [_COLUMNS, *rows],
            end=(found.ends[-1], intervals[-1].gain),
            circuit=CircuitOutcome(check, found.droop, self._analog.clocking.tau, draw),
        )

    def _answer(self, found: WaveformAnalysis | None) -> FabricResult:
        answer, circuit = found.answer if found else INFEASIBLE, self._circuit
        codes = sum(reading.variable.size for reading in circuit.readings)
        return FabricResult(
            **answer_fields(self.problem, answer),
            seed=self._analog.noise.seed,
            seconds=0.0,
            cost=cost(updates=circuit.points * self.problem.network.size, scores=codes),
            warnings=found.warnings if found else (),
            clocks=self._board.clock,
            machine=str(self.design.machine),
            array="analog",
            cycles=self._timetable.cycles,
        )
