"""Run a problem's own circuit under its sequencer's Verilog, and check each against its model."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from foveate.build.sequencing import TOP, sequencer_verilog
from foveate.runs.provenance import require_replaceable
from foveate.verify.cosim import monitor
from foveate.verify.cosim.config import Parts
from foveate.verify.cosim.full import harness
from foveate.verify.cosim.full.circuit import SequencedCircuit
from foveate.verify.cosim.full.conclusion import conclude
from foveate.verify.cosim.full.design import design_circuit
from foveate.verify.cosim.full.relay import relay
from foveate.verify.cosim.full.scoreboard import SequencerScoreboard
from foveate.verify.cosim.result import CosimResult, save_result
from foveate.verify.cosim.simulators import Bench, bench_failure, choose_simulator, simulate
from foveate.verify.cosim.workspace import cosim_files, keep, workspace
from foveate_hdl.sequencer.top import Sequencer
from foveate_model.machines import parse_machine
from foveate_model.machines.sequencing.timetable import Timetable
from foveate_model.support.errors import InputError
from foveate_model.support.folders import require_room
from foveate_model.support.quantities import require_positive
from foveate_model.support.types import Progress, no_progress

MAX_CLOCKS = 20_000_000


def close_loop(
    timetable: Timetable,
    parts: Parts,
    folder: Path,
    *,
    seed: int = 0,
    simulator: str | None = None,
    waves: bool = False,
    progress: Progress = no_progress,
    edit: Callable[[str], str] = str,
) -> CosimResult:
    """`edit` is given the Verilog and the circuit, so that a test can plant a fault in either."""
    started, timeout = time.perf_counter(), require_positive("the time limit", parts.timeout)
    if (clocks := timetable.run_clocks(timetable.cycles)) > MAX_CLOCKS:
        raise InputError(
            f"the run has {clocks:,} clocks, and a co-simulation takes {MAX_CLOCKS:,}; "
            "lower --tau-clocks, --dead-clocks or --cycles"
        )
    # A sequencer runs too few clocks to repay Verilator's build.
    simulator = choose_simulator(simulator, prefer="icarus")
    names = cosim_files(parse_machine("full"), is_analog=True, waves=waves)
    require_replaceable(folder, "cosim", names, temporary=True)
    design = design_circuit(timetable, parts, seed, progress)
    sequencer, cycles = Sequencer(timetable=timetable), design.intervals[-1].cycle + 1
    sources = {
        monitor.FILE: harness.harness(sequencer, cycles=cycles, waves=waves),
        f"{TOP}.v": edit(sequencer_verilog(sequencer)),
    }
    with workspace(folder, sources) as (scratch, kept):
        circuit = SequencedCircuit(
            design, timetable, scratch, folder, timeout=timeout, progress=progress, edit=edit
        )
        referee = SequencerScoreboard(
            timetable, harness.watched_pins(sequencer), cycles, circuit.convert
        )
        bench = Bench("foveate.verify.cosim.full.bench", tuple(sources), waves=waves)
        _follow(simulator, bench, scratch, referee, timeout)
        keep(scratch, kept, waves=waves)
        result = conclude(referee, circuit, simulator, kept)
        return save_result(kept, replace(result, seconds=time.perf_counter() - started))


def _follow(
    simulator: str, bench: Bench, scratch: Path, referee: SequencerScoreboard, timeout: float
) -> None:
    (scratch / monitor.TRACE).touch()
    with (scratch / monitor.TRACE).open() as trace:

        def answer() -> int | None:
            if not (lines := trace.read().splitlines()):
                require_room(scratch)
            for line in lines:
                referee.follow(line)
            return None if referee.has_ended else referee.code

        with relay(scratch, answer, timeout) as serve:
            simulate(simulator, bench, scratch, timeout=timeout, while_waiting=serve)
    if not referee.has_ended:
        raise bench_failure(simulator, scratch)
