"""What a co-simulation is to do, as it is handed to the simulator's process."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from foveate.design import Design
from foveate.driver import plan_job
from foveate_hdl.host.job import Job
from foveate_model import storage
from foveate_model.problem import Problem

OUTCOME, PROGRESS = "outcome.json", "progress.txt"
_ORDER = "order.json"


@dataclass(frozen=True)
class Order:
    """`options` are the `Design`'s, and `run` has those of `Driver.load`.

    With `reset_after`, a first run is cut short by a reset after so many clocks.
    """

    problem: Problem
    machine: str
    options: dict[str, Any]
    run: dict[str, Any]
    reset_after: int | None = None

    @cached_property
    def design(self) -> Design:
        return Design(self.machine, problem=self.problem, **self.options)

    @cached_property
    def job(self) -> Job:
        return plan_job(self.design.build, self.problem, **self.run)

    @property
    def attention(self) -> str:
        return str(self.run.get("attention") or self.job.attention)

    def save(self, folder: Path) -> None:
        storage.save(folder, {"problem": self.problem})
        rest = [self.machine, self.options, self.run, self.reset_after]
        (folder / _ORDER).write_text(json.dumps(rest, default=lambda number: number.item()))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(storage.load(folder)["problem"], *json.loads((folder / _ORDER).read_text()))
