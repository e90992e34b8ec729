"""Run a problem's own circuit under its sequencer's Verilog, and check each against its model."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from foveate.circuit_run import Examination
from foveate.cosim import monitor
from foveate.cosim.circuit import DECK
from foveate.cosim.full import harness
from foveate.cosim.full.circuit import SequencedCircuit, design_circuit
from foveate.cosim.full.referee import Referee
from foveate.cosim.full.relay import relay
from foveate.cosim.order import Parts
from foveate.cosim.result import PICTURE, CosimResult, save_answer, save_result, save_visits, title
from foveate.cosim.simulators import Bench, bench_failure, choose_simulator, simulate
from foveate.cosim.workspace import keep, workspace
from foveate.results import cost
from foveate.sequencing import TOP, sequencer_verilog
from foveate_hdl.sequencer.top import Sequencer
from foveate_model.errors import InputError
from foveate_model.instance import INFEASIBLE
from foveate_model.quantities import require_positive
from foveate_model.sequencing.timetable import Timetable
from foveate_model.types import Progress, no_progress
from foveate_spice.design import Design

MAX_CLOCKS = 20_000_000
PHASE_COLUMNS = ("cycle", "phase", "first_clock", "clocks", "enables_high", "error")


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
    design = design_circuit(timetable, parts, seed, progress)
    sequencer, cycles = Sequencer(timetable=timetable), design.intervals[-1].cycle + 1
    sources = {
        monitor.FILE: harness.harness(sequencer, cycles=cycles, waves=waves),
        f"{TOP}.v": edit(sequencer_verilog(sequencer)),
    }
    with workspace(folder, sources) as (scratch, kept):
        places = {"scratch": scratch, "folder": folder}
        circuit = SequencedCircuit(
            design, timetable, **places, timeout=timeout, progress=progress, edit=edit
        )
        referee = Referee(timetable, harness.watched_pins(sequencer), cycles, circuit.convert)
        bench = Bench("foveate.cosim.full.bench", tuple(sources), waves=waves)
        _follow(simulator, bench, scratch, referee, timeout)
        keep(scratch, kept, waves=waves)
        result = _digital_result(timetable, design, referee, simulator)
        rows: Iterator[tuple[float, ...]] = iter(())
        if referee.phases:
            # After a mismatch the run ends early, but its last phase still needs a dead time.
            end = referee.clock + timetable.dead_clocks * bool(referee.mismatches)
            waveforms = circuit.finish(referee.changes, end)
            found = circuit.examine(waveforms, referee.phases)
            result = _with_circuit(result, design, circuit, found, len(waveforms.times))
            rows = _rows(timetable, design, referee, found)
            _save_circuit(kept, result, timetable, design, circuit, referee, found)
        save_visits(kept, PHASE_COLUMNS, rows)
        return save_result(kept, replace(result, seconds=time.perf_counter() - started))


def _follow(simulator: str, bench: Bench, scratch: Path, referee: Referee, timeout: float) -> None:
    (scratch / monitor.TRACE).touch()
    with (scratch / monitor.TRACE).open() as trace:

        def answer() -> int | None:
            for line in trace.read().splitlines():
                referee.follow(line)
            return None if referee.has_ended else referee.code

        with relay(scratch, answer, timeout) as serve:
            simulate(simulator, bench, scratch, timeout=timeout, while_waiting=serve)
    if not referee.has_ended:
        raise bench_failure(simulator, scratch)


def _digital_result(
    timetable: Timetable, design: Design, referee: Referee, simulator: str
) -> CosimResult:
    return CosimResult(
        seed=design.noise.seed,
        seconds=0.0,
        value=INFEASIBLE.value,
        sense=design.problem.sense,
        feasible=False,
        solution=INFEASIBLE.solution,
        cost=cost(updates=0),
        warnings=(),
        clocks=referee.clock,
        machine="full",
        array="analog",
        attention=None,
        visits=None,
        dwell=None,
        cycles=timetable.cycles,
        mismatches=len(referee.mismatches),
        differences=tuple(referee.mismatches),
        simulator=simulator,
    )


def _with_circuit(
    result: CosimResult, design: Design, circuit: SequencedCircuit, found: Examination, points: int
) -> CosimResult:
    answer, verdict = found.answer, found.verdict
    codes = sum(reading.variable.size for reading in circuit.readings)
    return replace(
        result,
        value=answer.value,
        feasible=answer.feasible,
        solution=answer.solution,
        cost=cost(updates=points * design.problem.network.size, scores=codes),
        warnings=found.warnings,
        deck=DECK,
        max_error=verdict.max_error,
        tolerance=verdict.tolerance,
        agrees=verdict.disagreement is None,
        disagreement=verdict.disagreement,
        droop=found.droop,
        tau=design.clocking.tau,
    )


def _rows(
    timetable: Timetable, design: Design, referee: Referee, found: Examination
) -> Iterator[tuple[float, ...]]:
    runs = zip(design.intervals, referee.phases, found.verdict.errors, strict=False)
    for interval, (stage, rise, enables), error in runs:
        clocks = timetable.spans[stage].clocks
        yield interval.cycle + 1, stage.number, rise, clocks, sum(enables.values()), error


def _save_circuit(
    folder: Path,
    result: CosimResult,
    timetable: Timetable,
    design: Design,
    circuit: SequencedCircuit,
    referee: Referee,
    found: Examination,
) -> None:
    from foveate.pictures.sequencer import sequencer_panels  # matplotlib loads slowly

    errors, tolerance = found.verdict.errors, found.verdict.tolerance
    shown = next((k for k, x in enumerate(errors) if x > tolerance), errors.index(max(errors)))
    deck = circuit.spans.deck_at(referee.phases[shown].rise * circuit.period)
    (folder / DECK).write_text(deck, encoding="utf-8")
    gain = design.intervals[len(errors) - 1].gain
    save_answer(folder, timetable.problem, result, found.ends[-1], gain)
    panels = sequencer_panels(timetable, referee.changes, circuit.period)
    found.picture.save(folder / PICTURE, found.verdict, title(result), panels, circuit.readings)
