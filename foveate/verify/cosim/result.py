"""The result of a co-simulation."""

from dataclasses import dataclass

from foveate.build.results import FabricResult
from foveate.runs.results import AnswerResult
from foveate.verify.arrays.visit_check import VisitDisagreement
from foveate.verify.circuits import phase_check


@dataclass(frozen=True, kw_only=True)
class CosimResult(FabricResult):
    """The Verilog's answer, and how it and its circuit compare with their models.

    `differences` describes the `mismatches`, which are all in the first visit with any. The fields
    from `deck` on are None unless a circuit ran in ngspice.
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
    disagreement: VisitDisagreement | phase_check.Disagreement | None = None
    droop: float | None = None
    tau: float | None = None

    def _summary(self) -> list[str]:
        if self.visits is None and self.array == "analog":
            run = f"machine {self.machine}, cycles {self.cycles}, seed {self.seed}"
            lines = [*AnswerResult._summary(self), f"{run}; {self.clocks:,} clocks"]
        else:
            lines = super()._summary()
        verdict = f"{self.mismatches} MISMATCHES" if self.mismatches else "no mismatches"
        lines += [f"{verdict} under {self.simulator}", *self.differences]
        if self.agrees is not None:
            errors = f"largest error {self.max_error:.2g}, tolerance {self.tolerance:g}"
            lines.append(f"{_verdict(self)}: {errors}; droop {self.droop:.2g} V")
        return lines


def picture_title(result: CosimResult) -> str:
    verilog = "DIFFERS from" if result.mismatches else "matches"
    return f"{result.machine}: the Verilog {verilog} its model, and\n{_verdict(result)}"


def _verdict(result: CosimResult) -> str:
    if result.disagreement is None:
        return "the circuit agrees with the model"
    return f"the circuit LEAVES THE MODEL at {result.disagreement}"
