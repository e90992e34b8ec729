"""What a co-simulation answers with, and the files that tell of it."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from foveate.build.driver import FabricResult
from foveate.runs import records
from foveate.runs.results import AnswerResult
from foveate.verify.circuits import phase_check
from foveate.verify.cosim import circuit
from foveate_model import storage
from foveate_model.problems.problem import Problem
from foveate_model.support.types import Floats

PICTURE = "loop.png"
_VISITS = "visits.csv"


@dataclass(frozen=True, kw_only=True)
class CosimResult(FabricResult):
    """`differences` describes the `mismatches`, which are all in the first visit with any.

    The fields from `deck` on are None unless a circuit ran in ngspice. A full machine pages
    nothing, so it has no `attention`, `visits` or `dwell`.
    """

    mismatches: int
    differences: tuple[str, ...]
    simulator: str
    predicted_clocks: int | None = None
    files: tuple[str, ...] = ()
    deck: str | None = None
    max_error: float | None = None
    tolerance: float | None = None
    agrees: bool | None = None
    disagreement: circuit.VisitDisagreement | phase_check.Disagreement | None = None
    droop: float | None = None
    tau: float | None = None

    def _summary(self) -> list[str]:
        if self.machine == "full":
            run = f"machine full, cycles {self.cycles}, seed {self.seed}; {self.clocks:,} clocks"
            lines = [*AnswerResult._summary(self), run]
        else:
            lines = super()._summary()
        verdict = f"{self.mismatches} MISMATCHES" if self.mismatches else "no mismatches"
        lines += [f"{verdict} under {self.simulator}", *self.differences]
        if self.agrees is not None:
            errors = f"largest error {self.max_error:.2g}, tolerance {self.tolerance:g}"
            lines.append(f"{_verdict(self)}: {errors}; droop {self.droop:.2g} V")
        return lines


def title(result: CosimResult) -> str:
    """Of the loop's picture."""
    verilog = "DIFFERS from" if result.mismatches else "matches"
    return f"{result.machine}: the Verilog {verilog} its model, and\n{_verdict(result)}"


def _verdict(result: CosimResult) -> str:
    if result.disagreement is None:
        return "the circuit agrees with the model"
    return f"the circuit LEAVES THE MODEL at {result.disagreement}"


def save_visits(folder: Path, columns: Sequence[str], rows: Iterable[Sequence[float]]) -> None:
    with (folder / _VISITS).open("w", newline="") as table:
        csv.writer(table).writerows([columns, *rows])


def save_answer(
    folder: Path, problem: Problem, result: AnswerResult, state: Floats, gain: float
) -> None:
    from foveate.plots.answers import draw_answer  # matplotlib loads slowly

    contents = {"problem": problem, "seed": result.seed, "state": state, "gain": gain}
    storage.save(folder, contents | {"memory": {}})
    draw_answer(folder / "answer.png", problem.instance, result)


def save_result(folder: Path, result: CosimResult) -> CosimResult:
    """It comes last, and lists the other files."""
    result = replace(result, files=tuple(sorted(file.name for file in folder.iterdir())))
    (folder / records.RESULT).write_text(result.to_json())
    return result
