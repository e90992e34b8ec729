"""What a sweep asks of one design, whichever kind of machine it is."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from foveate.cosim.result import CosimResult
from foveate.sweeping.cases import Case
from foveate.sweeping.costs import Bill, Run
from foveate_model.devices import Devices
from foveate_model.types import Progress


@dataclass(frozen=True, kw_only=True)
class Candidate(ABC):
    """`options` are the fabric's, and `length` says how long it runs. Its chips are of the `lot`.

    All that decides a run is in these fields, so two candidates that are equal run alike.
    """

    machine: str
    array: str
    attention: str | None
    options: Mapping[str, Any]
    length: Mapping[str, Any]
    devices: Devices | None
    trim: bool
    lot: int

    @cached_property
    def identity(self) -> str:
        """The fields as text. It leaves out the devices' defaults, to which a release may add."""
        own = {field.name: getattr(self, field.name) for field in fields(self)}
        usual = vars(Devices())
        parts = self.devices and {
            k: repr(x) for k, x in vars(self.devices).items() if x != usual[k]
        }
        return json.dumps(own | {"devices": parts}, sort_keys=True)

    @property
    def nominal_devices(self) -> Devices | None:
        """As drawn, and not as any one chip comes out."""
        spreads = {"opamp_offset": 0.0, "resistor_mismatch": 0.0, "capacitor_mismatch": 0.0}
        return self.devices and replace(self.devices, **spreads)  # type: ignore[arg-type]

    @abstractmethod
    def bill(self, cases: Sequence[Case]) -> Bill:
        """Raises an InputError if this design cannot be built, or cannot run all the cases."""

    @abstractmethod
    def replaying_seed(self, chip: int, seed: int) -> int:
        """The `--seed` with which `cosim` repeats that run."""

    @abstractmethod
    def run(self, case: Case, chip: int, seed: int) -> Run: ...

    @abstractmethod
    def emit(self, cases: Sequence[Case], verilog: Path, netlist: Path) -> None: ...

    @abstractmethod
    def confirm(
        self, case: Case, visits: int, folder: Path, progress: Progress
    ) -> tuple[CosimResult, int | None]:
        """A short co-simulation of chip 0, and the clocks that the model predicts for it."""
