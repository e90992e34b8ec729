"""What a co-simulation answers with, and the files that tell of it."""

import csv
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from foveate.cosim.circuit import DECK, Disagreement, Findings
from foveate.cosim.order import Order
from foveate.cosim.referee import VISIT_COLUMNS
from foveate.driver import FabricResult, fabric_result
from foveate_model import storage

PICTURE = "loop.png"
_VISITS = "visits.csv"


@dataclass(frozen=True, kw_only=True)
class CosimResult(FabricResult):
    """`differences` describes the `mismatches`, which are all in the first visit with any.

    The fields from `deck` on are None unless the array ran in ngspice.
    """

    mismatches: int
    differences: tuple[str, ...]
    simulator: str
    files: tuple[str, ...] = ()
    deck: str | None = None
    max_error: float | None = None
    tolerance: float | None = None
    agrees: bool | None = None
    disagreement: Disagreement | None = None
    droop: float | None = None
    tau: float | None = None

    def _summary(self) -> list[str]:
        verdict = f"{self.mismatches} MISMATCHES" if self.mismatches else "no mismatches"
        lines = [*super()._summary(), f"{verdict} under {self.simulator}", *self.differences]
        if self.agrees is not None:
            errors = f"largest error {self.max_error:.2g}, tolerance {self.tolerance:g}"
            lines.append(f"{_verdict(self)}: {errors}; droop {self.droop:.2g} V")
        return lines


def _verdict(result: CosimResult) -> str:
    if result.disagreement is None:
        return "the circuit agrees with the model"
    return f"the circuit LEAVES THE MODEL at {result.disagreement}"


def conclude(
    order: Order, outcome: Mapping[str, Any], folder: Path, simulator: str, started: float
) -> CosimResult:
    """Write what the bench found into `folder`."""
    from foveate.pictures.answers import draw_answer  # matplotlib loads slowly

    with (folder / _VISITS).open("w", newline="") as table:
        csv.writer(table).writerows([VISIT_COLUMNS, *outcome["visits"]])
    state = None if outcome["state"] is None else np.array(outcome["state"])
    seconds = time.perf_counter() - started
    answer = fabric_result(order.job, order.attention, state, outcome["counters"], seconds)
    if state is not None:
        contents = {"problem": order.problem, "seed": answer.seed, "state": state}
        storage.save(folder, contents | {"gain": order.job.last_gain, "memory": {}})
        draw_answer(folder / "answer.png", order.problem.instance, answer)
    differences = tuple(outcome["mismatches"])
    result = CosimResult(
        **vars(answer), mismatches=len(differences), differences=differences, simulator=simulator
    )
    if outcome["circuit"] and outcome["circuit"]["errors"]:
        findings = Findings(**outcome["circuit"])
        result = _with_circuit(result, findings, order.array_design.tau)
        _draw_loop(folder / PICTURE, order, result, findings, outcome["visits"])
    result = replace(result, files=tuple(sorted(file.name for file in folder.iterdir())))
    (folder / "result.json").write_text(result.to_json())
    return result


def _with_circuit(result: CosimResult, findings: Findings, tau: float) -> CosimResult:
    return replace(
        result,
        deck=DECK,
        max_error=max(findings.errors),
        tolerance=findings.tolerance,
        agrees=findings.disagreement is None,
        disagreement=Disagreement(**findings.disagreement) if findings.disagreement else None,
        droop=max(findings.droops),
        tau=tau,
    )


def _draw_loop(
    path: Path, order: Order, result: CosimResult, findings: Findings, visits: list[list[int]]
) -> None:
    from foveate.pictures.loop import draw_loop

    draw_loop(
        path,
        f"{result.machine}: {_verdict(result)}",
        findings.pictured,
        neurons=order.job.fit.size,
        mesh=order.job.fit.machine.mesh,
        first_neurons=[row[VISIT_COLUMNS.index("first_neuron")] for row in visits],
        errors=findings.errors,
        tolerance=findings.tolerance,
    )
