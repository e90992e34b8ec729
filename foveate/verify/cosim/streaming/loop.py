"""A streaming machine's loop: the host loads the Verilog, and the model judges every row."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from foveate.build.budgets import fit_to_clocks
from foveate.build.design import Design, design_of
from foveate.build.end_state import EndState
from foveate.build.jobs import RunOptions
from foveate.build.results import streaming_result
from foveate.build.streaming import plan_run
from foveate.solver.resuming import read_checkpoint
from foveate.verify.cosim.loop import ClosedLoop, Outcome
from foveate.verify.cosim.options import SimulatorOptions
from foveate.verify.cosim.paged.limits import CLOCKS_A_SECOND
from foveate.verify.cosim.relay import BusError, Relay
from foveate.verify.cosim.streaming import harness
from foveate.verify.cosim.streaming.bursts import HarnessBursts
from foveate.verify.cosim.streaming.scoreboard import SWEEP_COLUMNS, SweepScoreboard
from foveate_hdl.host.host import Host
from foveate_hdl.host.streaming_job import StreamingJob
from foveate_model.problems.problem import Problem
from foveate_model.support.errors import InputError
from foveate_sim.paging.checkpoint import Checkpoint

_USUAL_CLOCKS, _FEWEST_USUAL_SWEEPS = 20_000, 16


@dataclass
class StreamingLoop(ClosedLoop):
    """The co-simulation of a streaming machine.

    With `init`, an earlier result, the run is a descent from that.
    With `reset_after`, a first run is cut short by a reset after so many clocks.
    """

    usual_simulator = "verilator"

    init: Any = None
    reset_after: int | None = None

    def plan(self) -> tuple[Problem, Design]:
        design = design_of(self.machine, self.options, problem=self.source)
        problem = design.problem if design is not self.machine and design.problem else self.source
        usual = plan_run(design, problem)
        self.source = usual.problem  # which need not be formulated twice
        if self.run.cycles is None and self.init is None:
            # Fewer than the model makes, since Verilog is far slower.
            most = max(_USUAL_CLOCKS // usual.program.sweep_clocks, _FEWEST_USUAL_SWEEPS)
            self.run = replace(self.run, cycles=min(usual.sweeps, most))
        return usual.problem, design

    def fitted(self, run: RunOptions, clocks: int) -> RunOptions:
        return fit_to_clocks(self.design, self.problem, run, clocks, self._start)

    @cached_property
    def _start(self) -> Checkpoint | None:
        return None if self.init is None else read_checkpoint(self.init, self.problem)

    @cached_property
    def job(self) -> StreamingJob:
        cycles, seed = self.run.cycles, self.run.seed
        return StreamingJob(
            plan_run(self.design, self.problem, cycles=cycles, seed=seed, start=self._start)
        )

    def require_within_reach(self) -> None:
        seconds = max(self.settings.timeout, SimulatorOptions.timeout)
        if (clocks := self.job.run.most_clocks) > CLOCKS_A_SECOND * seconds:
            raise InputError(
                f"the run has up to {clocks:,} clocks, which no simulator makes in {seconds:g} s; "
                "lower --cycles or --clocks, or raise --timeout"
            )

    def prepare_circuit(self) -> dict[str, str]:
        return {}

    def harness(self, top: Any) -> str:
        return harness.harness(top, self.job.run.most_clocks, waves=self.settings.waves)

    def score(self, simulation: Relay) -> list[str]:
        self._board = SweepScoreboard(self.job)
        if self.reset_after is not None:
            self._begin(simulation)
            simulation.run_clocks(self.reset_after)
        host, board = self._begin(simulation), self._board
        self._follow(simulation, host)
        self._end: EndState | None = None
        if board.has_hung:
            return board.mismatches
        try:
            self._end = EndState.of_machine(self.job, host)
        except BusError as undefined:
            return board.mismatches or [str(undefined)]
        return board.mismatches or [*board.final_differences(self._end)]

    def _begin(self, simulation: Relay) -> Host:
        simulation.set("rst", 1)
        simulation.run_clocks(1)
        simulation.set("rst", 0)
        host = Host(
            self.design.hosted, simulation.access, simulation.access, HarnessBursts(simulation)
        )
        host.load(self.job)
        host.start()
        return host

    def _follow(self, simulation: Relay, host: Host) -> None:
        """To the end of the run, which the first mismatch brings forward."""
        board, is_stopping = self._board, False
        while not board.has_ended:
            if board.mismatches and not is_stopping:
                is_stopping = True
                host.stop()
            for line in simulation.events():
                board.follow(line)
            self.settings.progress("sweeps", len(board.sweeps) / self.job.run.sweeps)

    def conclude(self, scratch: Path) -> Outcome:
        board, end = self._board, self._end
        return Outcome(
            end.result() if end else streaming_result(self.job.run, None, {}, seconds=0.0),
            [SWEEP_COLUMNS, *board.sweeps],
            end=end.network[1:] if end else None,
            predicted_clocks=board.model.counters["clocks"],
        )
