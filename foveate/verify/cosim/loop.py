"""The flow of every co-simulation, and the interface of a machine's side of it."""

import csv
import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

from foveate.build.budgets import fit_to_clocks
from foveate.build.design import Design
from foveate.build.jobs import RunOptions
from foveate.build.results import FabricResult
from foveate.build.verilog import verilog_sources
from foveate.plots.answers import draw_answer
from foveate.plots.names import ANSWER_PICTURE
from foveate.runs import records
from foveate.runs.provenance import recorded, require_replaceable
from foveate.verify.arrays.spice_array import DECK
from foveate.verify.circuits.crosscheck import CrossCheck
from foveate.verify.circuits.run import keeping_failure
from foveate.verify.cosim import monitor
from foveate.verify.cosim.options import ChipOptions, SimulatorOptions
from foveate.verify.cosim.relay import TRACE, Relay, relay
from foveate.verify.cosim.result import CosimResult, picture_title
from foveate.verify.cosim.simulators import Bench, bench_failure, choose_simulator, simulate
from foveate.verify.cosim.workspace import OUTDATED, PICTURE, TABLE, cosim_files
from foveate_model import storage
from foveate_model.problems.formulations import Solvable
from foveate_model.problems.problem import Problem
from foveate_model.support.folders import temporary_folder
from foveate_model.support.types import Floats


@dataclass(frozen=True)
class CircuitOutcome:
    """The cross-check of a loop's circuit. `draw` writes its picture to a path, under a title."""

    check: CrossCheck[Any]
    droop: float
    tau: float
    draw: Callable[[Path, str], None]


@dataclass(frozen=True)
class Outcome:
    """A loop's findings. `table` starts with its header. `end` is the last state and its gain."""

    answer: FabricResult
    table: Sequence[Sequence[object]]
    end: tuple[Floats, float] | None = None
    circuit: CircuitOutcome | None = None
    predicted_clocks: int | None = None


@dataclass
class ClosedLoop(ABC):
    """One co-simulation. A kind of machine supplies the abstract steps, and `execute` runs them.

    `options` are those of a `machine` that is given by name. With a `chip`, ngspice stands behind
    the analog pins. `edit` is given each file of the machine and its circuit, so that a test can
    plant a fault. `clocks` sets the length of the `run`.
    """

    usual_simulator: ClassVar[str]

    source: Solvable
    machine: str | Design
    options: Mapping[str, Any]
    run: RunOptions = field(default_factory=RunOptions)
    chip: ChipOptions | None = None
    settings: SimulatorOptions = field(default_factory=SimulatorOptions)
    edit: Callable[[str], str] = str
    clocks: int | None = None

    def __post_init__(self) -> None:
        asked = self.run
        self.problem, self.design = self.plan()
        if self.clocks is not None:
            self.run = self.fitted(asked, self.clocks)
            self.problem, self.design = self.plan()

    def fitted(self, run: RunOptions, clocks: int) -> RunOptions:
        """The longest run within so many clocks."""
        return fit_to_clocks(self.design, self.problem, run, clocks)

    @abstractmethod
    def plan(self) -> tuple[Problem, Design]:
        """Formulate the problem and design the machine, with this kind of machine's defaults."""

    @abstractmethod
    def require_within_reach(self) -> None:
        """Refuse a run that is too long to begin."""

    @abstractmethod
    def prepare_circuit(self) -> dict[str, str]:
        """Design the circuit, if there is one, and give the text of any files that it needs."""

    @abstractmethod
    def harness(self, top: Any) -> str:
        """The Verilog round the `top` module, with its monitor."""

    @abstractmethod
    def score(self, simulation: Relay) -> list[str]:
        """Drive the simulation to its end, and describe each mismatch with the model."""

    @abstractmethod
    def conclude(self, scratch: Path) -> Outcome:
        """After the simulator has ended. Any deck for the user is left in `scratch`, as `DECK`."""

    def execute(self, folder: Path) -> CosimResult:
        """Run the loop, and write its files into `folder`."""
        started, machine, waves = time.perf_counter(), self.design.machine, self.settings.waves
        self.require_within_reach()
        names = cosim_files(machine, is_analog=self.chip is not None, waves=waves)
        require_replaceable(folder, "cosim", names, temporary=True)
        simulator = choose_simulator(self.settings.simulator, prefer=self.usual_simulator)
        circuit, (top, _, verilog) = self.prepare_circuit(), verilog_sources(self.design)
        sources = {name: self.edit(text) for name, text in (circuit | verilog).items()}
        sources[monitor.FILE] = self.harness(top)
        # The tools work elsewhere, since Verilator's makefile cannot take every folder's name.
        with recorded(folder, "cosim", OUTDATED) as kept, temporary_folder() as scratch:
            for name, text in sources.items():
                (scratch / name).write_bytes(text.encode())
            with keeping_failure(folder):
                differences = self._simulate(simulator, scratch, sources)
                outcome = self.conclude(scratch)
            for name in (*sources, DECK, *(monitor.WAVES, TRACE) * waves):
                if (scratch / name).exists():
                    shutil.move(scratch / name, kept)
            result = CosimResult(
                **vars(replace(outcome.answer, seconds=time.perf_counter() - started)),
                mismatches=len(differences),
                differences=tuple(differences),
                simulator=simulator,
                predicted_clocks=None if differences else outcome.predicted_clocks,
            )
            return self._store(result, outcome, kept)

    def _simulate(self, simulator: str, scratch: Path, sources: Iterable[str]) -> list[str]:
        timeout, waves, verdicts = self.settings.timeout, self.settings.waves, []
        files = tuple(name for name in sources if name.endswith(".v"))
        # Beside ngspice the Verilog takes little time, so an optimised build would not pay.
        bench = Bench(f"{__package__}.bench", files, waves=waves, optimise=not self.chip)
        with relay(scratch, lambda running: verdicts.append(self.score(running)), timeout) as poll:
            simulate(simulator, bench, scratch, timeout=timeout, while_waiting=poll)
        if not verdicts:
            raise bench_failure(simulator, scratch)
        return verdicts[0]

    def _store(self, result: CosimResult, outcome: Outcome, folder: Path) -> CosimResult:
        with (folder / TABLE).open("w", newline="") as table:
            csv.writer(table).writerows(outcome.table)
        if outcome.end:
            state, gain = outcome.end
            run = {"problem": self.problem, "seed": result.seed, "state": state, "gain": gain}
            storage.save(folder, run | {"memory": {}})
            draw_answer(folder / ANSWER_PICTURE, self.problem.instance, result)
        if circuit := outcome.circuit:
            result = replace(
                result,
                deck=DECK,
                max_error=circuit.check.max_error,
                tolerance=circuit.check.tolerance,
                agrees=circuit.check.disagreement is None,
                disagreement=circuit.check.disagreement,
                droop=circuit.droop,
                tau=circuit.tau,
            )
            circuit.draw(folder / PICTURE, picture_title(result))
        result = replace(result, files=tuple(sorted(file.name for file in folder.iterdir())))
        (folder / records.RESULT).write_text(result.to_json())
        return result
