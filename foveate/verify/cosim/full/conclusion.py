"""From the two sides of a full machine's loop to its result, and the files that tell of it."""

from dataclasses import replace
from pathlib import Path

from foveate.runs.results import cost, reading_of
from foveate.verify.circuits.run import Examination
from foveate.verify.cosim.circuit import DECK
from foveate.verify.cosim.full.circuit import SequencedCircuit
from foveate.verify.cosim.full.scoreboard import SequencerScoreboard
from foveate.verify.cosim.full.sequencer_plot import sequencer_panels
from foveate.verify.cosim.result import PICTURE, CosimResult, save_answer, save_visits, title
from foveate_model.problems.instance import INFEASIBLE

PHASE_COLUMNS = ("cycle", "phase", "first_clock", "clocks", "enables_high", "error")


def conclude(
    referee: SequencerScoreboard, circuit: SequencedCircuit, simulator: str, folder: Path
) -> CosimResult:
    """Finish the circuit's run and judge it. The result is untimed."""
    timetable, design = referee.timetable, circuit.design
    result = CosimResult(
        seed=design.noise.seed,
        seconds=0.0,
        value=INFEASIBLE.value,
        sense=design.problem.sense,
        feasible=False,
        solution=INFEASIBLE.solution,
        cost=cost(updates=0),
        read=reading_of(design.problem),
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
    if not referee.phases:
        save_visits(folder, PHASE_COLUMNS, [])
        return result
    # A mismatch ends the run early, but its last phase still needs a dead time.
    end = referee.clock + timetable.dead_clocks * bool(referee.mismatches)
    waveforms = circuit.finish(referee.changes, end)
    found = circuit.examine(waveforms, referee.phases)
    answer, verdict = found.answer, found.verdict
    codes = sum(reading.variable.size for reading in circuit.readings)
    result = replace(
        result,
        value=answer.value,
        feasible=answer.feasible,
        solution=answer.solution,
        cost=cost(updates=len(waveforms.times) * design.problem.network.size, scores=codes),
        warnings=found.warnings,
        deck=DECK,
        max_error=verdict.max_error,
        tolerance=verdict.tolerance,
        agrees=verdict.disagreement is None,
        disagreement=verdict.disagreement,
        droop=found.droop,
        tau=design.clocking.tau,
    )
    _save(folder, result, referee, circuit, found)
    return result


def _save(
    folder: Path,
    result: CosimResult,
    referee: SequencerScoreboard,
    circuit: SequencedCircuit,
    found: Examination,
) -> None:
    timetable, verdict, errors = referee.timetable, found.verdict, found.verdict.errors
    intervals = circuit.design.intervals[: len(errors)]
    rows = (
        (x.cycle + 1, stage.number, rise, timetable.spans[stage].clocks, sum(on.values()), error)
        for x, (stage, rise, on), error in zip(intervals, referee.phases, errors, strict=True)
    )
    save_visits(folder, PHASE_COLUMNS, rows)
    save_answer(folder, timetable.problem, result, found.ends[-1], intervals[-1].gain)
    strays = (k for k, error in enumerate(errors) if error > verdict.tolerance)
    shown = referee.phases[next(strays, errors.index(verdict.max_error))]
    (folder / DECK).write_text(circuit.deck_at(shown.rise), encoding="utf-8")
    panels = sequencer_panels(timetable, referee.changes, circuit.period)
    found.picture.save(folder / PICTURE, verdict, title(result), panels, circuit.readings)
