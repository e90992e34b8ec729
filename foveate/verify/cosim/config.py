"""What a co-simulation is to do, as it is handed to the simulator's process."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from foveate.build.design import Design, with_device_words
from foveate.build.jobs import PlannedJob, plan_job
from foveate.verify.arrays.circuit import design_array
from foveate_model import storage
from foveate_model.devices.description import DEFAULT_TIMEOUT, Devices
from foveate_model.problems.problem import Problem
from foveate_spice.generators.arrays.design import ArrayDesign

OUTCOME, PROGRESS = "outcome.json", "progress.txt"
_ORDER = "order.json"


@dataclass(frozen=True)
class Parts:
    """What an array is built from in ngspice, and the seconds that ngspice may take a visit."""

    cells: str | None = None
    devices: Devices | None = None
    chip: int = 0
    lot: int | None = None
    trim: bool = False
    timeout: float = DEFAULT_TIMEOUT


@dataclass(frozen=True)
class CosimConfig:
    """`options` are the `Design`'s, and `run` has those of `Driver.load`.

    With `reset_after`, a first run is cut short by a reset after so many clocks. With a `circuit`,
    ngspice stands behind an analog array's pins, and otherwise the model does.
    """

    problem: Problem
    machine: str
    options: dict[str, Any]
    run: dict[str, Any]
    reset_after: int | None = None
    circuit: Parts | None = None

    @cached_property
    def design(self) -> Design:
        options = with_device_words(self.options, self.circuit.devices if self.circuit else None)
        return Design(self.machine, problem=self.problem, **options)

    @cached_property
    def job(self) -> PlannedJob:
        return plan_job(self.design, self.problem, **self.run)

    @cached_property
    def array_design(self) -> ArrayDesign:
        parts = self.circuit or Parts()
        lot = self.job.noise.seed if parts.lot is None else parts.lot
        return design_array(self.job.build, parts.cells, parts.devices, lot, parts.chip, parts.trim)

    def save(self, folder: Path) -> None:
        storage.save(
            folder, {"problem": self.problem, "circuit": self.circuit and vars(self.circuit)}
        )
        rest = [self.machine, self.options, self.run, self.reset_after]
        (folder / _ORDER).write_text(json.dumps(rest, default=lambda number: number.item()))

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = storage.load(folder)
        machine, options, run, reset_after = json.loads((folder / _ORDER).read_text())
        circuit = stored["circuit"] and Parts(**stored["circuit"])
        return cls(stored["problem"], machine, options, run, reset_after, circuit)
