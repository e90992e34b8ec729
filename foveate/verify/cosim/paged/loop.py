"""A paged machine's loop: the driver loads the Verilog, and the model judges every visit."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from foveate.build.design import COSIM_DEFAULTS, Design, design_of, formulate_within
from foveate.build.driver import Driver
from foveate.build.jobs import PlannedJob, plan_job
from foveate.build.results import fabric_result
from foveate.verify.arrays.circuit import design_array
from foveate.verify.arrays.spice_array import CheckedArray, SpiceArray
from foveate.verify.cosim.loop import CircuitOutcome, ClosedLoop, Outcome
from foveate.verify.cosim.options import ChipOptions
from foveate.verify.cosim.paged import harness, limits
from foveate.verify.cosim.paged.plot import draw_loop
from foveate.verify.cosim.paged.scoreboard import VISIT_COLUMNS, VisitScoreboard
from foveate.verify.cosim.relay import BusError, Relay
from foveate_hdl.host.host import Host
from foveate_model.machines.build import Build
from foveate_model.machines.macro_port import MacroPort
from foveate_model.machines.mapping import map_problem
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError, ToolError
from foveate_model.support.tools import find_tool
from foveate_spice.generators.arrays.design import ArrayDesign
from foveate_spice.generators.arrays.netlist import ArrayNetlist


@dataclass
class PagedLoop(ClosedLoop):
    """With no `chip`, the model's own array stands behind any analog pins.

    With `reset_after`, a first run is cut short by a reset after so many clocks.
    """

    usual_simulator = "verilator"

    reset_after: int | None = None

    def plan(self) -> tuple[Problem, Design]:
        machine, problem, devices = self.machine, self.source, (self.chip or ChipOptions()).devices
        design = design_of(
            machine, self.options, problem=problem, devices=devices, defaults=COSIM_DEFAULTS
        )
        if design.build.array != "analog":
            if self.chip not in (None, ChipOptions()):
                raise InputError(
                    "a digital array has no cells, devices or chips; use --array analog"
                )
            self.chip = None
        if design is not machine and design.problem:
            problem = design.problem  # which need not be formulated twice
        problem = formulate_within(problem, design.build.machine.neurons)
        if self.run.visits is None:
            self.run = replace(self.run, visits=usual_visits(design.build, problem))
        return problem, design

    @cached_property
    def job(self) -> PlannedJob:
        return plan_job(self.design, self.problem, **vars(self.run))

    @cached_property
    def array(self) -> ArrayDesign:
        chip = self.chip or ChipOptions()
        lot = self.job.noise.seed if chip.lot is None else chip.lot
        return design_array(self.design.build, chip.cells, chip.devices, lot, chip.chip, chip.trim)

    def require_within_reach(self) -> None:
        if self.chip:
            limits.require_short_decks(self.job)
        limits.require_few_clocks(self.job, self.settings.timeout)

    def prepare_circuit(self) -> dict[str, str]:
        if not self.chip:
            return {}
        find_tool("ngspice")
        self.array.technology.require_working(self.settings.timeout)
        return ArrayNetlist(self.array).files()

    @property
    def port(self) -> MacroPort | None:
        """The macro behind the array's pins, if there is one."""
        return None

    def start_circuit(self, folder: Path) -> CheckedArray:
        self._array = SpiceArray(self.job, self.array, folder, self.settings.timeout)
        return self._array

    def circuit_outcome(self) -> CircuitOutcome:
        array, visits = self._array, self._board.visits
        first_neurons = [row[VISIT_COLUMNS.index("first_neuron")] for row in visits]
        draw = partial(draw_loop, array, self.job.mapping, first_neurons)
        return CircuitOutcome(array.check, array.droop, self.array.tau, draw)

    def harness(self, top: Any) -> str:
        return harness.harness(top, self.job, self.settings, self.port)

    def score(self, simulation: Relay) -> list[str]:
        job, circuit = self.job, self.start_circuit(simulation.folder) if self.chip else None
        board = VisitScoreboard(job, partial(simulation.set, "samples"), circuit, self.port)
        self._board = board
        if self.reset_after is not None:
            self._start(simulation)
            simulation.run_clocks(self.reset_after)
        try:
            self._follow(simulation, self._start(simulation))
        except ToolError as error:
            raise ToolError(f"visit {len(board.visits) + 1}: {error}") from None
        self._state, self._counters = None, {}
        if board.has_hung:
            return board.mismatches
        host = Host(job.build, simulation.access, simulation.access)
        try:
            (u, v, lines), self._counters = host.memory(job), host.counters()
        except BusError as undefined:
            return board.mismatches or [str(undefined)]
        self._state = job.mapping.state(v, job.last_gain, lines)
        return board.mismatches or board.model.final_differences(u, v, self._counters)

    def _start(self, simulation: Relay) -> Driver:
        simulation.set("rst", 1)
        simulation.run_clocks(1)
        simulation.set("rst", 0)
        driver = Driver(self.design, simulation.access, simulation.access)
        driver.load(self.problem, **vars(self.run))
        driver.start()
        return driver

    def _follow(self, simulation: Relay, driver: Driver) -> None:
        """From the last reset to the end of the run, which the first mismatch brings forward."""
        board, lines, is_stopping = self._board, simulation.events(wait=True), False
        del lines[: len(lines) - lines[::-1].index(harness.RESET)]
        while True:
            for line in lines:
                board.follow(line)
            if board.has_ended:
                return
            if board.mismatches and not is_stopping:
                is_stopping = True
                driver.stop()
            self.settings.progress("visits", board.model.last.progress if board.model.last else 0)
            lines = simulation.events()

    def conclude(self, scratch: Path) -> Outcome:
        job, board, state = self.job, self._board, self._state
        circuit = self.circuit_outcome() if self.chip else None
        return Outcome(
            fabric_result(job, state, self._counters, seconds=0.0),
            [VISIT_COLUMNS, *board.visits],
            end=None if state is None else (state, job.last_gain),
            circuit=circuit if circuit and circuit.check.errors else None,
            predicted_clocks=board.model.timing.clocks,
        )


def usual_visits(build: Build, problem: Problem) -> int:
    """Fewer than the simulator makes, since Verilog and ngspice are far slower."""
    mapping, machine = map_problem(problem, build.machine, build.stepper), build.machine
    usual, is_digital = mapping.defaults.sweeps, build.array == "digital"
    most = machine.cosim_sweeps if is_digital else math.ceil(usual * machine.cosim_share)
    return build.visits_in(min(usual, most), mapping.size)
