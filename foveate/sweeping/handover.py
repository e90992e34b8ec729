"""The chosen design as hardware: its Verilog, its netlist, and a co-simulation of the two."""

from pathlib import Path

from foveate.sweeping.candidate import Candidate
from foveate.sweeping.result import Confirmation
from foveate.sweeping.spec import Spec
from foveate_model.types import Progress

VERILOG, NETLIST, COSIM, DEVICES = "verilog", "netlist", "cosim", "chosen-devices.toml"


def emit(spec: Spec, candidate: Candidate, folder: Path) -> None:
    candidate.emit(spec.cases, folder / VERILOG, folder / NETLIST)
    if candidate.devices is not None:
        (folder / DEVICES).write_text(candidate.devices.to_toml())


def confirm(
    spec: Spec, candidate: Candidate, visits: int, folder: Path, progress: Progress
) -> Confirmation:
    """On the smallest problem, which takes least time to load into the same machine."""
    case = min(spec.cases, key=lambda case: case.problem.network.size)
    result, predicted = candidate.confirm(case, visits, folder / COSIM, progress)
    return Confirmation(
        problem=case.name,
        visits=result.cost["visits"],
        mismatches=result.mismatches,
        agrees=not result.mismatches and result.agrees is not False,
        max_error=result.max_error,
        tolerance=result.tolerance,
        clocks=result.clocks,
        predicted_clocks=predicted,
    )
